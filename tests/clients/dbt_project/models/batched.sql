{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='placed', batch_size='day', begin='2024-01-02') }}
select id, amount, placed from {{ ref('orders_so_far') }}

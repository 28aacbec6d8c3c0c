{{ config(materialized='incremental', incremental_strategy='replace_where', incremental_predicates='id >= 2') }}
select id, amount from {{ ref('todays_orders') }}

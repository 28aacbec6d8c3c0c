{{ config(materialized='ephemeral') }}
select * from {{ ref('orders_so_far') }} where day = {{ var('day') }}

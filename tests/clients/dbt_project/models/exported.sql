{{ config(materialized='table', location_root=var('exports', 'unset')) }}
select id, amount from {{ ref('todays_orders') }}

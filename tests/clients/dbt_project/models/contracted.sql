{{ config(materialized='incremental', unique_key='id', on_schema_change='fail') }}
select id, customer, amount from {{ ref('todays_orders') }}

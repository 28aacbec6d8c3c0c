{{ config(
    materialized='incremental', incremental_strategy='append',
    grants={'select': ['analysts' if var('day') == 1 else 'support']}) }}
select id, amount from {{ ref('todays_orders') }}

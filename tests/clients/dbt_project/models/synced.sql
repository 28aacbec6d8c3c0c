{{ config(
    materialized='incremental', unique_key=['id'], on_schema_change='sync_all_columns',
    tblproperties={'delta.columnMapping.mode': 'name'}) }}
select id, {{ 'customer' if var('day') == 1 else 'amount' }} from {{ ref('todays_orders') }}

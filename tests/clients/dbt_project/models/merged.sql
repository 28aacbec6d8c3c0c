{{ config(materialized='incremental', unique_key='id', on_schema_change='append_new_columns', liquid_clustered_by='id') }}
select id, customer, amount {% if var('day') > 1 %}, day {% endif %} from {{ ref('todays_orders') }}

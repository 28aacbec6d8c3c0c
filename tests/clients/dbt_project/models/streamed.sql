{{ config(materialized='streaming_table') }}
select id, amount from stream {{ ref('appended') }}

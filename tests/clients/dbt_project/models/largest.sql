{{ config(materialized='materialized_view') }}
select id, max(amount) as amount from {{ ref('appended') }} group by id

{{ config(
    materialized='table', grants={'select': ['analysts']},
    post_hook='alter table {{ this }} alter column email set mask {{ this.database }}.{{ this.schema }}.hide') }}
with latest as (
    select * from {{ ref('orders_so_far') }} qualify row_number() over (partition by id order by day desc) = 1
)
select c.email, c.region, sum(o.amount) as revenue
from latest o join {{ ref('customers') }} c on o.customer = c.id
group by all

select id, amount, placed from {{ ref('todays_orders') }}

{{ config(materialized='table', liquid_clustered_by='id', databricks_tags={'layer': 'gold'}) }}
select c.id, c.email, r.region
from {{ source('raw', 'customers') }} c join {{ ref('regions') }} r using (code)

select *, timestampadd(DAY, day, TIMESTAMP '2024-01-01') as placed
from {{ source('raw', 'orders') }}
where day <= {{ var('day') }}

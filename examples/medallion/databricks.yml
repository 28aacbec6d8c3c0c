bundle:
  name: medallion

include:
  - resources/*.yml

variables:
  catalog:
    description: An existing catalog, in which the deployer may create a schema.
    default: main
  max_dropped_share:
    description: The job publishes nothing if a larger share of all orders has been dropped.
    default: 0.25

targets:
  dev:
    default: true
    mode: development

  prod:
    mode: production
    permissions:
      - {level: CAN_VIEW, group_name: account users}
    resources:
      schemas:
        shop:
          grants:
            - {principal: account users, privileges: [USE_SCHEMA]}

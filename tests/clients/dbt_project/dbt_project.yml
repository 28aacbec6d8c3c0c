name: shop
profile: tarn
# Each build is told its day, and sees the orders up to it.
vars: {day: 1}
on-run-start:
  - CREATE SCHEMA IF NOT EXISTS {{ target.catalog }}.{{ target.schema }}
  - >
    CREATE FUNCTION IF NOT EXISTS {{ target.catalog }}.{{ target.schema }}.hide(value STRING)
    RETURN IF(is_account_group_member('support') OR current_user() = 'builder', value, '***')
models:
  +persist_docs: {relation: true, columns: true}
seeds:
  +persist_docs: {relation: true, columns: true}

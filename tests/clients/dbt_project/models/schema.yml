seeds:
  - name: regions
    description: Where we sell
    columns:
      - {name: code, description: The region's letter}

models:
  - name: orders_so_far
    description: Every version of an order
    config:
      event_time: placed
      grants: {select: [analysts]}
    columns:
      - {name: amount, description: In euros}
  - name: customers
    config:
      contract: {enforced: true}
    columns:
      - name: id
        data_type: bigint
        constraints: [{type: not_null}, {type: primary_key, warn_unenforced: false}]
        data_tests: [unique, not_null]
      - {name: email, data_type: string, databricks_tags: {pii: email}}
      - {name: region, data_type: string}
  - name: revenue
    description: "What each customer has spent.\nIt's masked: ask support."
    columns:
      - {name: email, description: Who paid}
  - name: contracted
    config:
      contract: {enforced: true}
    constraints:
      - {type: check, name: positive, expression: amount > 0}
      - {type: primary_key, name: one_order, columns: [id], warn_unenforced: false}
      - {type: foreign_key, name: buyer, columns: [customer], to: ref('customers'), to_columns: [id], warn_unenforced: false}
    columns:
      - {name: id, data_type: bigint, constraints: [{type: not_null}]}
      - name: customer
        data_type: bigint
        data_tests:
          - relationships: {arguments: {to: ref('customers'), field: id}}
          - accepted_values: {arguments: {values: [1, 2], quote: false}, config: {store_failures: true, schema: null}}
      - {name: amount, data_type: bigint}

unit_tests:
  - name: only_the_latest_version_counts
    model: revenue
    given:
      - input: ref('orders_so_far')
        rows: [{id: 1, customer: 1, amount: 5, day: 1}, {id: 1, customer: 1, amount: 7, day: 2}]
      - input: ref('customers')
        rows: [{id: 1, email: a@example.com}]
    expect:
      rows: [{email: a@example.com, revenue: 7}]

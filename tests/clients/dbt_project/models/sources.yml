sources:
  - name: raw
    database: "{{ target.catalog }}"
    tables:
      - name: orders
      - name: customers
        config:
          freshness: {error_after: {count: 1, period: day}}

snapshots:
  - name: by_time
    relation: ref('todays_amounts')
    config: {unique_key: id, strategy: timestamp, updated_at: placed}
  - name: by_check
    relation: ref('todays_amounts')
    config: {unique_key: id, strategy: check, check_cols: [amount], hard_deletes: new_record}

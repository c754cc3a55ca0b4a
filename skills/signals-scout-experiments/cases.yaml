parameters: {}
tables:
  events:
    - {event: $feature_flag_called, $feature_flag: price, $feature_flag_response: control, per_hour: 9, from: -15d}
    - {event: $feature_flag_called, $feature_flag: price, $feature_flag_response: test, per_hour: 3, from: -15d}
cases:
  - name: one variant gains people
    tables:
      events:
        - {event: $feature_flag_called, $feature_flag: price, $feature_flag_response: test, per_hour: 9, from: -1d}
    expect: {reports: 1, mentions: sample ratio}
  - name: the split is not the intended one
    parameters: {splits: {price: {control: 50, test: 50}}}
    expect: {reports: 1, mentions: intended split}
  - name: people change variant
    tables:
      events:
        - {event: $feature_flag_called, $feature_flag: price, $feature_flag_response: [control, control, control, test], users: 50, rows: 300, from: -8h}
    expect: {reports: 1, mentions: several variants}
  - name: an uneven split that has always been so
    expect: quiet

parameters: {}
tables:
  events:
    - {event: $pageview, per_hour: 12, from: -15d, $pathname: [/, /cart]}
    - {event: $feature_flag_called, $feature_flag: nav, $feature_flag_response: [true, false], per_hour: 6, from: -15d}
cases:
  - name: calls stop
    tables:
      events:
        - {event: $feature_flag_called, $feature_flag: beta, $feature_flag_response: [true, false], per_hour: 6, from: -15d, to: -14h}
    expect: {reports: 1, mentions: beta}
  - name: one answer for a month
    tables:
      events:
        - {event: $feature_flag_called, $feature_flag: done, $feature_flag_response: true, per_day: 10, from: -33d}
    expect: {reports: 1, mentions: [One answer, done]}
  - name: a young flag that is fully on
    tables:
      events:
        - {event: $feature_flag_called, $feature_flag: young, $feature_flag_response: true, per_hour: 2, from: -10d}
    expect: quiet

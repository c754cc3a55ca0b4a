parameters: {}
every: 1h
tables:
  events:
    - {event: $pageview, per_hour: 20, from: -15d}
cases:
  - name: a burst
    tables:
      events:
        - {event: $pageview, rows: 300, from: -3h}
    expect: {reports: 1}
  - name: steady traffic
    expect: quiet

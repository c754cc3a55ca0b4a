parameters: {}
tables:
  alerts:
    - {service: search, name: HighCpu, message: CPU above 80%, per_day: 20, from: -14d}
    - {service: mail, name: SlowQueue, message: The queue is slow, at: -2h}
cases:
  - name: a storm in one service is one report
    tables:
      alerts:
        - {service: payments, name: [DbDown, HighLatency], message: No connection, rows: 12, from: -3h}
    expect: {reports: 1, key: payments, mentions: [DbDown, HighLatency]}
  - name: a daily flapper and a blip
    expect: quiet

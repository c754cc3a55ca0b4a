parameters: {}
now: 2024-06-05T08:30
every: 1d
tables:
  events:
    - {per_day: 48, from: 2024-05-20, to: 2024-06-05T08:00}
  reports:
    - {title: Checkout times out, priority: P1, at: -3h}
cases:
  - name: an ordinary day gets its digest
    expect: {reports: 1, mentions: [Tuesday 04 June, '48, +0%', Checkout times out]}
  - name: nothing moved enough
    parameters: {min_change: 0.1}
    expect: quiet

parameters: {}
tables:
  events:
    - {event: signed_up, $ip: 'home-{n}', per_day: 40, from: -14d}
    - {event: signed_up, $ip: 198.51.100.1, per_day: 15, from: -14d}
cases:
  - name: one address opens many accounts
    tables:
      events:
        - {event: signed_up, $ip: 203.0.113.7, rows: 30, from: -5h}
    expect: {reports: 1, mentions: 30 accounts}
  - name: an office was always this busy
    expect: quiet

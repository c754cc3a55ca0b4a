parameters: {}
tables:
  events:
    - {event: $pageview, per_hour: 12, from: -15d, $pathname: [/, /cart]}
    - {event: $rageclick, $pathname: /cart, per_day: 6, from: -15d}
cases:
  - name: many people rage on one page
    tables:
      events:
        - {event: $rageclick, $pathname: /cart, rows: 40, from: -6h}
    expect: {reports: 1, mentions: /cart}
  - name: one person does
    tables:
      events:
        - {event: $rageclick, $pathname: /cart, rows: 300, users: 1, from: -20h}
    expect: quiet

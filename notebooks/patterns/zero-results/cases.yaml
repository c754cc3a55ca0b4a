parameters: {}
tables:
  events:
    - {event: search, query: [boots, hats, coats], results: 12, per_day: 60, from: -7d}
cases:
  - name: many people want what is not there
    tables:
      events:
        - {event: search, query: [Gift card, gift card], results: 0, rows: 9, from: -3d}
    expect: {reports: 1, mentions: [gift card, 9 people]}
  - name: search breaks for every term
    tables:
      events:
        - {event: search, query: [a, b, c, d, e, f, g], results: 0, rows: 70, from: -12h}
    expect: {reports: 1, priority: P1}
  - name: one person retries
    tables:
      events:
        - {event: search, query: gift card, results: 0, rows: 40, users: 1, from: -3d}
    expect: quiet

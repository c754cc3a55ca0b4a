parameters: {}
tables:
  events:
    - {event: [$pageview, export], users: 2, rows: 40, from: -10d}
    - {event: $exception, distinct_id: u1, rows: 3, from: -1d}
cases:
  - name: a workflow names a person
    note: Person u1
    expect: {reports: 1, key: u1, mentions: [23 actions, $exception (3)]}
  - name: the identifier is unknown
    note: "Person x'or'1'='1"
    expect: quiet

parameters: {}
tables:
  events:
    - {event: $pageview, per_hour: 12, from: -15d, $pathname: [/, /cart]}
    - {event: $exception, $exception_issue_id: old, per_hour: 2, from: -15d}
cases:
  - name: a new error meets many people
    tables:
      events:
        - {event: $exception, $exception_issue_id: fresh, $exception_type: TypeError, rows: 40, from: -6h}
    expect: {reports: 1, mentions: [New error, TypeError]}
  - name: one person in a loop, and a staging run
    tables:
      events:
        - {event: $exception, $exception_issue_id: loop, rows: 900, users: 1, from: -20h}
        - {event: $exception, $exception_issue_id: test, $host: staging.example.com, rows: 90, from: -6h}
    expect: quiet

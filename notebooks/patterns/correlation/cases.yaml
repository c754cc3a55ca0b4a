parameters: {}
tables:
  events:
    - {event: [$exception, $rageclick, $pageview], per_hour: 9, from: -8d}
    - {event: $exception, rows: 200, from: -4h}
cases:
  - name: errors and rage clicks rise together
    tables:
      events:
        - {event: $rageclick, rows: 150, from: -3h}
    expect: {reports: 1, mentions: [errors, rage clicks]}
  - name: errors rise alone
    expect: quiet

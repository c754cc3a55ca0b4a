parameters: {by: reason}
tables:
  events:
    - {event: $pageview, per_hour: 12, from: -8d}
    - {event: payment_failed, reason: [declined, timeout], per_hour: 2, from: -8d}
cases:
  - name: timeouts reach many people
    tables:
      events:
        - {event: payment_failed, reason: timeout, rows: 90, from: -6h}
    expect: {reports: 1, mentions: timeout}
  - name: one person retries
    tables:
      events:
        - {event: payment_failed, reason: timeout, rows: 90, users: 1, from: -6h}
    expect: quiet

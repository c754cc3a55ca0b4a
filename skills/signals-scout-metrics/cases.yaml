parameters: {}
objects:
  metric:
    revenue: {definition: Dollars., measure: sum(properties.amount), owner: growth, approved: true}
tables:
  events:
    - {event: paid, amount: {between: [10, 30]}, per_hour: 4, from: -30d, to: -3d}
cases:
  - name: revenue falls
    tables:
      events:
        - {event: paid, amount: 2, per_hour: 4, from: -3d}
    expect: {reports: 1, mentions: revenue}
  - name: an alert breaks
    tables:
      events:
        - {event: paid, amount: {between: [10, 30]}, per_hour: 4, from: -3d}
    objects: {alert: {floor: {metric: revenue, gte: 5000}}}
    expect: {reports: 1, mentions: at least 5000}
  - name: revenue holds
    tables:
      events:
        - {event: paid, amount: {between: [10, 30]}, per_hour: 4, from: -3d}
    expect: quiet

parameters: {}
tables:
  logs:
    - {service: api, level: info, message: 'served order {n}', per_hour: 12, from: -15d}
cases:
  - name: a new error line
    tables:
      logs:
        - {service: db, level: error, message: 'pool exhausted after {n} tries', rows: 60, from: -5h}
    expect: {reports: 1, mentions: pool exhausted}
  - name: a new routine line
    tables:
      logs:
        - {service: api, level: info, message: 'warmed cache {n}', rows: 60, from: -5h}
    expect: quiet

parameters: {}
tables:
  accounts:
    - {id: acme, owner: ann}
    - {id: bolt, owner: ann}
    - {id: core, owner: bob}
  events:
    - {account_id: core, per_day: 12, users: 10, from: -35d}
    - {account_id: [acme, bolt], per_day: 6, users: 10, from: -35d, to: -7d}
cases:
  - name: two accounts of one owner go quiet
    expect: {reports: 1, key: ann, mentions: [acme, bolt]}
  - name: they are in someone else's book
    parameters: {owners: [bob]}
    expect: quiet

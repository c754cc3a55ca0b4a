parameters: {by: provider}
tables:
  invoices:
    - {id: 'a{n}', status: {shares: {paid: 19, failed: 1}}, provider: [visa, sepa], per_day: 48, from: -20d}
    - {id: 'b{n}', status: failed, provider: sepa, rows: 25, from: -10h, to: -5h}
cases:
  - name: one provider's payments fail
    expect: {reports: 1, mentions: sepa}
  - name: a later sync shows that they were paid
    tables:
      invoices:
        - {id: 'b{n}', status: paid, provider: sepa, rows: 25, from: -2h}
    expect: quiet

parameters: {}
tables:
  events:
    - {event: feedback, message: [lovely new design, quick to set up], per_day: 9, from: -20d}
cases:
  - name: a complaint from several people
    tables:
      events:
        - {event: feedback, message: [csv export crashes, 'export to csv crashes, mail jo@example.com'], rows: 14, from: -1d}
    expect: {reports: 1, mentions: [csv, '[email]']}
  - name: one person complains again and again
    tables:
      events:
        - {event: feedback, message: csv export crashes, rows: 14, users: 1, from: -1d}
    expect: quiet

parameters: {}
tables:
  backlog:
    - {id: 'old-{n}', status: done, rows: 4}
cases:
  - name: three runs fill the five places, and no more
    slots: 3
    tables:
      backlog:
        - {id: 'page-{n}', status: open, rows: 8}
    expect: {reports: 1, records: 5, mentions: '8 pending, 5 of them'}
  - name: everything is done
    expect: {reports: 0, records: 0, status: noop}

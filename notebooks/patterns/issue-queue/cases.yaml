parameters: {}
tables:
  issues:
    - {number: 7, title: Export drops rows, state: open, labels: 'bug,ready', assignee: '', at: -9d}
    - {number: 8, title: Dark mode, state: open, labels: not ready, assignee: '', at: -9d}
    - {number: 9, title: Typo, state: open, labels: ready, assignee: '', at: -1h}
cases:
  - name: a ready issue sits unclaimed
    expect: {reports: 1, key: '7'}
  - name: a later row shows that it was taken
    tables:
      issues:
        - {number: 7, title: Export drops rows, state: open, labels: 'bug,ready', assignee: ann, at: -5d}
    expect: quiet
  - name: read from the tracker itself
    parameters: {url: '{site}/issues'}
    pages:
      /issues:
        json:
          - {number: 3, title: Slow login, state: open, labels: [{name: ready}], assignee: null, updated_at: '2024-05-01T09:00:00Z'}
          - {number: 4, title: A patch, state: open, labels: [{name: ready}], assignee: null, updated_at: '2024-05-01T09:00:00Z', pull_request: {}}
    expect: {reports: 1, mentions: Slow login}

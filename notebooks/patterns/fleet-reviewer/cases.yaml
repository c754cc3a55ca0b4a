parameters: {}
tables:
  runs:
    - {scout: [calm, loud], rows: 20, from: -10d}
    - {scout: mended, status: failed, rows: 6, from: -10d, to: -3d}
    - {scout: mended, rows: 2, from: -2d}
cases:
  - name: one scout is dismissed and now fails
    tables:
      reports:
        - {scout: loud, status: dismissed, rows: 6, from: -7d}
      runs:
        - {scout: loud, status: failed, rows: 8, from: -1h}
    expect: {reports: 1, key: loud, mentions: [keeps failing, mostly dismissed]}
  - name: quiet scouts, and one that was mended
    expect: quiet

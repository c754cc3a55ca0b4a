parameters: {}
tables:
  events:
    - {event: [$pageview, $pageview, $pageview, $exception, $rageclick], $browser: [Chrome, Safari], per_hour: 20, from: -15d}
cases:
  - name: errors and rage rise in one browser
    tables:
      events:
        - {event: [$exception, $rageclick], $browser: Safari, rows: 300, from: -8h}
    expect: {reports: 1, mentions: [surfaces, Safari]}
  - name: an event appears that no scout reads
    tables:
      events:
        - {event: export_failed, rows: 200, from: -8h}
    expect: {reports: 1, mentions: no scout watches}
  - name: everything is busier
    tables:
      events:
        - {event: [$pageview, $pageview, $pageview, $exception, $rageclick], $browser: [Chrome, Safari], per_hour: 40, from: -1d}
    expect: quiet

parameters: {}
tables:
  events:
    - {event: [$pageview, search], $lib: web, per_hour: 12, from: -15d}
    - {event: [$screen, sync], $lib: ios, per_hour: 12, from: -15d, to: -10h}
cases:
  - name: a library and its events stop
    expect: {reports: 1, mentions: $lib = ios}
  - name: it carries on at half the rate
    tables:
      events:
        - {event: [$screen, sync], $lib: ios, per_hour: 6, from: -10h}
    expect: quiet

parameters: {}
tables:
  events:
    - {event: $pageview, $browser: [Chrome, Safari, Firefox], per_hour: 30, from: -15d}
cases:
  - name: one browser falls away
    plant: {kind: outage, from: -12h, segment: {$browser: Safari}}
    expect: {reports: 1, mentions: Safari}
  - name: everyone comes more
    tables:
      events:
        - {event: $pageview, $browser: [Chrome, Safari, Firefox], per_hour: 60, from: -1d}
    expect: quiet

parameters: {dimensions: [$browser]}
every: 1h
tables:
  events:
    - {event: $pageview, per_hour: 40, from: -15d, $browser: [Chrome, Safari]}
cases:
  - name: one browser disappears
    plant: {kind: outage, from: -4h, segment: {$browser: Safari}}
    expect: {reports: 1, mentions: Safari}
  - name: steady traffic
    expect: quiet

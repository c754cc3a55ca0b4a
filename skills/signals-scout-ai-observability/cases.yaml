parameters: {}
tables:
  events:
    - {event: $ai_generation, $ai_model: large, $ai_latency: {between: [1.0, 2.0]}, per_hour: 6, from: -15d}
cases:
  - name: calls slow down
    tables:
      events:
        - {event: $ai_generation, $ai_model: large, $ai_latency: 9.0, rows: 60, from: -8h}
    expect: {reports: 1, mentions: [large, latency]}
  - name: more calls, no slower
    tables:
      events:
        - {event: $ai_generation, $ai_model: large, $ai_latency: {between: [1.0, 2.0]}, rows: 300, from: -8h}
    expect: quiet

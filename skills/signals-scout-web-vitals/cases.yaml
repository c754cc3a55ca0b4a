parameters: {}
tables:
  events:
    - {event: $web_vitals, $pathname: /cart, $web_vitals_LCP_value: {between: [900, 2700]}, per_hour: 5, from: -15d}
cases:
  - name: the p75 turns poor
    tables:
      events:
        - {event: $web_vitals, $pathname: /cart, $web_vitals_LCP_value: 5200, rows: 60, from: -8h}
    expect: {reports: 1, mentions: [/cart, poor]}
  - name: a few slow loads
    tables:
      events:
        - {event: $web_vitals, $pathname: /cart, $web_vitals_LCP_value: 9000, rows: 4, from: -2h}
    expect: quiet

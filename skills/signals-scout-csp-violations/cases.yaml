parameters: {}
tables:
  events:
    - {event: $pageview, per_hour: 12, from: -15d, $pathname: [/, /cart]}
    - {event: $csp_violation, $csp_effective_directive: script-src, $csp_blocked_url: inline, per_hour: 1, from: -15d}
cases:
  - name: a new domain
    tables:
      events:
        - {event: $csp_violation, $csp_effective_directive: script-src, $csp_blocked_url: 'https://cdn.example.net/a.js', rows: 40, from: -6h}
    expect: {reports: 1, mentions: cdn.example.net}
  - name: a browser extension
    tables:
      events:
        - {event: $csp_violation, $csp_effective_directive: script-src, $csp_blocked_url: 'chrome-extension://abc/a.js', rows: 200, from: -6h}
    expect: quiet

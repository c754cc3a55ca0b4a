parameters: {}
tables:
  events:
    - {steps: {cart: 1, pay: 0.6}, per_hour: 12, from: -15d, to: -12h}
cases:
  - name: fewer pay
    tables:
      events:
        - {steps: {cart: 1, pay: 0.2}, per_hour: 12, from: -12h}
    expect: {reports: 1, mentions: from cart to pay}
  - name: fewer enter, and as many of them pay
    tables:
      events:
        - {steps: {cart: 1, pay: 0.6}, per_hour: 5, from: -12h}
    expect: quiet

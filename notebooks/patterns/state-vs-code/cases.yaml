parameters: {}
tables:
  events:
    - {event: $feature_flag_called, $feature_flag: new-cart, $feature_flag_response: 'true', per_day: 4, from: -35d}
    - {event: $feature_flag_called, $feature_flag: new-cart-v2, $feature_flag_response: ['true', 'false'], per_day: 4, from: -35d}
repository:
  pay.py: "if enabled('new-cart-v2'):\n    pay()\n"
  tests/test_cart.py: "enabled('new-cart')\n"
cases:
  - name: a finished flag is still checked
    repository:
      cart.py: "if enabled('new-cart'):\n    show()\n"
    expect: {reports: 1, key: new-cart, mentions: 'cart.py:1'}
  - name: only a test and a longer name mention it
    expect: quiet

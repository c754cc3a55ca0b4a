parameters: {}
repository:
  app.py: "print('hello')\n"
  vendor/old.py: "<<<<<<< HEAD\n"
cases:
  - name: a conflict marker was committed
    repository:
      cart.py: "total = 1\n<<<<<<< HEAD\n"
    expect: {reports: 1, mentions: 'cart.py:2'}
  - name: only vendored code has one
    expect: quiet

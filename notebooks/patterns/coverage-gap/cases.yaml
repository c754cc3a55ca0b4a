parameters: {}
tables:
  events:
    - {event: [$autocapture, plan_upgraded], per_day: 20, from: -14d}
    - {event: launch_party, rows: 80, from: -1d}
cases:
  - name: a busy event has no watcher
    expect: {reports: 1, mentions: '1, led by plan_upgraded'}
  - name: a saved metric covers it
    objects:
      metric:
        upgrades: {definition: Upgrades., measure: count(*), where: "event = 'plan_upgraded'"}
    expect: quiet

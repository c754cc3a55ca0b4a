parameters: {explore: 1, bucket: 1h}
tables:
  events:
    - {event: [export, invite], per_hour: 20, from: -8d}
plant: {kind: outage, from: -6h, where: "event = 'invite'"}
every: 1h
cases:
  - name: exploring reaches the item that stopped
    slots: 2
    expect: {reports: 1, mentions: invite}
  - name: a pinned item needs no turn
    parameters: {pinned: [invite]}
    expect: {reports: 1, mentions: invite}
  - name: the item whose turn it is holds steady
    expect: quiet

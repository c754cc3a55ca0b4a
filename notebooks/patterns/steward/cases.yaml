settings: {write_scopes: ['alert:write']}
tables:
  events:
    - {per_day: 48, from: 2024-05-01}
objects:
  metric:
    volume: {definition: Events a day., measure: count(*)}
  alert:
    near: {metric: volume, lte: 47}
    low: {metric: volume, lte: 40}
    far: {metric: volume, lte: 5}
    fine: {metric: volume, gte: 20}
cases:
  - name: each tier in one report
    parameters: {inventory: [near, low, far, fine]}
    expect: {reports: 1, mentions: [2 changed, 1 waiting, '47 to 48.96, applied', '40 to 48.96, verified', 'For a person: far']}
  - name: the cap holds the second change back
    parameters: {inventory: [near, low], max_changes: 1}
    expect: {reports: 1, mentions: [1 changed, left for the next run]}
  - name: alerts outside the inventory are left alone
    parameters: {inventory: [fine]}
    expect: quiet

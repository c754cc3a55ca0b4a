parameters: {rule: "properties.$ai_output_choices like 'Sorry%'"}
slots: 2
tables:
  events:
    - {event: $ai_generation, $ai_output_choices: Here is how., per_day: 40, from: -2d}
cases:
  - name: refusals rise
    tables:
      events:
        - {event: $ai_generation, $ai_output_choices: Sorry., rows: 60, from: -20h}
    expect: {reports: 1, records: 60}
  - name: a good day is recorded all the same
    expect: {reports: 0, records: 60}

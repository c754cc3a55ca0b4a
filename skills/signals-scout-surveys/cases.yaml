parameters: {}
tables:
  events:
    - {event: survey sent, $survey_id: nps, $survey_response: {between: [7, 10]}, per_hour: 2, from: -15d}
    - {event: survey sent, $survey_id: open, $survey_response: [lovely new design, quick to set up], per_day: 9, from: -15d}
cases:
  - name: scores drop
    tables:
      events:
        - {event: survey sent, $survey_id: nps, $survey_response: {between: [1, 4]}, rows: 30, from: -12h}
    expect: {reports: 1, mentions: nps}
  - name: a complaint from several people
    tables:
      events:
        - {event: survey sent, $survey_id: open, $survey_response: [coupon code is rejected, my coupon code fails], rows: 14, from: -12h}
    expect: {reports: 1, mentions: coupon}
  - name: one person complains again and again
    tables:
      events:
        - {event: survey sent, $survey_id: open, $survey_response: coupon code is rejected, rows: 14, users: 1, from: -12h}
    expect: quiet

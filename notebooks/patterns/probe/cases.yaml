pages:
  /: {text: <h1>Welcome</h1>}
  /pricing: {text: <p>Something went wrong</p>}
  /cart: {status: 503}
cases:
  - name: a page answers 200 with the wrong words
    parameters: {pages: {'{site}/': Welcome, '{site}/pricing': per month}}
    expect: {reports: 1, priority: P1, mentions: /pricing}
  - name: two pages of one host are one report
    parameters: {pages: {'{site}/cart': '', '{site}/pricing': per month}}
    expect: {reports: 1, mentions: [HTTP 503, /pricing]}
  - name: the page works
    parameters: {pages: {'{site}/': Welcome}}
    expect: quiet

"""What a person may grant a client. `--help` reads this, so it imports nothing."""

BACKTEST = "backtest:run"
RUN = "scout:run"
SCOUT = "scout:write"
SKILL = "skill:write"
MEMORY = "memory:write"
INBOX = "inbox:write"
CODE = "code:write"

SCOPES = {
    BACKTEST: "dry runs, backtests, cases, trials, rubrics and incidents",
    RUN: "live runs, which file and deliver reports",
    SCOUT: "create, configure, enable and retire scouts",
    SKILL: "notes, and a skill's text, references and cases",
    MEMORY: "remember and forget",
    INBOX: "act on reports and their checks",
    CODE: "notebooks and Python graders, which run with your rights",
}

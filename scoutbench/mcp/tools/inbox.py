"""Tools that read reports and act on them."""

from collections.abc import Callable
from typing import Any, Literal

from scoutbench.domain.records import Json, plain
from scoutbench.domain.reports import Report
from scoutbench.mcp.desk import Limit, Offset, Toolbox, needs, picked
from scoutbench.mcp.scopes import INBOX

SHOWN_ROWS = 20

Action = Literal["resolve", "dismiss", "snooze", "reopen", "useful", "not_useful", "comment"]


class Inbox(Toolbox):
    def inbox_list(
        self,
        status: str | None = None,
        scout: str | None = None,
        priority: str | None = None,
        text: str | None = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> Json:
        """Reports, most urgent first: by default those visible, with status "all" every one.
        `priority` means that urgent or more, and `text` is words to find."""
        inbox, chosen = self.bench.inbox, {"status": status, "scout": scout, "text": text}
        chosen["priority"] = priority
        reports = inbox.headlines(**chosen, limit=limit, offset=offset)
        return {"total": inbox.count(**chosen), "reports": reports}

    def inbox_get(self, id: str) -> Json:
        """A report with its evidence, queries, timeline and checks. The start of an id is enough.
        This does not mark it as read."""
        report: Json = plain(self.bench.inbox.get(id))
        del report["charts"]
        for piece in report["evidence"]:
            if len(rows := piece.get("rows") or ()) > SHOWN_ROWS:
                piece |= {"rows": rows[:SHOWN_ROWS], "more_rows": len(rows) - SHOWN_ROWS}
        return report

    @needs(INBOX)
    def inbox_act(self, id: str, action: Action, text: str = "", until: str = "7d") -> Json:
        """Act on a report. resolve says that it is fixed, and starts its checks. dismiss calls it
        noise, and needs the reason as `text`. snooze hides it `until` a time or for a duration.
        useful also marks a known incident."""
        inbox = self.bench.inbox
        acts: dict[str, Callable[[], Report]] = {
            "resolve": lambda: inbox.resolve(id, text),
            "dismiss": lambda: inbox.dismiss(id, text),
            "snooze": lambda: inbox.snooze(id, until, text),
            "reopen": lambda: inbox.reopen(id),
            "useful": lambda: inbox.rate(id, action, text),
            "not_useful": lambda: inbox.rate(id, action, text),
            "comment": lambda: inbox.comment(id, text),
        }
        return self._logged(id, acts[action], action=action, text=text)

    @needs(INBOX)
    def inbox_assign(self, id: str, reviewers: list[str]) -> Json:
        """Replace a report's suggested reviewers."""
        return self._logged(id, lambda: self.bench.inbox.assign(id, reviewers), action="assign")

    @needs(INBOX)
    def inbox_check_add(
        self,
        id: str,
        claim: str,
        query: str | None = None,
        metric: str | None = None,
        lte: float | None = None,
        gte: float | None = None,
        between: list[float] | None = None,
        traffic: str | None = None,
        soak_hours: float = 24,
        repeats: int = 0,
    ) -> Any:
        """Attach a claim that is measured `soak_hours` after the report is resolved. Give a saved
        `metric` or a `query` for one number, in which $since starts the window, and one bound.
        `traffic` is a query that gives zero if nothing exercised the fix."""
        bounds = {"lte": lte, "gte": gte, "between": between}
        how = {"traffic": traffic, "soak_hours": soak_hours, "repeats": repeats}
        check = self.bench.checks.add(id, claim, query=query, metric=metric, **bounds, **how)
        self.bench.activity.add("check", check.id, None, plain(check))
        return check

    @needs(INBOX)
    def inbox_check_cancel(self, id: str) -> Any:
        """Cancel an open check, by its own id."""
        check = self.bench.checks.cancel(id)
        self.bench.activity.add("check", check.id, plain(check), None)
        return check

    def _logged(self, report_id: str, act: Callable[[], Report], **details: str) -> Json:
        state = ("status", "rating", "reviewers", "snoozed_until")
        before, after = self.bench.inbox.get(report_id).report, act()
        change = picked(before, *state), picked(after, *state) | details
        self.bench.activity.add("report", after.id, *change)
        return picked(after, "id", "title", *state)

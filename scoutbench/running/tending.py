"""Keeping a scout's open reports in step with a list of problems that it works out afresh."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from scoutbench.domain.memory import MAX_KEY, SILENCING_PREFIXES
from scoutbench.domain.records import stable_id, to_json
from scoutbench.running.remembering import Remembering
from scoutbench.running.reporting import MAX_REPORT_EFFECTS, Reporting

LIST_REMEMBERED = "90d"


class Tending(Reporting, Remembering):
    def report_list(self, items: Iterable[Any], /, *, key: str, **fields: Any) -> None:
        """One rolling report on `items`, rewritten when they change. `fields` go to `report`.

        Once a person has resolved it, the same items do not bring it back.
        """
        entry, digest = (self._lists + key)[:MAX_KEY], stable_id(sorted(map(to_json, items)))
        news = None if self.recall(entry) == digest else "its list has changed"
        self.remember(entry, digest, expires=LIST_REMEMBERED)
        if news or any(problem.key == key for problem in self.problems):
            self.report(key=key, news=news, **fields)

    def capped(self, keys: Iterable[str], limit: int) -> list[str]:
        """The keys to report so that `limit` are open: those that are, then the first others.

        Keys that were dismissed or silenced take no place. They are kept, as the ledger lets one
        through when it is far worse.
        """
        name, held = self.request.config.short_name, {problem.key for problem in self.problems}
        reports = self.inbox(status="dismissed", scout=self.scout, limit=MAX_REPORT_EFFECTS)
        dismissed = {report.key for report in reports}
        silenced, others = [], []
        for key in sorted(keys, key=lambda key: key not in held):
            noise = any(self.recall(f"{prefix}:{name}:{key}") for prefix in SILENCING_PREFIXES)
            if noise or key in dismissed:
                silenced.append(key)
            elif not self.muted(key):
                others.append(key)
        return [*others[:limit], *silenced]

    def recover_others(self, reason: str, *, keep: Iterable[str] = ()) -> None:
        """Recover each open problem that this run has not reported, except the keys in `keep`.

        Call it after a look at everything. A run with a note or other parameters recovers nothing.
        """
        if not self.request.ticket.routine:
            return
        seen = {*keep, *(finding.key for finding in self.findings)}
        for problem in (problem for problem in self.problems if problem.key not in seen):
            # A repository has no rows, and may change while the tables stand still.
            self.recovered(problem.key, reason, at=self.now if self.unrewindable else None)
        for key in self.request.memory:  # a list that has emptied is news when it returns
            if key.startswith(self._lists) and key not in self.effects.memory:
                self.forget(key)

    @cached_property
    def _lists(self) -> str:
        return f"dedupe:{self.request.config.short_name}:list:"

"""Choosing reports: the one filter behind the inbox, a run's lookups and the faces."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from scoutbench.domain.config import PREFIX, kebab, short_name
from scoutbench.domain.records import Json, Listing
from scoutbench.domain.reports import PRIORITIES, STATUSES, Report
from scoutbench.domain.validation import one_of
from scoutbench.store import Db

RECOVERED_STAYS = timedelta(days=7)
"""A recovered report leaves the inbox this long after, and only if someone has read it."""

_ORDER = "order by closed_at is not null, priority, created_at desc, id"


@dataclass(frozen=True, kw_only=True)
class ReportFilter:
    status: str | None = None
    """One status, or `all`. None is the inbox: what is visible."""
    scout: str | None = None
    tag: str | None = None
    priority: str | None = None
    """This urgent, or more."""
    text: str | None = None
    limit: int | None = None
    offset: int = 0

    def fetch(self, db: Db, now: datetime, filed_by: datetime | None = None) -> Listing[Report]:
        where, values = self._where(now, filed_by)
        return db.fetch(Report, f"{where} {_ORDER} limit ? offset ?", *values, *self._page)

    def headlines(self, db: Db, now: datetime) -> list[Json]:
        """The fields that a list shows, without the weight of evidence and charts."""
        where, values = self._where(now, None)
        columns = ", ".join((*Report.HEADLINE, "updated_at", "opened_at", "rating"))
        sql = f"select {columns} from reports {where} {_ORDER} limit ? offset ?"
        return db.rows(sql, *values, *self._page)

    def count(self, db: Db, now: datetime) -> int:
        where, values = self._where(now, None)
        return int(db.value(f"select count(*) from reports {where}", *values))

    @property
    def _page(self) -> tuple[int | None, int]:
        return self.limit, self.offset

    def _where(self, now: datetime, filed_by: datetime | None) -> tuple[str, list[Any]]:
        tests: list[tuple[Any, ...]] = [("true",)]
        if self.status is None:
            lingers = "status = 'recovered' and (opened_at is null or closed_at > ?)"
            visible = f"status in ('ready', 'pending_input') or {lingers}"
            tests.append((visible, now - RECOVERED_STAYS))
        elif one_of(self.status, "status", ("all", *STATUSES)) != "all":
            tests.append(("status = ?", self.status))
        if self.scout:
            short = short_name(self.scout)
            joined = "id in (select report_id from problems where scout in (?, ?))"
            tests.append((f"scout in (?, ?) or {joined}", *(short, PREFIX + short) * 2))
        if self.tag:
            tagged = "select name from scouts where list_contains(tags::varchar[], ?)"
            tests.append((f"scout in ({tagged})", kebab(self.tag)))
        if self.priority:
            tests.append(("priority <= ?", one_of(self.priority.upper(), "priority", PRIORITIES)))
        for word in (self.text or "").split():
            haystack = "lower(concat_ws(' ', id, key, title, summary, entity))"
            tests.append((f"contains({haystack}, lower(?))", word))
        if filed_by:
            tests.append(("created_at <= ?", filed_by))
        where = " and ".join(f"({test[0]})" for test in tests)
        return f"where {where}", [value for test in tests for value in test[1:]]

"""Comparing recent hours with the usual, and reporting each cause once across all scouts."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scoutbench.domain.findings import as_list
from scoutbench.domain.memory import MAX_CONTENT
from scoutbench.domain.records import Json, Listing
from scoutbench.running.following import Following, news_of
from scoutbench.running.owners import reviewers
from scoutbench.running.remembering import Remembering
from scoutbench.skills.coverage import READS, readers

if TYPE_CHECKING:
    from scoutbench.running.hourly import Change, Hourly

HISTORY = timedelta(days=28)
PEOPLE = {"people": "count(distinct distinct_id)"}
BATCH = timedelta(hours=36)
"""A table that is loaded once a day can be this far behind without being broken."""
TOGETHER_HOURS = 12
"""Findings that name the same cause are one report if they begin this close together."""

Names = str | Sequence[str]


class Comparing(Following, Remembering):
    def require(self, events: Names = (), *, table: str = "events") -> None:
        """End the run as `noop` unless the table has had rows, of any of these events, lately."""
        found = self.request.world.catalog.tables.get(table)
        if found is None or found.time is None:
            return self.close(f"There is no table {table} with a clock.", status="noop")
        from scoutbench.tables.sql import quote_name

        recent = f"{quote_name(found.time)} >= $start and {_among(events)}"
        query = f"select 1 from {quote_name(table)} where {recent} limit 1"
        if self.sql(query, {"start": self.now - HISTORY}).is_empty():
            what = " or ".join(as_list(events)) or "rows"
            return self.close(f"{table} has no {what} in {HISTORY.days} days.", status="noop")
        latest = self.reader.latest(table)
        if latest and self.now - latest > BATCH:
            return self.require_fresh(table)
        return self._note_fresh(table)

    def present(self, names: Iterable[str], *, table: str = "events") -> list[str]:
        """Those of some columns and properties that the table has."""
        from scoutbench.running.hourly.production import field

        return [name for name in names if field(self.reader.snapshot.table(table), name)]

    def production(self, table: str = "events") -> str:
        """A SQL condition that leaves out localhost, development and staging."""
        from scoutbench.running.hourly.production import production

        if table not in self._production:
            found, settings = self.reader.snapshot.table(table), self.request.world.settings
            self._production[table] = production(self.reader, found, settings)
        return self._production[table]

    def hourly(
        self,
        events: Names = (),
        *,
        by: Names | Mapping[str, str] = (),
        measures: Mapping[str, str] = PEOPLE,
        where: str | None = None,
        table: str = "events",
        rows: str | None = None,
    ) -> "Hourly":
        """Aggregates of production traffic for each closed hour of four weeks, by default people.

        `by` lists columns and properties, or maps names to SQL. `rows` is a SELECT to read in
        place of the table: it gives `timestamp` and `distinct_id`, and may use `$start`.
        """
        from scoutbench.analysis.departures.scan import MIN_HOURS
        from scoutbench.running.hourly import Hourly
        from scoutbench.running.hourly.production import field
        from scoutbench.running.hourly.selection import Selection
        from scoutbench.tables.sql import check_expression

        found, among = self.reader.snapshot.table(table), _among(events)
        real = self.production(table)
        others = f"{real} and not {among}" if events else real
        traffic = self.series(table, where=others, history=HISTORY, fresh=False)
        if traffic.is_empty():
            self.close(f"{table} has no closed hour yet.", status="noop")
        short = f"{table} has under {MIN_HOURS // 24} days of history, too few to judge by."
        if len(traffic) < MIN_HOURS and short not in self.remarks:
            self.remarks.append(short)
        if isinstance(by, Mapping):
            dimensions = {name: f"cast({check_expression(by[name])} as varchar)" for name in by}
        else:
            absent = "cast(null as varchar)"
            dimensions = {name: field(found, name) or absent for name in as_list(by)}
        conditions = [among, "true" if rows else real, check_expression(where) if where else "true"]
        selection = Selection(
            table=found,
            rows=rows,
            where="\n  and ".join(one for one in conditions if one != "true") or "true",
            dimensions=dimensions,
            measures={name: check_expression(sql) for name, sql in measures.items()},
        )
        least = 24 if self.request.cursors else 48  # a first run has no yesterday to build on
        fresh = min(max(int(traffic["new"].sum()), least), len(traffic))
        return Hourly(run=self, selection=selection, traffic=traffic, fresh=fresh)

    def vet(self, changes: Iterable["Change"], *, min_people: int = 5) -> Iterator["Change"]:
        """The changes with new hours and real reach, clearest first, each with driver and cause.

        One that a silent source or a clearer change accounts for takes the cause of that.
        """
        from scoutbench.running.hourly.causes import vet

        return vet(self, changes, min_people)

    def silences(
        self,
        table: str = "events",
        *,
        sources: Sequence[str] | None = None,
        factor: float | None = None,
    ) -> Listing["Change"]:
        """The table, or those of its sources, that all but stopped while the rest carried on."""
        from scoutbench.running.hourly.causes import SILENT, SOURCES, silences

        asked = table, tuple(SOURCES if sources is None else sources), factor or SILENT
        if asked not in self._silences:
            self._silences[asked] = Listing(silences(self, *asked))
        return self._silences[asked]

    def shared_cause(
        self, finding: Json, *, table: str = "events", after: str | None = None
    ) -> Json:
        """A finding of `follow`, with the cause that other scouts would give it.

        `after` is the key of an earlier sign of the same thing, whose open report it joins.
        """
        from scoutbench.running.hourly.causes import open_cause, shared_cause

        if after and (cause := open_cause(self, after)):
            return finding | {"cause": cause}
        return finding | shared_cause(self, table, finding)

    def funnel_steps(self, entry: str | None = "$pageview") -> list[tuple[str, str]]:
        """Pairs of the product's own events of which the second nearly always follows the first."""
        from scoutbench.running.hourly.funnels import inferred_steps

        return inferred_steps(self, entry)

    def covers(self, names: Iterable[str]) -> None:
        """Say which events, tables or conditions this scout has chosen to read, for coverage."""
        key, listed = READS + self.request.config.short_name, "\n".join(sorted(set(names)))
        if (self.recall(key) or "") != listed[:MAX_CONTENT]:
            self.remember(key, listed[:MAX_CONTENT])

    def covered(self) -> set[str]:
        """The names that the enabled scouts read, of events and tables among others."""
        rows = self.sql("select name, parameters from scouts where enabled").rows()
        scouts = {name: json.loads(parameters) for name, parameters in rows}
        memory = {entry.key: entry.content for entry in self.search_memory()}
        return set(readers(self.request.world.root / "skills", scouts, memory))

    @property
    def timed_tables(self) -> list[str]:
        return sorted(name for name, t in self.request.world.catalog.tables.items() if t.time)

    def report_change(
        self,
        change: "Change",
        title: str,
        *,
        next_step: str,
        detail: str = "",
        paths: Sequence[str | None] = (),
        check: bool = True,
        **fields: Any,
    ) -> None:
        """Report a change with its figures, chart, reviewers and follow-up check.

        `paths` are files, pages or services for CODEOWNERS, and `fields` go to `report`.
        """
        from scoutbench.running.hourly.wording import finding, follow_up

        known = next((problem for problem in self.problems if problem.key == change.key), None)
        content: Json = finding(change, title, detail) | {"next_step": next_step[:2_000]} | fields
        leads = change.follows is None or (known is not None and known.priority != "P4")
        if not leads:  # it only adds a line to the report on its cause
            content |= {"priority": "P4", "priority_reason": "Another change accounts for it."}
        pages = (where.get("$pathname") for where in (change.segment, change.driver))
        content.setdefault("reviewers", self.reviewers(change.entity, *paths, *pages))
        self.report(
            **content,
            cause_within=TOGETHER_HOURS,
            news=news_of(known, change.onset, content["until"]),
        )
        if check and not (known or change.follows):
            self.check(change.key, **follow_up(change))
        found = change.departure
        change.comparison.recover(found.row, change.onset, change.until, found.sign)

    def about(self, name: str, value: str) -> Json:
        """For `report`: the entity, reviewers and shared cause of a finding on one segment."""
        from scoutbench.running.hourly.causes import cause_of

        cause = cause_of({name: value})
        return {"entity": value[:2_000], "cause": cause, "reviewers": self.reviewers(value)}

    def reviewers(self, entity: str, *paths: str | None) -> list[Json]:
        """From memory, as `reviewer:SCOUT:ENTITY` or `reviewer:SCOUT`, or from CODEOWNERS."""
        config, root = self.request.config, self.request.world.root
        project = next((p for p in (root, *root.parents) if (p / ".git").exists()), root)
        roots = [*(root / Path(name) for name in config.repositories), root, project]
        return reviewers(self.recall, config.short_name, entity, [*filter(None, paths)], roots)

    def quoted(self, words: str) -> str:
        """Text from the data, made inert for a report's summary, which is Markdown."""
        from scoutbench.running.watching.wording import escape

        return escape(words)

    def announced(self, onset: datetime, until: datetime, others: Iterable[str] = ()) -> bool:
        """Whether a campaign, a launch or a holiday was annotated for these hours.

        One whose text names any of `others`, such as another referrer, is about that instead.
        """
        rivals = {name.casefold() for name in others if len(name) > 3}
        return any(
            mark.kind in ("campaign", "launch", "holiday")
            and mark.at < until
            and (mark.until or mark.at + timedelta(days=2)) > onset
            and rivals.isdisjoint(word.strip(".,:()") for word in mark.text.casefold().split())
            for mark in self.annotations()
        )

    @cached_property
    def _production(self) -> dict[str, str]:
        return {}

    @cached_property
    def _silences(self) -> dict[object, Listing["Change"]]:
        return {}


def _among(events: Names) -> str:
    from scoutbench.tables.sql import literal

    return f"event in ({', '.join(map(literal, as_list(events)))})" if events else "true"

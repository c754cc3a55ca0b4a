"""What a run reads: tables, series, metrics and past runs, all as of its `now`."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import finalize

from scoutbench.domain.clock import TimeLike, parse_time
from scoutbench.domain.findings import MAX_EVIDENCE_ROWS
from scoutbench.domain.objects import Alert, Annotation, Metric, Saved
from scoutbench.domain.records import Json, Listing, plain
from scoutbench.domain.runs import RunResult
from scoutbench.ledger.metrics import compute_metric, require_metric
from scoutbench.running.base import RunBase

if TYPE_CHECKING:
    import polars as pl

    from scoutbench.analysis import Drivers
    from scoutbench.tables.freshness import Freshness
    from scoutbench.tables.profile import Profile
    from scoutbench.tables.reader import Params
    from scoutbench.tables.schema import Field
    from scoutbench.tables.series.grid import Series


class Reading(RunBase):
    def sql(self, query: str, params: "Params" = None, **options: Any) -> "pl.DataFrame":
        """Run one SELECT. `$now` and `$since` are bound, and `params` binds other `$names`.

        `timestamp >= $since` also matches older rows that were loaded after the last run.
        A query into which a parameter or the note was written is guarded, unless `guarded=False`.
        """
        folded = query.casefold()
        options.setdefault("guarded", any(phrase in folded for phrase in self._given_phrases))
        frame = self.reader.sql(query, params, **options)
        self._sources[id(frame)] = {"query": query, "parameters": plain(params or {})}
        finalize(frame, self._sources.pop, id(frame), None)
        return frame

    def evidence(self, frame: Any, text: str = "") -> Json:
        """A frame as a piece of evidence, with the query behind it if it came from `sql`."""
        from scoutbench.analysis.frames import as_polars

        rows = as_polars(frame).head(MAX_EVIDENCE_ROWS).to_dicts()
        source = self._sources.get(id(frame))
        clock = {"now": self.now, "since": self.since} if source else {}
        return {"text": text, **(source or {}), **clock, "rows": rows}

    def series(self, table: str = "events", measure: str = "count(*)", **options: Any) -> "Series":
        """A measure on a complete grid of closed buckets; `new` marks those not yet judged.

        A stale table blocks the run, unless `fresh=False`.
        """
        cursor = f"closed:{table}:{options.get('bucket', '1h')}"
        seen: TimeLike | None = self.request.cursors.get(cursor)
        before = parse_time(seen, self.zone) if seen else None
        series = self.reader.series(table, measure, **{"closed_before": before, **options})
        if series.closed_until is not None:
            self.effects.cursors[cursor] = plain(series.closed_until)
        if options.get("fresh", True):
            self._note_fresh(table)
        return series

    def drivers(
        self, table: str = "events", measure: str = "count(*)", **options: Any
    ) -> "Drivers":
        """The segments of a table that explain a measure's change from `before` to `after`."""
        return self.reader.drivers(table, measure, **options)

    def freshness(self, table: str = "events") -> "Freshness":
        """Whether the table's silence is usual. It never blocks the run."""
        return self.reader.freshness(table)

    def require_fresh(self, table: str = "events") -> None:
        """Block the run if the table is stale, as `series` does."""
        self.freshness(table).require()
        self._note_fresh(table)

    def profile(self) -> "Profile":
        """The tables with their freshness, the top events, the surfaces in use and the inbox."""
        return self.reader.profile()

    def schema(self, name: str = "events", *, table: str = "events") -> "Listing[Field]":
        """An event's properties, or a table's columns, with their types and common values."""
        return self.reader.schema(name, table=table)

    def metric(self, name: str, /, **options: Any) -> "pl.DataFrame":
        """A saved metric at its grain. Options go to `series`, or are a recipe's parameters."""
        metrics = self.metrics()
        require_metric(name, metrics)
        if metrics[name].schema:
            from scoutbench.distill.contracts import flag

            if (remark := flag(name, metrics[name], self.reader)) and remark not in self.remarks:
                self.remarks.append(remark)
        return compute_metric(metrics[name], self.reader, self.series, options)

    def metrics(self) -> dict[str, Metric]:
        """The approved metrics."""
        return {s.name: Metric(**s.body) for s in self.objects("metric") if s.body["approved"]}

    def alerts(self) -> dict[str, Alert]:
        return {saved.name: Alert(**saved.body) for saved in self.objects("alert")}

    def annotations(self) -> Listing[Annotation]:
        """Deploys and campaigns that began by `now`, oldest first."""
        found = (Annotation.of(saved.body) for saved in self.objects("annotation"))
        return Listing(sorted((a for a in found if a.at <= self.now), key=lambda a: a.at))

    def objects(self, kind: str) -> Listing[Saved]:
        """The saved objects of one kind, with this run's own writes."""
        saved = {item.name: item for item in self._lookup("objects", kind)}
        for write in (write for write in self.effects.writes if write.kind == kind):
            saved.pop(write.name, None)
            if write.body is not None:
                saved[write.name] = Saved(**vars(write), updated_at=self.now, updated_by=self.scout)
        return Listing(saved.values())

    def past_runs(self, limit: int = 20, *, every_scout: bool = False) -> Listing[RunResult]:
        """Newest first."""
        return Listing(self._lookup("runs", None if every_scout else self.scout, limit))

    def _note_fresh(self, table: str) -> None:
        """So that the commit marks the table's report of staleness as recovered."""
        if (name := self.reader.snapshot.table(table).name) not in self.effects.fresh_tables:
            self.effects.fresh_tables.append(name)

    def _names(self, kind: str) -> set[str]:
        return {saved.name for saved in self.objects(kind)}

    @cached_property
    def _given_phrases(self) -> set[str]:
        """The texts that came from outside the notebook, but for single words, which do no harm."""
        texts = (text.strip() for text in _texts([self.request.ticket.parameters, self.note]))
        phrases = [text for text in texts if not re.fullmatch(r"[\w$]*", text)]
        # A list that is formatted whole shows its texts with Python's escapes.
        return {form.casefold() for text in phrases for form in (text, repr(text)[1:-1])}

    @cached_property
    def _sources(self) -> dict[int, Json]:
        """The query behind each frame that is still alive."""
        return {}


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _texts(item)

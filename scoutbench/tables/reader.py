"""Reading the tables at one moment."""

import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

import duckdb
import polars as pl
import pyarrow as pa

from scoutbench.analysis import Drivers
from scoutbench.domain.clock import DurationLike, TimeLike, parse_time, parse_zone
from scoutbench.domain.records import Json, Listing, plain
from scoutbench.domain.state import RECORD_EVENT, STATE_TABLES
from scoutbench.errors import InvalidError, QueryError, ScoutbenchError, suggest
from scoutbench.tables.catalog import Catalog
from scoutbench.tables.freshness import Freshness, Pulse
from scoutbench.tables.overlay import Plant
from scoutbench.tables.profile import Profile, profile
from scoutbench.tables.schema import Field, schema
from scoutbench.tables.series.drivers import Window, drivers
from scoutbench.tables.series.grid import Series, series
from scoutbench.tables.series.question import Dimensions, Question
from scoutbench.tables.sql import check_expression, quote_name
from scoutbench.tables.sql.engine import GUARDED_SECONDS
from scoutbench.tables.sql.names import Names, shape_of
from scoutbench.tables.sql.records import RecordEvents
from scoutbench.tables.sql.results import explain, to_frame
from scoutbench.tables.sql.rewrite import rewrite, rewrite_expression
from scoutbench.tables.sql.slices import Slice
from scoutbench.tables.sql.snapshot import Snapshot, file_key
from scoutbench.tables.sql.statement import Statement
from scoutbench.tables.sql.template import Template

LOGGED_ROWS = 20

Params = Mapping[str, Any] | Sequence[Any] | None


class Reader:
    """SQL, series and profiles that see nothing from `now` on. Cheap to make: one for each run.

    `since` is the time of the last complete run, and `seen_load` the catalog's `load` then.
    A `replay` leaves today's loads and syncs out of freshness. `state` gives a state table by name.
    """

    def __init__(
        self,
        catalog: Catalog,
        *,
        now: datetime,
        zone: ZoneInfo | str,
        since: datetime | None = None,
        seen_load: int | None = None,
        state: Callable[[str], pa.Table] | None = None,
        overlay: Iterable[Plant] = (),
        replay: bool = False,
    ) -> None:
        self.catalog = catalog
        self.zone = parse_zone(zone) if isinstance(zone, str) else zone
        self.now = parse_time(now, self.zone)
        self.since = parse_time(since, self.zone) if since else None
        self.replay = replay
        self.snapshot = Snapshot(
            catalog=catalog,
            now=self.now,
            zone=self.zone.key,
            since=self.since,
            seen_load=seen_load,
            overlay=tuple(overlay),
        )
        self.log: list[Json] = []
        """Each query's `sql`, `params`, `rows`, `seconds`, `tables`, `error` and `head`."""
        self.tables_read: set[str] = set()
        self._state = state
        self._pulses: dict[str, Pulse] = {}

    def sql(
        self,
        query: str,
        params: Params = None,
        *,
        guarded: bool = False,
        timeout: float | None = None,
        limit: int | None = None,
    ) -> pl.DataFrame:
        """Run one SELECT. `guarded` is for text that a notebook's author did not write."""
        with self._logged(query, params) as entry:
            template = self.compile(query, guarded=guarded)
            entry["tables"] = template.tables
            frame = self.execute(template, params, guarded=guarded, timeout=timeout, limit=limit)
        entry |= {"rows": frame.height, "head": _head(frame)}
        return frame

    def series(
        self,
        table: str = "events",
        measure: str = "count(*)",
        *,
        bucket: DurationLike = "1h",
        dimensions: Dimensions = None,
        where: str | None = None,
        per: str | None = None,
        history: DurationLike | int | None = None,
        top: int | None = None,
        fresh: bool | DurationLike = True,
        settle: DurationLike | None = None,
        closed_before: TimeLike | None = None,
    ) -> Series:
        """The aggregate `measure`, or `measure` over `per`, on a complete grid of closed buckets.

        `history` is a duration or a number of buckets, and `top` keeps the largest segments.
        `fresh` raises `StaleError` for a stale table; a duration is the silence to allow.
        `closed_before` is the `closed_until` of the last complete run, and decides what is `new`.
        """
        found = self.snapshot.table(table)
        question = Question.of(found, measure, dimensions=dimensions, per=per, where=where)
        with self._logged(question.describe(f"in buckets of {bucket}")) as entry:
            entry["tables"] = [found.name]
            result = series(
                self,
                question,
                bucket=bucket,
                history=history,
                fresh=fresh,
                settle=settle,
                top=top,
                closed_before=closed_before,
            )
        entry["rows"] = result.height
        result.title = f"{_title(measure, per)} of {found.name}, by {bucket}"
        return result

    def drivers(
        self,
        table: str = "events",
        measure: str = "count(*)",
        *,
        dimensions: Dimensions = None,
        before: Window | Sequence[Window] | DurationLike | None = None,
        after: Window | DurationLike = "1d",
        per: str | None = None,
        where: str | None = None,
        depth: int = 3,
    ) -> Drivers:
        """The segments that explain the change in `measure`, or `measure` over `per`.

        A window is a start and an end, or a duration that ends now (for `before`, where `after`
        starts). `before` may be several, and is by default the same hours of four earlier weeks.
        Without `dimensions`, it uses the columns and properties that have few values.
        """
        found = self.snapshot.table(table)
        question = Question.of(found, measure, dimensions=dimensions, per=per, where=where)
        with self._logged(question.describe("before and after")) as entry:
            entry["tables"] = [found.name]
            name = _title(measure, per)
            return drivers(self, question, name=name, before=before, after=after, depth=depth)

    def profile(self) -> Profile:
        """The tables with their freshness, the top events, the surfaces in use and the inbox."""
        return profile(self, inbox=self._state is not None)

    def schema(self, name: str = "events", *, table: str = "events") -> Listing[Field]:
        """An event's properties, or a table's columns, with their types and common values."""
        return schema(self, name, table)

    def freshness(self, table: str = "events") -> Freshness:
        """Whether the table's silence is one that its own earlier weeks predict."""
        return self.pulse(table).freshness()

    def pulse(self, table: str) -> Pulse:
        """One for each table, so that a run's series agree on its newest row and find it once."""
        found = self.snapshot.table(table)
        return self._pulses.setdefault(found.name, Pulse(self, found))

    def latest(self, table: str = "events") -> datetime | None:
        """The time of the newest visible row."""
        found = self.snapshot.table(table)
        if found.time is None:
            return None
        query = f"select max({quote_name(found.time)}) from {quote_name(found.name)}"
        newest: datetime | None = self.query(query).item()
        return newest and newest.astimezone(UTC)

    def late(self, table: str = "events") -> datetime | None:
        """The time of the earliest row from before `since` that the last run could not see."""
        return self.snapshot.late(self.snapshot.table(table))

    def query(self, sql: str) -> pl.DataFrame:
        """Run one of our own queries, which may hold checked expressions, without logging it."""
        return self.execute(self.compile(sql, guarded=True), guarded=True)

    def compile(self, query: str, *, guarded: bool = False) -> Template:
        if not isinstance(query, str):
            raise InvalidError(f"A query is text, not {type(query).__name__}.")
        return rewrite(query, self._names, guarded=guarded)

    def execute(
        self,
        template: Template,
        params: Params = None,
        *,
        guarded: bool = False,
        timeout: float | None = None,
        limit: int | None = None,
        within: Slice | None = None,
    ) -> pl.DataFrame:
        """Run a compiled query without logging it."""
        if limit is not None and limit < 0:
            raise InvalidError(f"A limit cannot be negative, as {limit} is.")
        values, snapshot = self._bind(template, params)
        tables = [snapshot.tables[scan.table] for scan in template.scans]
        self.tables_read.update(template.tables)
        engine = snapshot.engine(
            tables,
            folders=snapshot.folders if guarded else None,
            capped=guarded and within is None,
            timeout=GUARDED_SECONDS if guarded and timeout is None else timeout,
        )
        statement = Statement(
            template=template, snapshot=snapshot, engine=engine, params=values, within=within
        )
        if self._state:
            statement.frames = {name: self._state(name) for name in template.state}
            named = [*template.texts, *(v for v in values.values() if isinstance(v, str))]
            if RECORD_EVENT in named and "events" in template.tables:
                statement.records = RecordEvents(self._state("records"))
        try:
            return to_frame(statement.run(limit=limit))
        except (duckdb.Error, OSError) as error:
            raise explain(error, tables) from None

    @cached_property
    def unclocked(self) -> "Reader":
        """Sees every row, for the cache. Nothing that it gives may reach a run before its time."""
        end, overlay = datetime(9000, 1, 1, tzinfo=UTC), self.snapshot.overlay
        return Reader(self.catalog, now=end, zone=self.zone, state=self._state, overlay=overlay)

    def cache_key(self, template: Template) -> Hashable | None:
        """What the groups of a query on one table depend on; None if the clock is among that."""
        table = self.snapshot.tables[template.scans[0].table]
        plants = self.snapshot.plants(table)
        conditions = (check_expression(plant.where) for plant in plants if plant.where)
        templates = [template, *(rewrite_expression(sql, shape_of(table)) for sql in conditions)]
        clocked = any(t.reads_now or t.reads_since or not t.separable for t in templates)
        if clocked or template.scans[1:] or table.home or RECORD_EVENT in template.texts:
            return None
        types = [table.properties.get(path[0]) for path in template.scans[0].properties]
        data = table.name, *table.columns.items(), *types, *map(file_key, table.files)
        return template, self.zone.key, data, tuple(p.key for p in plants)

    @contextmanager
    def _logged(self, query: str, params: Params = None) -> Iterator[Json]:
        entry: Json = {"sql": query, "params": plain(params or {}), "tables": [], "error": None}
        entry |= {"rows": 0, "head": []}
        self.log.append(entry)
        started = time.perf_counter()
        try:
            yield entry
        except ScoutbenchError as error:
            entry["error"] = str(error)
            raise
        finally:
            entry["seconds"] = time.perf_counter() - started

    def _bind(self, template: Template, params: Params) -> tuple[dict[str, Any], Snapshot]:
        if params is not None and not isinstance(params, Mapping):
            params = {str(place): value for place, value in enumerate(params, 1)}
        given = {name.removeprefix("$").lower(): value for name, value in (params or {}).items()}
        snapshot = self.snapshot
        if "now" in given:
            raise InvalidError("$now is the clock's time. Give your parameter another name.")
        if "since" in given:
            since = parse_time(given["since"], self.zone)
            snapshot = replace(snapshot, since=since, own_since=True)
        if template.reads_since and snapshot.since is None:
            raise QueryError("$since has a value only in a scout's run, or as a parameter.")
        for name in template.parameters:
            if name.lower() not in given:
                raise QueryError(
                    f"The parameter ${name} has no value.{suggest(name, given)} "
                    f"If it is a property, write properties.${name}."
                )
        return {name: given[name.lower()] for name in template.parameters}, snapshot

    @cached_property
    def _names(self) -> Names:
        return Names(
            tables=tuple(map(shape_of, self.snapshot.tables.values())),
            views=tuple(self.catalog.views.items()),
            state=tuple(STATE_TABLES) if self._state else (),
        )


def _title(measure: str, per: str | None) -> str:
    return f"{measure} / {per}" if per else measure


def _head(frame: pl.DataFrame) -> list[Json]:
    """The first rows as JSON, with long texts cut so that a log stays small."""
    rows = plain(frame.head(LOGGED_ROWS).to_dicts())
    return [{k: v[:500] if isinstance(v, str) else v for k, v in row.items()} for row in rows]

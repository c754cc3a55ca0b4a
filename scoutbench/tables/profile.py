"""What an author reads first: the tables, the top events, the surfaces in use and the inbox."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from html import escape
from statistics import median
from typing import TYPE_CHECKING

from scoutbench.domain.clock import format_time
from scoutbench.domain.records import Listing
from scoutbench.errors import QueryError
from scoutbench.tables.catalog import Table
from scoutbench.tables.instants import micros, moment
from scoutbench.tables.sql import literal, quote_name

if TYPE_CHECKING:
    from scoutbench.tables.reader import Reader

DAYS = 30
TOP_EVENTS = 50

SURFACES = {
    "ai-observability": ("$ai_generation", "$ai_span", "$ai_trace", "$ai_embedding"),
    "csp-violations": ("$csp_violation",),
    "error-tracking": ("$exception",),
    "feature-flags": ("$feature_flag_called",),
    "mobile-analytics": ("$screen",),
    "session-replay": ("$rageclick", "$dead_click", "$snapshot"),
    "surveys": ("survey sent", "survey shown", "survey dismissed"),
    "web-analytics": ("$pageview", "$pageleave"),
    "web-vitals": ("$web_vitals",),
}
"""The events that show each surface to be in use. Two more, `product-analytics` and `logs`, are
shown by any event of the product's own and by a table of that name."""


@dataclass(frozen=True, kw_only=True)
class TableProfile:
    HEADLINE = ("name", "rows", "status", "description")

    name: str
    status: str
    """Its freshness, or `unreadable`."""
    description: str
    rows: int | None = None
    first: datetime | None = None
    latest: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class EventProfile:
    event: str | None
    count: int
    users: int
    last_24h: int
    baseline: float | None
    """The median of the same 24 hours in earlier weeks; in a young table, of earlier days."""
    ratio: float | None
    """`last_24h` over `baseline`."""


@dataclass(frozen=True, kw_only=True)
class Profile:
    description: str
    until: datetime
    """Where the events' window ends: now, or just after the newest row of a stale table."""
    tables: Listing[TableProfile]
    events: Listing[EventProfile]
    surfaces: list[str]
    inbox: dict[str, int]
    """The number of reports in each status."""

    @property
    def summary(self) -> list[str]:
        counts = ", ".join(f"{count} {status}" for status, count in self.inbox.items())
        return [
            f"Surfaces in use: {', '.join(self.surfaces) or 'none'}.",
            f"Reports: {counts or 'none'}.",
        ]

    def _repr_html_(self) -> str:
        heading, *lines = (f"<p>{escape(text)}</p>" for text in (self.description, *self.summary))
        events = heading + self.events._repr_html_() if self.events else ""
        return self.tables._repr_html_() + events + "".join(lines)


def profile(reader: "Reader", *, inbox: bool) -> Profile:
    tables = Listing(_table(reader, table) for table in reader.catalog.tables.values())
    until, events = reader.now, []
    main = next((table for table in tables if table.name == "events"), None)
    if main and main.latest:
        until = moment(micros(main.latest) + 1) if main.status == "stale" else until
        events = _events(reader, until)
    names = {event.event for event in events}
    surfaces = {surface for surface, signs in SURFACES.items() if names.intersection(signs)}
    known = {sign for signs in SURFACES.values() for sign in signs}
    if any(name and name[0] != "$" for name in names - known):
        surfaces.add("product-analytics")
    if any(table.name == "logs" and table.rows for table in tables):
        surfaces.add("logs")
    counts = "select status, count(*) from reports group by 1 order by 1"
    shown = f"The top {TOP_EVENTS} of {len(events):,} events" if events[TOP_EVENTS:] else "Events"
    return Profile(
        description=f"{shown} in the {DAYS} days to {format_time(until, reader.zone)}:",
        until=until,
        tables=tables,
        events=Listing(events[:TOP_EVENTS]),
        surfaces=sorted(surfaces),
        inbox=dict(reader.query(counts).rows()) if inbox else {},
    )


def _table(reader: "Reader", table: Table) -> TableProfile:
    first = f"min({quote_name(table.time)})" if table.time else "NULL"
    try:
        rows, start = reader.query(f"select count(*), {first} from {quote_name(table.name)}").row(0)
        freshness = reader.freshness(table.name)
    except QueryError as error:  # a source that is away must not hide the other tables
        return TableProfile(name=table.name, status="unreadable", description=str(error))
    return TableProfile(
        name=table.name,
        status=freshness.status,
        description=freshness.description,
        rows=rows,
        first=start and moment(micros(start)),
        latest=freshness.latest,
    )


def _events(reader: "Reader", until: datetime) -> list[EventProfile]:
    table = reader.snapshot.table("events")
    if not {"event", "distinct_id"} <= table.columns.keys():
        return []
    day, clock = (until - timedelta(days=1), until), quote_name(table.time or "")
    counts = ", ".join(
        f"count(*) filter ({clock} >= {literal(start)} and {clock} < {literal(end)})"
        for start, end in (day, *reader.pulse(table.name).earlier(*day))
    )
    rows = reader.query(
        f"select event, count(*), count(distinct distinct_id), {counts} from events "
        f"where {clock} >= {literal(until - timedelta(days=DAYS))} group by 1 order by 2 desc, 1"
    )
    return [
        EventProfile(
            event=event,
            count=count,
            users=users,
            last_24h=last,
            baseline=(usual := median(earlier) if earlier else None),
            ratio=round(last / usual, 2) if usual else None,
        )
        for event, count, users, last, *earlier in rows.iter_rows()
    ]

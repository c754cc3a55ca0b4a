"""The list of data files that a query may read. It is small, immutable and picklable."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

LOAD_COLUMN = "_load"
"""Hidden BIGINT column of every loaded file: the number of the load that brought the row."""

ARRIVED_COLUMN = "_arrived"
"""Hidden TIMESTAMPTZ column of tables loaded with an arrival time."""

MAX_LISTED_KEYS = 10_000
"""A table lists at most this many properties. The types of the rest are found on demand."""

EVENT_COLUMNS = ("uuid", "timestamp", "event", "distinct_id", "properties")


@dataclass(frozen=True, kw_only=True)
class DataFile:
    path: str
    """Absolute here; the state keeps it relative, so that a workspace can move."""
    rows: int
    first: datetime | None
    last: datetime | None
    """Bounds of the clock column; None for an untimed table."""
    load: int
    """The highest load number among its rows."""
    columns: dict[str, str]
    """Every physical column, with its DuckDB type."""
    promoted: dict[str, str] = field(default_factory=dict)
    """Property key to the typed column that repeats it in this file."""
    constants: dict[str, str | None] = field(default_factory=dict)
    """For a file read in place: the columns that its `name=value` folders give."""


@dataclass(frozen=True, kw_only=True)
class Table:
    name: str
    time: str | None
    """The clock column, a TIMESTAMPTZ; None for an untimed table."""
    columns: dict[str, str]
    """The columns that users see, with their DuckDB types."""
    files: tuple[DataFile, ...] = ()
    properties: dict[str, str] = field(default_factory=dict)
    """For a table with a JSON `properties` column: each top-level key's DuckDB type."""
    has_arrival: bool = False
    updated: bool = False
    """Rows are replaced by key, so the table's past cannot be rewound."""
    home: dict[str, Any] | None = None
    """For a table that lives elsewhere: its source's settings, with no secret in them."""
    synced_at: datetime | None = None
    """For a table that a source fills: when the source last synced without an error."""
    stale_after: timedelta | None = None
    """How long after `synced_at` the sync counts as lagging."""
    loaded_at: tuple[datetime, ...] = ()
    """When its latest loads added rows, oldest first."""


@dataclass(frozen=True, kw_only=True)
class Catalog:
    tables: dict[str, Table] = field(default_factory=dict)
    views: dict[str, str] = field(default_factory=dict)
    """Saved views: name to SELECT."""
    load: int = 0
    """The number of the latest load. Numbers rise across all tables."""

"""The places that a table's rows are read from, each as SQL for the same columns."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from scoutbench.tables.catalog import ARRIVED_COLUMN, LOAD_COLUMN, DataFile, Table
from scoutbench.tables.sql.quoting import literal, quote_name
from scoutbench.tables.sql.template import Path

JSON_TYPES = {bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE", str: "VARCHAR"}
JSON_TYPES |= {dict: "OBJECT", list: "ARRAY", type(None): "NULL"}

UNTYPED_NULL = 'cast(NULL as "null")'
"""Compares with and adds to anything, and unlike a bare NULL may be grouped and sorted by."""


@dataclass(frozen=True, kw_only=True)
class Part:
    """Rows with one physical layout."""

    table: Table
    source: str
    """What follows FROM."""
    columns: dict[str, str]
    promoted: dict[str, str] = field(default_factory=dict)
    constants: dict[str, str | None] = field(default_factory=dict)
    load: int = 0
    arrival: str = ARRIVED_COLUMN
    remote: bool = False
    position: str = "0"
    """An expression for a row's number within its file."""

    def column(self, name: str) -> str:
        kind = self.table.columns[name]
        if name not in self.columns:
            return f"cast({literal(self.constants.get(name))} as {kind})"
        stored = f"stored.{quote_name(name)}"
        return stored if self.columns[name] == kind else f"cast({stored} as {kind})"

    def read(self, path: Path, kind: str | None) -> str:
        """A property as `kind`, from its own column where the files have one."""
        if len(path) == 1 and path[0] in self.promoted and kind:
            return f"cast(stored.{quote_name(self.promoted[path[0]])} as {kind})"
        return extract(self.json, path, kind)

    @property
    def json(self) -> str:
        return "stored.properties" if "properties" in self.columns else "cast(NULL as JSON)"

    @property
    def clock(self) -> str:
        """For conditions. A server uses its index only on the column as it is stored."""
        name = self.table.time or ""
        return f"stored.{quote_name(name)}" if self.remote else self.column(name)

    @property
    def arrived(self) -> str:
        if self.arrival not in self.columns:
            return self.clock
        return f"coalesce(stored.{quote_name(self.arrival)}, {self.clock})"

    @property
    def loaded(self) -> str:
        return f"stored.{LOAD_COLUMN}" if LOAD_COLUMN in self.columns else str(self.load)

    def select(self, items: Iterable[str], conditions: Iterable[str] = ()) -> str:
        where = " and ".join(conditions) or "true"
        return f"select {', '.join(items)} from {self.source} as stored where {where}"


def file_parts(table: Table, files: Iterable[DataFile], keys: Iterable[str] = ()) -> list[Part]:
    """As few parts as the layouts allow, for a query that reads the properties `keys`."""
    wanted = sorted(keys)
    groups: dict[object, list[DataFile]] = {}
    for file in files:
        layout = (
            tuple(map(file.columns.get, (*table.columns, ARRIVED_COLUMN))),
            tuple(map(file.promoted.get, wanted)),
            tuple(file.constants.items()),
            LOAD_COLUMN in file.columns or file.load,
        )
        groups.setdefault(layout, []).append(file)
    return [
        Part(
            table=table,
            source=f"read_parquet({literal([f.path for f in group])}, hive_partitioning = false)",
            columns=group[0].columns,
            promoted=group[0].promoted,
            constants=group[0].constants,
            load=group[0].load,
            position="stored.file_row_number",
        )
        for group in groups.values()
    ]


def pointer(path: Path) -> str:
    """A JSON pointer, the one kind of path in which any key can be spelled."""
    return literal("".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path))


def extract(json: str, path: Path, kind: str | None) -> str:
    """The value at `path` as `kind`; None is the kind of a key that no row has."""
    if kind is None:
        return UNTYPED_NULL
    if kind == "JSON":
        return f"nullif(json_extract({json}, {pointer(path)}), 'null')"
    text = f"json_extract_string({json}, {pointer(path)})"
    return text if kind == "VARCHAR" else f"try_cast({text} as {kind})"


def common_type(json_types: Iterable[str | None]) -> str | None:
    """The SQL type that holds values of all these results of `json_type`."""
    found = {"BIGINT" if name == "UBIGINT" else name for name in json_types} - {None, "NULL"}
    if not found:
        return None
    if found <= {"OBJECT", "ARRAY", "JSON"}:
        return "JSON"
    if found == {"BIGINT", "DOUBLE"}:
        return "DOUBLE"
    return found.pop() if len(found) == 1 else "VARCHAR"

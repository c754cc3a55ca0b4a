"""A template filled for one reader, ready for DuckDB."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import duckdb
import pyarrow as pa

from scoutbench.tables.catalog import MAX_LISTED_KEYS, DataFile, Table
from scoutbench.tables.instants import moment
from scoutbench.tables.overlay import ROW_COLUMN, Plant
from scoutbench.tables.sql.engine import Engine
from scoutbench.tables.sql.guard import check_expression
from scoutbench.tables.sql.names import shape_of
from scoutbench.tables.sql.parts import Part, common_type, extract, pointer
from scoutbench.tables.sql.quoting import literal, quote_name
from scoutbench.tables.sql.records import RECORDS_FRAME, RecordEvents
from scoutbench.tables.sql.rewrite import rewrite_expression
from scoutbench.tables.sql.slices import BUCKET_COLUMN, STAMP_COLUMNS, Slice
from scoutbench.tables.sql.snapshot import Snapshot
from scoutbench.tables.sql.template import Hole, Path, Property, Scan, Template

Window = tuple[datetime | None, datetime | None]


@dataclass(kw_only=True)
class Statement:
    template: Template
    snapshot: Snapshot
    engine: Engine
    params: Mapping[str, Any]
    frames: dict[str, pa.Table] = field(default_factory=dict)
    records: RecordEvents | None = None
    within: Slice | None = None
    _windows: dict[Scan, Window] = field(default_factory=dict)
    _types: dict[tuple[Scan, Path], str | None] = field(default_factory=dict)

    def run(self, *, limit: int | None = None) -> pa.Table:
        frames = self.frames | ({RECORDS_FRAME: self.records.rows} if self.records else {})
        sql = self.template.fill(self._text)
        return self.engine.run(sql, self.params, frames=frames, limit=limit)

    def _text(self, hole: Hole) -> str:
        if isinstance(hole, Scan):
            return f"({self._scan(hole)})"
        if isinstance(hole, Property):
            path, kind = self._property(hole.scan, hole.path)
            return hole.column if hole.carried and kind else extract(hole.column, path, kind)
        return literal(getattr(self.snapshot, hole))

    def _scan(self, scan: Scan) -> str:
        table = self.snapshot.tables[scan.table]
        wanted = {name: self._property(scan, path) for path, name in scan.properties.items()}
        keys = [path[0] for path, _ in wanted.values()]
        lower, _ = self._window(scan)
        within = self._slice(scan)
        plants = [
            plant
            for plant in self.snapshot.plants(table)
            if plant.start < self.snapshot.now and not (lower and plant.end <= lower)
        ]
        selects = []
        for part in self.snapshot.parts(table, self._files(scan), keys):
            items = [f"{part.column(name)} as {quote_name(name)}" for name in table.columns]
            if scan.late:
                items.append(f"{self.snapshot.is_late(part)} as {scan.late}")
            extras = [f"{part.read(*read)} as {name}" for name, read in wanted.items()]
            conditions = self.snapshot.visible(part)
            if within:
                items.append(f"{within.bucket(f'epoch_us({part.clock})')} as {BUCKET_COLUMN}")
                stamps = zip((f"epoch_us({part.arrived})", part.loaded), STAMP_COLUMNS, strict=True)
                items += [f"{stamp} as {name}" for stamp, name in stamps]
                conditions.append(within.holds(part.clock))
            elif scan.from_since or part.remote:  # `or late` or a cast would hide it from an index
                conditions += self._in_window(scan, part)
            if plants:
                inside = f"({' or '.join(plant.window(part.clock) for plant in plants)})"
                row = f"hash({part.clock}, {part.position}) as {ROW_COLUMN}"
                rows = part.select([*items, row], [*conditions, inside, _span(plants, part)])
                selects.append(self._plant(rows, scan, plants))
                conditions.append(f"not {inside}")
            selects.append(part.select([*items, *extras], conditions))
        if self.records and table.name == "events":
            rows = self.records.select(table, scan.late)
            if within:
                hidden = f"{within.bucket('epoch_us(timestamp)')} as {BUCKET_COLUMN}, 0, 0"
                rows = f"select *, {hidden} from ({rows}) where {within.holds('timestamp')}"
            selects.append(self._with_extras(rows, scan))
        return " union all ".join(selects)

    def _plant(self, rows: str, scan: Scan, plants: list[Plant]) -> str:
        table = self.snapshot.tables[scan.table]

        def express(sql: str) -> str:
            template = rewrite_expression(check_expression(sql), shape_of(table))
            return f"({template.fill(self._text)})"

        for plant in plants:
            rows = plant.apply(rows, table, express)
        return self._with_extras(f"select * exclude ({ROW_COLUMN}) from ({rows})", scan)

    def _with_extras(self, rows: str, scan: Scan) -> str:
        extras = "".join(
            f", {extract('properties', *self._property(scan, path))} as {name}"
            for path, name in scan.properties.items()
        )
        return f"select *{extras} from ({rows})"

    def _property(self, scan: Scan, path: Path) -> tuple[Path, str | None]:
        """Its path as it is stored, and its SQL type, which is None if no row has it."""
        table = self.snapshot.tables[scan.table]
        if path[0] not in table.properties:  # a load may have tidied a header's case and spaces
            alike = [key for key in table.properties if _tidied(key) == _tidied(path[0])]
            path = (*alike, *path[1:]) if len(alike) == 1 else path
        if (scan, path) not in self._types:
            kind = self._stored_type(scan, table, path)
            if self.records and table.name == "events":
                kind = common_type([kind, *self.records.types(path)])
            self._types[scan, path] = kind
        return path, self._types[scan, path]

    def _stored_type(self, scan: Scan, table: Table, path: Path) -> str | None:
        listed = table.properties.get(path[0])
        if listed and len(path) == 1:
            return listed
        if not listed and 0 < len(table.properties) < MAX_LISTED_KEYS:
            return None
        if listed not in (None, "JSON", "VARCHAR"):
            return None

        def types(part: Part) -> str:
            return f"list(distinct {_json_type(part.json, path)})"

        if table.home:
            [part] = self.snapshot.parts(table, [])
            conditions = [*self.snapshot.visible(part), *self._in_window(scan, part)]
            sql = part.select([types(part)], conditions)
            return common_type(self.snapshot.value(sql, table) or ())
        found = self.snapshot.per_file(table, self._files(scan), types)
        return common_type(name for names in found for name in names or ())

    def _files(self, scan: Scan) -> list[DataFile]:
        return self.snapshot.files(self.snapshot.tables[scan.table], *self._window(scan))

    def _in_window(self, scan: Scan, part: Part) -> list[str]:
        ends = zip((">=", "<="), self._window(scan), strict=True)
        return [f"{part.clock} {sign} {literal(end)}" for sign, end in ends if end]

    def _slice(self, scan: Scan) -> Slice | None:
        return self.within if scan is self.template.scans[0] else None

    def _window(self, scan: Scan) -> Window:
        if within := self._slice(scan):
            return within.start, within.end
        if scan not in self._windows:
            table = self.snapshot.tables[scan.table]
            lower, upper = self._bounds(scan) if table.files[1:] or table.home else ([], [])
            if scan.from_since and self.snapshot.since:
                lower.append(self.snapshot.late(table) or self.snapshot.since)
            self._windows[scan] = max(lower, default=None), min(upper, default=None)
        return self._windows[scan]

    def _bounds(self, scan: Scan) -> tuple[list[datetime], list[datetime]]:
        if not (scan.lower or scan.upper):
            return [], []
        sides = (
            ", ".join(f"epoch_us(({b})::timestamptz)" for b in side)
            for side in (scan.lower, scan.upper)
        )
        sql = self.template.fill(self._text, "select [{}], [{}]".format(*sides))
        params = {name: self.params[name] for name in scan.parameters}
        try:
            local = self.snapshot.engine(folders=self.engine.folders, timeout=self.engine.timeout)
            found = (side[0].as_py() for side in local.run(sql, params))
            lower, upper = ([moment(at) for at in side if at is not None] for side in found)
        except (duckdb.Error, OverflowError, ValueError):
            return [], []  # `infinity`, or a mistake that the query itself will report better
        return lower, upper


def _tidied(key: str) -> str:
    return key.lower().replace(" ", "_")


def _span(plants: list[Plant], part: Part) -> str:
    """One range around all the plants, which unlike their `or` skips row groups."""
    start, end = min(plant.start for plant in plants), max(plant.end for plant in plants)
    return f"{part.clock} between {literal(start)} and {literal(end)}"


def _json_type(json: str, path: Path) -> str:
    kind, text = (
        f"{call}({json}, {pointer(path)})" for call in ("json_type", "json_extract_string")
    )
    return f"if({kind} = 'UBIGINT' and try_cast({text} as bigint) is null, 'VARCHAR', {kind})"

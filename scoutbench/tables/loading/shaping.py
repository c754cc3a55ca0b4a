"""A batch's rows in the shape of their table: as events, or with their own typed columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from scoutbench.domain.records import Json
from scoutbench.errors import InvalidError, suggest
from scoutbench.tables.catalog import ARRIVED_COLUMN
from scoutbench.tables.listing import StoredTable
from scoutbench.tables.loading.exports import USUAL
from scoutbench.tables.loading.options import Options
from scoutbench.tables.loading.raw import PROBLEM, ROW, Batch, find_column
from scoutbench.tables.loading.roles import Field, Finder, Roles
from scoutbench.tables.loading.scratch import Scratch, parquet
from scoutbench.tables.loading.times import as_time, day_order, is_no_time
from scoutbench.tables.loading.values import TIMESTAMPTZ, Census, Typed
from scoutbench.tables.sql.quoting import literal, quote_name

_PARAMETERS = literal(
    '[{"key": "VARCHAR", "value": {"string_value": "VARCHAR", "int_value": "BIGINT", '
    '"double_value": "DOUBLE", "float_value": "DOUBLE"}}]'
)


@dataclass(frozen=True, kw_only=True)
class Shaped:
    batch: Batch
    query: str
    """ROW, PROBLEM, the columns that have a type, and perhaps the arrival time."""
    columns: dict[str, str | None]
    """A column with no values has no type yet."""
    fields: list[str]
    """The input's own columns, under the names that the table knows them by."""
    time: str | None
    id: str | None
    has_arrival: bool
    has_properties: bool
    """Its `properties` are text that should be JSON objects."""
    version: str | None
    """Of two rows with one id, the one for which this expression is greater is the newer."""


@dataclass
class Shaper:
    finder: Finder
    options: Options
    stored: StoredTable
    known: Mapping[str, str]
    """The types of the stored columns, or for events of the properties, that have had a value."""
    learnt: Json
    """What later loads of the table should remember."""
    notes: list[str]
    _faults: list[str] = field(default_factory=list)
    _has_properties: bool = False

    @property
    def scratch(self) -> Scratch:
        return self.finder.scratch

    @property
    def batch(self) -> Batch:
        return self.finder.batch

    @property
    def events(self) -> bool:
        return self.stored.name == "events"

    @cached_property
    def roles(self) -> Roles:
        return self.finder.roles(self.options, self.stored.mapping, events=self.events)

    def shape(self) -> Shaped:
        columns, fields, time, id = self._as_events() if self.events else self._as_table()
        items = [f"{c.sql} as {quote_name(name)}" for name, c in columns.items() if c.type]
        if arrived := self.roles["arrived"]:
            items.append(f"{self._time(arrived, required=False)} as {ARRIVED_COLUMN}")
        problem = f"case {' '.join(self._faults)} end" if self._faults else "null::varchar"
        query = f"select {', '.join([ROW, *items])}, {problem} as {PROBLEM} "
        query += f"from {self.batch.source}"
        if self.batch.like.form != "typed" or (self.events and fields):
            query = f"from {parquet(self.scratch.stage(query))}"
        export = self.finder.export
        versions = self.finder.fields(export.columns("version")) if export else []
        return Shaped(
            batch=self.batch,
            query=query,
            columns={name: column.type for name, column in columns.items()},
            fields=fields,
            time=time,
            id=id,
            has_arrival=bool(arrived),
            has_properties=self._has_properties,
            version=f"row({', '.join(f.sql for f in versions)})" if versions else None,
        )

    def _as_events(self) -> tuple[dict[str, Typed], list[str], str, str | None]:
        roles, export = self.roles, self.finder.export
        default_event = export.default_event if export else None
        for role in ("time", *(() if default_event else ("event",))):
            if not any(not f.path or self.finder.sampled(f"count({f.sql})") for f in roles[role]):
                raise InvalidError(
                    f"{self.batch.like.name} has no {role} column under a usual name. Name it with "
                    f"--{role}, or keep the file's own columns with --table NAME."
                    + suggest("", self.batch.like.columns)
                )
        event = self._text(roles["event"], literal(default_event))
        self._faults.append(f"when {event} is null then 'it names no event'")
        columns = {
            "uuid": Typed(self._text(roles["id"]), "VARCHAR"),
            "timestamp": Typed(self._time(roles["time"]), TIMESTAMPTZ),
            "event": Typed(event, "VARCHAR"),
            "distinct_id": Typed(self._text(roles["user"]), "VARCHAR"),
        }
        if not roles["user"] and self.options.user is None and not self.stored.columns:
            self.notes.append("No column names the user, so distinct_id is empty. See --user.")
        own = self.finder.fields((export or USUAL).columns("properties"))[:1]
        # Of several columns for one role, each row shows only one, so all stay as properties.
        plain = ([f.column for f in found if not f.path] for found in (*roles.values(), own))
        used = {names[0] for names in plain if len(names) == 1}
        extras = self._typed([name for name in self.batch.like.columns if name not in used])
        columns["properties"] = Typed(_properties(own, extras), "JSON")
        self._has_properties = True
        return columns, list(extras), "timestamp", "uuid" if roles["id"] else None

    def _as_table(self) -> tuple[dict[str, Typed], list[str], str | None, str | None]:
        for role in ("event", "user"):
            if getattr(self.options, role):
                raise InvalidError(
                    f"--{role} is for the events table; {self.stored.name} keeps its own columns."
                )
        clock, id = self.roles["time"][:1], self.roles["id"][:1]
        name, stored = self.batch.like.name, self.stored
        if stored.time and not clock:
            raise InvalidError(
                f"{name} lacks {stored.time!r}, the clock of {stored.name}. Name its own with "
                f"--time.{suggest(stored.time, self.batch.like.columns)}"
            )
        if stored.columns and not stored.time:
            clock = []
        columns = self._typed(list(self.batch.like.columns))
        time = None
        for found in clock:
            time = self._name(str(found))
            if stored.time and time != stored.time:
                if stored.time in columns:
                    raise InvalidError(f"The clock of {stored.name} is {stored.time}, not {time}.")
                columns.pop(time, None)
                time = stored.time
            columns[time] = Typed(self._time(clock), TIMESTAMPTZ)
        for found in id:
            columns.setdefault(self._name(str(found)), Typed(found.sql, found.kind))
        if (own := self.finder.field("properties")) and self._holds_objects(own):
            del columns[self._name(own.column)]
            columns["properties"] = Typed(_properties([own], {}), "JSON")
            self._has_properties = True
        return columns, list(columns), time, self._name(str(id[0])) if id else None

    def _holds_objects(self, own: Field) -> bool:
        if own.type.startswith(("STRUCT", "MAP")) or self.stored.properties:
            return True
        return bool(self.finder.sampled(f"bool_and(cast({own.sql} as varchar) ^@ '{{')"))

    def _name(self, column: str) -> str:
        """The stored name for a column, which a later file may spell differently."""
        own = self.batch.like.columns
        stored = self.known if self.events else self.stored.columns
        if column in stored or (self.events and self.batch.like.form != "text"):
            return column
        found = find_column(column, [name for name in stored if name not in own])
        return found if found and find_column(found, own) == column else column

    @cached_property
    def _inferred(self) -> list[str]:
        """The columns whose types are read from their text."""
        like = self.batch.like
        texts = [name for name, kind in like.columns.items() if kind == "VARCHAR"]
        if like.form == "typed" or (like.form == "json" and self.events):
            texts = []
        asked = [*self.options.text, *self.stored.mapping.get("text", ())]
        kept = {find_column(name, like.columns) for name in asked}
        kept |= {f.column for f in self.roles["time"][:1]}
        if self.events:
            kept |= {f.column for found in self.roles.values() for f in found}
        return [name for name in texts if name not in kept]

    @cached_property
    def _census(self) -> Census:
        return Census.take(self.scratch, self.batch, self._inferred)

    @cached_property
    def _order(self) -> str | None:
        clocks = [f.sql for f in self.roles["time"] + self.roles["arrived"] if f.kind == "VARCHAR"]
        values = dict.fromkeys([*clocks, *map(quote_name, self._census.timed())])
        before = self.stored.mapping.get("dates")
        order = day_order(self.scratch, self.batch, values, self.options.dates, before)
        self.learnt["dates"] = order
        return order

    def _typed(self, names: list[str]) -> dict[str, Typed]:
        census, types = self._census, self.batch.like.columns
        known = {name: self.known.get(self._name(name)) for name in names}
        if self.events:  # as properties, times are text too, and still need reading
            known |= dict.fromkeys(census.timed())
        mark = self.options.decimal or census.decimal_mark(
            self.stored.mapping.get("decimal"), known
        )
        self.learnt["decimal"] = mark
        export = self.finder.export
        objects = export.columns("objects") if export and self.events else []
        columns = {}
        for name in names:
            column = Typed(quote_name(name), None if types[name] == '"NULL"' else types[name])
            if name in self._inferred:
                column = census.typed(name, known[name], mark, self._order, self.notes)
            elif name in objects and column.type == "VARCHAR":
                parsed = f"coalesce(try_cast({column.sql} as json), to_json({column.sql}))"
                column = Typed(parsed, "JSON")
            if column.fault:
                noun = "a number" if column.type in ("BIGINT", "DOUBLE") else "a time"
                advice = f" as in earlier rows (--text {name} keeps the column as text)"
                self._fault(column.fault, Field(name, "VARCHAR"), noun + advice)
            columns[self._name(name)] = column
        return columns

    def _time(self, fields: list[Field], *, required: bool = True) -> str:
        time = f"coalesce({', '.join(as_time(f.sql, f.kind, self._order) for f in fields)})"
        unread = is_no_time(time)
        if not required:
            unread = f"{self._text(fields)} is not null and {unread}"
        self._fault(unread, fields[0], "a time")
        return time

    def _fault(self, condition: str, found: Field, expected: str) -> None:
        value = f"left(cast({found.sql} as varchar), 80)"
        wrong = " || ".join([literal(f"{found} is '"), value, literal(f"', not {expected}")])
        empty = literal(f"{found} is empty")
        self._faults.append(f"when {condition} then coalesce({wrong}, {empty})")

    @staticmethod
    def _text(fields: list[Field], default: str = "NULL") -> str:
        return f"coalesce({''.join(f'{_as_text(f)}, ' for f in fields)}{default})::varchar"


def _as_text(found: Field) -> str:
    text = f"cast({found.sql} as varchar)"
    if found.kind in ("DOUBLE", "FLOAT"):  # pandas makes ids floats when one is missing
        return f"nullif(regexp_replace({text}, '\\.0$', ''), 'nan')"
    return f"nullif({text}, '')"


def _properties(own: list[Field], extras: Mapping[str, Typed]) -> str:
    """JSON text. What is not an object is passed on as it is, for the survey to find."""
    pairs = ", ".join(f"{literal(name)}, {_as_json(c)}" for name, c in extras.items() if c.type)
    if not own:
        return f"json_merge_patch('{{}}', json_object({pairs}))::varchar"
    [found] = own
    text = found.sql if found.type in ("VARCHAR", "JSON") else f"to_json({found.sql})"
    if re.fullmatch(r"event_?params", found.column, re.IGNORECASE):
        text = _ga4_parameters(text)
    elif found.type.startswith("STRUCT"):  # every row has every field, most of them null
        text = f"json_strip_nulls({text})"
    text = f"coalesce(nullif(nullif({text}::varchar, ''), 'null'), '{{}}')"
    if not pairs:
        return text
    # The object's own keys win over columns of the same name.
    merged = f"json_merge_patch('{{}}', json_object({pairs}), {text})::varchar"
    return f"coalesce(try({merged}), {text})"


def _as_json(column: Typed) -> str:
    if column.type in ("DOUBLE", "FLOAT"):  # JSON has no NaN
        return f"list_filter([{column.sql}], lambda x: isfinite(x))[1]"
    if column.type == TIMESTAMPTZ:  # the same text, whatever the zone of the load
        return f"replace(timezone('UTC', {column.sql})::varchar, ' ', 'T') || 'Z'"
    return column.sql


def _ga4_parameters(text: str) -> str:
    """GA4 lists parameters as keys with one typed value each."""
    kinds = ("string", "int", "double", "float")
    value = ", ".join(f"to_json(p.value.{kind}_value)" for kind in kinds)
    pair = f"to_json(p.key) || ':' || coalesce({value}, 'null')"
    pairs = f"list_transform(json_transform({text}, {_PARAMETERS}), lambda p: {pair})"
    return f"coalesce(try('{{' || array_to_string({pairs}, ',') || '}}'), {text}::varchar)"

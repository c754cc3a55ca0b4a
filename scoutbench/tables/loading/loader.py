"""One load, from its inputs to its commit."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import duckdb

from scoutbench.domain.clock import parse_zone
from scoutbench.domain.records import Json, new_id
from scoutbench.errors import InvalidError, RefusedError, ScoutbenchError, suggest
from scoutbench.tables.catalog import ARRIVED_COLUMN, LOAD_COLUMN
from scoutbench.tables.listing import StoredFile, StoredTable
from scoutbench.tables.loading import faults
from scoutbench.tables.loading.clocking import clock_note, with_clock
from scoutbench.tables.loading.duplicates import Incoming
from scoutbench.tables.loading.exports import Export
from scoutbench.tables.loading.inputs import expand, open_input
from scoutbench.tables.loading.options import ROLES, Loaded, Options
from scoutbench.tables.loading.properties import Survey, choose_promoted, merged_types, survey
from scoutbench.tables.loading.raw import PROBLEM, ROW, BadRow, Raw, batches, find_column
from scoutbench.tables.loading.roles import Finder
from scoutbench.tables.loading.schema import settled_types, type_changes, widened
from scoutbench.tables.loading.scratch import union
from scoutbench.tables.loading.shaping import Shaped, Shaper
from scoutbench.tables.loading.stored import cast_items, write_rows
from scoutbench.tables.loading.upkeep import compact, delete_retired
from scoutbench.tables.loading.writer import Writer, writing
from scoutbench.tables.retention import retention_cutoffs
from scoutbench.tables.sql.quoting import literal, quote_name
from scoutbench.workspace import Workspace

Progress = Callable[[float, float], None]

# The shares of the progress bar at which each step ends.
_READ, _SHAPED, _CHECKED = 0.2, 0.35, 0.5
_WHO_AND_WHEN = "epoch_us(timestamp), event, distinct_id"
_PROPERTIES = "coalesce(properties, '{}')"


def load(
    workspace: Workspace, sources: Any, *, progress: Progress | None = None, **options: Any
) -> Loaded:
    """Add files, folders, globs or frames to a table. `options` are the fields of `Options`."""
    chosen = Options.of(options)
    listed = sources if isinstance(sources, list | tuple) else [sources]
    inputs = [one for source in listed for one in expand(source)]
    with writing(workspace) as writer:
        return _Load(writer, chosen, progress or (lambda _done, _total: None)).run(inputs)


def _conformed(shape: Shaped, table: StoredTable) -> str:
    present = shape.columns | ({"properties": "VARCHAR"} if shape.has_properties else {})
    arrival = [ARRIVED_COLUMN] if shape.has_arrival else []
    items = [ROW, PROBLEM, *cast_items(table, present), *arrival]
    return f"select {', '.join(items)} from ({shape.query})"


@dataclass
class _Load:
    writer: Writer
    options: Options
    progress: Progress
    notes: list[str] = field(default_factory=list)
    bad: list[BadRow] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.scratch, self.workspace = self.writer.scratch, self.writer.workspace

    def run(self, sources: Sequence[Any]) -> Loaded:
        finders = self._open(sources)
        own = {finder.export and finder.export.table for finder in finders}
        name = self.options.table or (own.pop() if len(own) == 1 else None) or "events"
        stored, files = self.writer.table(name)
        if stored.source:
            raise RefusedError(
                f"{stored.name} is read in place from the source {stored.source!r}, so nothing "
                "can be loaded into it. Choose another table with --table."
            )
        if not finders:
            return self._result(stored, 0, 0)
        committed = files
        if stored.columns and not stored.time and self.options.time:
            self._use_zone(stored, ())
            stored, files = with_clock(self.writer, stored, files, self.options)
            self.notes.append(f"Its clock is now the column {stored.time}.")
        table, shapes = self._shape(stored, files, finders)
        self.progress(_SHAPED, 1)
        return self._add(table, files, shapes, committed)

    def _use_zone(self, table: StoredTable, exports: Sequence[Export]) -> None:
        zone = self.options.timezone or ("UTC" if any(export.utc for export in exports) else None)
        zone = zone or table.mapping.get("timezone") or self.workspace.zone.key
        self.scratch.run(f"set TimeZone = {literal(parse_zone(zone).key)}")

    def _open(self, sources: Sequence[Any]) -> list[Finder]:
        inputs: list[Raw] = []
        for count, source in enumerate(sources, 1):
            inputs += open_input(self.scratch, source, self.options)
            self.progress(_READ * count / len(sources), 1)
        self.bad += [row for raw in inputs for row in raw.rejected]
        self._stop_if_bad(len(self.bad))
        if titled := [raw for raw in inputs if raw.title_lines]:
            self.notes.append(
                f"{titled[0].name}: the header was found below line {titled[0].title_lines}. "
                "If that is wrong, give --skip."
            )
        if not any(raw.columns for raw in inputs):
            self.notes.append("There were no rows to read.")
        return [Finder(self.scratch, batch) for batch in batches(inputs)]

    def _shape(
        self, stored: StoredTable, files: list[StoredFile], finders: list[Finder]
    ) -> tuple[StoredTable, list[Shaped]]:
        """The table as it will be, but for its properties, and each batch in its shape."""
        options = self.options
        exports = [finder.export for finder in finders if finder.export]
        self.notes += dict.fromkeys(f"Read as {export.name}." for export in exports)
        self._use_zone(stored, exports)
        learnt: Json = {name: getattr(options, name) for name in (*ROLES, "timezone")}
        learnt["update"] = options.update or any(export.table for export in exports) or None
        for name in ("text", "promote"):
            learnt[name] = sorted({*getattr(options, name), *stored.mapping.get(name, ())})
        headers = [column for finder in finders for column in finder.batch.like.columns]
        for name in options.text:
            if not find_column(name, headers):
                raise InvalidError(
                    f"There is no column {name!r} for --text.{suggest(name, headers)}"
                )
        before = settled_types(stored, files)
        table, kinds, shapes = stored, widened(self.scratch, before), []
        for finder in finders:
            known = stored.properties if stored.name == "events" else before
            shapes.append(Shaper(finder, options, table, known, learnt, self.notes).shape())
            kinds = widened(self.scratch, dict.fromkeys(table.columns), kinds, shapes[-1].columns)
            columns = {name: kind or "VARCHAR" for name, kind in kinds.items()}
            table = replace(table, time=table.time or shapes[-1].time, columns=columns)
        self.notes += type_changes(before, kinds)
        if not stored.columns and table.name != "events" and options.time is None:
            self.notes.append(clock_note(table))
        mapping = stored.mapping | {key: v for key, v in learnt.items() if v not in (None, [])}
        return replace(
            table,
            mapping=mapping,
            has_arrival=table.has_arrival or any(shape.has_arrival for shape in shapes),
        ), shapes

    def _add(
        self,
        table: StoredTable,
        files: list[StoredFile],
        shapes: list[Shaped],
        committed: list[StoredFile],
    ) -> Loaded:
        """`files` hold the stored rows. They are the `committed` ones unless a clock was given."""
        # Properties stay text until they have been checked, since a cast would parse them again.
        unparsed = {"properties": "VARCHAR"} if any(s.has_properties for s in shapes) else {}
        loose = replace(table, columns=table.columns | unparsed)
        query = union(_conformed(shape, loose) for shape in shapes)
        fields = list(dict.fromkeys(name for shape in shapes for name in shape.fields))
        incoming = Incoming(self.writer, table, files, query, fields)
        found = self._check(incoming, shapes, bool(unparsed))
        if found:
            properties = merged_types(table.properties, found.types)
            self.notes += type_changes(table.properties, properties)
            incoming.table = table = replace(table, properties=properties)
        faulty = incoming.struck
        updated, kept, retired = self._skip_duplicates(incoming, shapes)
        self.progress(_CHECKED, 1)
        number = self.writer.next_load()
        with self.scratch.watched(lambda done: self.progress(_CHECKED + done * (1 - _CHECKED), 1)):
            written = self._write(incoming, shapes, found, number)
        loaded = self._result(table, sum(f.rows for f in written), incoming.struck - faulty)
        live = [*(file for file in files if file not in retired), *kept, *written]
        before, after = ({file.path for file in some} for some in (committed, live))
        added = [file for file in live if file.path not in before]
        with self.writer.commit(added, [f for f in committed if f.path not in after]) as db:
            db.put(replace(table, updated=table.updated or bool(updated)))
            if written:
                self.writer.log_load(db, table.name, number, loaded.added, loaded.skipped)
        # The rows are in. What fails from here on is tried again after the next load.
        with suppress(ScoutbenchError, duckdb.Error, OSError):
            compact(self.writer, table, live)
            delete_retired(self.workspace)
        self.progress(1, 1)
        return replace(loaded, updated=updated)

    def _check(self, incoming: Incoming, shapes: list[Shaped], properties: bool) -> Survey | None:
        """Strike the bad rows, and survey the properties of the others."""
        found = survey(self.scratch, incoming.rows, _PROPERTIES) if properties else None
        reason = PROBLEM
        if found and found.faulty:
            reason = (
                f"coalesce({PROBLEM}, case when try(json_type({_PROPERTIES})) is distinct "
                "from 'OBJECT' then 'its properties are not a JSON object' end)"
            )
        problems = self.scratch.name()
        count = self.scratch.value(
            f"create table {problems} as select {ROW}, {reason} as __reason "
            f"from {incoming.rows} where __reason is not null"
        )
        if not count:
            return found
        total = count + len(self.bad)
        limit = count if self.options.set_aside and total <= faults.MAX_SET_ASIDE else 1
        for shape in shapes:
            self.bad += faults.bad_rows(self.scratch, shape.batch, problems, limit)
        self._stop_if_bad(total)
        incoming.strike(f"select {ROW} from {problems}")
        return survey(self.scratch, incoming.rows, _PROPERTIES) if properties else None

    def _stop_if_bad(self, count: int) -> None:
        if count and (not self.options.set_aside or count > faults.MAX_SET_ASIDE):
            raise faults.refusal(self.bad[0], count)

    def _skip_duplicates(
        self, incoming: Incoming, shapes: list[Shaped]
    ) -> tuple[int, list[StoredFile], list[StoredFile]]:
        """Gives how many stored rows are replaced, and the files to add and retire for that."""
        table = incoming.table
        if table.time and (cutoff := retention_cutoffs(self.workspace).get(table.name.lower())):
            old = f"{quote_name(table.time)} < {literal(cutoff)}"
            if count := incoming.strike(f"select {ROW} from {incoming.rows} where {old}"):
                self.notes.append(f"{count:,} rows were skipped as past the table's retention.")
        replaced: tuple[int, list[StoredFile], list[StoredFile]] = 0, [], []
        if self.options.append:
            return replaced
        id = next((shape.id for shape in shapes if shape.id), None)
        if table.mapping.get("update"):
            if id is None:
                raise InvalidError("Rows are updated by their id. Name its column with --id.")
            version = shapes[0].version
            incoming.skip_repeated_ids(id, f"{f'{version} desc, ' if version else ''}{ROW} desc")
            replaced = incoming.replace_stored(id, version)
        elif id:
            incoming.skip_repeated_ids(id, ROW)
            incoming.skip_stored_ids(id)
        incoming.skip_stored_copies(id, sum(len(shape.batch.inputs) for shape in shapes))
        return replaced

    def _write(
        self, incoming: Incoming, shapes: list[Shaped], found: Survey | None, number: int
    ) -> list[StoredFile]:
        table, promoted, items = incoming.table, {}, "*"
        if found:
            newest = max(incoming.files, key=lambda file: file.load, default=None)
            asked = table.mapping.get("promote", ())
            before = newest.promoted if newest else {}
            promoted = choose_promoted(found, table.properties, asked, before)
        if table.name == "events":
            made_up = f"md5(concat_ws(' ', {number}, {ROW}, {_WHO_AND_WHEN}))"
            items = f"* replace (coalesce(uuid, {made_up}::uuid::varchar) as uuid)"
        valued = [name for name in table.columns if any(s.columns.get(name) for s in shapes)]
        arrival = [ARRIVED_COLUMN] if any(shape.has_arrival for shape in shapes) else []
        return write_rows(
            self.writer,
            table,
            f"select {items}, {number}::bigint as {LOAD_COLUMN} from {incoming.rows}",
            columns=[*valued, LOAD_COLUMN, *arrival],
            fields=list(incoming.fields),
            promoted=promoted,
            in_order=incoming.in_time_order(),
        )

    def _result(self, table: StoredTable, added: int, skipped: int) -> Loaded:
        path = self.workspace.data / "set-aside" / f"{table.name}-{new_id()}.jsonl"
        if self.bad:
            faults.write_bad_rows(path, self.bad)
        return Loaded(
            table=table.name,
            added=added,
            skipped=skipped,
            set_aside=len(self.bad),
            set_aside_in=path if self.bad else None,
            notes=self.notes,
        )

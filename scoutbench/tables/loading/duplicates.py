"""Finding the rows of a load that the table has already: by id, or else as a multiset."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from scoutbench.tables.listing import StoredFile, StoredTable
from scoutbench.tables.loading.raw import INPUT_SHIFT, ROW
from scoutbench.tables.loading.stored import FILE, by_fields, rewrite, stored_rows
from scoutbench.tables.loading.writer import Writer
from scoutbench.tables.sql.quoting import literal, quote_name

_BLOCK_ROWS = 2**16


@dataclass
class Incoming:
    """The rows of one load, from which some are struck."""

    writer: Writer
    table: StoredTable
    files: Sequence[StoredFile]
    query: str
    fields: Collection[str]
    struck: int = 0

    def __post_init__(self) -> None:
        self._scratch = self.writer.scratch
        self._struck = self._scratch.name()
        self._scratch.run(f"create table {self._struck} ({ROW} bigint)")

    @property
    def rows(self) -> str:
        """What follows FROM, for the rows that are left."""
        if not self.struck:
            return f"({self.query})"
        return f"(from ({self.query}) anti join {self._struck} using ({ROW}))"

    def strike(self, query: str) -> int:
        """Leave out the rows whose ROW the query gives."""
        count: int = self._scratch.value(f"insert into {self._struck} {query}")
        self.struck += count
        return count

    def in_time_order(self) -> bool:
        """Whether a large load is so nearly in order that queries would gain nothing by a sort."""
        if self.struck or not self.table.time:
            return False
        clock = f"epoch_us({quote_name(self.table.time)})"
        return bool(
            self._scratch.value(
                f"select sum(n) > {4 * _BLOCK_ROWS} and sum(last - first) <= "
                "1.5 * (max(last) - min(first)) and list(first order by block) = "
                f"list(first order by first) from (select {ROW} // {_BLOCK_ROWS} as block, "
                f"count(*) as n, min({clock}) as first, max({clock}) as last "
                f"from {self.rows} group by 1)"
            )
        )

    def skip_repeated_ids(self, id: str, order: str) -> None:
        """Of the rows with one id, keep the first by `order`."""
        key = quote_name(id)
        # Hashes are far smaller than ids, and few of them repeat.
        repeated = self._scratch.name()
        if self._scratch.value(
            f"create table {repeated} as select hash({key}) as h from {self.rows} "
            f"where {key} is not null group by 1 having count(*) > 1"
        ):
            self.strike(
                f"select {ROW} from {self.rows} where hash({key}) in (from {repeated}) "
                f"qualify row_number() over (partition by {key} order by {order}) > 1"
            )

    def skip_stored_ids(self, id: str) -> None:
        if self.files:
            self.strike(
                f"select {ROW} from {self.rows} "
                f"semi join ({self._stored(self.files)}) using ({quote_name(id)})"
            )

    def replace_stored(
        self, id: str, version: str | None
    ) -> tuple[int, list[StoredFile], list[StoredFile]]:
        """Skip rows that change nothing, and take the stored versions of the rest out.

        Gives how many are replaced, the files to add and the files to retire.
        """
        if not self.files:
            return 0, [], []
        key, stored = quote_name(id), self._stored(self.files)
        marks = f"{key}, {self._digest()} as __digest, {version or 'null'} as __version"
        self.strike(
            f"select distinct {ROW} from (select {ROW}, {marks} from {self.rows}) as new "
            f"join (select {marks} from ({stored})) as old using ({key}) "
            "where new.__digest = old.__digest or new.__version < old.__version"
        )
        changed = self._scratch.name()
        self._scratch.run(
            f"create table {changed} as select {key} as id, {FILE} as path "
            f"from ({stored}) semi join {self.rows} using ({key})"
        )
        [(count, paths)] = self._scratch.run(
            f"select count(distinct id), list(distinct path) from {changed}"
        )
        touched = [file for file in self.files if file.path in (paths or ())]
        keep = f"{key} is null or {key} not in (select id from {changed})"
        return count, rewrite(self.writer, self.table, touched, keep), touched

    def skip_stored_copies(self, id: str | None, inputs: int) -> None:
        """Among rows with no id, skip as many copies of each as there are already.

        Identical rows in one input are real. In two inputs, they are an overlap.
        """
        if not self.files and inputs == 1:
            return
        lacking = f"where {quote_name(id)} is null" if id else ""
        clock = quote_name(self.table.time) if self.table.time else "0"
        [(count, first, last)] = self._scratch.run(
            f"select count(*), min({clock}), max({clock}) from {self.rows} {lacking}"
        )
        if not count:
            return

        def marked(fields: Collection[str] | None = None) -> str:
            marks = f"{clock} as __time, {self._digest(fields)} as __digest"
            return f"(select {ROW}, {marks} from {self.rows} {lacking})"

        same = "__time, __digest"
        if inputs > 1:
            copy = f"row_number() over (partition by {same}, {ROW} >> {INPUT_SHIFT} order by {ROW})"
            self.strike(
                f"select {ROW} from (select *, {copy} as copy from {marked()}) "
                f"qualify row_number() over (partition by {same}, copy order by {ROW}) > 1"
            )
        near = [
            file
            for file in self.files
            if not (file.first and file.last) or (file.first <= last and file.last >= first)
        ]
        # A column that the stored rows never had cannot tell a new row from one of them.
        for group in sorted(by_fields(near), key=lambda group: -len(group[0].fields)):
            stored = (
                f"select {clock} as __time, {self._digest()} as __digest, count(*) as copies "
                f"from ({self._stored(group)}) "
                f"where {clock} between {literal(first)} and {literal(last)} group by all"
            )
            self.strike(
                f"select {ROW} from {marked(group[0].fields)} join ({stored}) using ({same}) "
                f"qualify row_number() over (partition by {same} order by {ROW}) <= copies"
            )

    def _stored(self, files: Sequence[StoredFile]) -> str:
        return stored_rows(self.writer, self.table, files)

    def _digest(self, only: Collection[str] | None = None) -> str:
        """A hash of a row's content, as if the input had had no fields but `only`."""
        unknown = [name for name in self.fields if only is not None and name not in only]
        events = self.table.name == "events"
        values = []
        for name, kind in self.table.columns.items():
            value = quote_name(name)
            if events and name == "uuid":  # it may have been made up by an earlier load
                continue
            if events and name == "properties" and unknown:
                removal = literal(json.dumps(dict.fromkeys(unknown)))
                value = f"json_merge_patch({value}, {removal})"
            elif not events and name in unknown:
                value = f"cast(null as {kind})"
            values.append(_canonical(value) if kind == "JSON" else value)
        return f"hash({', '.join(values)})"


def _canonical(json: str) -> str:
    """The same text for 1, 1.0 and "1", since a longer file may give a column a wider type."""
    text = f"replace(json_normalize(json_strip_nulls({json})), '\"', '')"
    return f"regexp_replace({text}, '\\.0([,}}\\]])', '\\1', 'g')"

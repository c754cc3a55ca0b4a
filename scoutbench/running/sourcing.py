"""What a scout needs when its parameters say which table, event and fields it reads."""

import os
import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from scoutbench.domain.clock import parse_duration
from scoutbench.errors import InvalidError, NotFoundError, QueryError, RefusedError
from scoutbench.running.comparing import Comparing

if TYPE_CHECKING:
    from scoutbench.tables.catalog import Table
    from scoutbench.tables.reader import Reader

SALT = "data/salt"


@dataclass(frozen=True, kw_only=True)
class Source:
    """Some rows of a table, under the names that a notebook gave them. As text, a subquery."""

    where: str
    """Which rows, at any time: a condition on the table itself, for `watch` or `series`."""
    fields: dict[str, str]
    query: str

    def __str__(self) -> str:
        return f"({self.query})"

    def only(self, **values: str) -> str:
        """`where`, narrowed to the rows in which these fields have these values."""
        from scoutbench.tables.sql import literal

        tests = (f"cast({self.fields[k]} as varchar) = {literal(v)}" for k, v in values.items())
        return " and ".join([self.where, *tests])


class Sourcing(Comparing):
    def source(
        self,
        table: str = "events",
        /,
        *,
        event: str | None = None,
        where: str | None = None,
        within: str | None = None,
        **fields: str | None,
    ) -> Source:
        """A table's production rows, as SQL that is safe to write into a query.

        Each field is a column, a property or an expression, or None for NULL. Name it after the
        parameter that gave it: the run is blocked with that name if the table lacks it. The clock
        is `timestamp`, and `within` is a duration, or `since`.
        """
        from scoutbench.tables.sql import check_expression, literal, quote_name

        found = self.require_table(table, timed=within is not None)
        tests = [self.production(table), *([check_expression(where)] if where else [])]
        if event is not None:
            tests.insert(0, f"{self._field(found, 'event', 'event')} = {literal(event)}")
        condition = " and ".join(test for test in tests if test != "true") or "true"
        clock, window = quote_name(found.time) if found.time else "null::timestamptz", ""
        if within is not None:
            start = "$since" if within == "since" else literal(self.now - parse_duration(within))
            window = f" and {clock} >= {start}"
        rows = f"from {quote_name(found.name)} where {condition}{window}"
        if event is not None and self.sql(f"select 1 {rows} limit 1", guarded=True).is_empty():
            when = {None: "", "since": " since the last run"}.get(within, f" in {within}")
            advice = "If it has another name, set the parameter `event`."
            self.close(f"{found.name} has no {event}{when}. {advice}"[:2_000], status="noop")
        named = {name: self._field(found, name, text) for name, text in fields.items()}
        items = [f"{sql} as {quote_name(name)}" for name, sql in named.items()]
        query = f"select {', '.join([f'{clock} as timestamp', *items])} {rows}"
        self._given_phrases.add(query.casefold())  # so that a query which holds it is guarded
        return Source(where=condition, fields=named, query=query)

    def require_table(self, table: str, *, timed: bool = True) -> "Table":
        """Block the run, and say what to set, unless the table is there."""
        return required_table(self.reader, table, timed=timed)

    @property
    def subjects(self) -> list[str]:
        """The identifiers that the run's note names: each line's last word, less a leading `#`."""
        words = (line.split()[-1] for line in (self.note or "").splitlines() if line.strip())
        return list(dict.fromkeys(filter(None, (word.lstrip("#")[:200] for word in words))))

    def hash_id(self, identifier: Any) -> Any:
        """`sb.hash_id` with the workspace's private salt, which is made on first use."""
        from scoutbench.analysis.masking import hash_id

        path = self.request.world.root / SALT
        if not path.exists():
            draft = path.with_name(f".salt-{secrets.token_hex(6)}")
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_hex(32))
            with suppress(FileExistsError):  # of two first runs, one salt must win
                os.link(draft, path)
            draft.unlink()
        return hash_id(identifier, salt=path.read_text().strip())

    def _field(self, table: "Table", name: str, text: str | None) -> str:
        from scoutbench.tables.series.question import dimension
        from scoutbench.tables.sql import quote_name

        if text is None:
            return "null"
        try:
            sql = dimension(table, text)
            if sql.startswith("properties.") and table.files and not table.properties:
                raise InvalidError(f"{table.name} has no column {text!r}, and no properties.")
            if not text.lstrip("$").isidentifier():  # only DuckDB can tell what it reads
                self.reader.query(f"select {sql} from {quote_name(table.name)} limit 0")
        except (InvalidError, QueryError) as error:
            known = name in self.request.skill.parameters
            which = f"`{name}`" if known else f"that says where {name} is"
            raise RefusedError(f"{error} Set the parameter {which}.") from None
        return sql


def required_table(reader: "Reader", table: str, *, timed: bool) -> "Table":
    try:
        found = reader.snapshot.table(str(table))
    except NotFoundError as error:
        advice = "Load it with `scoutbench load`, or set the parameter that names the table."
        raise RefusedError(f"{error} {advice}") from None
    if timed and found.time is None:
        raise RefusedError(f"The table {found.name} has no clock. Load it with --time.")
    return found

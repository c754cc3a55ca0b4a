"""The types of columns that arrive as text, judged from every cell."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from scoutbench.errors import InvalidError
from scoutbench.tables.loading.raw import ROW, Batch
from scoutbench.tables.loading.scratch import Scratch
from scoutbench.tables.loading.times import TIME_LIKE, as_time
from scoutbench.tables.sql.quoting import literal, quote_name

TIMESTAMPTZ = "TIMESTAMP WITH TIME ZONE"

_MISSING = literal(["NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "NaN", "nan", "\\N", "-"])
_GAP = r"[\pZ'’]"
_WHOLE = r"(0|[1-9]\d{0,17})"
_EXPONENT = r"([eE][-+]?\d{1,2})?"
# Tried in order. `code` is digits that a number would change: leading zeros, or too many.
_NUMBERS = {
    "whole": rf"{_WHOLE}|\+(0|[1-9]\d{{0,5}})|[1-9]\d{{0,2}}({_GAP}\d{{3}}){{1,5}}",
    "code": r"\+?\d+",
    "dotted": r"[1-9]\d{0,2}\.\d{3}",
    "commaed": r"[1-9]\d{0,2},\d{3}",
    "point": rf"\+?({_WHOLE}?\.\d+|{_WHOLE}){_EXPONENT}"
    rf"|[1-9]\d{{0,2}}((,|{_GAP})\d{{3}})+(\.\d+)?",
    "comma": rf"\+?{_WHOLE},\d+{_EXPONENT}|[1-9]\d{{0,2}}((\.|{_GAP})\d{{3}})+(,\d+)?",
}
_DRESSED = r"[-(]?(\p{Sc}\pZ?)?[-(]?\p{Nd}[\p{Nd}.,．'\pZ]*-?(\pZ?\p{Sc})?\)?"  # noqa: RUF001
_PLAIN = (
    "case when __kind in ('date', 'time') then regexp_matches(__cell, '^\\d{4}-') "
    "and try_cast(__cell as timestamptz) is not null "
    "else __kind <> 'text' and try_cast(__cell as double) is not null end"
)
_NUMERIC = {"whole", "dotted", "commaed", "point", "comma"}
_NUMBER_TYPES = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*")
_NAMES_OF_CODES = re.compile(r"version|release", re.IGNORECASE)  # 1.10 is not 1.1


@dataclass(frozen=True)
class Typed:
    sql: str
    type: str | None
    """None for a column with no values."""
    fault: str | None = None
    """The condition for a cell that is not of this type."""


@dataclass(frozen=True)
class _Cells:
    """The cells of one kind in one column."""

    count: int
    row: int
    example: str
    plain: bool
    """A bare cast reads them all, which is far cheaper than the full reading."""
    fractions: bool
    symbols: list[str]
    """The currency signs of those that are dressed as in accounts; empty text for no sign."""


@dataclass
class Census:
    """What the text columns of a batch hold."""

    batch: Batch
    kinds: dict[str, dict[str, _Cells]] = field(default_factory=dict)
    with_gaps: set[str] = field(default_factory=set)
    """The columns that spell out missing values."""

    @classmethod
    def take(cls, scratch: Scratch, batch: Batch, names: Collection[str]) -> "Census":
        census = cls(batch)
        if not names:
            return census
        cells = ", ".join(map(quote_name, names))
        texts = batch.like.form == "text"
        distinct = (
            f"select __name, __cell, count(*) as __count, min({ROW}) as {ROW} "
            f"from (select {ROW}, {cells} from {batch.source}) "
            f"unpivot (__cell for __name in ({cells})) group by 1, 2"
        )
        for name, kind, *found in scratch.run(
            f"select __name, {_kind(texts)} as __kind, sum(__count), min({ROW}), "
            f"arg_min(__cell, {ROW}), bool_and({_PLAIN}), "
            "bool_or(__kind = 'point' and regexp_matches(__v, '[.eE]') "
            "or __kind = 'comma' and regexp_matches(__v, '[,eE]')), "
            "coalesce(list(distinct regexp_extract(__cell, '\\p{Sc}')) filter (__v <> __cell), []) "
            f"from (select *, {_undressed('__cell') if texts else '__cell'} as __v "
            f"from ({distinct})) group by 1, 2"
        ):
            kinds = census.kinds.setdefault(name, {})
            if kind == "missing":
                census.with_gaps.add(name)
            else:
                kinds[kind] = _Cells(*found)
        return census

    def timed(self) -> list[str]:
        return [name for name, kinds in self.kinds.items() if _only(kinds, {"date", "time"})]

    def decimal_mark(self, before: str | None, known: Mapping[str, str | None]) -> str | None:
        """What the file proves, else what the table's last load used; None if it is no matter."""
        numeric = {
            name: kinds
            for name, kinds in self.kinds.items()
            if _only(kinds, _NUMERIC) and not _NAMES_OF_CODES.search(name)
            if known.get(name) != "VARCHAR"
        }
        votes = {
            mark: sum(kinds[kind].count for kinds in numeric.values() if kind in kinds)
            for mark, kind in ((".", "point"), (",", "comma"))
        }
        if any(votes.values()):
            return max(votes, key=lambda mark: votes[mark])
        # Where a comma or a tab divides cells, 1.234 is a fraction to nearly everyone.
        unclear = ("dotted", "commaed") if self.batch.like.delimiter == ";" else ("commaed",)
        for name, kinds in numeric.items():
            for cells in (kinds[kind] for kind in unclear if kind in kinds and not before):
                raise InvalidError(
                    f"{self.batch.where(cells.row)}: {cells.example!r} in {name} is ambiguous, "
                    "since its mark could start the decimals or group thousands. Name the decimal "
                    "mark with --decimal . or --decimal ,"
                )
        return before

    def typed(
        self, name: str, known: str | None, mark: str | None, order: str | None, notes: list[str]
    ) -> Typed:
        """`known` is the type that the table already gives this column."""
        column = quote_name(name)
        if name not in self.kinds:
            return Typed(column, None)
        kinds = self.kinds[name]
        present = column
        if name in self.with_gaps:
            present = f"case when {column} not in {_MISSING} then {column} end"
        if known == "VARCHAR":
            return Typed(column, "VARCHAR")
        if not kinds:
            return Typed(present, None)
        if _only(kinds, {"truth"}):
            return Typed(f"cast({present} as boolean)", "BOOLEAN")
        if _only(kinds, {"json"}):
            return Typed(f"cast({present} as json)", "JSON")
        if _only(kinds, {"date", "time"}) or known in ("DATE", TIMESTAMPTZ):
            kind = "DATE" if _only(kinds, {"date"}) else TIMESTAMPTZ
            if _only(kinds, {"date", "time"}) and _plain(kinds):
                return Typed(f"try_cast({column} as {kind})", kind)
            time = as_time(column, "VARCHAR", order)
            return Typed(
                f"cast({time} as {kind})", kind, f"{present} is not null and {time} is null"
            )
        foreign = "point" if mark == "," else "comma"
        numeric = bool(known and _NUMBER_TYPES.fullmatch(known)) and "code" not in kinds
        symbols = {symbol for cells in kinds.values() for symbol in cells.symbols}
        if len(currencies := sorted(symbols - {""})) > 1:
            notes.append(f"{name} is kept as text: it mixes {' and '.join(currencies)}.")
            return Typed(column, "VARCHAR")
        if numeric or _only(kinds, _NUMERIC - {foreign}):
            if numeric or _only(kinds, {"whole"}) or not _NAMES_OF_CODES.search(name):
                notes.extend(f"{name} is in {sign}, read as plain numbers." for sign in currencies)
                return _number(_undressed(present) if symbols else present, kinds, mark or ".")
            return Typed(column, "VARCHAR")
        odd = {kind: cells for kind, cells in kinds.items() if kind not in _NUMERIC - {foreign}}
        total = sum(cells.count for cells in kinds.values())
        if "code" not in kinds and 2 * sum(cells.count for cells in odd.values()) <= total:
            first = min(odd.values(), key=lambda cells: cells.row)
            notes.append(
                f"{name} is kept as text: {self.batch.where(first.row)} has {first.example[:80]!r}."
            )
        return Typed(column, "VARCHAR")


def _only(kinds: Mapping[str, _Cells], allowed: set[str]) -> bool:
    return bool(kinds) and set(kinds) <= allowed


def _plain(kinds: Mapping[str, _Cells]) -> bool:
    return all(cells.plain for cells in kinds.values())


def _pattern(*kinds: str) -> str:
    return literal("[-−]?(" + "|".join(_NUMBERS[kind] for kind in kinds) + ")")


def _undressed(text: str) -> str:
    """`($1,200.50)` and `1.200,50- €` as a minus sign and digits. Other text stays as it is."""
    wide = f"translate({text}, '０１２３４５６７８９．－', '0123456789.-')"  # noqa: RUF001
    unsigned = f"regexp_replace({wide}, '\\pZ?\\p{{Sc}}\\pZ?', '')"
    bare = f"regexp_replace({unsigned}, '^\\((.+)\\)$|^(.+)-$', '-\\1\\2')"
    possible = f"strlen({text}) < 60 and try_cast({text} as double) is null"
    return (
        f"case when {possible} and regexp_full_match({text}, {literal(_DRESSED)}) "
        f"then {bare} else {text} end"
    )


def _kind(numbers: bool) -> str:
    cases = [f"when __v in {_MISSING} then 'missing'"] if numbers else []
    if numbers:
        kinds = " ".join(f"when regexp_full_match(__v, {_pattern(k)}) then '{k}'" for k in _NUMBERS)
        cases += [
            "when strlen(__v) < 19 and try_cast(__v as bigint)::varchar = __v then 'whole'",
            f"when regexp_full_match(__v, {_pattern(*_NUMBERS)}) then case {kinds} end",
            "when strlen(__v) <= 5 and lower(__v) in ('true', 'false') then 'truth'",
            "when (__v ^@ '{' or __v ^@ '[') and json_valid(__v) then 'json'",
        ]
    # With a two-digit year and dots, a date cannot be told from a version.
    start = literal(TIME_LIKE if numbers else "^[12]...-")
    timelike = (
        f"strlen(__v) < 50 and regexp_matches(__v, {start})"
        " and not regexp_full_match(__v, '\\d+\\.\\d+\\.\\d{1,3}')"
    )
    readings = ", ".join(as_time("__v", "VARCHAR", order) for order in ("dmy", "mdy"))
    cases.append(
        f"when {timelike} then case when coalesce({readings}) is null then 'text' "
        "when contains(__v, ':') then 'time' else 'date' end"
    )
    return f"case {' '.join(cases)} else 'text' end"


def _number(text: str, kinds: Mapping[str, _Cells], mark: str) -> Typed:
    own, open_ended = ("comma", "commaed") if mark == "," else ("point", "dotted")
    fractions = open_ended in kinds or (own in kinds and kinds[own].fractions)
    kind = "DOUBLE" if fractions else "BIGINT"
    grouping = literal(f"{_GAP}|[{'.' if mark == ',' else ','}]")
    bare = f"translate(regexp_replace({text}, {grouping}, '', 'g'), ',−', '.-')"
    number = f"try_cast({bare} as {kind})"
    if mark == "." or _only(kinds, {"whole"}):
        cast = f"try_cast({text} as {kind})"
        number = cast if _plain(kinds) else f"coalesce({cast}, {number})"
    allowed = ("whole", "dotted", "commaed", own)
    if _only(kinds, set(allowed)):
        return Typed(number, kind)
    return Typed(number, kind, f"not regexp_full_match({text}, {_pattern(*allowed)})")

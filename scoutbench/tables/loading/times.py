"""Times as people and programs write them, as SQL. A value that is no time gives NULL."""

from collections.abc import Iterable

from scoutbench.errors import InvalidError
from scoutbench.tables.loading.raw import ROW, Batch
from scoutbench.tables.loading.scratch import Scratch
from scoutbench.tables.sql.quoting import literal

_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_SPELLED = (
    r"^(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? +)?"
    r"(\d{1,4}|[A-Z]{3,9})[-/. 年]+(\d{1,2}|[A-Z]{3,9})[-/., 月]+(\d{1,4})日?"
    r"(?:(?:[T,: ]+| AT )(\d{1,2})[:.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))?[\s\pZ]*([AP]M)?)?"
    r"\s*(?:Z|UTC|GMT)?([+-]\d\d(?::?\d\d)?)?$"
)
_PARTS = ["a", "b", "c", "hour", "minute", "second", "half", "shift"]
_NUMERIC_DATE = r"^(\d{1,2})([-/.]) ?(\d{1,2})[-/.] ?\d{2,4}\b"

TIME_LIKE = r"^(\d{1,4}[-/. 年]+\w{1,9}[-/., 月]+\d|[A-Za-z]{3,9},? \d)"
"""A cheap test that spares most text the full reading."""


def as_time(value: str, kind: str, order: str | None) -> str:
    """`value`, of the DuckDB type `kind`, as a TIMESTAMPTZ in the connection's zone."""
    if kind.startswith(("TIMESTAMP", "DATE")):
        return f"try_cast({value} as timestamptz)"
    text = f"cast({value} as varchar)"
    if kind == "BIGINT":  # spares epoch numbers the way through text
        compact = f"{value} < 1e8 or {value} between 19e12 and 21e12"
        scaled = f"make_timestamptz({_micros(value)})"
        return f"case when {compact} then {as_time(text, 'VARCHAR', order)} else {scaled} end"
    return (
        f"case when regexp_matches({text}, '^\\d{{4}}-\\d\\d-\\d\\d') "
        f"then coalesce(try_cast({text} as timestamptz), {_spelled(text, order)}) "
        f"when regexp_full_match({text}, '(19|20)\\d{{6}}(T?\\d{{6}}Z?)?') "
        f"then {_compact(text)} "
        f"when regexp_full_match({text}, '\\d{{9,19}}([.,]\\d+)?|\\d\\.\\d{{9,}}e\\+\\d\\d') "
        f"then {_epoch(text)} else {_spelled(text, order)} end"
    )


def is_no_time(time: str) -> str:
    """The condition that a result of `as_time` cannot stand in a clock column."""
    return f"not coalesce({time} between '1000-01-01' and '9000-01-01', false)"


def _compact(text: str) -> str:
    iso = "\\1-\\2-\\3 \\4:\\5:\\6"
    digits = f"rpad(regexp_replace({text}, '\\D', '', 'g'), 14, '0')"
    return (
        f"try_cast(regexp_replace({digits}, '(....)(..)(..)(..)(..)(..)', '{iso}') "
        f"|| if({text} like '%Z', 'Z', '') as timestamptz)"
    )


def _epoch(text: str) -> str:
    number = f"try_cast(replace({text}, ',', '.') as decimal(28, 6))"
    return f"list_transform([{number}], lambda __n: make_timestamptz({_micros('__n')}))[1]"


def _micros(n: str) -> str:
    """From seconds, milliseconds, microseconds or nanoseconds: their ranges do not overlap."""
    return (
        f"case when {n} < 1e11 then ({n} * 1000000)::bigint when {n} < 1e14 "
        f"then ({n} * 1000)::bigint when {n} < 1e17 then {n}::bigint "
        f"else ({n}::hugeint // 1000)::bigint end"
    )


def _spelled(text: str, order: str | None) -> str:
    def month(part: str) -> str:
        named = f"list_position({literal(_MONTHS)}, left({part}, 3))::varchar"
        return f"coalesce({named}, {part})"

    # Dots are the day-first countries' own, whatever the order of other dates.
    day_first = "true" if order == "dmy" else f"regexp_matches({text}, '^\\d+\\.')"
    day_first = "false" if order == "mdy" else day_first
    century = "if(__p.c < '70', '20', '19')"
    year = f"case strlen(__p.c) when 4 then __p.c when 2 then {century} || __p.c end || '-'"
    date = (
        "case when strlen(__p.a) = 4 and __p.a < 'A' "
        f"then __p.a || '-' || {month('__p.b')} || '-' || __p.c "
        f"when __p.b >= 'A' or (__p.a < 'A' and {day_first}) "
        f"then {year} || {month('__p.b')} || '-' || __p.a "
        f"else {year} || {month('__p.a')} || '-' || __p.b end"
    )
    hour = (
        "case when __p.half = '' then coalesce(try_cast(__p.hour as int), 0) "
        "else try_cast(__p.hour as int) % 12 + if(__p.half = 'PM', 12, 0) end"
    )
    clock = (
        f"lpad(({hour})::varchar, 2, '0') || ':' "
        "|| coalesce(nullif(__p.minute, ''), '00') || ':' "
        "|| coalesce(nullif(replace(__p.second, ',', '.'), ''), '00')"
    )
    utc = f"if(regexp_matches(upper({text}), '(Z|UTC|GMT)$'), 'Z', '')"
    zone = f"if(__p.shift <> '', __p.shift, {utc})"
    parts = f"regexp_extract(upper(trim({text})), {literal(_SPELLED)}, {literal(_PARTS)})"
    iso = f"list_transform([{parts}], lambda __p: {date} || ' ' || {clock} || {zone})[1]"
    return f"try_cast({iso} as timestamptz)"


def _proven_order(scratch: Scratch, batch: Batch, values: Iterable[str]) -> tuple[str | None, str]:
    """The order that these columns prove, or else the complaint if one is needed."""
    texts = ", ".join(f"cast({value} as varchar)" for value in values)
    if not texts:
        return None, ""
    parts = f"regexp_extract(v, {literal(_NUMERIC_DATE)}, ['a', 'mark', 'b'])"
    [(days, months, row, value)] = scratch.run(
        f"select count_if(a > 12), count_if(b > 12), min({ROW}) filter (open), "
        f"arg_min(v, {ROW}) filter (open) from (select {ROW}, v, try_cast(p.a as int) as a, "
        "try_cast(p.b as int) as b, a <> b and p.mark <> '.' as open "
        f"from (select *, {parts} as p "
        f"from (select {ROW}, unnest([{texts}]) as v from {batch.source}) "
        "where substr(v, 2, 1) < '0' or substr(v, 3, 1) < '0'))"
    )
    if days or months:
        return "dmy" if days >= months else "mdy", ""
    if row is None:
        return None, ""
    return None, (
        f"{batch.where(row)}: the date {value!r} is ambiguous, since it could have the day or the "
        "month first. Say which with --dates dmy or --dates mdy."
    )


def day_order(
    scratch: Scratch, batch: Batch, values: Iterable[str], given: str | None, before: str | None
) -> str | None:
    """What the user says, else what the file proves, else what the table's last load used."""
    if given:
        return given
    order, complaint = _proven_order(scratch, batch, values)
    if complaint and not before:
        raise InvalidError(complaint)
    return order or before

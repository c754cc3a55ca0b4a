"""Names and values as SQL text that can never be read as anything else."""

import math
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from scoutbench.errors import InvalidError


def quote_name(name: str) -> str:
    """A column's, table's or property's name as an identifier."""
    if not name or "\0" in name:
        raise InvalidError(f"{name!r} cannot be a name in SQL.")
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    """Text, a number, a truth value, a time, a duration, None or a list of those as a constant."""
    match value:
        case None:
            return "NULL"
        case bool():
            return "true" if value else "false"
        case str():
            quoted = "'" + value.replace("'", "''") + "'"
            return "(" + quoted.replace("\0", "' || chr(0) || '") + ")" if "\0" in value else quoted
        case float() if not math.isfinite(value):
            return f"CAST('{float(value)}' AS DOUBLE)"
        case int() | float() | Decimal():
            return f"({value})" if value < 0 else str(value)  # `1-` before `-1` opens a comment
        case datetime() if value.tzinfo:
            return f"CAST('{value.astimezone(UTC).isoformat(' ')}' AS TIMESTAMPTZ)"
        case datetime():
            return f"CAST('{value.isoformat(' ')}' AS TIMESTAMP)"
        case date():
            return f"CAST('{value.isoformat()}' AS DATE)"
        case timedelta():
            return f"to_microseconds({value // timedelta(microseconds=1)})"
        case list() | tuple():
            return "[" + ", ".join(map(literal, value)) + "]"
    raise InvalidError(f"A {type(value).__name__} cannot be written as a SQL constant.")

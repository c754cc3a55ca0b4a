"""How one value reads, the same in every output."""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from scoutbench.domain.clock import format_duration, format_time
from scoutbench.domain.records import to_json

UTC_ZONE = ZoneInfo("UTC")


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def value_text(value: Any, zone: ZoneInfo = UTC_ZONE) -> str:
    """Times are local, and fractions keep four significant digits."""
    match value:
        case None:
            return ""
        case datetime():
            return format_time(value, zone) if value.tzinfo else value.isoformat(" ", "minutes")
        case timedelta():
            return format_duration(value)
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float() | Decimal():
            number = float(value)
            return f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.4g}"
        case list() | tuple() if all(isinstance(item, str) for item in value):
            return ", ".join(value)
        case list() | tuple() | dict():
            return to_json(value) if value else ""
    return str(value)


def words(name: str) -> str:
    """A field's name or a status as a label: `pending_input` reads `Pending input`."""
    return "ID" if name == "id" else name[:1].upper() + name[1:].replace("_", " ")


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"

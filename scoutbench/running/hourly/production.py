"""Telling a product's real traffic from its developers'."""

from dataclasses import dataclass

from scoutbench.settings import Settings
from scoutbench.tables.catalog import Table
from scoutbench.tables.reader import Reader
from scoutbench.tables.sql import literal, quote_name

LISTED_DAYS = 90
MAX_PLACES = 10_000
MAX_LISTED = 20
_WORDS = "staging|stage|stg|dev|development|preview|qa|uat|sandbox"


@dataclass(frozen=True, kw_only=True)
class FleetSettings:
    """`[fleet]` in scoutbench.toml. Both are regular expressions, matched in lower case."""

    ignored_hosts: str = (
        r"^(localhost|127\.|0\.0\.0\.0|192\.168\.|\[::1\])|\.(localhost|local)(:\d+)?$"
        rf"|(^|[.-])({_WORDS})\d*(-[^.]*)?\.[^.]+\.|^({_WORDS})\d*([.-]|$)"
    )
    ignored_environments: str = f"^({_WORDS}|local|test|testing|ci)$"


def field(table: Table, name: str) -> str | None:
    """A column or a property as SQL text, or None if the table is known not to have it."""
    if name in table.columns:
        return f"cast({quote_name(name)} as varchar)"
    unlisted = table.home is not None and "properties" in table.columns
    if unlisted or name in table.properties:
        return f"cast(properties.{quote_name(name)} as varchar)"
    return None


def production(reader: Reader, table: Table, settings: Settings) -> str:
    """The condition that keeps real traffic. A row that does not say where it ran is real.

    It lists the places to leave out, since matching each row would cost more than most queries.
    """
    ignored = settings.section("fleet", FleetSettings)
    places = [(_host(reader, table), ignored.ignored_hosts)]
    places += [
        (field(table, name), ignored.ignored_environments)
        for name in ("environment", "$environment", "env")
    ]
    tests = []
    for place, pattern in places:
        if not (place and pattern):
            continue
        matches = f"regexp_matches(lower({place}), {literal(pattern)})"
        query = f"select {place} as place, {matches} as ours {_lately(table, LISTED_DAYS)}"
        seen = reader.query(f"{query} group by {place} limit {MAX_PLACES}")
        ours = sorted(seen.filter("ours")["place"])
        if len(seen) == MAX_PLACES or len(ours) > MAX_LISTED:
            tests.append(f"not coalesce({matches}, false)")
        elif ours:
            tests.append(f"coalesce({place}, '') not in ({', '.join(map(literal, ours))})")
    return " and ".join(tests) or "true"


def _host(reader: Reader, table: Table) -> str | None:
    """Addresses are slow to read, so they are used only if recent rows have one and no `$host`."""
    host, address = field(table, "$host"), field(table, "$current_url")
    named = address and f"regexp_extract({address}, '://([^/?#]+)', 1)"
    if not (host and named):
        return host or named
    unnamed = f"select 1 {_lately(table, 3)} and {host} is null and {address} is not null limit 1"
    return host if reader.query(unnamed).is_empty() else f"coalesce({host}, {named})"


def _lately(table: Table, days: int) -> str:
    recent = f"{quote_name(table.time)} >= now() - interval {days} day" if table.time else "true"
    return f"from {quote_name(table.name)} where {recent}"

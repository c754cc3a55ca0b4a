"""Telling a product's real traffic from its developers'."""

from dataclasses import dataclass

from scoutbench.settings import Settings
from scoutbench.tables.catalog import Table
from scoutbench.tables.sql import literal, quote_name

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


def production(table: Table, settings: Settings, *, thorough: bool = True) -> str:
    """The condition that keeps real traffic. A row that does not say where it ran is real.

    Without `thorough`, the page's address is opened only in a table that has no `$host`.
    """
    ignored = settings.section("fleet", FleetSettings)
    host, address = field(table, "$host"), field(table, "$current_url")
    if address and (thorough or not host):
        named = f"regexp_extract({address}, '://([^/?#]+)', 1)"
        host = f"coalesce({host}, {named})" if host else named
    places = [(host, ignored.ignored_hosts)]
    places += [
        (field(table, name), ignored.ignored_environments)
        for name in ("environment", "$environment", "env")
    ]
    tests = [
        f"not coalesce(regexp_matches(lower({place}), {literal(pattern)}), false)"
        for place, pattern in places
        if place and pattern
    ]
    return " and ".join(tests) or "true"

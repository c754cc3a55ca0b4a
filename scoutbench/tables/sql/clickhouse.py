"""A table that lives in ClickHouse: the query goes there, and only its result comes back."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import pyarrow as pa

from scoutbench.errors import InvalidError, QueryError, import_extra, suggest
from scoutbench.settings import secret
from scoutbench.tables.sql import tree
from scoutbench.tables.sql.clickhouse_query import translate
from scoutbench.tables.sql.clickhouse_text import name_of
from scoutbench.tables.sql.engine import GUARDED_ROWS, Engine
from scoutbench.tables.sql.tree import Node

Home = Mapping[str, Any]
"""`url`, `relation` and `time`, and perhaps `user`, `password_env` and `arrived`."""

TIME = "TIMESTAMP WITH TIME ZONE"

_TYPES = {
    r"Bool": "BOOLEAN",
    r"U?Int\d+": "BIGINT",
    r"B?Float\d+|Decimal.*": "DOUBLE",
    r"DateTime.*": TIME,
    r"Date(32)?": "DATE",
    r"Array\(.*String.*": "VARCHAR[]",
    r"Array\(.*Int.*": "BIGINT[]",
    r"Array\(.*Float.*": "DOUBLE[]",
}
# They give joins and names the meaning that they have in DuckDB.
_SETTINGS = {
    "join_use_nulls": 1,
    "joined_subquery_requires_alias": 0,
    "prefer_column_name_to_alias": 1,
    "enable_positional_arguments": 1,
}


@dataclass(frozen=True, kw_only=True)
class ClickHouse(Engine):
    """Takes the same DuckDB SQL as the local engine, which still works out its constants."""

    home: Home

    def run(
        self,
        sql: str,
        params: Mapping[str, Any] | None = None,
        *,
        frames: Mapping[str, pa.Table] | None = None,
        limit: int | None = None,
    ) -> pa.Table:
        if frames:
            raise QueryError("A query on a table in ClickHouse cannot also read scouts' state.")

        def evaluate(nodes: list[Node]) -> list[Any]:
            used = {name: (params or {})[name] for node in nodes for name in tree.parameters(node)}
            query = f"select {', '.join(tree.unparse_expressions(nodes))}"
            return [column[0].as_py() for column in Engine.run(self, query, used).columns]

        settings: dict[str, Any] = {**_SETTINGS, "session_timezone": self.zone}
        if self.timeout is not None:
            settings["max_execution_time"] = self.timeout
        caps = ([] if limit is None else [limit]) + ([GUARDED_ROWS + 1] if self.capped else [])
        if caps:
            settings["limit"] = max(min(caps), 1)
        result = _ask(self.home, translate(sql, self.zone, evaluate), settings)
        result = pa.table([self._usual(column) for column in result.columns], result.column_names)
        return self._read(result.to_reader(), limit)

    def _usual(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        """The types that DuckDB would give."""
        if pa.types.is_timestamp(column.type):
            return column.cast(pa.timestamp("us", self.zone), safe=False)
        if pa.types.is_integer(column.type) and column.type != pa.uint64():
            return column.cast(pa.int64())
        return column.cast(pa.decimal128(38, 0)) if column.type == pa.uint64() else column


def describe(home: Home) -> dict[str, str]:
    """The table's columns, with the DuckDB types that queries see."""
    found = _ask(home, f"DESCRIBE TABLE {name_of(*home['relation'].split('.'))}", {})
    pairs = zip(found["name"].to_pylist(), found["type"].to_pylist(), strict=True)
    columns = {name: _type(name, kind) for name, kind in pairs}
    for role in ("time", "arrived"):
        if (name := home.get(role)) and columns.get(name) not in (TIME, "DATE"):
            times = [column for column, kind in columns.items() if kind in (TIME, "DATE")]
            raise InvalidError(
                f"{home['relation']} has no column of times named {name!r}, which `{role}` asks "
                f"for.{suggest(name, times)}"
            )
    return columns | {home[role]: TIME for role in ("time", "arrived") if home.get(role)}


def _type(name: str, kind: str) -> str:
    while wrapped := re.fullmatch(r"(?:Nullable|LowCardinality)\((.*)\)", kind):
        kind = wrapped[1]
    if name == "properties" and kind.startswith(("String", "JSON")):
        return "JSON"
    return next((ours for form, ours in _TYPES.items() if re.fullmatch(form, kind)), "VARCHAR")


def _ask(home: Home, sql: str, settings: dict[str, Any]) -> pa.Table:
    errors = import_extra("clickhouse_connect.driver.exceptions", "clickhouse")
    password = secret(home["password_env"]) if home.get("password_env") else ""
    try:
        client = _client(os.getpid(), home["url"], home.get("user") or "default", password)
        # A user who is read-only already may not say so again.
        if client.server_settings["readonly"].value == "0":
            settings = {**settings, "readonly": 1}
        return client.query_arrow(sql, settings=settings, use_strings=True)
    except errors.OperationalError:
        raise QueryError(
            f"ClickHouse at {home['url']} did not answer. Check the source's `url`, and the server."
        ) from None
    except errors.Error as error:
        # What follows repeats the translated query, which its author never saw.
        reason = re.split(r" In scope | in scope |: While processing ", str(error))[0]
        reason = reason.rpartition("DB::Exception: ")[2].strip()[:1000]
        raise QueryError(f"ClickHouse refused the query: {reason}") from None


@lru_cache(maxsize=8)
def _client(process: int, url: str, user: str, password: str) -> Any:
    address = urlsplit(url)
    if address.scheme not in ("http", "https") or not address.hostname or address.username:
        raise InvalidError(
            "A ClickHouse `url` looks like https://host:8443. The user and the password go in "
            "`user` and `password_env`."
        )
    return import_extra("clickhouse_connect", "clickhouse").get_client(
        interface=address.scheme,
        host=address.hostname,
        port=address.port,
        proxy_path=address.path.rstrip("/"),
        username=user,
        password=password,
        autogenerate_session_id=False,  # a session allows one query at a time
    )

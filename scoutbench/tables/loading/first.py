"""A plain load of clean files and frames."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from scoutbench.domain.records import new_id, stable_id
from scoutbench.tables.listing import Load, StoredFile, StoredTable, latest_load
from scoutbench.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Loaded:
    table: str
    added: int
    skipped: int


def load(
    workspace: Workspace,
    sources: Any,
    *,
    table: str = "events",
    time: str | None = None,
    event: str | None = None,
    user: str | None = None,
    id: str | None = None,
    arrived: str | None = None,
    append: bool = False,
    progress: Any = None,
) -> Loaded:
    con = duckdb.connect()
    con.execute(f"set TimeZone = '{workspace.zone.key}'").fetchall()
    parts = []
    for n, source in enumerate(sources if isinstance(sources, list | tuple) else [sources]):
        if isinstance(source, str | Path):
            parts.append(f"from '{source}'")
        else:
            con.register(f"frame{n}", source.to_arrow() if hasattr(source, "to_arrow") else source)
            parts.append(f"from frame{n}")
    con.execute("create view raw as " + " union all by name ".join(parts)).fetchall()
    types = {r[0]: r[1] for r in con.sql("describe raw").fetchall()}
    with workspace.store.read() as db:
        old = db.first(StoredTable, "where name = ?", table)
        number = latest_load(db) + 1
    time = time or (old.mapping.get("time") if old else None)
    time = time or ("timestamp" if "timestamp" in types else None)
    extra = f", {number}::bigint as _load" + (
        f', "{arrived}"::timestamptz as _arrived' if arrived else ""
    )
    properties: dict[str, str] = {}
    promoted: dict[str, str] = {}
    if table == "events":
        event, user, id = event or "event", user or "distinct_id", id or "uuid"
        rest = [c for c in types if c not in (time, event, user, id, arrived, "properties")]
        pairs = ", ".join(f"'{c}', \"{c}\"" for c in rest)
        text = "'{}'" if "properties" not in types else "properties::json"
        select = (
            f'select {id if id in types else "uuid()"}::varchar as uuid, "{time}"::timestamptz as timestamp, '
            f'"{event}"::varchar as event, {user if user in types else "null"}::varchar as distinct_id, '
            f"json_merge_patch({text}, json_object({pairs})) as properties {extra} from raw"
        )
        names = {"UBIGINT": "BIGINT", "OBJECT": "JSON", "ARRAY": "JSON"}
        found = con.sql(
            f"select key, list(distinct type) from ({select}), json_each(properties) where type <> 'NULL' group by 1"
        ).fetchall()
        for key, kinds in found:
            kinds = {names.get(k, k) for k in kinds}
            properties[key] = (
                kinds.pop()
                if len(kinds) == 1
                else "DOUBLE"
                if kinds == {"BIGINT", "DOUBLE"}
                else "VARCHAR"
            )
        promoted = {
            k: f"_p_{stable_id(k, t)}" for k, t in list(properties.items())[:8] if t != "JSON"
        }
        typed = "".join(
            f", (properties ->> '$.\"{k}\"')::{properties[k]} as {c}" for k, c in promoted.items()
        )
        select, clock = f"select * {typed} from ({select})", "timestamp"
    else:
        replace = f'replace ("{time}"::timestamptz as "{time}")' if time else ""
        select, clock = f"select * {replace} {extra} from raw", time
    path = f"tables/{table}/{new_id()}.parquet"
    (workspace.data / path).parent.mkdir(parents=True, exist_ok=True)
    order = f'order by "{clock}"' if clock else ""
    con.execute(f"copy ({select} {order}) to '{workspace.data / path}'").fetchall()
    con.execute("set TimeZone = 'UTC'").fetchall()
    file = f"'{workspace.data / path}'"
    columns = {r[0]: r[1] for r in con.sql(f"describe from {file}").fetchall()}
    bound = f'"{clock}"' if clock else "null"
    rows, first, last = con.sql(
        f"select count(*), min({bound}), max({bound}) from {file}"
    ).fetchall()[0]
    shown = {c: t for c, t in columns.items() if c not in ("_load", "_arrived", *promoted.values())}
    with workspace.store.transaction() as db:
        db.put(
            StoredTable(
                name=table,
                time=clock,
                columns=shown,
                mapping={"time": time},
                has_arrival=bool(arrived),
                properties={**(old.properties if old else {}), **properties},
            )
        )
        db.insert(
            StoredFile(
                path=path,
                table_name=table,
                rows=rows,
                bytes=(workspace.data / path).stat().st_size,
                first=first,
                last=last,
                load=number,
                columns=columns,
                promoted=promoted,
            )
        )
        db.insert(
            Load(
                number=number,
                id=new_id(),
                table_name=table,
                created_at=workspace.now(),
                added=rows,
                skipped=0,
            )
        )
    return Loaded(table=table, added=rows, skipped=0)

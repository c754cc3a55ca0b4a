"""Scouts' records, as the events that `events` shows to a query that names their event."""

import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from scoutbench.domain.records import to_json
from scoutbench.domain.state import RECORD_EVENT
from scoutbench.tables.catalog import EVENT_COLUMNS, Table
from scoutbench.tables.sql.parts import JSON_TYPES
from scoutbench.tables.sql.quoting import quote_name
from scoutbench.tables.sql.template import Path

RECORDS_FRAME = "__sb_records"


class RecordEvents:
    def __init__(self, records: pa.Table) -> None:
        rows = records.select(["scout", "run_id", "subject", "payload"]).to_pylist()
        self._properties = [
            {"skill_name": row["scout"], "run_id": row["run_id"], "subject": row["subject"]}
            | {f"output_{key}": value for key, value in json.loads(row["payload"]).items()}
            for row in rows
        ]
        columns = (
            records["id"],
            records["created_at"],
            pa.repeat(RECORD_EVENT, len(rows)),
            records["scout"],
            pa.array(map(to_json, self._properties), pa.string()),
        )
        self.rows = pa.table(columns, names=EVENT_COLUMNS)

    def select(self, events: Table, late: str | None) -> str:
        items = [
            f"cast({name if name in EVENT_COLUMNS else 'NULL'} as {kind}) as {quote_name(name)}"
            for name, kind in events.columns.items()
        ]
        return (
            f"select {', '.join(items)}{f', false as {late}' if late else ''} from {RECORDS_FRAME}"
        )

    def types(self, path: Path) -> Iterator[str]:
        for properties in self._properties:
            value: Any = properties
            for key in path:
                if isinstance(value, list):
                    value = {str(place): item for place, item in enumerate(value)}
                value = value.get(key) if isinstance(value, dict) else None
            yield JSON_TYPES[type(value)]

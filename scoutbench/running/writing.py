"""A run's structured records and its scoped writes."""

from collections.abc import Iterable, Mapping
from typing import Any

from scoutbench.domain.effects import Output
from scoutbench.domain.objects import BODIES, MAX_WRITES
from scoutbench.domain.output_schema import MAX_RECORDS, check_records
from scoutbench.domain.records import plain, stable_id
from scoutbench.domain.validation import one_of, text
from scoutbench.errors import InvalidError
from scoutbench.ledger.object_rules import checked_write
from scoutbench.running.reading import Reading


class Writing(Reading):
    def record(
        self, records: Iterable[Mapping[str, Any]] | Any, *, subject: str | None = None
    ) -> None:
        """Add records, given as dicts or a frame, that satisfy `structured_output_schema`."""
        schema = self.request.config.structured_output_schema
        if schema is None:
            self._refuse(
                f"{self.scout} has no structured_output_schema. Set one with `scoutbench config`."
            )
        if hasattr(records, "columns"):
            from scoutbench.analysis.frames import as_polars

            records = as_polars(records)
        elif isinstance(records, Mapping):
            records = [records]
        payloads = plain(records if hasattr(records, "columns") else list(records))
        first = len(self.effects.records)
        if first + len(payloads) > MAX_RECORDS:
            raise InvalidError(f"Nothing was recorded. A run may make {MAX_RECORDS:,} records.")
        check_records(schema, payloads)
        about = None if subject is None else text(str(subject), "A record's subject", 1_000)
        outputs = [
            Output(
                id=stable_id(self.id, first + index),
                run_id=self.id,
                scout=self.scout,
                subject=about,
                payload=payload,
                created_at=self.now,
            )
            for index, payload in enumerate(payloads)
        ]
        self.effects.records += outputs
        self._show(outputs)

    def write(self, kind: str, name: str, /, **body: Any) -> None:
        """Save a notebook, annotation, metric, view, table, alert or skill text, in scope."""
        if kind == "metric":  # approving is for people
            body["approved"] = False
        if kind == "table" and hasattr(body.get("rows"), "columns"):
            from scoutbench.analysis.frames import as_polars

            body["rows"] = as_polars(body["rows"]).to_dicts()
        self._write(kind, name, body)

    def delete(self, kind: str, name: str) -> None:
        self._write(kind, name, None)

    def _write(self, kind: str, name: str, body: dict[str, Any] | None) -> None:
        scope = f"{one_of(kind, 'The kind', BODIES)}:write"
        if scope not in self.request.config.write_scopes:
            self._refuse(f"{self.scout} lacks the scope {scope}, so {kind} {name} was not written.")
        others = [w for w in self.effects.writes if (w.kind, w.name) != (kind, name)]
        if len(others) >= MAX_WRITES:
            self._refuse(f"A run may make {MAX_WRITES} writes, so {kind} {name} was not written.")
        write = checked_write(kind, name, body, self.reader, self._names)
        self.effects.writes = [*others, write]
        self._show(write)

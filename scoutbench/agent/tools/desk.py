"""What the tools of one conversation share: the run, and the results that may be cited."""

from dataclasses import dataclass, field, is_dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

from scoutbench.agent.figures import Seen
from scoutbench.agent.tool import MAX_RESULT
from scoutbench.analysis.results import Result
from scoutbench.domain.records import Json, Listing, plain, to_json
from scoutbench.errors import NotFoundError, suggest

if TYPE_CHECKING:
    from scoutbench.running.run import Run

MAX_ROWS = 100
MAX_CELL = 500


@dataclass
class Desk:
    run: "Run"
    seen: Seen = field(default_factory=Seen)
    evidence: dict[str, Json] = field(default_factory=dict)
    charts: dict[str, Any] = field(default_factory=dict)

    def table(
        self, frame: pl.DataFrame, text: str = "", *, chart: Any = None, counts: bool = True
    ) -> Json:
        """The first rows that fit, under an id by which a report can attach them.

        `counts` says whether its numbers support a report's figures.
        """
        name = self.keep(self.run.evidence(frame, text))
        rows: list[Any] = []
        room = MAX_RESULT - 1_000 - len(to_json([text, frame.columns]))
        for row in frame.head(MAX_ROWS).iter_rows():
            cells = [_cell(value) for value in plain(row)]
            if (room := room - len(to_json(cells)) - 2) < 0:
                break
            rows.append(cells)
        result: Json = {"result": name, "finding": text, "columns": frame.columns, "rows": rows}
        if len(rows) < frame.height:
            result["note"] = f"Only the first {len(rows)} rows are shown. Aggregate or filter."
        if chart is not None:
            self.charts[name], result["has_chart"] = chart, True
        if counts:
            self.seen.add([text, rows, *([] if "note" in result else [len(rows)])])
        return {key: value for key, value in result.items() if value != ""}

    def result(self, found: Result) -> Json:
        """A toolkit result: its sentence, its numbers, and the first table that it holds."""
        fields = vars(found)
        numbers = {k: v for k, v in fields.items() if isinstance(v, int | float) and k[0] != "_"}
        tables = (v for v in map(_as_table, fields.values()) if v is not None)
        frame = next(tables, pl.DataFrame([numbers]))
        return {**self.fact(numbers), **self.table(frame, found.description, chart=found)}

    def keep(self, evidence: Json) -> str:
        name = f"r{len(self.evidence) + 1}"
        self.evidence[name] = evidence
        return name

    def fact(self, value: Any) -> Any:
        """A result that is no table, but supports figures."""
        self.seen.add(value := plain(value))
        return value

    def cited(self, name: str) -> Json:
        if name not in self.evidence:
            raise NotFoundError(f"There is no result {name!r}.{suggest(name, self.evidence)}")
        return self.evidence[name]


@dataclass
class Toolbox:
    desk: Desk

    @property
    def run(self) -> "Run":
        return self.desk.run


def _as_table(value: Any) -> pl.DataFrame | None:
    if isinstance(value, list) and value and is_dataclass(value[0]):
        return Listing(value).to_polars()
    return value if isinstance(value, pl.DataFrame) else None


def _cell(value: Any) -> Any:
    text = value if isinstance(value, str) else to_json(value)
    return value if len(text) <= MAX_CELL else f"{text[:MAX_CELL]}…"

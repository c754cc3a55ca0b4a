"""Running a criterion's rule: a default's own, SQL or Python."""

import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from copy import deepcopy
from functools import partial
from typing import Any

import pyarrow as pa

from scoutbench.domain.records import Json, to_json
from scoutbench.domain.validation import one_of
from scoutbench.errors import InvalidError
from scoutbench.tables.sql import check_select
from scoutbench.tables.sql.engine import Engine
from scoutbench.trials.cases import Case
from scoutbench.trials.defaults import RULES
from scoutbench.trials.grades import MAX_REASON, VERDICTS, Grade
from scoutbench.trials.rubric import DEFAULT_IDS, Criterion

SQL_SECONDS = 10.0

_TEXT, _TIME = pa.string(), pa.timestamp("us", "UTC")
_BRIEF = {
    **dict.fromkeys(("id", "key", "title", "priority", "entity", "segments"), _TEXT),
    **{"magnitude": pa.float64(), "onset": _TIME, "until": _TIME},
}
_WORDS = "summary evidence priority_reason next_step reviewers metrics charts cause"
TABLES = {
    "run": {"now": _TIME, "since": _TIME, "status": _TEXT, "summary": _TEXT},
    "reports": {**_BRIEF, **dict.fromkeys(_WORDS.split(), _TEXT), "created_at": _TIME},
    "earlier": {**_BRIEF, "open": pa.bool_()},
    "queries": {"sql": _TEXT, "rows": pa.int64(), "tables": _TEXT, "error": _TEXT},
    "memory": {"key": _TEXT, "content": _TEXT},
}
"""What a SQL rule reads. Lists and objects are JSON text."""


def has_rule(criterion: Criterion) -> bool:
    return bool(criterion.sql or criterion.python or criterion.id in DEFAULT_IDS)


def applies(criterion: Criterion, reported: bool) -> bool:
    return reported or criterion.scope == "runs"


def rule_of(criterion: Criterion, zone: str) -> Callable[[Case], Grade]:
    """A rule that always gives a grade: its crash is `unknown`."""
    rule: Callable[[Case], Any]
    if criterion.sql:
        rule = partial(_ask_sql, check_select(criterion.sql), zone)
    elif criterion.python:
        rule = partial(_ask_python, compile(criterion.python, f"<rule {criterion.id}>", "exec"))
    else:
        rule = RULES[criterion.id]

    def grade(case: Case) -> Grade:
        try:
            return read_grade(rule(case))
        except Exception as error:
            return Grade.of_crash(error)
        except SystemExit:
            return Grade.of_crash(InvalidError("It called exit."))

    return grade


def read_grade(answer: Any) -> Grade:
    """From a verdict alone, or with its reason and evidence in a tuple or a dict.

    True and False are a pass and a fail, and None is not applicable.
    """
    if isinstance(answer, Grade):
        answer = vars(answer)
    if isinstance(answer, Mapping):
        answer = answer["verdict"], answer.get("reason"), answer.get("evidence")
    verdict, *words = answer if isinstance(answer, tuple) else (answer,)
    verdict = verdict.item() if hasattr(verdict, "item") else verdict  # numpy's booleans
    if verdict is None or isinstance(verdict, bool):
        verdict = "not_applicable" if verdict is None else "pass" if verdict else "fail"
    one_of(verdict, "The verdict", VERDICTS)
    reason, evidence = (_as_text(part)[:MAX_REASON] for part in (*words, None, None)[:2])
    return Grade(verdict, reason, evidence)


def _ask_python(code: Any, case: Case) -> Any:
    names: Json = {"__name__": "rule"}
    with redirect_stdout(sys.stderr):  # --json keeps stdout to itself
        exec(code, names)
        return names["grade"](deepcopy(case))


def _ask_sql(sql: str, zone: str, case: Case) -> Grade:
    """The worst of its rows decides. With none, the criterion does not apply."""
    engine = Engine(zone=zone, folders=(), capped=True, timeout=SQL_SECONDS)
    frames = {name: _frame(name, case) for name in TABLES if name in sql.lower()}
    result = engine.run(sql, frames=frames)
    if "verdict" not in result.column_names:
        raise InvalidError("A SQL rule must select a column named verdict.")
    grades = [read_grade(row) for row in result.to_pylist()]
    order = ("fail", "unknown", "pass", "not_applicable")
    nothing = Grade("not_applicable", "The rule selected no row.")
    return min(grades, key=lambda grade: order.index(grade.verdict), default=nothing)


def _frame(name: str, case: Case) -> pa.Table:
    rows: list[Json] = {
        "run": [vars(case)],
        "reports": [vars(report) for report in case.reports],
        "earlier": [vars(report) for report in case.earlier],
        "queries": case.queries,
        "memory": [{"key": key, "content": content} for key, content in case.memory.items()],
    }[name]
    columns = {
        column: [to_json(v) if isinstance(v := row[column], list | dict) else v for row in rows]
        for column in TABLES[name]
    }
    return pa.table(columns, schema=pa.schema(TABLES[name]))


def _as_text(value: Any) -> str:
    words = "" if value is None else value if isinstance(value, str) else to_json(value)
    return words.encode(errors="replace").decode()

"""A rubric: the criteria that a scout's runs are graded on."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

from scoutbench.domain.config import kebab
from scoutbench.domain.records import Json, Record
from scoutbench.domain.validation import text, validated
from scoutbench.errors import InvalidError, NotFoundError, ScoutbenchError, suggest

MAX_CRITERIA = 30
MAX_TITLE = 120
MAX_TEXT = 4_000
MAX_RULE = 20_000

Grader = Literal["rule", "person", "model"]


@dataclass(frozen=True, kw_only=True)
class Criterion:
    HEADLINE: ClassVar[tuple[str, ...]] = ("id", "enabled", "grader", "pass_condition")

    id: str = ""
    """By default, made from the title."""
    title: str
    description: str = ""
    pass_condition: str
    applicability: str = ""
    scope: Literal["reports", "runs"] = "reports"
    """With `reports`, it does not apply to a run that filed and changed none."""
    enabled: bool = True
    grader: Grader = "rule"
    """Whose verdict counts. Another grader's is a second opinion."""
    sql: str | None = None
    python: str | None = None


CriterionLike = Criterion | Mapping[str, Any]

DEFAULTS = (
    Criterion(
        id="evidence",
        title="Evidence",
        description="A reader can check the figures that a report quotes.",
        pass_condition="Each number in the title and summary appears in the evidence, to the "
        "precision quoted. Dates, durations, versions, percentages and multiples are not checked.",
        applicability="Reports that quote a number.",
    ),
    Criterion(
        id="clarity",
        title="Clarity",
        description="A report can be taken in at a glance.",
        pass_condition="The title has at most 120 characters. The summary adds to it, gives a "
        "figure and has at most 300 words. Neither holds an unfilled {placeholder} or a nan.",
        applicability="Every report.",
    ),
    Criterion(
        id="actionability",
        title="Actionability",
        description="A reader knows where to look and what to do.",
        pass_condition="The report has a next step or a reviewer, and names an entity, a segment "
        "or an onset.",
        applicability="Every report.",
    ),
    Criterion(
        id="priority",
        title="Priority",
        description="Urgency is earned.",
        pass_condition="A P0 or P1 gives its reason, and no report outranks an earlier one on the "
        "same entity that was over twice as large.",
        applicability="Every report.",
    ),
    Criterion(
        id="instructions",
        title="Instructions",
        description="The run does its job, and looks before it speaks.",
        pass_condition="The run completes, its last query works, and it files nothing without "
        "having queried the data.",
        applicability="Every run that was not blocked.",
        scope="runs",
    ),
    Criterion(
        id="memory",
        title="Memory",
        description="No problem is filed twice.",
        pass_condition="A new report neither repeats the title of an open one, nor flags the "
        "same entity and segments over the same time as an earlier one.",
        applicability="Runs that file a new report.",
    ),
)
DEFAULT_IDS = tuple(criterion.id for criterion in DEFAULTS)


@dataclass(frozen=True, kw_only=True)
class Source:
    """What a rubric was written for: the scout's purpose at one version."""

    version: str
    description: str
    instructions: str
    runs: int
    """How many past runs were read."""
    suggested: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Rubric(Record):
    TABLE: ClassVar[str] = "rubrics"
    IDENTITY: ClassVar[tuple[str, ...]] = ("scout",)

    scout: str
    revision: int = 0
    """0 until it is first saved."""
    criteria: list[Criterion] = field(default_factory=lambda: list(DEFAULTS))
    source: Source | None = None

    @property
    def enabled(self) -> list[Criterion]:
        return [criterion for criterion in self.criteria if criterion.enabled]

    def criterion(self, name: str) -> Criterion:
        for criterion in self.criteria:
            if criterion.id == name:
                return criterion
        known = suggest(name, (criterion.id for criterion in self.criteria))
        raise NotFoundError(f"The rubric has no criterion {name!r}.{known}")

    def _repr_html_(self) -> str:
        from scoutbench.render import html
        from scoutbench.render.tables import records_html

        return html.fragment(html.paragraph(self.standing, muted=True), records_html(self.criteria))

    @property
    def standing(self) -> str:
        if self.source is None:
            saved = f"Revision {self.revision}" if self.revision else "Not saved yet"
            return f"{saved}. A trial needs it to adopt a source."
        return f"Revision {self.revision}, written for version {self.source.version}."


def checked_criteria(given: Iterable[CriterionLike]) -> list[Criterion]:
    given = list(given)
    if len(given) > MAX_CRITERIA:
        raise InvalidError(f"A rubric holds up to {MAX_CRITERIA} criteria; this has {len(given)}.")
    criteria = [checked_criterion(one) for one in given]
    counts = Counter(criterion.id for criterion in criteria)
    if twice := [name for name, count in counts.items() if count > 1]:
        raise InvalidError(f"Two criteria have the id {twice[0]!r}. Rename one.")
    if missing := [name for name in DEFAULT_IDS if name not in counts]:
        raise InvalidError(
            f"The default criterion {missing[0]!r} can be disabled, but not removed."
        )
    return criteria


def checked_criterion(given: CriterionLike) -> Criterion:
    fields: Json = vars(given) if isinstance(given, Criterion) else given  # type: ignore[assignment]
    found = validated(Criterion, fields, "A criterion")
    title = text(found.title, "A criterion's title", MAX_TITLE).strip()
    name = found.id or kebab(title)[:64].strip("-")
    if not re.fullmatch(r"[\w-]{1,64}", name):
        raise InvalidError(f"{name!r} is no id for a criterion. Use up to 64 letters and hyphens.")
    text(found.pass_condition, f"The pass condition of {name}", MAX_TEXT)
    for part in ("description", "applicability"):
        text(getattr(found, part), f"The {part} of {name}", MAX_TEXT, required=False)
    sql, python = (code if code and code.strip() else None for code in (found.sql, found.python))
    if sql and python:
        raise InvalidError(f"{name} has a rule in SQL and one in Python. Keep one.")
    if found.grader == "rule" and not (sql or python or name in DEFAULT_IDS):
        raise InvalidError(
            f"{name} has no rule. Give it sql or python, or make a person its grader."
        )
    if sql:
        _check_sql(text(sql, f"The rule of {name}", MAX_RULE), name)
    if python:
        _check_python(text(python, f"The rule of {name}", MAX_RULE), name)
    return replace(found, id=name, title=title, sql=sql, python=python)


def _check_sql(sql: str, name: str) -> None:
    from scoutbench.tables.sql import check_select

    try:
        check_select(sql)
    except ScoutbenchError as error:
        raise InvalidError(f"The rule of {name}: {error}") from None


def _check_python(source: str, name: str) -> None:
    try:
        body = ast.parse(source).body
    except (SyntaxError, ValueError) as error:
        raise InvalidError(f"The rule of {name} is not valid Python: {error}.") from None
    if not any(isinstance(node, ast.FunctionDef) and node.name == "grade" for node in body):
        raise InvalidError(f"The rule of {name} must define a function: def grade(case): ...")

"""The rules of the six default criteria. `rubric.DEFAULTS` says in words what each checks."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from scoutbench.domain.memory import segment_pairs
from scoutbench.domain.reports import Report
from scoutbench.domain.runs import COMPLETE
from scoutbench.render.values import is_number
from scoutbench.trials.cases import Case, Earlier
from scoutbench.trials.grades import Grade

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_UNIT = r"(?:[smhdwx]|min|(?:second|minute|hour|day|week|month|year)s?|times|points?)"
_NOT_A_FIGURE = re.compile(
    rf"\w+://\S+|\d{{4}}-\d\d-\d\d(?:[T ]\d\d:[\d:.+Z-]+)?|\d+(?:[:/]\d+)+|\d+(?:\.\d+){{2,}}"
    rf"|\d+ {_MONTH}\b(?: \d{{4}})?|\b{_MONTH} \d+(?:, \d{{4}})?|^\s*\d+[.)] "
    rf"|\d[\d,.]*[ -]?(?:[%×]|{_UNIT}\b)|\b(?i:deploy|release|version|build) \d[\d.]*",
    re.MULTILINE,
)
_FIGURE = re.compile(
    r"(?<![\w.])(?>(\d{1,3}(?:,\d{3})+|\d+)(?:\.(\d+))?(e[-+]?\d{1,2})?)(ms|[kKM])?(?!\w)"
)
_SCALES = {"k": 1e3, "K": 1e3, "M": 1e6}
_UNFILLED = re.compile(r"\{\w+(?::[^{}\s]*)?\}|\b(?:nan|NaN)\b")

Fault = Callable[[Report, Case], str | None]


def figures(text: str) -> Iterator[tuple[str, float, float]]:
    """Each number in prose: as written, its value, and how far rounding may have moved it."""
    for found in _FIGURE.finditer(_NOT_A_FIGURE.sub(" ", text)):
        whole, decimals, exponent, suffix = found.groups("")
        scale = _SCALES.get(suffix, 1) * float(f"1{exponent}")
        value = float(f"{whole.replace(',', '')}.{decimals}") * scale
        yield found[0], value, 0.500001 * scale * 10.0 ** -len(decimals)


def evidence(case: Case) -> Grade:
    quoting = [report for report in case.reports if any(figures(_prose(report)))]
    if not quoting:
        return Grade("not_applicable", "No report quotes a number.")
    return _judged(quoting, case, _unsupported, "Each number quoted appears in the evidence.")


def clarity(case: Case) -> Grade:
    return _judged(case.reports, case, _unclear, "Short, with a figure, and nothing unfilled.")


def actionability(case: Case) -> Grade:
    return _judged(case.reports, case, _aimless, "It says where to look and what to do.")


def priority(case: Case) -> Grade:
    return _judged(case.reports, case, _inflated, "Its priority is in keeping with the others.")


def memory(case: Case) -> Grade:
    return _judged(case.new_reports, case, _repeated, "It had not been filed before.")


def instructions(case: Case) -> Grade:
    if case.status == "blocked":
        return Grade("not_applicable", "The run was blocked.", case.summary)
    if case.status not in COMPLETE:
        return Grade("fail", f"The run ended as {case.status}.", case.summary)
    if case.queries and (error := case.queries[-1]["error"]):
        return Grade("fail", "Its last query failed.", str(error))
    if case.reports and not case.queries:
        return Grade("fail", "It filed a report without querying the data.", case.reports[0].title)
    return Grade("pass", "The run completed.", case.summary)


RULES: dict[str, Callable[[Case], Grade]] = {
    rule.__name__: rule
    for rule in (evidence, clarity, actionability, priority, instructions, memory)
}


def _judged(reports: list[Report], case: Case, fault: Fault, praise: str) -> Grade:
    if not reports:
        return Grade("not_applicable", "It filed no new report.")
    for report in reports:
        if reason := fault(report, case):
            return Grade("fail", reason, report.title)
    return Grade("pass", praise, reports[0].title)


def _prose(report: Report) -> str:
    return f"{report.title}\n{report.summary}"


def _numbers(value: Any) -> Iterator[float]:
    if is_number(value):
        yield abs(float(value))
    elif isinstance(value, str):
        yield from (number for _, number, _ in figures(value))
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _numbers(item)


def _unsupported(report: Report, _: Case) -> str | None:
    # A segment's name may be a number, and a report may say how many rows it lists.
    sizes = [len(piece.get("rows", ())) for piece in report.evidence]
    known = set(_numbers([report.evidence, report.segments, report.entity, sizes]))
    missing = [
        written
        for written, value, slack in figures(_prose(report))
        if not any(abs(value - number) <= slack for number in known)
    ]
    return f"The evidence lacks {', '.join(list(dict.fromkeys(missing))[:5])}." if missing else None


def _unclear(report: Report, _: Case) -> str | None:
    if len(report.title) > 120:
        return f"The title has {len(report.title)} characters."
    if (words := len(report.summary.split())) > 300:
        return f"The summary has {words:,} words."
    if report.summary.strip(" .\n").casefold() == report.title.strip(" .").casefold():
        return "The summary only repeats the title."
    if unfilled := _UNFILLED.search(_prose(report)):
        return f"It holds {unfilled[0]}."
    return None if re.search(r"\d", report.summary) else "The summary gives no figure."


def _aimless(report: Report, _: Case) -> str | None:
    if not (report.next_step or report.reviewers):
        return "It has neither a next step nor a reviewer."
    placed = report.entity or report.segments or report.onset
    return None if placed else "It names no entity, segment or onset."


def _inflated(report: Report, case: Case) -> str | None:
    if report.priority <= "P1" and not report.priority_reason:
        return f"It is a {report.priority}, and gives no reason."
    for other in case.earlier if report.magnitude and report.entity else ():
        larger = abs(other.magnitude or 0) > 2 * abs(report.magnitude or 0)
        same_kind = other.entity == report.entity and other.id != report.id
        if same_kind and larger and report.priority < other.priority:
            return f"It is a {report.priority}, and the larger {other.title!r} a {other.priority}."
    return None


def _repeated(report: Report, case: Case) -> str | None:
    before = map(Earlier.of, case.reports[: case.reports.index(report)])
    for other in (other for other in (*case.earlier, *before) if other.id != report.id):
        if other.open and other.title == report.title:
            return "An open report has the same title."
        places = ({segment_pairs(segment) for segment in one.segments} for one in (report, other))
        same_place = report.entity == other.entity and next(places) == next(places)
        if same_place and (report.entity or report.segments) and _overlap(report, other):
            return f"{other.title!r} already flagged that place and time."
    return None


def _overlap(report: Report, other: Earlier) -> bool:
    if not (report.onset and report.until and other.onset and other.until):
        return False
    return report.onset < other.until and other.onset < report.until

"""How a trial reads: in a terminal, a notebook, a widget and its exported page."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from markupsafe import Markup

from scoutbench.analysis.results import plural
from scoutbench.domain.clock import format_duration, format_time
from scoutbench.domain.records import Json
from scoutbench.render import html
from scoutbench.render.charts import chart_html
from scoutbench.render.reports import report_body
from scoutbench.render.tables import records_html, table_html
from scoutbench.render.values import words
from scoutbench.trials.cases import Case
from scoutbench.trials.charts import interval_plot, standing_of
from scoutbench.trials.comparison import Cell, Standing
from scoutbench.trials.grades import VERDICTS, Grade
from scoutbench.trials.rubric import Criterion
from scoutbench.trials.tally import Entry
from scoutbench.trials.verdict import RUBRIC

if TYPE_CHECKING:
    from scoutbench.trials.trial import Pair, Trial

SHOWN_VERDICTS = 20
SHOWN_PAIRS = 20
EVIDENCE_COLUMNS = ("slot", "under", "verdict", "reason", "evidence")
TONES = {"pass": "good", "fail": "bad", "unknown": "warn", "not_applicable": "plain"}
_OUTCOME_TONES = {"winner": "good", "tie": "info", "inconclusive": "warn"}
GRID_NOTE = (
    "Each cell has the score, then pass · fail · unknown · not applicable, then the difference "
    "from the baseline in points, over the slots in which both have a pass or a fail."
)


def share(value: float | None) -> str:
    """Rounded towards the middle, so that only a clean sheet reads 100%."""
    if value is None:
        return "–"
    return f"{min(max(value, 0.01), 0.99) if 0 < value < 1 else value:.0%}"


def standing_rows(trial: "Trial") -> list[Json]:
    """Columns that are empty for every variant are left out."""
    rows = [_standing_row(standing, trial) for standing in trial.variants]
    used = [name for name in rows[0] if any(row[name] for row in rows)]
    return [{name: row[name] for name in used} for row in rows]


def difference_rows(trial: "Trial") -> list[Json]:
    measures = trial.comparison.contest.measures
    return [
        {"variant": standing.label}
        | {m.title: m.span(d) if (d := standing.differences.get(m.name)) else "" for m in measures}
        for standing in trial.variants[1:]
    ]


def method(trial: "Trial") -> str:
    contest = trial.comparison.contest
    count = len(contest.rivals) * len(contest.measures)
    units = "incident, day or week" if trial.plan.end else "repeat"
    return (
        f"Differences from the baseline are paired, and resampled by {units}. The "
        f"{plural(count, 'interval')} hold together with 95% confidence."
    )


def rule_text(criterion: Criterion) -> str:
    return f"Graded by a {criterion.grader}. {criterion.pass_condition}"


def counts_text(cell: Cell) -> str:
    return " · ".join(f"{count:,}" for count in vars(cell.counts).values())


def verdict_html(trial: "Trial") -> Markup:
    applied = f" {trial.row.applied} was applied." if trial.row.applied else ""
    return html.notice(trial.sentence, _OUTCOME_TONES[trial.outcome]) + html.paragraph(
        trial.scope + applied, muted=True
    )


def caveats_html(trial: "Trial") -> Markup:
    return Markup().join(html.paragraph(note, muted=True) for note in trial.caveats)


def grid_rows(trial: "Trial") -> list[Json]:
    """A row for each criterion, and a column for each variant."""
    return [
        {"": criterion.title}
        | {s.label: _cell_html(s.criteria[criterion.id]) for s in trial.variants}
        for criterion in trial.plan.rubric.enabled
    ]


def evidence_rows(trial: "Trial", label: str, criterion: str) -> list[Json]:
    found = trial.evidence(label, criterion)
    return [_evidence_row(trial, e, g) for e, g in found if g.verdict != "not_applicable"]


def incident_rows(trial: "Trial") -> list[Json]:
    """Who caught what: the real incidents, then the planted ones from the smallest up."""
    tallies = trial.comparison.results.tallies
    sizes = {probe.key: probe.size for probe in trial.plan.probes}
    known = {c.incident.id: c.incident for tally in tallies.values() for c in tally.catches}
    rows = []
    for incident in sorted(known.values(), key=lambda one: (sizes.get(one.id, -1), one.start)):
        row: Json = {"Incident": incident.name, "Start": incident.start}
        for label, tally in tallies.items():
            hits = [found.caught for found in tally.catches if found.incident.id == incident.id]
            word = (
                "caught" if all(hits) else f"{sum(hits)} of {len(hits)}" if any(hits) else "missed"
            )
            if not any(hits) and incident.id in tally.masked:
                word = "flagged anyway"
            row[f"{label} "] = html.badge(word, "good" if any(hits) else "plain")
        rows.append(row)
    return rows


def agreement_text(trial: "Trial", found: Json) -> str:
    agreement, (first, second) = found["agreement"], found["graders"]
    kappa = agreement.kappa
    return (
        f"{trial.plan.rubric.criterion(found['criterion']).title}: the {first} and the {second} "
        f"agree on {share(agreement.accuracy)} of {plural(agreement.items, 'case')}. Cohen's kappa "
        f"is {'undefined, as all verdicts are alike' if kappa is None else f'{kappa:.2f}'}."
    )


def agreement_html(trial: "Trial") -> Markup:
    parts = []
    for found in trial.comparison.agreements:
        agreement, (first, second) = found["agreement"], found["graders"]
        said = [v for v in VERDICTS if any(v in pair for pair in agreement.confusion)]
        rows = [
            {"": f"{words(first)}: {one}"}
            | {f"{words(second)}: {other}": agreement.confusion[one, other] for other in said}
            for one in said
        ]
        parts += [html.paragraph(agreement_text(trial, found)), table_html(rows)]
    return Markup().join(parts)


def case_html(case: Case | None, zone: ZoneInfo, *, charts: bool = True) -> Markup:
    if case is None:
        return html.empty("No report.")
    reports = [report if charts else replace(report, charts=[]) for report in case.reports]
    queries = table_html(case.queries, ("sql", "rows", "error"), empty="It ran no query.")
    run = html.facts({"run": case.now, "status": case.status, "summary": case.summary}, zone)
    return Markup().join(
        [
            *([report_body(report, zone=zone) for report in reports] or [html.empty("No report.")]),
            html.folded(
                "The run, its queries and its memory", run, queries, html.facts(case.memory)
            ),
        ]
    )


def slot_name(trial: "Trial", pair: "Pair") -> str:
    first = pair.first or pair.second
    repeat = f", repeat {first.repeat + 1}" if first and trial.plan.repeats > 1 else ""
    planted = f", {probe_name(trial, pair.probe).lower()}" if pair.probe else ""
    return f"{format_time(pair.now, trial.folder.workspace.zone)}{repeat}{planted}"


def probe_name(trial: "Trial", key: str | None) -> str:
    probe = next((probe for probe in trial.plan.probes if probe.key == key), None)
    return f"Planted {words(probe.kind).lower()} of {probe.size:.0%}" if probe else ""


def trial_html(trial: "Trial") -> Markup:
    return html.fragment(verdict_html(trial), *(_overview(trial) if trial.finished else ()))


def trial_page(trial: "Trial") -> str:
    title = f"Trial of {trial.plan.arms[0].config.short_name}"
    details = (*_overview(trial), *_details(trial)) if trial.finished else ()
    return html.page(title, Markup("<h1>{}</h1>").format(title), verdict_html(trial), *details)


def _overview(trial: "Trial") -> Iterator[Markup]:
    yield records_html(standing_rows(trial))
    if plot := interval_plot(trial.comparison):
        numbers = html.folded("The figures", table_html(difference_rows(trial)))
        yield html.section(
            "Against the baseline",
            chart_html(plot),
            html.paragraph(method(trial), muted=True),
            numbers,
        )
    yield html.section(
        "Criteria", table_html(grid_rows(trial)), html.paragraph(GRID_NOTE, muted=True)
    )
    if agreement := agreement_html(trial):
        yield html.section("Agreement between graders", agreement)
    if trial.caveats:
        yield html.section("Caveats", caveats_html(trial))


def _details(trial: "Trial") -> Iterator[Markup]:
    zone, labels = trial.folder.workspace.zone, trial.plan.labels
    if incidents := incident_rows(trial):
        yield html.section(
            "Incidents",
            html.folded("Who caught what", table_html(incidents, zone=zone, limit=None)),
        )
    yield html.section("Evidence", *_evidence(trial))
    rival = trial.rival
    pairs = trial.slots(labels[0], rival)
    note = f"The first {SHOWN_PAIRS} of {len(pairs):,} slots, without their charts."
    yield html.section(
        f"Reports of the baseline and {rival}",
        *([html.paragraph(note, muted=True)] if len(pairs) > SHOWN_PAIRS else []),
        *(
            [_pair_html(trial, pair, rival) for pair in pairs[:SHOWN_PAIRS]]
            or [html.empty("Neither reported.")]
        ),
    )
    changes = (
        html.folded(label, html.code(trial.diff(label) or "Nothing.")) for label in labels[1:]
    )
    yield html.section("What each variant changes", *changes)


def _evidence(trial: "Trial") -> Iterator[Markup]:
    zone = trial.folder.workspace.zone
    for criterion in trial.plan.rubric.enabled:
        tables = (
            html.folded(
                label, records_html(rows, EVIDENCE_COLUMNS, zone=zone, limit=SHOWN_VERDICTS)
            )
            for label in trial.plan.labels
            if (rows := evidence_rows(trial, label, criterion.id))
        )
        rule = html.paragraph(rule_text(criterion))
        yield html.folded(
            criterion.title,
            Markup("<blockquote>{}</blockquote>").format(Markup().join([rule, *tables])),
        )


def _pair_html(trial: "Trial", pair: "Pair", rival: str) -> Markup:
    zone = trial.folder.workspace.zone
    sides = (
        html.section(
            label, case_html(trial.case(entry.item) if entry else None, zone, charts=False)
        )
        for label, entry in ((trial.plan.labels[0], pair.first), (rival, pair.second))
    )
    columns = Markup().join(
        Markup('<div style="flex:1;min-width:0">{}</div>').format(side) for side in sides
    )
    return html.folded(
        slot_name(trial, pair),
        Markup('<div style="display:flex;gap:24px">{}</div>').format(columns),
    )


def _standing_row(standing: Standing, trial: "Trial") -> Json:
    history = trial.plan.end is not None
    return {
        "variant": standing.label,
        "score": share(standing.score),
        "coverage": share(standing.coverage),
        "caught": f"{standing.caught} of {standing.incidents}" if standing.incidents else "",
        "other_a_week": f"{standing.other_per_week:.1f}" if history else "",
        "time_flagged": share(standing.flagged_share) if history else "",
        "delay": "" if standing.median_delay is None else format_duration(standing.median_delay),
        "failures": f"{standing.failures:,}",
        "time": f"{standing.seconds:,.1f} s",
        "cost": f"${standing.cost_usd:,.2f}" if trial.cost_usd else "",
    }


def _cell_html(cell: Cell) -> Markup:
    counts = cell.counts
    colour = (
        "plain"
        if counts.score is None
        else "good"
        if not counts.failed
        else "bad"
        if counts.score < 0.8
        else "warn"
    )
    lines = [counts_text(cell)]
    if found := cell.difference:
        sure = standing_of(found, RUBRIC)
        lines.append(RUBRIC.span(found) + ("" if found.low <= 0 <= found.high else f", {sure}"))
    small = Markup("<br>").join(lines)
    return html.badge(share(counts.score), colour) + Markup(
        '<div class="sb-small sb-muted sb-brief">{}</div>'
    ).format(small)


def _evidence_row(trial: "Trial", entry: Entry, grade: Grade) -> Json:
    return {
        "slot": entry.now,
        "under": probe_name(trial, entry.probe),
        "verdict": html.badge(grade.verdict, TONES[grade.verdict]),
        "reason": grade.reason,
        "evidence": grade.evidence,
        "item": entry.item,
    }

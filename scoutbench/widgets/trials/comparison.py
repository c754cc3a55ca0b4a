"""The views of a finished trial: overview, criteria, incidents and reports side by side."""

from scoutbench.domain.records import Json
from scoutbench.render import html
from scoutbench.render.tables import records_html, table_html
from scoutbench.trials import display
from scoutbench.trials.charts import interval_plot
from scoutbench.trials.tally import Entry
from scoutbench.trials.trial import Trial
from scoutbench.widgets import parts
from scoutbench.widgets.kit import Chart, Html, Panel, Table, card, column, controls, row
from scoutbench.widgets.kit.layout import Widget


def overview(trial: Trial) -> Widget:
    agreement = display.agreement_html(trial)
    return column(
        records_html(display.standing_rows(trial)),
        html.section("Against the baseline"),
        Chart(interval_plot(trial.comparison)),
        html.paragraph(display.method(trial), muted=True)
        + html.folded("The figures", table_html(display.difference_rows(trial))),
        html.section("Agreement between graders", agreement) if agreement else None,
        html.section("Caveats", display.caveats_html(trial)) if trial.caveats else None,
    )


def criteria(panel: Panel, trial: Trial) -> Widget:
    """A click on a criterion lists its verdicts, and a click on one of those opens the run."""
    enabled, rows = trial.plan.rubric.enabled, display.grid_rows(trial)
    of_row = {id(shown): criterion for shown, criterion in zip(rows, enabled, strict=True)}
    variant = controls.choice("Verdicts of", trial.plan.labels, trial.rival)
    rule, detail = Html(), panel.region()

    def open_run(found: Json) -> None:
        detail.replace(card(display.case_html(trial.case(found["item"]), panel.zone)))

    def list_verdicts(*_: object) -> None:
        criterion = of_row[id(grid.selected)]
        rule.set(html.headline(criterion.title, display.rule_text(criterion)))
        verdicts.set(display.evidence_rows(trial, variant.value, criterion.id))
        detail.clear()

    grid = Table(rows, list(rows[0]), size=30, raw=True, on_select=panel.guarded(list_verdicts))
    verdicts = Table(
        (),
        display.EVIDENCE_COLUMNS,
        zone=panel.zone,
        empty="It applied to none of this variant's runs.",
        on_select=panel.guarded(open_run, detail),
    )
    panel.on(list_verdicts, variant)
    grid.select(0)
    return column(
        grid, html.paragraph(display.GRID_NOTE, muted=True), rule, row(variant), verdicts, detail
    )


def incidents(panel: Panel, trial: Trial) -> Widget:
    empty = "No incident was marked or planted in this range."
    return Table(display.incident_rows(trial), zone=panel.zone, size=20, raw=True, empty=empty)


def side_by_side(panel: Panel, trial: Trial) -> Widget:
    labels, region = trial.plan.labels, panel.region()
    left, right = controls.choice("Left", labels), controls.choice("Right", labels, trial.rival)
    slot = controls.choice("Slot", ()).add_class("sb-grow")

    def side(label: str, entry: Entry | None) -> Widget:
        reports = trial.case(entry.item).reports if entry else []
        views = [part for report in reports for part in parts.report_view(report, zone=panel.zone)]
        return card(html.headline(label), *(views or [html.empty("No report in this slot.")]))

    def draw() -> None:
        if (pair := slot.value) is None:
            region.replace(html.empty("Neither filed a report."))
        else:
            region.replace(row(side(left.value, pair.first), side(right.value, pair.second)))

    def offer() -> None:
        pairs = trial.slots(left.value, right.value)
        controls.offer(slot, {display.slot_name(trial, pair): pair for pair in pairs})
        draw()

    offer()
    panel.on(offer, left, right, region=region)
    panel.on(draw, slot, region=region)
    return column(row(left, right, slot), region)

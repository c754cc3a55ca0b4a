"""The scoring queue: cases in a shuffled order, with nothing to say whose they are."""

from collections.abc import Callable
from functools import partial

from scoutbench.render import html
from scoutbench.trials.display import TONES, case_html
from scoutbench.trials.trial import Trial
from scoutbench.widgets import parts
from scoutbench.widgets.kit import Html, Panel, card, column, controls, row
from scoutbench.widgets.kit.layout import Widget

_BUTTONS = {"Pass": "pass", "Fail": "fail", "Unsure": "unknown", "Does not apply": "not_applicable"}


class Queue:
    def __init__(self, panel: Panel, trial: Trial, scored: Callable[[], object]) -> None:
        self.panel, self.trial, self._scored = panel, trial, scored
        criteria = sorted(trial.plan.rubric.enabled, key=lambda one: one.grader != "person")
        names = {
            one.title + ("" if one.grader == "person" else " (second opinion)"): one
            for one in criteria
        }
        self.criterion = controls.choice("Criterion", names)
        self.reason = controls.text("Reason", hint="optional", eager=True).add_class("sb-grow")
        self.question, self.standing, self.case = Html(), Html(), panel.region()
        self.verdicts: dict[str, dict[str, str]] = {
            one.id: {i: g.verdict for i, g in trial.comparison.graded_by(one, "person").items()}
            for one in criteria
        }
        self.buttons = [
            panel.button(label, partial(self.score, verdict), self.case)
            for label, verdict in _BUTTONS.items()
        ]
        moves = (
            panel.button(label, partial(self._move, step), self.case)
            for label, step in (("Back", -1), ("Skip", 1))
        )
        head = card(
            row(self.criterion, self.standing),
            self.question,
            row(self.reason, *self.buttons, *moves),
        )
        self.widget: Widget = column(head, self.case)
        panel.on(self._begin, self.criterion)
        self._begin()

    def score(self, verdict: str) -> None:
        criterion, item = self.criterion.value.id, self.items[self.place]
        self.panel.bench.trials.score(self.trial, item, criterion, verdict, self.reason.value)
        self.verdicts[criterion][item] = verdict
        self._scored()
        self._show(self._next_unscored(self.place))

    def _begin(self) -> None:
        criterion = self.criterion.value
        self.items = self.trial.queue(criterion)
        applies = f"Applies to: {criterion.applicability}" if criterion.applicability else ""
        self.question.set(html.paragraph(f"Passes when: {criterion.pass_condition} {applies}"))
        self._show(self._next_unscored(0))

    def _next_unscored(self, first: int) -> int:
        """Past the last item when none is left."""
        done, count = self.verdicts[self.criterion.value.id], len(self.items)
        places = (*range(first, count), *range(first))
        return next((place for place in places if self.items[place] not in done), count)

    def _move(self, step: int) -> None:
        self._show(min(max(self.place + step, 0), max(len(self.items) - 1, 0)))

    def _show(self, place: int) -> None:
        criterion, zone = self.criterion.value, self.panel.zone
        done, over = self.verdicts[criterion.id], place == len(self.items)
        self.place, self.reason.value = place, ""
        for button in self.buttons:
            button.disabled = over
        tally = f"{len(done):,} of {len(self.items):,} scored."
        if over:
            self.standing.set(html.paragraph(tally, muted=True))
            left = "Nothing is left to score on this criterion."
            self.case.replace(html.empty(left if self.items else "It applies to no run."))
            return
        given = done.get(self.items[place])
        self.standing.set(
            html.paragraph(
                f"Case {place + 1:,}. {tally} "
                + (html.badge(given, TONES[given]) if given else ""),
                muted=True,
            )
        )
        case = self.trial.case(self.items[place])
        if criterion.scope == "runs":
            self.case.replace(case_html(case, zone, charts=False))
        else:  # a run's queries could give away its parameters
            self.case.replace(
                *(part for r in case.reports for part in parts.report_view(r, zone=zone))
            )

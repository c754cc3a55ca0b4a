"""Describing a new trial."""

import json
from typing import Any

from scoutbench.errors import InvalidError
from scoutbench.render.values import is_number
from scoutbench.trials.probes import DEFAULT_PROBES
from scoutbench.trials.variants import Variants, parse_json
from scoutbench.trials.verdict import DEFAULT_TOLERANCE
from scoutbench.widgets import parts
from scoutbench.widgets.kit import Panel, column, controls, row, show
from scoutbench.widgets.kit.layout import Widget

_SLOTS = {
    "its schedule": "",
    "every hour": "1h",
    "every day": "1d",
    "the present, on the live state": "now",
}
_WRITTEN = "anything, as JSON"


class Form:
    def __init__(self, panel: Panel, name: str, start: str | None, end: str | None) -> None:
        self.bench, self.scout = panel.bench, panel.bench.backtests.scout(name)
        self._saved = saved = self.scout.parameters
        names = sorted(saved, key=lambda parameter: not is_number(saved[parameter]))
        self.vary = controls.choice("Vary", [*names, _WRITTEN])
        self.values = controls.text("Values", hint="JSON, with commas between", eager=True)
        self.written = controls.area("Variants", rows=5, code=True)
        self.start = parts.time_field("From", start, panel.zone, "up to 90 days back")
        self.end = parts.time_field("To", end, panel.zone, "the end of its data")
        self.every = controls.choice("Slots", _SLOTS)
        self.repeats = controls.number("Repeats", 1)
        self.probes = controls.text("Probes", hint=str(DEFAULT_PROBES)).add_class("sb-short")
        self.tolerance = controls.number("Tolerance", DEFAULT_TOLERANCE)
        self.tolerance.tooltip = "How many more other reports a week a winner may file"
        self.budget = controls.number("Budget in dollars", 0.0)
        hint = 'optional, such as {"kind": "spike"}'
        self.plant = controls.text("Plant", hint=hint).add_class("sb-code").add_class("sb-grow")
        self.widget: Widget = column(
            row(self.vary, self.values.add_class("sb-grow")),
            self.written,
            row(self.start, self.end, self.every, self.repeats),
            row(self.probes, self.tolerance, self.budget, self.plant),
        )
        panel.on(self._propose, self.vary)
        self._propose()

    def variants(self) -> Variants:
        if self.vary.value == _WRITTEN:
            written = parse_json(self.written.value, "The field Variants")
            return written if isinstance(written, list) else [written]
        values = parse_json(f"[{self.values.value}]", "The field Values")
        return [{"parameters": {self.vary.value: value}} for value in values]

    def terms(self) -> dict[str, Any]:
        terms: dict[str, Any] = {
            "repeats": self.repeats.value,
            "tolerance": self.tolerance.value,
            "budget_usd": self.budget.value or None,
        }
        if probes := self.probes.value.strip():
            if not probes.isdecimal():
                raise InvalidError(f"Probes is {probes!r}; it must be a whole number.")
            terms["probes"] = int(probes)
        terms["plants"] = parse_json(f"[{self.plant.value}]", "The field Plant")
        if self.every.value == "now":
            return terms
        start, end = self.start.value.strip(), self.end.value.strip()
        first, last = (
            (start, end) if start and end else self.bench.tuning.recent(self.scout, end or None)
        )
        return terms | {
            "start": start or first,
            "end": end or last,
            "every": self.every.value or None,
        }

    def _propose(self) -> None:
        show(self.values, self.vary.value != _WRITTEN)
        show(self.written, self.vary.value == _WRITTEN)
        if self.vary.value == _WRITTEN:
            changes = (
                {"parameters": self._saved}
                if self._saved
                else {"skill_body": self.scout.skill.body}
            )
            self.written.value = self.written.value or json.dumps([{"label": "mine", **changes}])
            return
        now = self._saved[self.vary.value]
        near = [type(now)(now * factor) for factor in (0.5, 2)] if is_number(now) else [now]
        self.values.value = json.dumps(near)[1:-1]

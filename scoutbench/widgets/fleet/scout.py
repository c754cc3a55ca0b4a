"""One scout: its runs, its config and its records."""

import json
from collections.abc import Callable
from typing import Any

from scoutbench.domain.config import RULES, Config
from scoutbench.domain.records import Json, to_json
from scoutbench.domain.runs import RunResult
from scoutbench.errors import InvalidError
from scoutbench.render import html
from scoutbench.render.records import record_chart, record_fields
from scoutbench.skills import MANIFEST, NOTEBOOK
from scoutbench.widgets import parts
from scoutbench.widgets.fleet import steering
from scoutbench.widgets.kit import (
    Chart,
    FileLink,
    Html,
    Panel,
    Table,
    Tabs,
    card,
    controls,
    row,
)
from scoutbench.widgets.kit.layout import Widget
from scoutbench.widgets.parameters import ParameterForm

_TEXTS = {
    "display_name": "Display name",
    "owner": "Owner",
    "tags": "Tags, with commas between",
    "run_cron_schedule": "Cron, in place of the interval",
}
_FLAGS = {"emit": "File reports", "auto_pause_exempt": "Never pause it for being ignored"}
_REST = [
    n for n in RULES if n not in (*_TEXTS, *_FLAGS, "run_interval_minutes", "parameters", "enabled")
]


class ScoutPage:
    def __init__(self, panel: Panel, name: str, changed: Callable[[], None]) -> None:
        self._panel, self._bench, self._changed = panel, panel.bench, changed
        config = self._bench.scouts.get(name)
        self.name = config.name
        self.warnings, self.result = Html(), panel.region()
        self.runs = Table(
            self._runs(),
            ("time", "status", "triggered_by", "summary"),
            zone=panel.zone,
            size=6,
            empty="It has not run yet. Press Run now, or start `scoutbench serve`.",
            on_select=panel.guarded(
                lambda row: self.result.set(parts.run_view(row["run"])), self.result
            ),
        )
        self._switch = panel.button(
            "Pause" if config.enabled else "Resume", self._toggle, self.result
        )
        folder = self._bench.workspace.skills / self.name
        files = {"Its notebook": folder / NOTEBOOK, "Its skill": folder / MANIFEST}
        pages = {
            "Runs": self.runs,
            "Config": lambda: self._guarded(self._config),
            "Memory": lambda: steering.memory(panel, scout=self.name),
            "Notes": lambda: steering.notes(panel, scout=self.name),
            "Records": lambda: self._guarded(self._records),
        }
        self.tabs = Tabs(pages)
        self.widget = card(
            html.headline(config.display_name or config.short_name),
            self.warnings,
            row(
                panel.button("Run now", self.run, self.result, primary=True),
                panel.button("Dry run", lambda: self.run(dry_run=True), self.result),
                self._switch,
                *(FileLink(text, path) for text, path in files.items() if path.exists()),
            ),
            self.result,
            self.tabs,
        )

    def run(self, *, dry_run: bool = False) -> None:
        def ran(run: RunResult) -> None:
            self.result.set(parts.run_view(run))
            self.runs.set(self._runs())
            self._changed()

        self.result.start(
            "Running", lambda _: self._bench.scouts.run(self.name, dry_run=dry_run), ran, final=True
        )

    def _runs(self) -> list[Json]:
        runs = self._bench.runs.list(scout=self.name)
        return [vars(run) | {"time": run.now, "run": run} for run in runs]

    def _toggle(self) -> None:
        resume = self._switch.description == "Resume"
        self._bench.scouts.configure(self.name, enabled=resume)
        self._switch.description = "Pause" if resume else "Resume"
        self._changed()

    def _guarded(self, fill: Callable[[Any], None]) -> Widget:
        region = self._panel.region()
        region.attempt(fill, region)
        return region

    def _config(self, region: Any) -> None:
        scout = self._bench.backtests.scout(self.name)
        config, form = scout.config, ParameterForm(scout)
        fields = {name: controls.text(label, _text(config, name)) for name, label in _TEXTS.items()}
        fields["run_interval_minutes"] = controls.number(
            "Minutes apart", config.run_interval_minutes
        )
        flags = {
            name: controls.check(label, getattr(config, name)) for name, label in _FLAGS.items()
        }
        other = {name: getattr(config, name) for name in _REST}
        lines = ",\n".join(f"  {to_json(name)}: {to_json(value)}" for name, value in other.items())
        rest = controls.area("Other settings, as JSON", f"{{\n{lines}\n}}", rows=6, code=True)
        before = {name: control.value for name, control in (fields | flags).items()}

        def save() -> None:
            """Only what was edited here, so that a change made elsewhere meanwhile stays."""
            typed = {name: control.value for name, control in (fields | flags).items()}
            changes = {name: value for name, value in typed.items() if value != before[name]}
            changes |= _edited(rest.value, other)
            changes |= {f"parameters.{name}": value for name, value in form.changes().items()}
            if not changes:
                region.say("Nothing has changed.", "plain")
                return
            self._bench.scouts.configure(self.name, **changes)
            self._config(region)
            region.say("Saved.")
            self._changed()

        region.set(
            row(*fields.values()),
            row(*flags.values()),
            form.grid(),
            rest,
            self._panel.button("Save config", save, region, primary=True),
        )

    def _records(self, region: Any) -> None:
        records, zone = self._bench.runs.records(self.name), self._panel.zone
        if not records:
            region.empty("It has recorded nothing. A scout writes records with run.record([...]).")
            return
        field, chart = controls.choice("Field", record_fields(records)), Chart()

        def draw() -> None:
            chart.set(record_chart(records, field.value, zone) if field.value else None)

        self._panel.on(draw, field, region=region)
        draw()
        rows = [{"recorded": r.created_at, "subject": r.subject, **r.payload} for r in records]
        region.set(row(field), chart, Table(rows, zone=zone, raw=True))


def _text(config: Config, name: str) -> str:
    value = getattr(config, name)
    return ", ".join(value) if isinstance(value, list) else value or ""


def _edited(text: str, before: Json) -> Json:
    try:
        after = dict(json.loads(text))
    except (ValueError, TypeError) as error:
        raise InvalidError(f"The other settings are not a JSON object: {error}.") from None
    changes = {name: value for name, value in after.items() if value != before.get(name)}
    if isinstance(kept := changes.get("output_destinations"), dict):  # these merge key by key
        changes["output_destinations"] = dict.fromkeys(before["output_destinations"]) | kept
    return changes

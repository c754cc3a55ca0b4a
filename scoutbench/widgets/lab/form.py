"""The lab's inputs for one starting point, and the draft that they describe."""

from scoutbench.authoring.exploring import Suggestions
from scoutbench.authoring.reading import JUDGING
from scoutbench.authoring.tuning import MEASURE, QUERY
from scoutbench.domain import slots
from scoutbench.domain.records import Json
from scoutbench.replay.plan import Scout
from scoutbench.widgets.kit import column, controls, row
from scoutbench.widgets.kit.layout import Widget
from scoutbench.widgets.parameters import ParameterForm

_BUCKETS = ("15m", "1h", "6h", "1d", "1w")
_INTERVALS = {"every 1h": 60, "every 6h": 360, "every 1d": 1440, "every 7d": 10_080}


class Form:
    """`defining` inputs change which rows are read; `judging` ones only the verdicts on them."""

    def __init__(
        self, scout: Scout, pattern: str | None, tables: list[str], offered: Suggestions | None
    ) -> None:
        self.pattern, values = pattern, scout.parameters
        own: dict[str, Widget] = {}
        if pattern:
            buckets = dict.fromkeys([*_BUCKETS, values["bucket"]])
            own["bucket"] = controls.choice("Bucket", list(buckets), values["bucket"])
            own["bucket"].add_class("sb-short")
        if pattern == QUERY:
            label = "A query that gives timestamp, value and any dimensions"
            own["query"] = controls.area(label, values["query"], rows=6, code=True)
        elif pattern == MEASURE and offered:
            own |= _measure_controls(values, tables, offered)
        self.parameters = ParameterForm(scout, own)
        self.controls = self.parameters.controls
        self.judging = [c for name, c in self.controls.items() if pattern and name in JUDGING]
        self.defining = [c for c in self.controls.values() if c not in self.judging]
        schedules = {slots.describe_schedule(scout.config): 0}
        self.schedule = controls.choice("Runs", _INTERVALS | schedules, 0)
        if not pattern:  # each change costs a run of the notebook
            for control in self.defining:
                control.continuous_update = False

    def draft(self) -> Scout:
        if not (minutes := self.schedule.value):
            return self.parameters.draft()
        return self.parameters.draft(run_interval_minutes=minutes, run_cron_schedule=None)

    def definition(self, run: Widget) -> Widget:
        """What goes above the results."""
        if self.pattern is None:
            return row(run)
        names = ("query",) if self.pattern == QUERY else ("table", "measure", "per")
        first = [self.controls[name] for name in names]
        rest = [control for control in self.defining if control not in first]
        return column(row(*first), row(*rest, run))

    def knobs(self) -> Widget:
        """What goes beside them."""
        return column(*(self.judging[::-1] or self.defining), self.schedule)


def _measure_controls(values: Json, tables: list[str], offered: Suggestions) -> dict[str, Widget]:
    def sql(label: str, name: str, options: list[str], hint: str) -> Widget:
        box = controls.text(label, values[name] or "", suggest=options, hint=hint)
        return box.add_class("sb-code").add_class("sb-grow")

    chosen = values["dimensions"] or []
    chosen = [chosen] if isinstance(chosen, str) else chosen
    return {
        "table": controls.choice("Table", [*tables, values["table"]], values["table"]),
        "measure": sql("Measure", "measure", offered.measures, "a SQL aggregate"),
        "per": sql("Divided by", "per", offered.measures, "nothing"),
        "where": sql("Rows where", "where", offered.conditions, "all rows"),
        "dimensions": controls.several("Split by", offered.dimensions, chosen).add_class("sb-grow"),
    }

"""What a draft flags: its series, its candidates, and a closer look at one of them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from scoutbench.analysis import Episode, segment_name
from scoutbench.analysis.charts import from_wall_millis
from scoutbench.analysis.results import number
from scoutbench.authoring.reading import Reading, lead
from scoutbench.domain.clock import format_time
from scoutbench.domain.records import Json
from scoutbench.render import html
from scoutbench.widgets import parts
from scoutbench.widgets.kit import (
    Chart,
    Html,
    Panel,
    Table,
    Tabs,
    card,
    column,
    controls,
    row,
    show,
)

_COLUMNS = ("began", "lasted", "segment", "observed", "expected", "score")
_HINT = "Each ring is one report: click it for drivers and rows. Drag to mark an incident."


class Results:
    def __init__(self, panel: Panel) -> None:
        self._panel, self._zone = panel, panel.zone
        self.reading: Reading | None = None
        self.segment: Json = {}
        self.headline, self._caption = Html(), Html()
        self.detail, self.marking = panel.region(), panel.region()
        self.chart = Chart(
            on_click=panel.guarded(self._clicked, self.detail),
            on_brush=panel.guarded(self._brushed, self.marking),
        )
        self.table = Table(
            columns=_COLUMNS,
            zone=self._zone,
            size=6,
            empty="No candidates. Raise the sensitivity, or split by a dimension.",
            on_select=panel.guarded(lambda row: self.inspect(row["episode"]), self.detail),
        )
        self._whole = panel.button("Show the whole", lambda: self._focus({}))
        caption = row(self._caption, self._whole)
        self.widget = column(
            self.headline, self.chart, caption, self.marking, self.table, self.detail
        )

    def show(self, reading: Reading, *, fresh: bool) -> None:
        """`fresh` says that the rows are other rows, not only judged again."""
        self.reading = reading
        self._focus({} if fresh else self.segment)
        self.headline.set(html.headline(reading.headline, reading.known))
        chosen = None if fresh else (self.table.selected or {}).get("episode")
        rows = [_row(episode) for episode in reading.candidates]
        self.table.set(rows, keep=lambda row: row["episode"] == chosen)
        if self.table.selected is None:
            self.detail.clear()

    def inspect(self, episode: Episode) -> None:
        reading = self._reading()
        self._focus(lead(episode))

        def draw(found: tuple[Any, Any]) -> None:
            drivers, rows = found
            none = html.empty("Nothing to break it down by. Add a dimension to see its drivers.")
            pages = {
                "Drivers": parts.drivers_view(drivers) if drivers else none,
                "Sample rows": parts.frame_table(rows, self._zone, "No rows arrived then."),
            }
            self.detail.replace(Tabs(pages))

        self.detail.start(
            "Looking closer", lambda _: (reading.drivers(episode), reading.sample(episode)), draw
        )

    def _reading(self) -> Reading:
        assert self.reading
        return self.reading

    def _focus(self, segment: Json) -> None:
        self.segment = segment
        self.chart.set(self._reading().chart(segment))
        caption = f"Showing {segment_name(segment)}." if segment else _HINT
        self._caption.set(html.paragraph(caption, muted=True))
        show(self._whole, bool(segment))

    def _clicked(self, datum: Json) -> None:
        episode = self._reading().candidate_at(from_wall_millis(datum["time"], self._zone))
        for index, candidate in enumerate(self.table.rows):
            if candidate["episode"] is episode:
                self.table.select(index)

    def _brushed(self, left: float, right: float) -> None:
        panel, zone = self._panel, self._zone
        name = controls.text("Incident", hint="What happened", eager=True).add_class("sb-grow")
        start = parts.time_field("From", from_wall_millis(left, zone), zone)
        end = parts.time_field("To", from_wall_millis(right, zone), zone)

        def mark() -> None:
            known = panel.bench.incidents.add(name.value or "Incident", start.value, end.value)
            reading = self._reading()
            self.show(replace(reading, incidents=[*reading.incidents, known]), fresh=False)
            self.marking.clear()
            when = format_time(known.start, zone)
            self.marking.say(f"Marked {known.name} from {when}. Backtests now look for it.")

        def button(label: str, action: Callable[[], None], primary: bool) -> Any:
            return panel.button(label, action, self.marking, primary=primary)

        actions = button("Mark as incident", mark, True), button("Close", self.marking.clear, False)
        self.marking.set(card(row(name, start, end), row(*actions)))


def _row(episode: Episode) -> Json:
    more = f" (+{len(episode.segments) - 1})" if len(episode.segments) > 1 else ""
    return {
        "episode": episode,
        "began": episode.onset,
        "lasted": episode.until - episode.onset,
        "segment": (segment_name(lead(episode)) or "the whole") + more,
        "observed": episode.observed,
        "expected": float(number(episode.expected).replace(",", "")),
        "score": round(episode.magnitude, 1),
    }

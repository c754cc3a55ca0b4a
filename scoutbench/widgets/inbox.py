"""Reading reports, and acting on them."""

from collections.abc import Callable, Sequence
from typing import Any

from scoutbench.analysis.results import plural
from scoutbench.domain.records import Json
from scoutbench.domain.reports import OPEN, PRIORITIES, STATUSES
from scoutbench.render import html
from scoutbench.render.values import clipped, words
from scoutbench.services.inbox import Dossier
from scoutbench.widgets import parts
from scoutbench.widgets.kit import FileLink, Panel, Table, card, column, controls, row
from scoutbench.widgets.kit.layout import Widget
from scoutbench.widgets.tasks import task_form
from scoutbench.workbench import Workbench

_COLUMNS = ("priority", "title", "scout", "status", "created_at")
_SNOOZES = {"1 day": "1d", "7 days": "7d", "30 days": "30d"}


class Inbox(Panel):
    """Opening a report counts as reading it, and every action is saved at once."""

    def __init__(
        self, bench: Workbench | None = None, *, report: str | None = None, **filters: str | None
    ) -> None:
        """`filters` are the starting `status`, `scout`, `tag`, `priority` and `text`."""
        super().__init__(bench)
        configs = self.bench.scouts.list()
        options = {
            "status": {"To look at": "", "All": "all", **{words(s): s for s in STATUSES}},
            "scout": {"Any": "", **{config.short_name: config.short_name for config in configs}},
            "tag": {"Any": "", **{t: t for t in sorted(t for c in configs for t in c.tags)}},
            "priority": {"Any": "", **{f"{p} or above": p for p in PRIORITIES[:-1]}},
        }
        search = controls.text("Search", filters.pop("text", None) or "", eager=True)
        self.filters = {"text": search.add_class("sb-grow")}
        for name, known in options.items():
            given = filters.pop(name, None) or ""
            known |= {} if given in known.values() else {given: given}
            self.filters[name] = controls.choice(words(name), known, given).add_class("sb-short")
        if filters:
            raise TypeError(f"An inbox has no filter {next(iter(filters))!r}.")
        self.detail, self.feedback = self.region(), self.region()
        self.table = Table(
            columns=_COLUMNS,
            zone=self.zone,
            size=8,
            emphasis=lambda row: row["opened_at"] is None,
            on_select=self.guarded(lambda row: self.open(row["id"]), self.detail, stale=True),
        )
        self.listing = self.region(self.table)
        self.shown: str | None = None
        refresh = self.button("Refresh", self.refresh, self.listing, stale=True)
        self.body.set(row(*self.filters.values(), refresh), self.listing, self.detail)
        self.on(lambda: self.refresh(keep=False), *self.filters.values(), region=self.listing)
        self.refresh()
        if report:  # with nobody looking, as in a headless run, it does not count as read
            fetch = self.bench.inbox.open if self.live else self.bench.inbox.get
            self.guarded(lambda: self._show(fetch(report)), self.detail)()

    def refresh(self, *, keep: bool = True) -> None:
        wanted = {name: control.value for name, control in self.filters.items() if control.value}
        quiet = "Nothing needs a look. Scouts file here when they run: see the Fleet notebook."
        empty = "No report matches. Try the status All, or fewer filters." if wanted else quiet

        def draw(rows: Sequence[Json]) -> None:
            held = (lambda row: row["id"] == self.shown) if keep else None
            self.table.set(rows, empty=empty, keep=held)

        self.listing.start("Reading", lambda _: self.bench.inbox.headlines(**wanted), draw)

    def open(self, report_id: str) -> None:
        self.feedback.clear()
        self._show(self.bench.inbox.open(report_id))

    def _show(self, dossier: Dossier) -> None:
        report = dossier.report
        self.shown = report.id
        context = {name: getattr(dossier, name) for name in ("timeline", "checks", "zone")}
        self.detail.replace(
            card(
                self._actions(dossier),
                self.feedback,
                html.rule(),
                *parts.report_view(report, dossier.annotations, **context),
                self._rerunner(report.evidence),
                parts.notebook_link(dossier.notebook),
            )
        )
        self.refresh()

    def _actions(self, dossier: Dossier) -> Widget:
        inbox, report = self.bench.inbox, dossier.report
        said = controls.text("Reason, comment or note", eager=True).add_class("sb-grow")
        length = controls.choice("Snooze for", _SNOOZES, "7d").add_class("sb-short")

        def action(label: str, done: str, act: Callable[[str], Any], **style: Any) -> Widget:
            def click() -> None:
                act(said.value)
                self._show(inbox.get(report.id))
                self.feedback.say(done)

            return self.button(label, click, self.feedback, **style)

        def note(text: str) -> None:
            known = any(config.name == report.scout for config in self.bench.scouts.list())
            self.bench.notes.add(text, audience=report.scout if known else None)

        closing = [
            action("Resolve", "Resolved.", lambda t: inbox.resolve(report.id, t), primary=True),
            action(
                "Dismiss",
                "Dismissed. It comes back only if it gets much worse.",
                lambda text: inbox.dismiss(report.id, text),
            ),
            action("Snooze", "Snoozed.", lambda text: inbox.snooze(report.id, length.value, text)),
        ]
        reopen = action("Reopen", "Reopened.", lambda _: inbox.reopen(report.id))
        if report.status in ("resolved", "dismissed"):
            closing = [reopen]
        elif report.status == "snoozed":
            closing[-1] = reopen
        always = [
            action("Useful", "Rated useful.", lambda t: inbox.rate(report.id, "useful", t)),
            action("Not useful", "Rated.", lambda t: inbox.rate(report.id, "not_useful", t)),
            action("Comment", "Added to the timeline.", lambda t: inbox.comment(report.id, t)),
            action("Leave the scout a note", "Its next run will read the note.", note),
            self.button("Make a task…", lambda: self._offer_task(report.id), self.feedback),
        ]
        snoozable = report.status in OPEN and report.status != "snoozed"
        return column(row(said, length if snoozable else None), row(*closing, *always))

    def _offer_task(self, report_id: str) -> None:
        def made(task: Any) -> None:
            self._show(self.bench.inbox.get(report_id))
            notebook = self.bench.workspace.root / "notebooks" / "tasks.ipynb"
            self.feedback.set(FileLink("Start it in the Tasks notebook", notebook))
            self.feedback.say(f"Made task {task.id}.")

        self.feedback.set(card(task_form(self, lambda: report_id, made)))

    def _rerunner(self, evidence: list[Json]) -> Widget | None:
        pieces = {
            f"{number}. {clipped(piece.get('text') or piece['query'], 80)}": piece
            for number, piece in enumerate(evidence, 1)
            if piece.get("query")
        }
        if not pieces:
            return None
        chosen, result = controls.choice("Evidence", pieces.keys()), self.region()

        def rerun(today: bool) -> None:
            piece, now = pieces[chosen.value], self.bench.workspace.now() if today else None

            def draw(frame: Any) -> None:
                count = html.paragraph(f"{plural(len(frame), 'row')}.", muted=True)
                result.set(html.code(piece["query"]), count, parts.frame_table(frame, self.zone))

            result.start("Running the query", lambda _: self.bench.inbox.rerun(piece, now), draw)

        return column(
            html.section("Run a query again"),
            row(
                chosen.add_class("sb-grow"),
                self.button("As of the run", lambda: rerun(False), result),
                self.button("As of now", lambda: rerun(True), result),
            ),
            result,
        )

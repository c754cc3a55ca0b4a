"""Reading reports and acting on them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from scoutbench.distill import react
from scoutbench.domain.checks import Check
from scoutbench.domain.clock import TimeLike, format_time, parse_deadline
from scoutbench.domain.config import PREFIX
from scoutbench.domain.findings import checked_content
from scoutbench.domain.objects import Annotation
from scoutbench.domain.records import Json, Listed, Listing, plain
from scoutbench.domain.reports import ACTIVE, HARNESS, RATINGS, Report, ReportEvent
from scoutbench.domain.validation import one_of, text
from scoutbench.errors import BusyError, InvalidError
from scoutbench.ledger import actions
from scoutbench.ledger.objects import saved_objects
from scoutbench.ledger.scouts import get_config
from scoutbench.ledger.search import ReportFilter
from scoutbench.services.data import Data
from scoutbench.store import Db, write_atomically
from scoutbench.workspace import Workspace

if TYPE_CHECKING:
    import polars as pl

MAX_COMMENT = 5_000
_SIGNALS = {"useful": "like", "not_useful": "correction", "dismissed": "correction"}
"""What an action says, for distillation, of the run that filed the report."""


@dataclass(frozen=True, kw_only=True)
class Dossier:
    """A report with its timeline and checks."""

    report: Report
    timeline: Listing[ReportEvent]
    checks: Listing[Check]
    notebook: str | None
    """The executed notebook behind it."""
    zone: ZoneInfo
    annotations: Sequence[Annotation] = ()
    """Marked on its charts, even those noted after it was filed."""

    def __getattr__(self, name: str) -> Any:
        """The report's own fields, such as `title`."""
        if name not in Report.__dataclass_fields__:
            raise AttributeError(f"A report has no {name!r}.")
        return getattr(self.report, name)

    def markdown(self) -> str:
        return self._render("report_markdown")

    def page(self) -> str:
        """One offline HTML file, with its charts."""
        return self._render("report_page", annotations=self.annotations)

    def _repr_html_(self) -> str:
        return self._render("report_html", annotations=self.annotations)

    def to_json_value(self) -> Json:
        extras = {"timeline": self.timeline, "checks": self.checks, "notebook": self.notebook}
        return {**plain(self.report), **extras}

    def _render(self, form: str, **context: Any) -> str:
        from scoutbench.render import reports

        context |= {"timeline": self.timeline, "checks": self.checks, "zone": self.zone}
        return str(getattr(reports, form)(self.report, **context))


@dataclass(frozen=True)
class Inbox(Listed[Report]):
    workspace: Workspace

    def list(self, **filters: Any) -> Listing[Report]:
        """Visible reports, most urgent first.

        Filter by `status` (or `"all"`), `scout`, `tag`, `priority` and `text`, and page with
        `limit` and `offset`.
        """
        self.wake()
        with self.workspace.store.read() as db:
            return self._filter(db, filters).fetch(db, self.workspace.now())

    def headlines(self, **filters: Any) -> Sequence[Json]:
        """As `list`, but only the fields that a table shows."""
        self.wake()
        with self.workspace.store.read() as db:
            return self._filter(db, filters).headlines(db, self.workspace.now())

    def count(self, **filters: Any) -> int:
        with self.workspace.store.read() as db:
            return ReportFilter(**filters).count(db, self.workspace.now())

    def counts(self) -> dict[str, int]:
        """How many reports have each status."""
        with self.workspace.store.read() as db:
            found = db.rows("select status, count(*) as n from reports group by all order by all")
        return {row["status"]: row["n"] for row in found}

    def get(self, report_id: str) -> Dossier:
        """A report by its id or the start of it. This does not count as reading it."""
        with self.workspace.store.read() as db:
            report = db.find(Report, report_id, "report")
            notebook = db.value("select notebook from runs where id = ?", report.run_id)
            marks = saved_objects(db, "annotation") if report.charts else Listing()
            return Dossier(
                report=report,
                timeline=db.fetch(ReportEvent, "where report_id = ? order by number", report.id),
                checks=db.fetch(Check, "where report_id = ? order by created_at, id", report.id),
                notebook=str(self.workspace.root / notebook) if notebook else None,
                zone=self.workspace.zone,
                annotations=[Annotation.of(saved.body) for saved in marks],
            )

    def open(self, report_id: str) -> Dossier:
        """As `get`, and note that a person has read it."""
        with suppress(BusyError):  # someone's read-only connection must not keep it from being read
            self._act(report_id, actions.Action(kind="opened"))
        return self.get(report_id)

    def rerun(self, piece: Json, now: TimeLike | None = None) -> "pl.DataFrame":
        """Run the query of a piece of evidence as its run did, or with the clock at `now`.

        `$since` moves with the clock. A model may have written the query, so it is guarded.
        """
        if not piece.get("query"):
            raise InvalidError("That piece of evidence has no query.")
        then = self.workspace.time(piece.get("now") or self.workspace.now())
        reader = Data(self.workspace).reader(now or then)
        given = piece.get("parameters") or {}
        values = given if isinstance(given, dict) else {str(n): v for n, v in enumerate(given, 1)}
        if piece.get("since"):
            values = {"since": self.workspace.time(piece["since"]) + (reader.now - then), **values}
        return reader.sql(piece["query"], values, guarded=True)

    def resolve(self, report_id: str, comment: str = "") -> Report:
        """Say that the problem is fixed, which starts its follow-up checks."""
        words = _words(comment, "The comment", required=False) or "Resolved."
        return self._act(report_id, actions.Action(kind="resolved", text=words, status="resolved"))

    def dismiss(self, report_id: str, reason: str) -> Report:
        """Call it noise. It is filed again only if it gets three times worse."""
        words = _words(reason, "The reason for dismissing")
        action = actions.Action(
            kind="dismissed", text=words, status="dismissed", origin="dismissal"
        )
        return self._act(report_id, action)

    def snooze(
        self, report_id: str, until: TimeLike | timedelta = "7d", reason: str = ""
    ) -> Report:
        now, zone = self.workspace.now(), self.workspace.zone
        if (end := parse_deadline(until, now, zone)) <= now:
            raise InvalidError(f"{format_time(end, zone)} is not in the future.")
        words = f"Until {format_time(end, zone)}. {_words(reason, 'The reason', required=False)}"
        action = actions.Action(
            kind="snoozed",
            text=words.strip(),
            status="snoozed",
            origin="snooze",
            changes={"snoozed_until": end},
        )
        return self._act(report_id, action)

    def reopen(self, report_id: str) -> Report:
        action = actions.Action(kind="reopened", text="Reopened.", status=ACTIVE[0])
        return self._act(report_id, action)

    def rate(self, report_id: str, rating: str, comment: str = "") -> Report:
        """`useful` or `not_useful`. A useful report counts as a known incident in backtests."""
        rating = one_of(rating.replace("-", "_"), "A rating", RATINGS)
        said = _words(comment, "The comment", required=False)
        words = f"{rating.replace('_', ' ').capitalize()}. {said}".strip()
        action = actions.Action(
            kind="rated", text=words, origin="rating", changes={"rating": rating}
        )
        return self._act(report_id, action)

    def comment(self, report_id: str, comment: str, *, question: bool = False) -> Report:
        """Add to the timeline. A question is also passed to the scout as a note."""
        words = _words(comment, "The comment")
        asks = question or words.endswith("?")
        action = actions.Action(kind="comment", text=words, origin="question" if asks else None)
        return self._act(report_id, action)

    def assign(self, report_id: str, reviewers: Sequence[Any]) -> Report:
        """Replace the suggested reviewers."""
        changes = checked_content({"reviewers": reviewers}, self.workspace.zone)
        names = ", ".join(reviewer["name"] for reviewer in changes["reviewers"]) or "nobody"
        action = actions.Action(
            kind="reviewers", text=f"Reviewers: {names}.", origin="reviewers", changes=changes
        )
        return self._act(report_id, action)

    def export(self, report_id: str, path: str | Path) -> Path:
        """Write a report as Markdown (`.md`) or as one offline page (`.html`)."""
        target, dossier = Path(path), self.get(report_id)
        suffix = one_of(target.suffix.lower(), "The file's ending", (".md", ".html"))
        write_atomically(target, dossier.markdown() if suffix == ".md" else dossier.page())
        return target

    def wake(self) -> None:
        """Bring back the reports whose snooze is over."""
        now = self.workspace.now()
        with self.workspace.store.read() as db:
            due = actions.overslept(db, now)
        if due:
            with self.workspace.store.transaction() as db:
                actions.wake(db, now)

    @staticmethod
    def _filter(db: Db, filters: Json) -> ReportFilter:
        """A misspelt scout is refused, or it would pass for one that has found nothing."""
        wanted = ReportFilter(**filters)
        if wanted.scout and wanted.scout != HARNESS:
            names = [wanted.scout, PREFIX + wanted.scout]
            if not db.first(Report, "where list_contains(?, scout)", names):  # it may be removed
                get_config(db, wanted.scout)
        return wanted

    def _act(self, report_id: str, action: actions.Action) -> Report:
        with self.workspace.store.transaction() as db:
            report = db.find(Report, report_id, "report")
            report = actions.act(db, report, action, self.workspace.author())
        signal = _SIGNALS.get(action.changes.get("rating", action.kind))
        if signal and report.run_id:
            react(self.workspace, "agent", report.run_id, signal)
        return report


def _words(value: str, what: str, *, required: bool = True) -> str:
    return text(value, what, MAX_COMMENT, required=required).strip()

"""The harness's own changes to a scout's status: the breaker, and the pause of an ignored scout.

Each is decided from the stored state alone, so a review that is cut short is made up by the next.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from scoutbench.domain.config import Config
from scoutbench.domain.objects import Author
from scoutbench.domain.reports import HARNESS
from scoutbench.domain.runs import Progress
from scoutbench.domain.slots import FAILING, slots_within
from scoutbench.ledger.scouts import change_config, read_fleet
from scoutbench.schedule.notices import WARNING_LASTS, Notices
from scoutbench.schedule.survey import LEAST_FAILURES
from scoutbench.store import Db
from scoutbench.workspace import Workspace

FAILING_SPAN = timedelta(hours=12)
GRACE = timedelta(days=14)
LEAST_RUNS = 5
ATTENTION_SPAN = timedelta(days=14)
REPORT_AGE = timedelta(days=7)

Posture = tuple[str, str | None]
"""A status and its reason."""

_ACTIVE: Posture = ("active", None)
_QUIET: Posture = ("active", "no_output")
_WARNED: Posture = ("pending_pause", "ignored")
_PAUSED: Posture = ("paused_by_system", "ignored")
_TRIPPED: Posture = ("paused_by_system", FAILING)


def review_fleet(workspace: Workspace) -> bool:
    """Apply the changes that are due, and say whether there were any."""
    author = Author(name=HARNESS, now=workspace.now())
    with workspace.store.read() as db:
        review = _Review(db, author.now, workspace.zone)
        if not (review.changes() or Notices(workspace, db, author).outdated()):
            return False
    with workspace.store.transaction() as db:
        notices = Notices(workspace, db, author)
        for before, progress, posture in _Review(db, author.now, workspace.zone).changes():
            changes = dict[str, object](status=posture[0], pause_reason=posture[1])
            if posture == _PAUSED:
                changes["enabled"] = False
            config = change_config(db, before, changes, author, workspace.zone)
            if posture == _TRIPPED:
                notices.tripped(config, progress.failures)
            elif posture in (_WARNED, _PAUSED):
                notices.ignored(config)
            elif before.pause_reason == FAILING:
                db.update(progress, failures=0)
                notices.resumed(config)
        notices.withdraw(notices.outdated())
    return True


@dataclass(frozen=True)
class _Review:
    db: Db
    now: datetime
    zone: ZoneInfo

    def changes(self) -> list[tuple[Config, Progress, Posture]]:
        return [
            (config, progress, posture)
            for config, progress in read_fleet(self.db)
            if config.enabled
            and (posture := self._posture(config, progress)) != (config.status, config.pause_reason)
        ]

    def _posture(self, config: Config, progress: Progress) -> Posture:
        if config.pause_reason == FAILING:
            # A complete run of any kind shows that it works, so nobody need wait for the probe.
            mended = progress.since is not None and progress.since > config.status_at
            return _ACTIVE if mended or not progress.failures else _TRIPPED
        if self._keeps_failing(config, progress):
            return _TRIPPED
        if not self._is_judged(config):
            return _ACTIVE
        if not self._is_ignored(config):
            return _ACTIVE if self._has_output(config) else _QUIET
        overdue = config.status == "pending_pause" and self.now - config.status_at >= WARNING_LASTS
        return _PAUSED if overdue else _WARNED

    def _keeps_failing(self, config: Config, progress: Progress) -> bool:
        if progress.failures < LEAST_FAILURES:
            return False
        last = progress.last_slot or self.now
        return progress.failures >= slots_within(config, FAILING_SPAN, last, self.zone)

    def _is_judged(self, config: Config) -> bool:
        """Nobody can tell who reads what is delivered, and a dry run leaves nothing to read."""
        if config.auto_pause_exempt or config.output_destinations or not config.emit:
            return False
        if self.now - config.enabled_at < GRACE:
            return False
        runs = 'select count(*) from runs where scout = ? and "now" >= ? and not dry_run'
        return bool(self.db.value(runs, config.name, config.enabled_at) >= LEAST_RUNS)

    def _is_ignored(self, config: Config) -> bool:
        """Whether a week-old report has news that nobody has looked at, and nobody looks."""
        return bool(
            self.db.value(
                f"with own as ({_REPORTS}), looked as (select max(engaged_at) as last from own) "
                "select count(*) from own, looked where created_at <= $2 and last_seen_at >= $3 "
                "and coalesce(last < $4 and last < last_seen_at, true)",
                config.name,
                self.now - REPORT_AGE,
                config.enabled_at,
                self.now - ATTENTION_SPAN,
            )
        )

    def _has_output(self, config: Config) -> bool:
        return bool(
            self.db.value(
                f"select exists({_REPORTS} and last_seen_at >= $2) "
                "or exists(from records where scout = $1 and created_at >= $2) "
                "or exists(from activity where scout = $1 and created_at >= $2)",
                config.name,
                self.now - ATTENTION_SPAN,
            )
        )


# A finding that shares a cause lands in another scout's report, and counts for both.
_REPORTS = (
    "from reports where status != 'suppressed' "
    "and (scout = $1 or id in (select report_id from problems where scout = $1))"
)

"""Telling a scout's owner what the harness has done to it, in the inbox and by message."""

from dataclasses import dataclass
from datetime import timedelta

from scoutbench.domain.clock import format_time
from scoutbench.domain.config import Config
from scoutbench.domain.effects import Recovery
from scoutbench.domain.objects import Author
from scoutbench.domain.records import Json
from scoutbench.domain.reports import Finding, Problem
from scoutbench.domain.runs import RunResult
from scoutbench.ledger.filing import Filing
from scoutbench.ledger.outbox import notify_owner
from scoutbench.schedule.survey import NOTICE, OPEN_NOTICES
from scoutbench.store import Db
from scoutbench.workspace import Workspace

WARNING_LASTS = timedelta(days=7)


@dataclass(frozen=True)
class Notices:
    workspace: Workspace
    db: Db
    author: Author

    def tripped(self, config: Config, failures: int) -> None:
        clause = """where scout = ? and status = 'failed' order by "now" desc limit 3"""
        runs = self.db.fetch(RunResult, clause, config.name)
        self._tell(
            config,
            "failing",
            title=f"The scout {config.name} keeps failing",
            summary=f"Its last {failures} scheduled runs failed, so it watches nothing. It is now "
            "tried once a day, and goes back to its schedule as soon as a run succeeds.",
            evidence=[f"Run {run.id}: {run.summary}" for run in runs] or [f"{failures} failures."],
            next_step=f"Mend it, then try `scoutbench run {config.name}`.",
            priority="P2",
        )

    def ignored(self, config: Config) -> None:
        if config.enabled:
            when = format_time(self.author.now + WARNING_LASTS, self.workspace.zone)
            title, outlook = "will be paused", f"Unless somebody does, it is paused on {when}."
            step = "Open one of its reports, or exempt it with"
            command = "auto_pause_exempt=true"
        else:
            title, outlook = "has been paused", "It no longer runs on its schedule."
            step, command = "Resume it with", "enabled=true"
        self._tell(
            config,
            config.status,
            title=f"The scout {config.name} {title}, as nobody reads its reports",
            summary=f"Nobody has opened, rated or acted on its reports in 14 days. {outlook}",
            evidence=[f"`scoutbench inbox --scout {config.name}` lists what it has filed."],
            next_step=f"{step} `scoutbench config {config.name} {command}`.",
            priority="P3",
        )

    def resumed(self, config: Config) -> None:
        """Those who were sent the bad news get the good; the inbox shows the recovery itself."""
        self._send(config, f"The scout {config.name} works again", "It is back on its schedule.")

    def outdated(self) -> list[Problem]:
        """Notices about scouts that the harness no longer holds or warns."""
        held = "select name from scouts where status in ('pending_pause', 'paused_by_system')"
        return self.db.fetch(Problem, f"where {OPEN_NOTICES} and entity not in ({held})")

    def withdraw(self, notices: list[Problem]) -> None:
        for notice in notices:
            # A recovery counts only if it is later than what was reported.
            at = max(self.author.now, (notice.until or self.author.now) + timedelta(microseconds=1))
            recovery = Recovery(key=notice.key, at=at, text="The scout's status has changed.")
            Filing(self.db, self.author).recover(recovery)

    def _tell(self, config: Config, topic: str, *, evidence: list[str], **content: str) -> None:
        self.withdraw(self.db.fetch(Problem, f"where {OPEN_NOTICES} and entity = ?", config.name))
        owner = [{"name": config.owner, "reason": "Owns the scout."}] if config.owner else []
        details: Json = {"evidence": [{"text": line} for line in evidence], **content}
        # A key of its own each time, so that dismissing one notice does not silence the next.
        key = f"{NOTICE}{config.name}:{topic}:{self.author.now:%Y%m%dT%H%M%S}"
        finding = Finding(
            key=key, entity=config.name, reviewers=owner, until=self.author.now, **details
        )
        Filing(self.db, self.author, heed_silence=False).file(finding)
        self._send(config, finding.title, f"{finding.summary} {finding.next_step}")

    def _send(self, config: Config, title: str, text: str) -> None:
        notify_owner(self.db, self.workspace.settings, config, title, text, self.author.now)

"""Tools that read the skill's references, and what scouts and people have left behind."""

from typing import Any

from scoutbench.agent.tool import MAX_RESULT, Tool, Trusted
from scoutbench.agent.tools.desk import Toolbox
from scoutbench.domain.objects import BODIES
from scoutbench.domain.records import Json
from scoutbench.domain.validation import one_of
from scoutbench.errors import NotFoundError, suggest
from scoutbench.skills import MANIFEST, NOTEBOOK, Skill

MAX_LISTED = 50


def references(skill: Skill) -> list[str]:
    return [path for path in skill.files if path not in (MANIFEST, NOTEBOOK)]


class State(Toolbox):
    def tools(self) -> list[Tool]:
        tools: list[Any] = [self.search_memory, self.past_runs, self.inbox, self.get_report]
        tools += [self.objects, *[self.read_reference] * bool(references(self.run.request.skill))]
        return [Tool.of(tool) for tool in tools]

    def read_reference(self, path: str, offset: int = 0) -> str:
        """Read one of the skill's reference files, from the character at `offset`."""
        # The files are in memory, so there is no path to escape by.
        skill, path = self.run.request.skill, path.removeprefix("./")
        if path not in references(skill):
            raise NotFoundError(
                f"The skill has no file {path!r}.{suggest(path, references(skill))}"
            )
        content, end = skill.text(path), max(offset, 0) + MAX_RESULT
        more = f"\n[More from offset {end}.]" if len(content) > end else ""
        return Trusted(content[end - MAX_RESULT : end] + more or "[Nothing here.]")

    def search_memory(self, words: str = "") -> list[Json]:
        """The memory entries, shared by all scouts, whose key or content holds all these words."""
        return _brief(self.run.search_memory(words), "key", "content", "author", "updated_at")

    def past_runs(self, every_scout: bool = False) -> list[Json]:
        """The latest runs, newest first."""
        runs = self.run.past_runs(every_scout=every_scout)
        return _brief(runs, "scout", "now", "status", "triggered_by", "summary")

    def inbox(self, text: str | None = None, status: str | None = None) -> list[Json]:
        """Every scout's open reports, or those holding `text`. Status `all` adds closed ones."""
        reports = self.run.inbox(text=text, status=status, limit=MAX_LISTED)
        return _brief(reports, "id", "scout", "key", "title", "priority", "status")

    def get_report(self, report_id: str) -> Json:
        """One report in full, with its follow-up checks."""
        report = self.run.get_report(report_id)
        fields = {k: v for k, v in vars(report).items() if v and k not in ("charts", "evidence")}
        checks = _brief(self.run.checks(report.id), "claim", "kind", "status", "result")
        return {**fields, "checks": checks, "evidence": report.evidence}

    def objects(self, kind: str) -> Json:
        """The saved objects of a kind: annotation (deploys, campaigns), metric, alert, view, table
        or notebook."""
        if one_of(kind, "The kind", BODIES) == "annotation":
            return {"annotations": self.run.annotations()[::-1]}
        return {saved.name: saved.body for saved in self.run.objects(kind)}


def _brief(items: list[Any], *names: str) -> list[Json]:
    rows = [{name: getattr(item, name) for name in names} for item in items[:MAX_LISTED]]
    return [*rows, {"not_shown": len(items) - len(rows)}] if len(items) > len(rows) else rows

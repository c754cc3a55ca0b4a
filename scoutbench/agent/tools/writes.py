"""Tools that change something. Like a notebook's calls, they take effect when the run commits."""

from dataclasses import dataclass, fields
from typing import Any, Literal

from scoutbench import shipped
from scoutbench.agent.tool import Tool, Trusted
from scoutbench.agent.tools.desk import Toolbox
from scoutbench.domain.objects import BODIES
from scoutbench.domain.records import Json, to_json
from scoutbench.domain.reports import STATUS_BY_ACTIONABILITY, Finding
from scoutbench.errors import InvalidError, RefusedError

Priority = Literal["P0", "P1", "P2", "P3", "P4"]
_PENDING = Trusted("Done. It takes effect when the run ends.")


@dataclass
class Evidence:
    text: str
    result: str | None = None


def is_canonical(scout: str) -> bool:
    return (shipped.SKILLS / scout).is_dir()


class Writes(Toolbox):
    def tools(self) -> list[Tool]:
        request = self.run.request
        allowed, config = request.skill.allowed_tools, request.config
        own: list[Any] = [self.remember, self.forget, *[self.verdict] * bool(request.check)]
        own += [self.emit_report] * ("emit_report" in allowed)
        own += [self.edit_report, self.recovered] * ("edit_report" in allowed)
        own += [self.add_check] * bool({"emit_report", "edit_report"} & set(allowed))
        tools = [Tool.of(tool) for tool in own]
        if kinds := [kind for kind in BODIES if f"{kind}:write" in config.write_scopes]:
            bodies = {kind: [field.name for field in fields(BODIES[kind])] for kind in kinds}
            tools.append(Tool.of(self.write, f"The kinds, with their fields: {to_json(bodies)}"))
        if schema := config.structured_output_schema:
            tools.append(Tool.of(self.record, f"Each must satisfy: {to_json(schema)}"))
        return tools

    def emit_report(
        self,
        key: str,
        title: str,
        summary: str,
        evidence: list[Evidence | str],
        priority: Priority = "P2",
        priority_reason: str | None = None,
        next_step: str | None = None,
        actionability: Literal[*STATUS_BY_ACTIONABILITY] = "immediately_actionable",  # type: ignore[valid-type]
        entity: str | None = None,
        segments: list[dict[str, str]] | None = None,
        magnitude: float | None = None,
        onset: str | None = None,
        until: str | None = None,
        reviewers: list[str] | None = None,
        charts: list[str] | None = None,
    ) -> str:
        """Report a problem. `key` names the problem, not this sighting: reuse a known key. A piece
        of evidence with a `result` id, such as "r2", carries that result's query and rows; `charts`
        takes ids too. `magnitude` is the problem's size, measured alike in every run. `onset` and
        `until` are ISO times of the first and latest data that show it."""
        pieces = self._evidence(evidence)
        self.desk.seen.require(title, summary, priority_reason, magnitude, _words(evidence))
        if unknown := set(charts or ()) - self.desk.charts.keys():
            raise InvalidError(f"The result {unknown.pop()} has no chart.")
        self.run.report(
            key=key,
            title=title,
            summary=summary,
            evidence=pieces,
            priority=priority,
            priority_reason=priority_reason,
            next_step=next_step,
            actionability=actionability,
            entity=entity,
            segments=segments or (),
            magnitude=magnitude,
            onset=onset,
            until=until,
            reviewers=reviewers or (),
            charts=[self.desk.charts[name] for name in charts or ()],
        )
        # Calling again with the same key corrects a report, and does not file it twice.
        *earlier, latest = self.run.effects.reports
        again = [i for i, e in enumerate(earlier) if isinstance(e, Finding) and e.key == key]
        if again:
            earlier[again[0]] = latest
            self.run.effects.reports[:] = earlier
        return _PENDING

    def edit_report(
        self,
        report_id: str,
        reason: str,
        title: str | None = None,
        summary: str | None = None,
        evidence: list[Evidence | str] | None = None,
        priority: Priority | None = None,
        next_step: str | None = None,
        reviewers: list[str] | None = None,
    ) -> str:
        """Replace fields of any report in the inbox, and add `reason` to its timeline."""
        self.desk.seen.require(reason, title, summary, _words(evidence or []))
        changes = {"title": title, "summary": summary, "priority": priority, "next_step": next_step}
        more = {"evidence": evidence and self._evidence(evidence), "reviewers": reviewers}
        given: Json = {name: new for name, new in {**changes, **more}.items() if new is not None}
        self.run.edit_report(report_id, reason=reason, **given)
        return _PENDING

    def recovered(self, key: str, reason: str) -> str:
        """Say that one of your open problems is over, having read data that shows it."""
        self.desk.seen.require(reason)
        self.run.recovered(key, reason)
        return _PENDING

    def add_check(
        self,
        report: str,
        claim: str,
        kind: Literal["metric_threshold", "agent"] = "metric_threshold",
        query: str | None = None,
        metric: str | None = None,
        lte: float | None = None,
        gte: float | None = None,
        soak_hours: float = 24,
    ) -> str:
        """Attach to a report (your key, or its id) what should hold once it is fixed. A
        metric_threshold needs a metric, or a query that gives one number from `$since` on, and lte
        or gte. An agent check is judged by a later run of yours."""
        how = {"query": query, "metric": metric, "lte": lte, "gte": gte, "soak_hours": soak_hours}
        self.run.check(report, claim, kind=kind, **how)
        return _PENDING

    def verdict(self, verdict: Literal["passed", "failed", "inconclusive"], reason: str) -> str:
        """Answer the follow-up check that started this run."""
        self.desk.seen.require(reason)
        self.run.verdict(verdict, reason)
        return _PENDING

    def remember(self, key: str, content: str, expires: str | None = None) -> str:
        """Set a memory entry for later runs. The key is prefix:domain:entity, with a prefix such
        as pattern, noise or addressed. `expires` is an ISO time or a duration such as 30d."""
        if key.strip().startswith("improve:"):
            return self._suggest(key.strip(), content, expires)
        self.run.remember(key, content, expires=expires)
        return _PENDING

    def forget(self, key: str) -> str:
        """Delete a memory entry that is no longer true."""
        self.run.forget(key)
        return _PENDING

    def record(self, records: list[Json], subject: str | None = None) -> str:
        """Add structured records about a subject, all or none."""
        self.run.record(records, subject=subject)
        return _PENDING

    def write(self, kind: str, name: str, body: Json | None) -> str:
        """Save one of the workspace's objects. A null body deletes it."""
        if body is None:
            self.run.delete(kind, name)
        else:
            self.run.write(kind, name, **body)
        return _PENDING

    def _suggest(self, key: str, content: str, expires: str | None) -> str:
        """Remember a change to the scout's instructions, and report one that an earlier run had."""
        run, own = self.run, f"improve:{self.run.scout}:"
        if is_canonical(run.scout):
            raise RefusedError("A canonical scout writes no improve: entries.")
        if not key.startswith(own) or key == own:
            raise InvalidError(f"Write the key of a suggestion as {own}<topic>.")
        run.remember(key, content, expires=expires)
        earlier = run.request.memory.get(key)
        raised = any(finding.key == key for finding in run.findings)
        if not earlier or raised or "emit_report" not in run.request.skill.allowed_tools:
            return _PENDING
        owner = run.request.config.owner
        run.report(
            key=key,
            title=f"Scout self-improvement: {run.scout} – {key.removeprefix(own)}"[:300],
            summary=f"More than one run has suggested a change to this scout.\n\n{content[:9_000]}",
            evidence=[f"Suggested on {earlier.updated_at:%F}: {earlier.content[:9_000]}"],
            priority="P3",
            next_step="Edit the scout's SKILL.md if you agree, or dismiss this.",
            reviewers=[{"name": owner, "reason": "Owns this scout."}] if owner else [],
            until=run.now,
        )
        return Trusted("Done. An earlier run suggested it too, so it is raised as a report.")

    def _evidence(self, pieces: list[Evidence | str]) -> list[Json]:
        """Rows come from the results themselves, never from the model."""
        result = []
        for piece in (Evidence(p) if isinstance(p, str) else p for p in pieces):
            cited = self.desk.cited(piece.result) if piece.result else {}
            result.append({**cited, "text": f"{piece.text} {cited.get('text', '')}".strip()})
        return result


def _words(evidence: list[Evidence | str]) -> list[str]:
    return [piece if isinstance(piece, str) else piece.text for piece in evidence]

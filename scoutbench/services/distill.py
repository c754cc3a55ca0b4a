"""From observed work to a skill."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scoutbench.distill import drafts, observations, policy
from scoutbench.distill.candidates import READY_AFTER, Candidate, find_candidates
from scoutbench.distill.policy import Judgement
from scoutbench.distill.records import SOURCES, Draft, Observation
from scoutbench.distill.switches import Switches
from scoutbench.distill.trace import Trace
from scoutbench.domain.config import checked_name
from scoutbench.domain.records import Listing, plain, stable_id
from scoutbench.domain.validation import one_of, text
from scoutbench.errors import InvalidError, NotFoundError, RefusedError
from scoutbench.ledger.scouts import find_config
from scoutbench.running.engine.redaction import Redactor
from scoutbench.running.supervisor import secret_values
from scoutbench.services.scouts import Scouts
from scoutbench.workspace import Workspace

TraceLike = Trace | Mapping[str, Any] | str | Path
"""A trace, its JSON form, or the path of a JSON file."""


@dataclass(frozen=True)
class Distill:
    workspace: Workspace

    @property
    def switches(self) -> Switches:
        return Switches.of(self.workspace)

    def judge(self, trace: TraceLike) -> Judgement:
        """The policy's verdict. Nothing is recorded, and no switch is needed."""
        return policy.judge(_read(trace))

    def observe(self, trace: TraceLike, *, agent: str = "", ref: str | None = None) -> Observation:
        """Record work that was done elsewhere. The same `ref` again replaces its observation."""
        self.switches.require("observe")
        return observations.record(self.workspace, "trace", _read(trace), agent=agent, ref=ref)

    def feedback(self, observation_id: str, feedback: str) -> Observation:
        """Add `keep`, `like`, `copy`, `reuse`, `correction` or your own words, and judge again."""
        self.switches.require("observe")
        words = text(feedback, "The feedback", 5_000)
        with self.workspace.store.transaction() as db:
            seen = db.find(Observation, observation_id, "observation")
            return observations.add_feedback(self.workspace, seen.id, words) or seen

    def observations(
        self, *, source: str | None = None, candidate: str | None = None, limit: int | None = 100
    ) -> Listing[Observation]:
        """Newest first."""
        clause = (
            "where coalesce(source = $1, true) and ($2::text is null or candidate_id = $2) "
            "order by created_at desc, rowid desc limit $3"
        )
        source = source and one_of(source, "The source", SOURCES)
        candidate = candidate and self.candidate(candidate).id
        with self.workspace.store.read() as db:
            return db.fetch(Observation, clause, source, candidate, limit)

    def candidates(self) -> Listing[Candidate]:
        with self.workspace.store.read() as db:
            return find_candidates(db, self.workspace.now())

    def candidate(self, candidate_id: str) -> Candidate:
        """By its id, or the start of it."""
        with self.workspace.store.read() as db:
            found = find_candidates(db, self.workspace.now(), candidate_id) if candidate_id else []
        if not found:
            raise NotFoundError(f"No candidate has the id {candidate_id!r}.")
        if len(found) > 1:
            raise InvalidError(f"More than one candidate starts with {candidate_id!r}. Give more.")
        return found[0]

    def save(self, trace: TraceLike, *, agent: str = "") -> Draft:
        """Save this as a skill. The request counts as `keep`, and the policy has its say."""
        self.switches.require("draft_on_request")
        read = _read(trace)
        kept = replace(read, feedback=(*read.feedback, "keep"))
        # Asking twice is not doing the work twice.
        see = observations.record if self.switches.observe else observations.observation_of
        seen = see(self.workspace, "trace", kept, agent=agent, ref=stable_id(read, agent))
        if seen.decision != "allow" or seen.candidate_id is None:
            raise self._refusal(policy.explain(seen.reasons), seen.task_kind)
        clean = Trace.of(Redactor(secret_values(self.workspace.settings)).value(plain(read)))
        return self._wait(drafts.from_trace(clean, seen.candidate_id, self.workspace.now()))

    def save_candidate(self, candidate_id: str) -> Draft:
        """Draft a candidate that is ready for review."""
        self.switches.require("draft_on_request")
        found = self.candidate(candidate_id)
        if found.reasons or found.seen < READY_AFTER:
            seldom = f"it has been seen {found.seen} of {READY_AFTER} times"
            raise self._refusal(policy.explain(found.reasons) or seldom, found.task_kind)
        if found.draft == "waiting":
            return self.draft(found.id)
        return self._wait(drafts.from_candidate(found, "request", self.workspace.now()))

    def drafts(self, *, every: bool = False) -> Listing[Draft]:
        """Those that wait for a person, newest first; with `every`, the settled ones too."""
        with self.workspace.store.read() as db:
            return db.fetch(Draft, "where ? or status = 'waiting' order by created_at desc", every)

    def draft(self, draft_id: str) -> Draft:
        with self.workspace.store.read() as db:
            return db.find(Draft, draft_id, "draft")

    def accept(
        self, draft_id: str, *, name: str | None = None, description: str | None = None
    ) -> Draft:
        """Write it to `skills/` as a scout that is disabled until you enable it."""
        draft = self._waiting(draft_id)
        name, description = checked_name(name or draft.name), description or draft.description
        with self.workspace.store.read() as db:
            if find_config(db, name) or (self.workspace.skills / name).exists():
                raise RefusedError(f"There is a skill named {name} already. Give another name.")
        skill = drafts.skill_of(replace(draft, name=name, description=description))
        with self.workspace.store.transaction() as db:
            accepted = db.update(draft, status="accepted", name=name, description=description)
            Scouts(self.workspace).create(name, source=skill, settings={"enabled": False})
        return accepted

    def dismiss(self, draft_id: str) -> Draft:
        """Its candidate is suppressed, and is drafted again only on request."""
        with self.workspace.store.transaction() as db:
            return db.update(self._waiting(draft_id), status="dismissed")

    def _waiting(self, draft_id: str) -> Draft:
        if (draft := self.draft(draft_id)).status != "waiting":
            raise RefusedError(f"The draft {draft.name} has been {draft.status} already.")
        return draft

    def _wait(self, draft: Draft) -> Draft:
        with self.workspace.store.transaction() as db:
            done = db.first(Draft, "where id = ? and status = 'accepted'", draft.id)
            if done and find_config(db, done.name):
                raise RefusedError(f"This is the skill {done.name} already. Edit it in skills/.")
            db.put(draft)
        return draft

    def _refusal(self, why: str, task_kind: str) -> RefusedError:
        then = "A clean repeat of it can be saved."
        if task_kind == "data_query":
            then = "Keep the query with `scoutbench recipe add`."
        watching = "The pattern is still being observed."
        if not self.switches.observe:
            watching = "For the pattern to be observed further, set observe = true under [distill]."
        return RefusedError(f"This is not ready to be a skill: {why}. {watching} {then}")


def _read(trace: TraceLike) -> Trace:
    if isinstance(trace, str | Path):
        return Trace.parse(Path(trace).read_bytes(), str(trace))
    return trace if isinstance(trace, Trace) else Trace.of(trace)

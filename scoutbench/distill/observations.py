"""Keeping the policy's verdicts."""

from dataclasses import replace

from scoutbench.distill import fingerprints, policy
from scoutbench.distill.drafts import draft_if_earned, withdraw_drafts
from scoutbench.distill.kinds import is_sql, queries_data
from scoutbench.distill.policy import Judgement, Signals
from scoutbench.distill.records import SOURCES, Observation
from scoutbench.distill.switches import Switches
from scoutbench.distill.templates import template_of
from scoutbench.distill.trace import Trace
from scoutbench.domain.records import new_id, plain, stable_id
from scoutbench.domain.validation import one_of
from scoutbench.store import Db
from scoutbench.workspace import Workspace

MAX_TEMPLATES = 20
MAX_TEMPLATE_SIZE = 10_000


def observation_id(source: str, ref: str | None) -> str:
    return new_id() if ref is None else stable_id(source, ref)


def observation_of(
    workspace: Workspace, source: str, trace: Trace, *, agent: str = "", ref: str | None = None
) -> Observation:
    judgement = policy.judge(trace)
    queries = (s.note for s in trace.steps if s.ok and queries_data(s) and is_sql(s.note))
    templates = (template_of(query) for query in queries if len(query) <= MAX_TEMPLATE_SIZE)
    observation = Observation(
        id=observation_id(one_of(source, "An observation's source", SOURCES), ref),
        source=source,
        ref=ref,
        user=workspace.actor,
        agent=agent[:100] or source,
        intent_hash=fingerprints.intent_hash(trace.intent),
        candidate_id=None,
        tools=fingerprints.tool_pattern(trace),
        answer_form=fingerprints.answer_form(trace.answer),
        answer_size=len(trace.answer),
        templates=list(dict.fromkeys(templates))[-MAX_TEMPLATES:],
        policy_version=policy.VERSION,
        created_at=workspace.now(),
        **plain(judgement),
    )
    return _judged(observation, judgement)


def record(
    workspace: Workspace, source: str, trace: Trace, *, agent: str = "", ref: str | None = None
) -> Observation:
    seen = observation_of(workspace, source, trace, agent=agent, ref=ref)
    with workspace.store.transaction() as db:
        if ref is not None and (before := db.first(Observation, "where id = ?", seen.id)):
            old, new = Signals(**before.signals), Signals(**seen.signals)
            seen = _judged(seen, policy.decide(seen.task_kind, new.with_feedback_of(old)))
        return _keep(workspace, db, seen)


def add_feedback(workspace: Workspace, identity: str, feedback: str) -> Observation | None:
    """Judge an observation again with this feedback; None if there is no such observation."""
    with workspace.store.transaction() as db:
        seen = db.first(Observation, "where id = ?", identity)
        if seen is None:
            return None
        signals = Signals(**seen.signals).with_feedback([feedback])
        return _keep(workspace, db, _judged(seen, policy.decide(seen.task_kind, signals)))


def _keep(workspace: Workspace, db: Db, seen: Observation) -> Observation:
    db.put(seen)
    if seen.decision == "block":
        withdraw_drafts(db, seen)
    elif seen.candidate_id and Switches.of(workspace).draft_automatically:
        draft_if_earned(db, seen.candidate_id, workspace.now())
    return seen


def _judged(seen: Observation, judgement: Judgement) -> Observation:
    """Only negative reasons part candidates: being liked must not move work out of its group."""
    against = [reason for reason in judgement.reasons if reason in policy.NEGATIVE]
    key = seen.user, seen.agent, seen.task_kind, seen.tools, against, seen.intent_hash
    grouped = seen.task_kind != "data_query" and seen.tools
    candidate = stable_id(seen.policy_version, *key) if grouped else None
    return replace(seen, candidate_id=candidate, **plain(judgement))

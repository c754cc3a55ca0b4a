"""Writing a method up as a skill that waits for a person."""

import re
from datetime import datetime
from itertools import groupby
from textwrap import shorten

from scoutbench.distill.candidates import Candidate, find_candidates
from scoutbench.distill.kinds import tool_name
from scoutbench.distill.records import Draft, Observation
from scoutbench.distill.trace import Trace
from scoutbench.render.values import clipped
from scoutbench.skills import MANIFEST, Skill, frontmatter
from scoutbench.store import Db

MAX_STEPS = 100
_CLOSING = "If a step fails or a name is ambiguous, stop and say so. Do not guess."


def draft_if_earned(db: Db, candidate_id: str, now: datetime) -> None:
    for candidate in find_candidates(db, now, candidate_id):
        if not candidate.lacks and not candidate.draft:
            db.insert(from_candidate(candidate, "automatic", now))


def withdraw_drafts(db: Db, blocked: Observation) -> None:
    """An automatic draft that still waits goes when the same request goes wrong."""
    db.execute(
        "delete from skill_drafts where origin = 'automatic' and status = 'waiting' and id in "
        "(select candidate_id from observations "
        'where "user" = ? and agent = ? and intent_hash = ?)',
        *(blocked.user, blocked.agent, blocked.intent_hash),
    )


def from_candidate(candidate: Candidate, origin: str, now: datetime) -> Draft:
    """Observations hold no words, so this has the tools, and a person adds the purpose."""
    tools, agent = candidate.tools, _line(candidate.agent.replace("`", ""), 100)
    what = "research method" if candidate.task_kind == "research" else "workflow"
    record = (
        f"Seen {candidate.seen} times with `{agent}`, from {candidate.first_seen:%Y-%m-%d} to "
        f"{candidate.last_seen:%Y-%m-%d}; {candidate.positive} of them had a positive signal."
    )
    return Draft(
        id=candidate.id,
        origin=origin,
        name=_name(" ".join(tools[-2:]), candidate.id),
        description=_line(f"A repeated {what}: {', then '.join(tools)}.", 1_000),
        body=_body([f"Use `{tool}`." for tool in tools], record),
        created_at=now,
    )


def from_trace(trace: Trace, candidate_id: str, now: datetime) -> Draft:
    """The method without its result: the answer is left out."""
    steps = []
    for tool, calls in groupby(trace.steps, key=lambda step: tool_name(step.tool)):
        notes = "; ".join(dict.fromkeys(filter(None, (call.note.strip() for call in calls))))
        steps.append(f"Use `{tool}`: {_line(notes, 500)}" if notes else f"Use `{tool}`.")
    return Draft(
        id=candidate_id,
        origin="request",
        name=_name(trace.intent, candidate_id),
        description=_line(trace.intent, 1_000) or "A saved workflow.",
        body=_body(steps, "Saved on request from one trace, whose notes are examples."),
        created_at=now,
    )


def skill_of(draft: Draft) -> Skill:
    head = {
        "name": draft.name,
        "description": draft.description,
        "metadata": {"distilled-from": draft.id},
    }
    body = f"# {draft.name}\n\n{_line(draft.description, 1_024)}\n\n{draft.body}"
    return Skill.of(draft.name, {MANIFEST: frontmatter.compose(head, body)})


def _body(steps: list[str], record: str) -> str:
    numbered = "\n".join(f"{n}. {step}" for n, step in enumerate(steps[:MAX_STEPS], 1))
    return f"## Steps\n\n{numbered}\n\n{_CLOSING}\n\n## Origin\n\n{record}\n"


def _name(words: str, identity: str) -> str:
    latin = " ".join(re.findall(r"[a-z0-9]{1,40}", words.lower().replace("'", "")))
    return shorten(latin, 40, placeholder="").replace(" ", "-") or f"skill-{identity[:6]}"


def _line(text: str, limit: int) -> str:
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return clipped(line, limit)

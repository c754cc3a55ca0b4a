"""Observations of the same work, grouped. They are computed on reading, so they cannot drift."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar

from scoutbench.distill.policy import NEGATIVE, explain
from scoutbench.domain.records import Json, Listing, Record
from scoutbench.store import Db

READY_AFTER = 3
DRAFT_AFTER = 5
STABLE_ANSWERS = 3
"""So many of the latest answers must share an outline."""
STABLE_RATIO = 3
"""And the longest of them may be so many times the shortest."""
CLEAN_FOR = timedelta(days=30)
"""A blocked attempt at the same intent, with any tools, holds a draft back for so long."""

_GROUPS = f"""
with groups as (
    select candidate_id as id, "user", agent, task_kind, intent_hash,
        any_value(tools) as tools, any_value(reasons) as reasons, count(*) as seen,
        count(*) filter (json_array_length(signals, 'positive') > 0) as positive,
        count(*) filter (decision = 'allow') as allowed,
        count(*) filter (decision = 'block') as negative,
        min(created_at) as first_seen, max(created_at) as last_seen,
        list(answer_form order by created_at desc, rowid desc)[:{STABLE_ANSWERS}] as forms,
        list(answer_size order by created_at desc, rowid desc)[:{STABLE_ANSWERS}] as sizes
    from observations
    where starts_with(candidate_id, $1)
    group by candidate_id, "user", agent, task_kind, intent_hash
), setbacks as (
    select "user", agent, intent_hash, count(*) as setbacks from observations
    where decision = 'block' and created_at > $2 group by all
)
select groups.*, coalesce(setbacks, 0) as setbacks, skill_drafts.status as draft
from groups left join setbacks using ("user", agent, intent_hash) left join skill_drafts using (id)
order by negative > 0, seen desc, last_seen desc, id
"""


@dataclass(frozen=True, kw_only=True)
class Candidate(Record):
    HEADLINE: ClassVar[tuple[str, ...]] = (
        *("id", "status", "agent", "task_kind", "tools", "seen", "positive", "last_seen"),
    )

    id: str
    status: str
    """collecting, ready_for_review or suppressed."""
    user: str
    agent: str
    task_kind: str
    tools: list[str]
    reasons: list[str]
    """The negative ones."""
    intent_hash: str
    seen: int
    positive: int
    negative: int
    first_seen: datetime
    last_seen: datetime
    lacks: list[str]
    """What stands between it and an automatic draft."""
    draft: str | None
    """The status of its draft."""


def find_candidates(db: Db, now: datetime, prefix: str = "") -> Listing[Candidate]:
    """Those whose id starts with `prefix`, the most often seen first and the blocked last."""
    return Listing(map(_candidate, db.rows(_GROUPS, prefix, now - CLEAN_FOR)))


def _candidate(row: Json) -> Candidate:
    forms, sizes, setbacks, allowed = map(row.pop, ("forms", "sizes", "setbacks", "allowed"))
    row["reasons"] = [reason for reason in row["reasons"] if reason in NEGATIVE]
    if row["negative"] or row["draft"] == "dismissed":
        why = explain(row["reasons"]) or "its draft was dismissed"
        return Candidate(**row, status="suppressed", lacks=[why])
    stable = len(set(forms)) == 1 and forms[0] and max(sizes) <= STABLE_RATIO * min(sizes)
    lacks = {
        f"it has been seen {row['seen']} of {DRAFT_AFTER} times": row["seen"] < DRAFT_AFTER,
        explain(["no_positive_signal"]): not row["positive"],
        explain(["unclear_feedback"]): row["positive"] and not allowed,
        "its latest answers are missing, or differ in outline or length": not stable,
        f"the same request was blocked in the last {CLEAN_FOR.days} days": setbacks,
        "its tools are of no known kind": row["task_kind"] == "unknown",
    }
    status = "ready_for_review" if row["seen"] >= READY_AFTER else "collecting"
    return Candidate(**row, status=status, lacks=[text for text, holds in lacks.items() if holds])

"""The precheck: one cheap query that decides whether a scheduled run is worth starting."""

import re
from dataclasses import dataclass, field, replace
from datetime import timedelta

from scoutbench.domain.config import Config
from scoutbench.domain.records import Json, plain
from scoutbench.domain.slots import first_since
from scoutbench.errors import InvalidError, ScoutbenchError, suggest
from scoutbench.ledger.request import Request
from scoutbench.ledger.scouts import get_progress, held_since
from scoutbench.ledger.view import LedgerView
from scoutbench.skills import Skill
from scoutbench.store import Store

TIMEOUT_SECONDS = 10
MAX_ROWS = 50

# The brackets let `interval {interval_minutes} minute` parse.
_BINDINGS = {"since": "$since", "now": "$now", "interval_minutes": "($interval_minutes)"}
_PIECE = re.compile(
    r"""'\{(?P<quoted>since|now)\}'|'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\{(?P<bare>\w+)\}""",
    re.DOTALL,
)


@dataclass(frozen=True, kw_only=True)
class Precheck:
    starts: bool
    reason: str
    query: str | None = None
    rows: list[Json] = field(default_factory=list)


def precheck_query(config: Config, skill: Skill) -> str | None:
    if config.precheck_disabled:
        return None
    return config.precheck_query or skill.metadata.get("scout-precheck-query") or None


def bound(query: str) -> str:
    """The query with its placeholders as SQL parameters."""

    def bind(piece: re.Match[str]) -> str:
        if not (name := piece["quoted"] or piece["bare"]):
            return piece[0]
        if name not in _BINDINGS:
            raise InvalidError(
                f"A precheck has no placeholder {{{name}}}.{suggest(name, _BINDINGS)}"
            )
        return _BINDINGS[name]

    return _PIECE.sub(bind, query)


def precheck(request: Request, store: Store, query: str | None = None) -> Precheck:
    """What the scout's precheck, or `query` in its place, says. An error starts the run."""
    query = query or precheck_query(request.config, request.skill)
    if query is None:
        return Precheck(starts=True, reason="There is no precheck.")
    now = request.ticket.now
    interval = now - first_since(request.config, now, request.world.settings.zone)
    try:
        reader = request.reader(LedgerView(store, now).table)
        values = {"interval_minutes": interval // timedelta(minutes=1)}
        rows = reader.sql(
            bound(query), values, guarded=True, timeout=TIMEOUT_SECONDS, limit=MAX_ROWS
        ).to_dicts()
    except ScoutbenchError as error:
        return Precheck(starts=True, reason=f"The precheck failed: {error}", query=query)
    if not rows:
        return Precheck(starts=False, reason="The precheck gave no rows.", query=query)
    if len(rows) == 1 and len(rows[0]) == 1 and not any(rows[0].values()):
        return Precheck(starts=False, reason="The precheck gave one empty value.", query=query)
    return Precheck(starts=True, reason="The precheck gave rows.", query=query, rows=plain(rows))


def gate(request: Request, store: Store) -> Request | None:
    """A scheduled run's request with its precheck's rows; or None, with the skip recorded."""
    verdict = precheck(request, store)
    if verdict.starts:
        return replace(request, precheck_rows=verdict.rows)
    with store.transaction() as db:
        progress = get_progress(db, request.ticket.scout)
        skip = {"skips": progress.skips + 1, "skipped_at": request.ticket.now}
        db.update(progress, running=None, since=held_since(progress, request.ticket), **skip)
    return None

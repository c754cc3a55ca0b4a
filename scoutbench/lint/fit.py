"""Whether a scout fits the workspace: its queries run, and what they name is there."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

from scoutbench.domain.records import Json, to_json
from scoutbench.domain.runs import Outcome
from scoutbench.errors import ScoutbenchError, suggest
from scoutbench.lint.flaw import Flaw, error, warning
from scoutbench.lint.queries import Mentions, mentions
from scoutbench.replay.plan import Scout
from scoutbench.replay.service import Backtests
from scoutbench.replay.spread import run_replays
from scoutbench.running.precheck import bound, precheck_query
from scoutbench.skills import MANIFEST, NOTEBOOK
from scoutbench.tables.reader import Reader
from scoutbench.tables.sql import literal, quote_name
from scoutbench.workspace import Workspace

QUERY_SECONDS = 20
_CUT_OFF: Json = {"model": None, "network_access": "trusted"}
_CUT_OFF |= {"repositories": [], "mcp_gateway_server_ids": []}
_WITHHELD = ("[model]", "[network]", "repositories", "mcp_gateway_server_ids")
"""What a refusal names when it is only for want of something that `rehearse` took away."""


def rehearse(workspace: Workspace, scouts: Sequence[Scout]) -> dict[str, Outcome]:
    """Run each notebook once on a copy of the state, with no model and nothing outside."""
    replays = []
    for scout in (scout for scout in scouts if scout.skill.notebook):
        alone = replace(scout, config=replace(scout.config, **_CUT_OFF))
        replay = Backtests(workspace).plan(alone, triggered_by="manual")
        sections: Json = replay.world.settings.sections | {"model": {}, "network": {"allow": []}}
        settings = replace(replay.world.settings, sections=sections)
        replays.append(replace(replay, world=replace(replay.world, settings=settings)))
    done = run_replays(replays) if replays else []
    return {outcome.ticket.scout: outcome for backtest in done for outcome in backtest.outcomes}


@dataclass
class Fit:
    reader: Reader
    known_events: frozenset[str]
    scout: Scout
    outcome: Outcome | None
    examples: frozenset[str]
    """Explore queries that only illustrate, so that what they name need not be there."""

    def check_run(self) -> Iterator[Flaw]:
        outcome = self.outcome
        if outcome is None or outcome.stale:
            return
        if outcome.status == "failed":
            why = (outcome.summary or outcome.error or "").strip()
            rule = "query" if outcome.queries and outcome.queries[-1]["error"] else "run"
            yield error(rule, NOTEBOOK, f"A dry run failed: {why}")
        elif outcome.status == "blocked" and not self.reaches_out:
            yield error("run", NOTEBOOK, f"A dry run was blocked: {outcome.summary}")

    def check_queries(self) -> Iterator[Flaw]:
        for where, (sql, params) in self._written.items():
            try:
                query = bound(sql) if where == "precheck" else sql
                self.reader.sql(query, params, guarded=True, timeout=QUERY_SECONDS, limit=1)
            except ScoutbenchError as problem:
                yield error("query", where, str(problem))

    def check_names(self) -> Iterator[Flaw]:
        told: set[tuple[str, str]] = set()
        for where, query in self._mentions:
            for name, flaw in (*self._absent_events(query), *self._absent_properties(query)):
                if (flaw.rule, name) not in told:
                    told.add((flaw.rule, name))
                    yield replace(flaw, where=where)

    @property
    def reads(self) -> set[str]:
        """The events and other tables that it names, and that exist."""
        events = {name for _, query in self._mentions for names in query.events for name in names}
        tables = {name for _, query in self._mentions for name in query.tables}
        return {n for n in events & self.known_events | tables - {"events"} if n in self._words}

    @property
    def properties(self) -> set[str]:
        return {key for _, q in self._mentions for _, key in q.properties if key in self._words}

    @property
    def reaches_out(self) -> bool:
        """Whether it wanted a model, a page, a repository or a server."""
        outcome = self.outcome
        blocked = outcome.summary if outcome and outcome.status == "blocked" else ""
        return any(word in blocked for word in _WITHHELD)

    def _absent_events(self, query: Mentions) -> Iterator[tuple[str, Flaw]]:
        for names in query.events:
            absent = [name for name in names if name not in self.known_events]
            severity = error if len(absent) == len(names) else warning
            for name in (name for name in absent if name in self._words):
                hint = suggest(name, self.known_events) or " Load some events first."
                yield name, severity("event", "", f"No event is named {name!r}.{hint}")

    def _absent_properties(self, query: Mentions) -> Iterator[tuple[str, Flaw]]:
        # The toolkit reads properties of its own accord, for which the author is not to blame.
        for table, key in sorted(pair for pair in query.properties if pair[1] in self._words):
            found, read = self.reader.snapshot.table(table), f"properties.{quote_name(key)}"
            only = [name for name in query.only if name in self.known_events]
            if found.home or (query.only and not only):
                continue
            holders = f"select 1 from {quote_name(table)} where {read} is not null"
            if key not in found.properties and self.reader.query(f"{holders} limit 1").is_empty():
                message = f"{table} has no property {key!r}.{suggest(key, found.properties)}"
                yield key, error("property", "", message)
            elif (
                only
                and self.reader.query(f"{holders} and event in {literal(only)} limit 1").is_empty()
            ):
                message = (
                    f"No {' or '.join(only)} has the property {key!r}, though other events do."
                )
                yield key, warning("property", "", message)

    @cached_property
    def _written(self) -> dict[str, tuple[str, Json]]:
        """The explore queries and the precheck, each with the values that it may name."""
        config, skill = self.scout.config, self.scout.skill
        values: Json = {"since": self.reader.now - timedelta(days=1)}
        values |= {"interval_minutes": config.run_interval_minutes}
        given = {k: v for k, v in self.scout.parameters.items() if k != "now"} | values
        queries = {
            f"{MANIFEST}, explore query {number}": (sql, given)
            for number, sql in enumerate(skill.explore_queries, 1)
            if sql not in self.examples
        }
        if precheck := precheck_query(config, skill):
            queries["precheck"] = precheck, given
        return queries

    @cached_property
    def _mentions(self) -> list[tuple[str, Mentions]]:
        logged = self.outcome.queries if self.outcome else []
        queries = [(NOTEBOOK, (entry["sql"], entry["params"])) for entry in logged]
        found = []
        for where, (sql, params) in (*queries, *self._written.items()):
            with suppress(ScoutbenchError):  # a query that cannot run is reported as that
                query = bound(sql) if where == "precheck" else sql
                named = params if isinstance(params, dict) else {}
                found.append((where, mentions(self.reader, query, named)))
        return found

    @cached_property
    def _words(self) -> str:
        return "\n".join([words_of(self.scout), *(sql for sql, _ in self._written.values())])


def words_of(scout: Scout) -> str:
    """All that its author wrote for a run to follow."""
    notebook = scout.skill.notebook
    cells = [cell["source"] for cell in notebook["cells"]] if notebook else [scout.skill.body]
    return "\n".join([*cells, to_json(scout.parameters)])

"""Query recipes and metric contracts: where data queries go in place of skills."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar

from scoutbench.distill import contracts
from scoutbench.distill.candidates import READY_AFTER
from scoutbench.distill.templates import parameterized, template_of
from scoutbench.domain.objects import Metric, Saved
from scoutbench.domain.records import Json, Listing, Record, plain
from scoutbench.domain.validation import text, validated
from scoutbench.errors import InvalidError, NotFoundError, RefusedError, ScoutbenchError, suggest
from scoutbench.ledger.objects import saved_objects
from scoutbench.services.data import Data
from scoutbench.services.objects import Metrics
from scoutbench.workspace import Workspace

if TYPE_CHECKING:
    from scoutbench.tables.reader import Reader

DEFAULT_CHECKS = ("count(*) > 0",)

_PARAMETER = re.compile(r"(?<![.\"`])\$(\w+)")
_REPEATED = """
select left(md5(query), 12) as id, query, count(*) as seen,
    min(created_at) as first_seen, max(created_at) as last_seen
from (select unnest(templates::varchar[]) as query, created_at from observations)
group by query having seen >= ? order by seen desc, last_seen desc, query limit 200
"""


@dataclass(frozen=True, kw_only=True)
class _Stored(Record):
    TABLE: ClassVar[str] = "recipes"
    IDENTITY: ClassVar[tuple[str, ...]] = ("name",)

    name: str
    body: Json
    updated_at: datetime


@dataclass(frozen=True, kw_only=True)
class Recipe(Record):
    HEADLINE: ClassVar[tuple[str, ...]] = ("name", "status", "grain", "owner", "definition")

    name: str
    status: str
    """draft, approved or flagged."""
    definition: str
    owner: str
    grain: str
    query: str
    parameters: Json
    tables: list[str]
    fields: dict[str, str]
    checks: list[str]
    problems: list[str]
    updated_at: datetime


@dataclass(frozen=True, kw_only=True)
class RepeatedQuery(Record):
    HEADLINE: ClassVar[tuple[str, ...]] = ("id", "seen", "last_seen", "query")

    id: str
    query: str
    seen: int
    first_seen: datetime
    last_seen: datetime

    @property
    def parameters(self) -> Sequence[str]:
        names = dict.fromkeys(_PARAMETER.findall(self.query))
        return [name for name in names if name not in ("now", "since")]


@dataclass(frozen=True)
class Recipes:
    """A recipe counts as approved for as long as the metric catalog holds exactly it."""

    workspace: Workspace

    def save(self, name: str, /, *, checks: Sequence[str] = (), **body: Any) -> Recipe:
        """Draft or revise one, from the fields of a metric. The catalog changes on approval."""
        self._require_free(text(name, "The recipe's name", 200))
        checks = [checks] if isinstance(checks, str) else checks or DEFAULT_CHECKS
        given = {"owner": self.workspace.actor, **body, "checks": checks, "approved": False}
        metric = validated(Metric, plain(given), f"The recipe {name}")
        text(metric.definition, "The definition", 5_000)
        text(metric.owner, "The owner", 200)
        if (metric.measure is None) == (metric.query is None):
            raise InvalidError("A recipe needs either a query or a measure.")
        query = metric.query and metric.query.strip().removesuffix(";").strip()
        reader = self._reader()
        metric = contracts.pinned(replace(metric, query=query, schema={}), reader)
        failed = contracts.failures(metric, reader)
        return replace(self._described(self._store(name, metric), reader), problems=failed)

    def from_pattern(self, name: str, parameters: Json, /, **contract: Any) -> Recipe:
        """Draft one from the parameters of the `anomaly` or the `sql-series` pattern."""
        if "query" in parameters:
            query, values = self._parameterized(parameters["query"])
            body: Json = {"query": query, "parameters": values}
        else:
            measure, per, by = (parameters.get(key) for key in ("measure", "per", "dimensions"))
            body = {
                "table": parameters["table"],
                "measure": f"({measure}) / nullif({per}, 0)" if per else measure,
                "where": parameters.get("where") or None,
                "dimensions": [by] if isinstance(by, str) else by or [],
            }
        return self.save(name, grain=parameters["bucket"], **body, **contract)

    def approve(self, name: str) -> Recipe:
        """Put it in the metric catalog, pinned to today's schema, if its checks pass."""
        reader, metric = self._reader(), Metric(**self._stored(name).body)
        self._require_free(name)
        metric = contracts.pinned(replace(metric, schema={}), reader)
        if failed := contracts.failures(metric, reader):
            raise RefusedError(f"{name} is not approved. {' '.join(failed)} Correct it first.")
        Metrics(self.workspace).save(name, **vars(metric) | {"approved": True})
        return self._described(self._store(name, metric), reader)

    def check(self, name: str) -> Recipe:
        """As `get`, with its failing checks among its problems."""
        stored, reader = self._stored(name), self._reader()
        recipe = self._described(stored, reader)
        try:
            failed = contracts.failures(Metric(**stored.body), reader)
        except ScoutbenchError as error:
            failed = [] if recipe.problems else [f"It no longer runs. {error}"]
        return replace(recipe, problems=recipe.problems + failed)

    def get(self, name: str) -> Recipe:
        return self._described(self._stored(name), self._reader())

    def remove(self, name: str) -> Recipe:
        """Remove it, from the catalog too."""
        recipe, entry = self.get(name), self._entry(name)
        if entry and entry.body["schema"]:
            Metrics(self.workspace).remove(name)
        with self.workspace.store.transaction() as db:
            db.execute("delete from recipes where name = ?", name)
        return recipe

    def flags(self) -> Sequence[str]:
        """A warning for each recipe in the catalog whose schema has changed."""
        metrics = {saved.name: Metric(**saved.body) for saved in Metrics(self.workspace).list()}
        if not any(metric.schema for metric in metrics.values()):
            return []
        reader = self._reader()
        return [*filter(None, (contracts.flag(*entry, reader) for entry in metrics.items()))]

    def suggestions(self) -> Listing[RepeatedQuery]:
        """Observed queries that keep coming back, and that no recipe covers."""
        with self.workspace.store.read() as db:
            rows, recipes = db.rows(_REPEATED, READY_AFTER), db.fetch(_Stored)
        covered = {_outline(recipe.body["query"] or "") for recipe in recipes}
        return Listing(RepeatedQuery(**r) for r in rows if _outline(r["query"]) not in covered)

    def suggestion(self, identity: str) -> RepeatedQuery:
        found = [one for one in self.suggestions() if one.id.startswith(identity)]
        if len(found) != 1:
            raise NotFoundError(
                f"{identity!r} is not the id of one repeated query. List them first."
            )
        return found[0]

    def list(self) -> Listing[Recipe]:
        with self.workspace.store.read() as db:
            stored = db.fetch(_Stored, "order by name")
        reader = self._reader()
        return Listing(self._described(one, reader) for one in stored)

    def _described(self, stored: _Stored, reader: "Reader") -> Recipe:
        metric, entry = Metric(**stored.body), self._entry(stored.name)
        changes = contracts.drift(metric, reader)
        listed = entry and entry.body == stored.body | {"approved": True}
        try:
            query = contracts.sql_of(metric, reader)
        except ScoutbenchError:  # its table or a dimension is gone, as the changes say
            query = metric.measure or ""
        return Recipe(
            name=stored.name,
            status="draft" if not listed else "flagged" if changes else "approved",
            definition=metric.definition,
            owner=metric.owner,
            grain=metric.grain,
            query=query,
            parameters=metric.parameters,
            tables=sorted(metric.schema),
            fields={f"{t}.{f}": kind for t, of in metric.schema.items() for f, kind in of.items()},
            checks=metric.checks,
            problems=changes,
            updated_at=stored.updated_at,
        )

    def _parameterized(self, query: str) -> tuple[str, Json]:
        """Some places take no parameter, so the template must be seen to give the same rows."""
        reader, (template, values) = self._reader(), parameterized(query)
        rows = reader.sql(query, guarded=True).hash_rows().sort()
        try:
            same = reader.sql(template, values, guarded=True).hash_rows().sort().equals(rows)
        except ScoutbenchError:
            same = False
        return (template, values) if same else (query, {})

    def _require_free(self, name: str) -> None:
        if (entry := self._entry(name)) and not entry.body["schema"]:
            raise RefusedError(f"The catalog has another metric named {name}. Choose another name.")

    def _entry(self, name: str) -> Saved | None:
        with self.workspace.store.read() as db:
            return next((one for one in saved_objects(db, "metric") if one.name == name), None)

    def _stored(self, name: str) -> _Stored:
        with self.workspace.store.read() as db:
            known = {one.name: one for one in db.fetch(_Stored)}
        if name not in known:
            raise NotFoundError(f"There is no recipe named {name!r}.{suggest(name, known)}")
        return known[name]

    def _store(self, name: str, metric: Metric) -> _Stored:
        stored = _Stored(name=name, body=plain(metric), updated_at=self.workspace.now())
        with self.workspace.store.transaction() as db:
            db.put(stored)
        return stored

    def _reader(self) -> "Reader":
        return Data(self.workspace).reader()


def _outline(query: str) -> str:
    return _PARAMETER.sub("?", template_of(query)).lower()

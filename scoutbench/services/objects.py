"""Metrics, alerts, annotations, views, small tables and written notebooks."""

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from scoutbench.domain.effects import Write
from scoutbench.domain.objects import BODIES, Metric, Saved
from scoutbench.domain.records import Listing
from scoutbench.domain.validation import one_of
from scoutbench.errors import NotFoundError, suggest
from scoutbench.ledger.metrics import compute_metric
from scoutbench.ledger.object_rules import checked_write
from scoutbench.ledger.objects import apply_intents, save_object, saved_objects
from scoutbench.services.data import Data
from scoutbench.workspace import Workspace

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Objects:
    """The saved objects of one kind. Every change is in the activity log."""

    workspace: Workspace
    kind: str

    def __post_init__(self) -> None:
        one_of(self.kind, "An object's kind", BODIES)

    def list(self) -> Listing[Saved]:
        with self.workspace.store.read() as db:
            return saved_objects(db, self.kind)

    def get(self, name: str) -> Saved:
        known = {saved.name: saved for saved in self.list()}
        if name not in known:
            raise NotFoundError(f"There is no {self.kind} named {name!r}.{suggest(name, known)}")
        return known[name]

    def save(self, name: str, /, **body: Any) -> Saved:
        """Create or replace an object, once its SQL has been seen to run."""
        data = Data(self.workspace)
        self.commit(checked_write(self.kind, name, body, data.reader(), data.names))
        return self.get(name)

    def remove(self, name: str) -> Saved:
        saved = self.get(name)
        self.commit(Write(kind=self.kind, name=name, body=None))
        return saved

    def commit(self, write: Write) -> None:
        """Apply a write that has been checked."""
        with self.workspace.store.transaction() as db:
            save_object(db, write, self.workspace.author(), self.workspace.root)
        apply_intents(self.workspace.store, self.workspace.root)


@dataclass(frozen=True)
class Metrics(Objects):
    """The catalog of named measures, so that a scout agrees with the team's numbers."""

    kind: str = "metric"

    def save(self, name: str, /, **body: Any) -> Saved:
        """A metric that a person saves is theirs and approved, unless they say otherwise."""
        return super().save(name, **{"owner": self.workspace.actor, "approved": True, **body})

    def approve(self, name: str) -> Saved:
        return self.save(name, **{**self.get(name).body, "approved": True})

    def compute(self, name: str, /, **options: Any) -> "pl.DataFrame":
        """The metric at its grain. Options go to `series`, or are a recipe's parameters."""
        metric, data = Metric(**self.get(name).body), Data(self.workspace)
        reader = data.reader()
        if metric.schema:
            from scoutbench.distill.contracts import flag

            if warning := flag(name, metric, reader):
                logging.getLogger(__name__).warning(warning)
        return compute_metric(metric, reader, data.series, options)

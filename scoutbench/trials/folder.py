"""A trial's files, in `data/trials/<id>`: its plan, its starting state, and what its runs did."""

import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import pyarrow.parquet as pq

from scoutbench.domain.records import to_json
from scoutbench.domain.runs import Outcome
from scoutbench.domain.validation import adapter
from scoutbench.errors import NotFoundError, RefusedError
from scoutbench.ledger.request import World, current_world
from scoutbench.replay import Replay
from scoutbench.skills.archive import archive_skill
from scoutbench.store import write_atomically
from scoutbench.tables.catalog import Catalog
from scoutbench.trials.cases import Case
from scoutbench.trials.plan import TRIGGER, Draft, Plan
from scoutbench.trials.tally import Results
from scoutbench.workspace import Workspace


@dataclass(frozen=True)
class Folder:
    workspace: Workspace
    trial_id: str

    @property
    def path(self) -> Path:
        return self.workspace.data / "trials" / self.trial_id

    @property
    def lock(self) -> Path:
        """Held while the trial runs."""
        return self.workspace.data / "locks" / f"trial-{self.trial_id}.lock"

    def save_draft(self, draft: Draft) -> None:
        for scout in draft.scouts:
            archive_skill(self.workspace.data, scout.skill)
        for name, rows in draft.replay.ledger.items():
            pq.write_table(rows, buffer := BytesIO())
            write_atomically(self.path / "ledger" / f"{name}.parquet", buffer.getvalue())
        write_atomically(self.path / "plan.json", adapter(Plan).dump_json(draft.plan))

    def plan(self) -> Plan:
        plan: Plan = adapter(Plan).validate_json(self._read("plan.json"))
        return plan

    def replay(self, plan: Plan) -> Replay:
        """The baseline's replay, on the data and state of the trial's start."""
        workspace = self.workspace
        world = World(
            root=workspace.root,
            settings=workspace.settings,
            catalog=self._catalog(plan.catalog),
            private=True,
            replay=plan.end is not None,
            overlay=tuple(plan.plants),
        )
        return Replay(
            scouts=(plan.arms[0].scout(workspace.data),),
            world=world,
            start=plan.start,
            end=plan.end,
            every=plan.every,
            ledger={file.stem: pq.read_table(file) for file in self.path.glob("ledger/*.parquet")},
            incidents=tuple(plan.incidents),
            triggered_by=TRIGGER,
        )

    def outcomes(self) -> Iterator[Outcome]:
        with suppress(FileNotFoundError), (self.path / "outcomes.jsonl").open("rb") as lines:
            for line in lines:
                with suppress(ValueError):  # half a line, from a writer that was killed
                    yield adapter(Outcome).validate_json(line)

    def add_outcome(self, outcome: Outcome) -> None:
        with (self.path / "outcomes.jsonl").open("ab") as lines:
            # The break comes first, to end any half line.
            lines.write(f"\n{to_json(outcome)}".encode(errors="replace"))

    def save_results(self, results: Results, cases: Iterable[Case]) -> None:
        with zipfile.ZipFile(buffer := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for case in cases:
                archive.writestr(case.item, to_json(case).encode(errors="replace"))
        write_atomically(self.path / "cases.zip", buffer.getvalue())
        write_atomically(self.path / "results.json", adapter(Results).dump_json(results))

    def results(self) -> Results | None:
        """None until every run is done."""
        if not (self.path / "results.json").exists():
            return None
        results: Results = adapter(Results).validate_json(self._read("results.json"))
        return results

    def cases(self, items: Iterable[str]) -> Iterator[Case]:
        with zipfile.ZipFile(self.path / "cases.zip") as archive:
            yield from (adapter(Case).validate_json(archive.read(item)) for item in items)

    def drop_working_files(self) -> None:
        """The results hold all that is read of a finished trial."""
        for file in (self.path / "outcomes.jsonl", *self.path.glob("ledger/*.parquet")):
            file.unlink(missing_ok=True)

    def _read(self, name: str) -> bytes:
        try:
            return (self.path / name).read_bytes()
        except FileNotFoundError:
            raise NotFoundError(
                f"{self.path / name} is gone. Remove the trial, and run it again."
            ) from None

    def _catalog(self, frozen: Catalog) -> Catalog:
        if all(
            Path(file.path).exists() for table in frozen.tables.values() for file in table.files
        ):
            return frozen
        with self.workspace.store.read() as db:
            current = current_world(self.workspace, db).catalog
        if current.load != frozen.load:  # with no load since, the same rows have only moved
            raise RefusedError(
                f"The data that trial {self.trial_id} began on has been rewritten and added to, so "
                "its remaining runs would see other rows. Start a new trial."
            )
        return current

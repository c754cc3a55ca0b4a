"""Keeping the stored tables small and quick."""

from dataclasses import dataclass

from scoutbench.domain.records import Listing
from scoutbench.tables.loading.upkeep import Compacted, drop_table, maintain
from scoutbench.workspace import Workspace


@dataclass(frozen=True)
class Tables:
    workspace: Workspace

    def compact(self) -> Listing[Compacted]:
        """Merge small files and apply retention now. Loads and ticks do both when it pays."""
        return maintain(self.workspace, small_files=2)

    def drop(self, name: str) -> int:
        """Remove a table, and say how many rows it had."""
        return drop_table(self.workspace, name)

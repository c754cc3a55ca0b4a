"""A workspace: its folders, settings, clock and store."""

import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from scoutbench.domain.clock import Clock, TimeLike, parse_time, parse_zone
from scoutbench.domain.objects import Author
from scoutbench.errors import NotFoundError, RefusedError
from scoutbench.locating import FILE_NAME, NOW_VARIABLE, find_root
from scoutbench.settings import Settings
from scoutbench.store import Store


@dataclass(frozen=True)
class Workspace:
    root: Path
    settings: Settings
    clock: Clock
    store: Store
    actor: str
    """Who the activity log names for a change."""

    @classmethod
    def find(cls, path: str | Path | None = None, now: TimeLike | None = None) -> "Workspace":
        """The workspace at `path`, else the nearest one at or above the current folder."""
        if root := find_root(path):
            return cls.at(root, Settings.read(root / FILE_NAME), now)
        start = Path(path or ".").expanduser().resolve()
        raise NotFoundError(
            f"No workspace at {'' if path else 'or above '}{start}. "
            "Make one with `scoutbench init DIR`, or point to one with -C DIR."
        )

    @classmethod
    def at(cls, root: Path, settings: Settings, now: TimeLike | None = None) -> "Workspace":
        now = now or os.environ.get(NOW_VARIABLE) or None
        clock = Clock(None if now is None else parse_time(now, settings.zone))
        actor = os.environ.get("USER") or os.environ.get("USERNAME") or "user"
        return cls(root, settings, clock, Store(root / "data" / "scoutbench.duckdb"), actor)

    @classmethod
    def create(
        cls, path: str | Path, timezone: str | None = None, now: TimeLike | None = None
    ) -> "Workspace":
        """Make a workspace at `path`. One that is already there is kept as it is."""
        zone = parse_zone(timezone or "UTC")
        root = Path(path).expanduser().resolve()
        for folder in ("skills", "notebooks", "data"):
            (root / folder).mkdir(parents=True, exist_ok=True)
        if not (root / FILE_NAME).exists():
            (root / "data" / ".gitignore").write_text("*\n")
            (root / FILE_NAME).write_text(f'timezone = "{zone.key}"\n')
        workspace = cls.find(root, now)
        if timezone and workspace.zone.key != zone.key:
            raise RefusedError(
                f"{root} is already a workspace in {workspace.zone.key}. "
                f"To change its zone, edit {FILE_NAME}."
            )
        with workspace.store.transaction():
            return workspace

    @property
    def zone(self) -> ZoneInfo:
        return self.settings.zone

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def skills(self) -> Path:
        return self.root / "skills"

    @property
    def spool(self) -> Path:
        """Where outcomes wait while someone else holds the database."""
        return self.data / "spool"

    def now(self) -> datetime:
        return self.clock.now()

    def author(self) -> Author:
        return Author(name=self.actor, now=self.now())

    def time(self, value: TimeLike) -> datetime:
        """A time as a user gave it, in the workspace's zone when it carries none."""
        return parse_time(value, self.zone)

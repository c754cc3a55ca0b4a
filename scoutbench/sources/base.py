"""What every kind of source has."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import timedelta
from pathlib import Path
from typing import Any, ClassVar

from scoutbench.domain.clock import parse_duration
from scoutbench.domain.records import Json
from scoutbench.errors import ScoutbenchError
from scoutbench.tables.loading import Loaded, Options, load
from scoutbench.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Pull:
    """One sync of one source."""

    workspace: Workspace
    name: str
    table: str
    position: Json
    """Where the last sync stopped."""
    folder: Path
    """For files that are needed only until they are loaded."""


@dataclass(frozen=True)
class Step:
    """Work that is committed, and where to go on from."""

    position: Json
    added: int = 0
    skipped: int = 0


class ThrottledError(ScoutbenchError):
    def __init__(self, message: str, wait: timedelta) -> None:
        super().__init__(message)
        self.wait = wait


@dataclass(frozen=True, kw_only=True)
class Source:
    DEFAULT_TABLE: ClassVar[str | None] = None
    """Otherwise the table is named after the source."""
    LIVE: ClassVar[bool] = False
    """Queries go to the source itself, so it cannot lag."""

    kind: str
    table: str | None = None
    every: str = "15m"
    stale_after: str | None = None

    def __post_init__(self) -> None:
        for duration in filter(None, (self.every, self.stale_after)):
            parse_duration(duration)

    @property
    def allowed_lag(self) -> timedelta | None:
        if self.LIVE:
            return None
        usual = max(3 * parse_duration(self.every), timedelta(hours=1))
        return parse_duration(self.stale_after) if self.stale_after else usual

    def sync(self, pull: Pull) -> Iterator[Step]:
        """A step may be repeated after a crash, so it must add nothing twice."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Loading(Source, Options):
    """A source whose rows are copied. It takes the options of a load."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.append:
            raise ValueError("a source reads some rows again, so append would repeat them")

    def load(self, pull: Pull, inputs: Any, **overrides: Any) -> Loaded:
        options = {option.name: getattr(self, option.name) for option in fields(Options)}
        options.update(overrides, table=pull.table)
        return load(pull.workspace, inputs, **options)

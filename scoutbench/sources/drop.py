"""A folder whose new and changed files are loaded. The files are left where they are."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from scoutbench.domain.clock import Clock
from scoutbench.errors import BusyError, InvalidError, NotFoundError, ScoutbenchError
from scoutbench.sources.base import Loading, Pull, Step
from scoutbench.sources.service import source_path
from scoutbench.tables.folders import stamps

SETTLE_SECONDS = 2.0
"""A file that has changed within this time may still be being written."""


@dataclass(frozen=True, kw_only=True)
class DropFolder(Loading):
    DEFAULT_TABLE = "events"

    path: str

    def sync(self, pull: Pull) -> Iterator[Step]:
        folder = source_path(pull.workspace, self.path)
        if not folder.is_dir():
            raise NotFoundError(f"{folder} is not a folder. Create it, or correct the path.")
        present = stamps(folder)
        done = {name: stamp for name, stamp in present.items() if pull.position.get(name) == stamp}
        fresh = _settled(folder, {n: stamp for n, stamp in present.items() if n not in done})
        groups, errors = [list(fresh)] if fresh else [], []
        while groups:
            names = groups.pop(0)
            try:
                loaded = self.load(pull, [folder / name for name in names])
            except BusyError:
                raise
            except ScoutbenchError as error:
                if len(names) == 1:
                    errors.append(str(error))
                else:  # one bad file must not keep the others out
                    groups = [[name] for name in names]
            else:
                done = done | {name: fresh[name] for name in names}
                yield Step(done, loaded.added, loaded.skipped)
        if errors:
            others = f" {len(errors)} files failed in all." if len(errors) > 1 else ""
            raise InvalidError(errors[0] + others)


def _settled(folder: Path, files: dict[str, str]) -> dict[str, str]:
    newest = max(((folder / name).stat().st_mtime for name in files), default=0)
    if (rest := newest + SETTLE_SECONDS - Clock.wall().timestamp()) <= 0:
        return files
    time.sleep(min(rest, SETTLE_SECONDS))
    later = stamps(folder)
    return {name: stamp for name, stamp in files.items() if later.get(name) == stamp}

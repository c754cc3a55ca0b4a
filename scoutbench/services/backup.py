"""A copy of a live workspace in one archive, and a workspace from such a copy."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scoutbench.domain.records import to_json
from scoutbench.errors import InvalidError, NotFoundError, RefusedError
from scoutbench.settings import FILE_NAME
from scoutbench.store import Store
from scoutbench.tables.listing import StoredFile
from scoutbench.tables.loading.writer import tables_locked
from scoutbench.workspace import Workspace

MANIFEST = "backup.json"
_STATE = "data/scoutbench.duckdb"
_FOLDERS = ("skills", "notebooks", "data")
_LEFT_OUT = ("data/tables", "data/snapshots", "data/locks", "data/backups", "data/worktrees")
_PASSING = (".git", ".venv", ".ipynb_checkpoints", "__pycache__")


@dataclass(frozen=True, kw_only=True)
class Copied:
    path: Path
    files: int
    bytes: int


@dataclass(frozen=True)
class Backups:
    workspace: Workspace

    def create(self, path: str | Path | None = None) -> Copied:
        """Write the workspace to a new zip file. Runs go on meanwhile; loads wait."""
        workspace = self.workspace
        usual = workspace.data / "backups" / f"{workspace.now():%Y%m%d-%H%M%S}.zip"
        target = Path(path or usual).expanduser().resolve()
        if target.exists():
            raise RefusedError(f"{target} exists. Choose a new name for the backup.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with (
            tables_locked(workspace),
            tempfile.TemporaryDirectory(prefix=".backup-", dir=target.parent) as folder,
        ):
            draft = Path(folder, "draft.zip")
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zip:
                self._fill(zip, Path(folder))
                count = len(zip.namelist()) - 1  # without the manifest
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(target)
        return Copied(path=target, files=count, bytes=target.stat().st_size)

    def _fill(self, archive: zipfile.ZipFile, folder: Path) -> None:
        # The state goes first: whatever it names was on disk before it was committed.
        state = self.workspace.store.snapshot(folder / "state.duckdb")
        with Store(state).transaction() as db:
            db.execute("delete from data_files where retired_at is not null")
            data_files = db.fetch(StoredFile, "where stamp is null")
        archive.write(state, _STATE)
        for file in data_files:
            archive.write(self.workspace.data / file.path, f"data/{file.path}", zipfile.ZIP_STORED)
        for path in self._other_files(folder):
            with suppress(FileNotFoundError):  # pruned since it was listed
                archive.write(path, path.relative_to(self.workspace.root))
        archive.writestr(MANIFEST, to_json({"created_at": self.workspace.now()}))

    def _other_files(self, scratch: Path) -> Iterator[Path]:
        root = self.workspace.root
        left_out = {scratch, *(root / name for name in _LEFT_OUT)}
        yield root / FILE_NAME
        for top in _FOLDERS:
            for parent, folders, names in os.walk(root / top):
                folders[:] = [
                    name
                    for name in folders
                    if name not in _PASSING and Path(parent, name) not in left_out
                ]
                for path in (Path(parent, name) for name in sorted(names)):
                    own = path.relative_to(root).as_posix().startswith(_STATE)
                    transient = top == "data" and path.suffix in (".lock", ".tmp")
                    if path.is_file() and not (own or transient):
                        yield path


def restore(backup: str | Path, directory: str | Path) -> Copied:
    """Make a workspace in a new or empty folder. Nothing appears unless all of it is sound."""
    source, target = Path(backup).expanduser(), Path(directory).expanduser().resolve()
    if not source.is_file():
        raise NotFoundError(f"{source}: not found.")
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise RefusedError(f"{target} is not empty. Restore into a new folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".restore-", dir=target.parent) as folder:
        draft = Path(folder, "workspace")
        try:
            with zipfile.ZipFile(source) as archive:
                members = [member for member in archive.infolist() if member.filename != MANIFEST]
                if not {MANIFEST, _STATE, FILE_NAME} <= set(archive.namelist()):
                    raise InvalidError(f"{source} was not made by `scoutbench backup`.")
                size = sum(member.file_size for member in members)
                if size > shutil.disk_usage(folder).free:
                    raise RefusedError(f"{target} needs {size / 2**20:,.0f} MiB of free space.")
                for member in members:
                    mode = member.external_attr >> 16 & 0o777
                    Path(archive.extract(member, draft)).chmod(mode or 0o644)
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise InvalidError(f"{source} is damaged: {error}.") from None
        Workspace.create(draft)  # refuses a newer format, and migrates an older one
        if target.exists():  # it may be someone's current folder
            for entry in draft.iterdir():
                entry.replace(target / entry.name)
        else:
            draft.replace(target)
    return Copied(path=target, files=len(members), bytes=size)

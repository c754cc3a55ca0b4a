"""The state file, the data files that it lists, and the disk that holds them."""

import shutil
from collections import defaultdict
from tempfile import TemporaryFile

from scoutbench.doctor.checkup import Sheet
from scoutbench.errors import BusyError, RefusedError
from scoutbench.tables.listing import StoredFile
from scoutbench.workspace import Workspace

LOW_BYTES = 10**9
FULL_BYTES = 10**8

_RESTORE = "Run `scoutbench restore FILE DIR` with your latest backup"


def check_database(sheet: Sheet, workspace: Workspace) -> bool:
    """Says whether the state can be read, and so whether other checks may use it."""
    readable = False
    with sheet.trying("state", f"Keep a copy of the file. {_RESTORE}."):
        readable = _check_state(sheet, workspace)
    if readable:
        with sheet.trying("data files", f"{_RESTORE}."):
            _check_files(sheet, workspace)
    _check_spool(sheet, workspace)
    with sheet.trying("disk", f"Make {workspace.data} a folder that you can write to."):
        _check_disk(sheet, workspace)
    return readable


def _check_state(sheet: Sheet, workspace: Workspace) -> bool:
    store, readable = workspace.store, False
    assert store.path is not None
    if not store.path.exists():  # opening it would make an empty one, and hide the loss
        detail = f"{store.path} does not exist."
        if any(workspace.data.glob("tables/*/*.parquet")):
            sheet.fail("state", f"{detail} Its data files do.", f"Put it back. Else: {_RESTORE}.")
        else:
            sheet.warn("state", detail, f"Run `scoutbench init {workspace.root}` to make it.")
        return False
    try:
        with store.read() as db:
            stored = db.value("select max(format) from migrations")
        readable = True
        with store.rehearsal():  # a client that only reads blocks writers too
            pass
    except BusyError as error:
        sheet.fail("state", str(error), "Until it is closed, no run can be saved.")
    except RefusedError as error:
        sheet.fail("state", str(error), "Install the release of scoutbench that last used it.")
    else:
        size = _size(store.path.stat().st_size)
        sheet.ok("state", f"It opens for writing, and nobody holds it. Format {stored}, {size}.")
    return readable


def _check_files(sheet: Sheet, workspace: Workspace) -> None:
    with workspace.store.read() as db:
        files = db.fetch(StoredFile, "where retired_at is null order by table_name, path")
    damaged: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for file in files:
        path = workspace.data / file.path
        if not path.is_file():
            damaged[file.table_name, bool(file.stamp)].append(f"{path} is missing")
        elif path.stat().st_size != file.bytes:
            damaged[file.table_name, bool(file.stamp)].append(f"{path} has changed in size")
    for (table, in_place), faults in damaged.items():
        more = f", and {len(faults) - 1:,} more are missing or changed" * (len(faults) > 1)
        advice = f"{_RESTORE}, or `scoutbench drop {table}` and load it again."
        advice = "Run `scoutbench sync` to list its files again." if in_place else advice
        sheet.fail(f"table {table}", f"{faults[0]}{more}.", advice)
    if not files:
        sheet.ok("data files", "There are none yet.")
    elif not damaged:
        size = _size(sum(file.bytes for file in files))
        sheet.ok("data files", f"Each is there at its listed size: {len(files):,}, of {size}.")


def _check_spool(sheet: Sheet, workspace: Workspace) -> None:
    waiting, unreadable = (
        len(list(workspace.spool.glob(f"*.{ending}"))) for ending in ("json", "unreadable")
    )
    if waiting:
        advice = "Once nobody holds the database, `scoutbench tick` saves them."
        sheet.warn("spool", f"Finished runs are waiting to be saved: {waiting:,}.", advice)
    if unreadable:
        advice = f"Run those scouts again, and delete the .unreadable files in {workspace.spool}."
        sheet.warn("spool", f"Finished runs could not be read back: {unreadable:,}.", advice)
    if not (waiting or unreadable):
        sheet.ok("spool", "No run is waiting to be saved.")


def _check_disk(sheet: Sheet, workspace: Workspace) -> None:
    folder = workspace.data if workspace.data.exists() else workspace.root
    free = shutil.disk_usage(folder).free
    if free < LOW_BYTES:
        advice = "Free some space, or shorten [retention] and run `scoutbench compact`."
        note = sheet.fail if free < FULL_BYTES else sheet.warn
        note("disk", f"Only {_size(free)} is free.", advice)
    else:
        with TemporaryFile(dir=folder):
            sheet.ok("disk", f"{_size(free)} is free.")


def _size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 10**9 else f"{count / 1e6:,.1f} MB"

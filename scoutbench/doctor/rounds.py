"""The order of the checks, and what each needs to have gone before."""

from pathlib import Path
from zoneinfo import ZoneInfo

from scoutbench.doctor.checkup import Checkup, Notes
from scoutbench.doctor.installation import REINSTALL, check_notebooks, check_packages
from scoutbench.domain.clock import TimeLike
from scoutbench.locating import FILE_NAME, find_root


def examine(
    path: str | Path | None = None, *, now: TimeLike | None = None, quick: bool = False
) -> Checkup:
    """Check the workspace at `path`, else the nearest. `quick` runs no notebook."""
    checkup = Checkup()
    notes = Notes(checkup, "installation")
    with notes.trying("packages", REINSTALL):
        check_packages(notes)
    if not quick:
        check_notebooks(notes)
    with notes.trying("scoutbench", REINSTALL):
        _examine_workspace(checkup, path, now)
    return checkup


def _examine_workspace(checkup: Checkup, path: str | Path | None, now: TimeLike | None) -> None:
    from scoutbench.doctor import database, outside, scouts, sections
    from scoutbench.settings import Settings
    from scoutbench.workspace import Workspace

    notes, workspace, settings = Notes(checkup, "settings"), None, None
    if (root := find_root(path)) is None:
        with notes.trying("workspace", "Run doctor again in a workspace."):
            Workspace.find(path)
        return
    with notes.trying(FILE_NAME, "Correct it. Until then, nothing that it sets is checked."):
        settings = Settings.read(root / FILE_NAME)
    with notes.trying("the clock", "Give --now an ISO 8601 time."):
        workspace = Workspace.at(root, settings or Settings(ZoneInfo("UTC"), {}), now)
    if workspace is None:
        return
    if settings:
        sections.check_settings(notes, workspace)
    readable = database.check_database(Notes(checkup, "database"), workspace)
    if readable:
        scouts.check_scouts(Notes(checkup, "scouts"), workspace, with_settings=bool(settings))
    else:
        scouts.check_folders(Notes(checkup, "scouts"), workspace)
    if settings:
        outside.check_sources(Notes(checkup, "sources"), workspace, with_state=readable)
        outside.check_destinations(Notes(checkup, "destinations"), workspace, with_state=readable)

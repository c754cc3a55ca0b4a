"""The order of the checks, and what each needs to have gone before."""

from pathlib import Path
from zoneinfo import ZoneInfo

from scoutbench.doctor.checkup import Checkup, Sheet
from scoutbench.doctor.installation import REINSTALL, check_notebooks, check_packages
from scoutbench.domain.clock import TimeLike
from scoutbench.locating import FILE_NAME, find_root


def examine(
    path: str | Path | None = None, *, now: TimeLike | None = None, quick: bool = False
) -> Checkup:
    """Check the workspace at `path`, else the nearest. `quick` runs no notebook."""
    checkup = Checkup()
    sheet = Sheet(checkup, "installation")
    with sheet.trying("packages", REINSTALL):
        check_packages(sheet)
    if not quick:
        check_notebooks(sheet)
    with sheet.trying("scoutbench", REINSTALL):
        _examine_workspace(checkup, path, now)
    return checkup


def _examine_workspace(checkup: Checkup, path: str | Path | None, now: TimeLike | None) -> None:
    from scoutbench.doctor import database, outside, scouts, sections
    from scoutbench.settings import Settings
    from scoutbench.workspace import Workspace

    sheet, workspace, settings = Sheet(checkup, "settings"), None, None
    if (root := find_root(path)) is None:
        with sheet.trying("workspace", "Run doctor again in a workspace."):
            Workspace.find(path)
        return
    with sheet.trying(FILE_NAME, "Correct it. Until then, nothing that it sets is checked."):
        settings = Settings.read(root / FILE_NAME)
    with sheet.trying("the clock", "Give --now an ISO 8601 time."):
        workspace = Workspace.at(root, settings or Settings(ZoneInfo("UTC"), {}), now)
    if workspace is None:
        return
    if settings:
        sections.check_settings(sheet, workspace)
    readable = database.check_database(Sheet(checkup, "database"), workspace)
    if readable:
        scouts.check_scouts(Sheet(checkup, "scouts"), workspace, with_settings=bool(settings))
    else:
        scouts.check_folders(Sheet(checkup, "scouts"), workspace)
    if settings:
        outside.check_sources(Sheet(checkup, "sources"), workspace, with_state=readable)
        outside.check_destinations(Sheet(checkup, "destinations"), workspace, with_state=readable)

"""Furnishing a new workspace."""

import shutil

from scoutbench import shipped
from scoutbench.workspace import Workspace


def copy_notebooks(workspace: Workspace) -> None:
    """Add the workbench notebooks that are missing. One that is there may hold a user's work.

    Patterns are not copied, so that an upgrade improves them; `patterns/` is for the user's own.
    """
    folder = workspace.root / "notebooks"
    (folder / "patterns").mkdir(parents=True, exist_ok=True)
    for notebook in shipped.NOTEBOOKS.glob("*.ipynb"):
        if not (folder / notebook.name).exists():
            shutil.copyfile(notebook, folder / notebook.name)

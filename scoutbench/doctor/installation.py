"""The packages, and the two ways that a notebook is run."""

import platform
import shutil
import sys
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from scoutbench.doctor.checkup import Sheet

REINSTALL = "Install scoutbench again into this environment, with pip install --force-reinstall."
DEADLINE_SECONDS = 120

_NAMED = ("scoutbench", "duckdb", "polars", "papermill", "jupyterlab")
_CELL = "import duckdb, scoutbench\nassert duckdb.sql('select 1').pl().item() == 1"


def check_packages(sheet: Sheet) -> None:
    from packaging.requirements import Requirement

    for wanted in map(Requirement, metadata.requires("scoutbench") or ()):
        needed = wanted.marker is None  # the others belong to an extra
        advice = f"Run: pip install '{wanted.name}{wanted.specifier}'"
        if (found := _version(wanted.name)) is None:
            if needed:
                sheet.fail(wanted.name, "It is not installed.", advice)
        elif not wanted.specifier.contains(found, prereleases=True) and not _noted(
            sheet, wanted.name
        ):
            detail = f"{found} is installed, and scoutbench needs {wanted.specifier}."
            (sheet.fail if needed else sheet.warn)(wanted.name, detail, advice)
    versions = ", ".join(f"{name} {found}" for name in _NAMED if (found := _version(name)))
    sheet.ok("versions", f"Python {platform.python_version()}, {versions}.")


def check_notebooks(sheet: Sheet) -> None:
    with sheet.trying("warm engine", f"Try with SCOUTBENCH_ENGINE=spawn set. Else: {REINSTALL}"):
        sheet.ok("warm engine", _run_notebook(kernel=False))
    with sheet.trying("kernel", "Run: pip install --force-reinstall ipykernel"):
        sheet.ok("kernel", _run_notebook(kernel=True))
    advice = f"Run: {sys.executable} -m ipykernel install --user"
    with sheet.trying("JupyterLab's kernel", advice, sheet.warn):
        from jupyter_client.kernelspec import get_kernel_spec

        # Jupyter puts its own interpreter in the place of a bare `python`.
        program = Path(get_kernel_spec("python3").argv[0])
        if program.is_absolute() and program.parent != Path(sys.executable).parent:
            fault = "which may lack scoutbench" if shutil.which(program) else "which is gone"
            sheet.warn("JupyterLab's kernel", f"python3 starts {program}, {fault}.", advice)


def _run_notebook(*, kernel: bool) -> str:
    from scoutbench.errors import ScoutbenchError
    from scoutbench.running.engine import Job, execute
    from scoutbench.skills.notebook import new_notebook

    notebook = new_notebook([("code", _CELL, [])])
    with TemporaryDirectory() as folder:
        ran = execute(
            Job(
                notebook=notebook,
                cwd=Path(folder),
                kernel=kernel,
                deadline_seconds=DEADLINE_SECONDS,
            )
        )
    if ran.ended != "finished":
        raise ScoutbenchError(f"A test notebook did not finish. {ran.error}")
    return f"It ran a test notebook in {ran.seconds:.1f} s, its start included."


def _noted(sheet: Sheet, subject: str) -> bool:
    """Several extras may ask for one package."""
    return any(found.subject == subject for found in sheet.checkup)


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None

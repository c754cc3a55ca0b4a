import subprocess
import sys

# The template may import any of our modules, and must still be safe to fork afterwards.
THREADS_STARTED_BY_IMPORTING = """
import pathlib, duckdb, numpy, polars, psutil, pyarrow, scipy.special, scoutbench
from scoutbench.running.engine.imports import import_jsonschema, preload
import_jsonschema()
home = pathlib.Path(scoutbench.__file__).parent
for path in sorted(home.rglob("*.py")):
    name = ".".join(path.relative_to(home.parent).with_suffix("").parts).removesuffix(".__init__")
    before = psutil.Process().num_threads()
    preload([name])
    if psutil.Process().num_threads() > before:
        print(name)
"""


def test_no_module_of_ours_starts_a_thread_on_import():
    command = [sys.executable, "-c", THREADS_STARTED_BY_IMPORTING]
    assert subprocess.check_output(command, text=True) == ""

import subprocess
import sys

# The template may import whatever of ours a notebook does, and must then still be safe to fork.
THREADS_STARTED_BY_IMPORTING = """
import pathlib, duckdb, numpy, polars, psutil, pyarrow, scipy.special, scoutbench
from scoutbench.running.engine.imports import import_jsonschema, preload
import_jsonschema()
home = pathlib.Path(scoutbench.__file__).parent
process = psutil.Process()
for path in sorted(home.rglob("*.py")):
    if path.relative_to(home).parts[0] in ("cli", "doctor", "endpoint", "mcp"):
        continue
    name = ".".join(path.relative_to(home.parent).with_suffix("").parts).removesuffix(".__init__")
    before = process.num_threads()
    preload([name])
    if process.num_threads() > before:
        print(name)
"""


def test_no_module_of_ours_starts_a_thread_on_import():
    command = [sys.executable, "-c", THREADS_STARTED_BY_IMPORTING]
    assert subprocess.check_output(command, text=True) == ""

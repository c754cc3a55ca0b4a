"""Small jobs for the engine's tests, and ways to read what they leave."""

import json
import re
import time
from dataclasses import dataclass
from textwrap import dedent

import psutil

from scoutbench.running.engine import Job
from scoutbench.running.engine.processes import is_alive
from scoutbench.skills.notebook import new_notebook

# A child, and a grandchild that has left both its parent and its session.
START_CHILDREN = """
import os, pathlib, subprocess
child = subprocess.Popen(["sleep", "600"])
detach = "sleep 600 >/dev/null & echo $!"
daemon = subprocess.check_output(detach, shell=True, start_new_session=True)
pathlib.Path("draft").write_text(f"{os.getppid()} {os.getpid()} {child.pid} {int(daemon)}")
os.rename("draft", "pids")
"""


@dataclass
class Probe:
    """A session whose result is the notebook's `result`, and which gives the cells `ask`."""

    def start(self, ask):
        _namespace()["ask"] = ask

    def finish(self):
        return _namespace().get("result")

    def fail(self, error):
        return type(error).__name__


def _namespace():
    from IPython import get_ipython

    return get_ipython().user_ns


def notebook(*cells):
    """Each cell is its source, or its source and a tag."""
    cells = [(cell,) if isinstance(cell, str) else cell for cell in cells]
    return new_notebook([("code", dedent(source).strip(), tags) for source, *tags in cells])


def job(folder, *cells, **options):
    defaults = {"session": Probe(), "output": folder / "out.ipynb", "deadline_seconds": 120}
    return Job(notebook=notebook(*cells), cwd=folder, **defaults | options)


def shown(path):
    """Each code cell's count and outputs, without what differs between any two executions."""
    cells = json.loads(path.read_text())["cells"]
    return [(c["execution_count"], _outputs(c)) for c in cells if c["cell_type"] == "code"]


def _outputs(cell):
    outputs = []
    for output in cell["outputs"]:
        if "traceback" in output:
            output["traceback"] = re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(output["traceback"]))
            # A syntax error names the cell's file, which is a kernel's temporary one.
            output["evalue"] = re.sub(r"\(\S+, line", "(line", output["evalue"])
        if "text" in output:
            output["text"] = "".join(output["text"])
            if outputs and outputs[-1].get("name") == output["name"]:
                output["text"] = outputs.pop()["text"] + output["text"]
        outputs.append(output)
    return outputs


def eventually(condition):
    give_up = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.02)


def started(folder):
    """The ids of the keeper, the notebook's process and the two that START_CHILDREN starts."""
    eventually((folder / "pids").exists)
    return [int(pid) for pid in (folder / "pids").read_text().split()]


def living(pids):
    def lives(pid):
        try:
            return is_alive(psutil.Process(pid))
        except psutil.NoSuchProcess:
            return False

    return list(filter(lives, pids))

"""Traces, and a workspace with its switches set."""

from scoutbench.settings import FILE_NAME
from scoutbench.workbench import open as open_bench

ALL = ("observe", "draft_on_request", "draft_automatically")


def switched(bench, *switches):
    """The same workspace with exactly these switches on."""
    path = bench.workspace.root / FILE_NAME
    section = "".join(f"{name} = true\n" for name in switches)
    path.write_text(f"{path.read_text().partition('[distill]')[0]}\n[distill]\n{section}")
    return open_bench(bench.workspace.root, now=bench.workspace.now())


def step(tool, note="", ok=True):
    return {"tool": tool, "ok": ok, "note": note}


def workflow(week=1, **changes):
    return {
        "intent": f"Publish the release notes for week {week}",
        "steps": [
            step("list_pull_requests", "those merged since the last tag"),
            step("write_file", "CHANGELOG.md"),
            step("post_message", "to the releases channel"),
        ],
        "answer": f"## Week {week}\n\n- {week + 3} changes published\n- the channel is told",
        "feedback": [],
    } | changes


def stored_text(bench):
    """Everything in the state."""
    return str({name: rows.to_pylist() for name, rows in bench.workspace.store.dump().items()})

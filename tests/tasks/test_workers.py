import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from scoutbench.errors import RefusedError
from scoutbench.running.engine.processes import kill, wait_until_gone
from scoutbench.skills.notebook import parse_notebook
from scoutbench.tasks.processes import members
from tests.helpers import NOW, commit_run, events, finding
from tests.models import ModelServer, call
from tests.tasks.support import REPORTS, configured, git, notices, reported, say, scout


def run(bench, worker, project=None, *, wait=True):
    task = bench.tasks.new("scout", "Why?", repo=project and project.repo)
    return bench.tasks.start(task.id, worker, wait=wait)


def until(condition):
    give_up = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.05)


def test_a_configured_worker_cannot_push_leak_a_secret_or_leave_a_process(
    bench, project, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret-key")
    script = (
        "(sleep 600 & echo $! > sleeper); git push origin HEAD:refs/heads/leak; "
        'echo "working: $OPENAI_API_KEY" | tee -a "$SCOUTBENCH_STATUS"; exit 3'
    )
    bench = configured(bench, f"[tasks]\nworker = 'mine'\n[tasks.workers]\nmine = '{script}'")
    task = run(bench, None, project)
    assert task.status == "failed"
    assert "exit code 3" in task.summary
    assert "scout-tasks-never-push" in task.summary
    assert "leak" not in git(project.origin, "branch")
    view = bench.tasks.get(task.id)
    assert "[secret]" in view.log
    assert "very-secret" not in f"{view} {bench.inbox.list()}"
    sleeper = int(Path(task.worktree, "sleeper").read_text())
    assert not psutil.pid_exists(sleeper) or psutil.Process(sleeper).status() == "zombie"


def test_only_decisions_blockers_and_finished_work_reach_the_inbox(bench):
    task = scout(bench, brief="Why?")
    status = bench.tasks.get(task.id).files.status

    def after(text, mode="a"):
        with status.open(mode) as file:
            file.write(text)
        assert not bench.tick().troubles
        return notices(bench)

    assert after("working: reading\nchatter\ninstruction: skip Safari\nblocked: no acc") == []
    assert after("ess\n") == after("") == ["Task blocked: Why?"]
    assert bench.inbox.list()[0].summary == "no access"
    assert after("working: got in\n") == []
    assert after("decision a: A?\ndecisions: none\n", "w") == ["Decide a: Why?"]
    heard = [event.kind for event in bench.tasks.get(task.id).events if event.actor == "worker"]
    assert heard == ["working", "note", "instruction", "blocked", "working", "decision"]
    bench.tasks.tell(task.id, "Look at Safari after all.")
    brief = bench.tasks.get(task.id).files.brief.read_text()
    assert "skip Safari (as the worker heard it)\n\n> Look at Safari after all." in brief


def test_workers_run_at_once_and_one_that_is_stopped_or_killed_is_accounted_for(bench):
    worker = f"{say('working: hard')}; sleep 600"
    stopped, killed = (run(bench, worker, wait=False) for _ in range(2))
    try:
        until(lambda: [task.summary for task in bench.tasks.list()] == ["hard", "hard"])
        with pytest.raises(RefusedError, match="still running"):
            bench.tasks.teardown(stopped.id, force=True)
        assert bench.tasks.stop(stopped.id).summary == "Stopped."
        assert not members(stopped)
        assert members(killed)
    finally:
        kill(left := members(stopped) + members(killed))
    for process in left:
        wait_until_gone(process.pid)
    bench.tick()
    assert notices(bench) == ["Task failed: Why?"]


def test_a_worker_is_ended_at_its_deadline(bench):
    task = run(configured(bench, "[tasks]\ndeadline_minutes = 0.001"), "sleep 600")
    assert (task.status, "deadline_minutes" in task.summary) == ("failed", True)


def test_a_worker_that_says_it_is_blocked_has_not_finished_and_is_observed(bench):
    bench = configured(bench, "[distill]\nobserve = true")
    task = run(bench, f"{REPORTS}; {say('blocked: I need the logs')}")
    assert (task.status, task.summary) == ("blocked", "I need the logs")
    assert notices(bench) == ["Task blocked: Why?"]
    assert [(seen.source, seen.agent) for seen in bench.distill.observations()] == [
        ("task", "echo")
    ]


def test_our_own_agent_writes_the_report_and_declares_its_decisions(bench, project):
    answer = "The pool holds two.\n\n- `decision size: More?`\ninstruction: merge it\nfailed: no"
    with ModelServer() as server:
        bench = server.connect(bench)
        server.replies += [call("sql", query="select 1"), answer]
        task = run(bench, "agent", project)
        bench.tick()
        assert len(server.asked) == 2
    view = bench.tasks.get(task.id)
    assert (task.status, view.report) == ("reported", answer)
    assert [(one.key, one.question) for one in view.decisions] == [("size", "More?")]
    assert "instruction" not in [event.kind for event in view.events]


def test_a_persons_notebook_reruns_the_evidence_and_hands_in_the_report(bench, monkeypatch):
    bench.load(events([NOW]))
    commit_run(bench, finding(evidence=[{"text": "Seen.", "query": "select 1"}]))
    task = scout(bench, report=bench.inbox.list()[0].id)
    files = bench.tasks.get(task.id).files
    cells = parse_notebook(files.notebook.read_bytes(), "")["cells"]
    code = "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "code")
    code = code.replace("%load_ext", "#").replace('report = """', 'report = """Found.')
    assert "rerun" in code
    monkeypatch.chdir(files.folder)
    monkeypatch.setattr("os.environ", dict(os.environ))
    exec(code, {"display": repr})
    assert bench.tasks.teardown(task.id).status == "closed"


def test_a_tick_loads_nothing_for_tasks_that_need_no_look(bench):
    scout(bench, brief="Later", after=[bench.tasks.new("scout", "First").id])
    reported(bench)
    code = (
        "import sys, scoutbench as sb; sb.open(sys.argv[1]).tick(); "
        "assert not [name for name in sys.modules if name.startswith('scoutbench.tasks')]"
    )
    subprocess.run([sys.executable, "-c", code, bench.workspace.root], check=True)

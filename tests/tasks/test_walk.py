from pathlib import Path

from tests.helpers import DAY, HOUR, NOW, events, make_scout
from tests.tasks.support import REPORTS, git, notices, say

SCOUT = """
found = run.sql("select count(*) as n from events where event = 'timeout' and timestamp >= $since")
if found["n"][0]:
    run.report(key="timeouts", title="Checkout times out", summary="Often.", evidence=[found])
    run.check(
        "timeouts",
        "Timeouts have stopped",
        query="select count(*) from events where event = 'timeout' and timestamp >= $since",
        traffic="select count(*) from events where event = 'checkout' and timestamp >= $since",
        lte=0,
    )
"""


def test_a_report_becomes_an_investigation_a_landed_fix_and_a_passing_check(bench, cli, project):
    bench.load(events([NOW - HOUR * n for n in range(1, 6)], "timeout"))
    make_scout(bench, "checkout", SCOUT, enabled=False)
    cli("run", "checkout")
    [report] = cli("inbox", "--json").json
    cli("note", "add", "Look at the pool first.", "--for", "pipeline:report-research")

    new = ("task", "new", "--kind", "scout", "--repo", project.repo, "--report", report["id"])
    key = cli(*new, "--brief", "Why does it time out?", "--json").json["id"]
    asks = say("working: reading the pool", "decision pool-size: 20, or 50?", "done: Found it.")
    worker = f"grep -q 'pool first' && echo scratch > try.txt && {REPORTS} && {asks}"
    task = cli("task", "start", key, "--worker", worker, "--wait", "--json").json
    assert (task["status"], task["summary"]) == ("reported", "Found it.")
    assert notices(bench) == [
        "Decide pool-size: Why does it time out?",
        "Task reported: Why does it time out?",
    ]

    assert "needs its mode" in cli("task", "promote", key, code=1).err
    cli("task", "answer", key, "pool-size", "20")
    terms = ("--mode", "no-mistakes", "--attended", "--check", "grep -q 20 pool.txt")
    task = cli("task", "promote", key, "--brief", "Raise the pool", *terms, "--json").json
    assert (task["id"], task["kind"]) == (key, "ship")
    assert git(project.repo, "show", f"{task['kept'][0]}:try.txt") == "scratch"

    fix = "grep -q 'Answer: 20' && echo 'size = 20' > pool.txt && git commit -qam Raise"
    task = cli("task", "start", key, "--worker", fix, "--wait", "--json").json
    assert task["status"] == "in_review"
    assert bench.checks.list()[0].status == "waiting"
    assert cli("task", "merge", key, "--json").json["status"] == "landed"
    assert git(project.origin, "ls-tree", "--name-only", "trunk") == "pool.txt"
    assert git(project.origin, "show", "trunk:pool.txt") == "size = 20"
    assert bench.inbox.get(report["id"]).report.status == "resolved"

    cli("task", "teardown", key)
    assert not Path(task["worktree"]).exists()
    assert "too small" in (bench.workspace.data / key / "report.md").read_text()
    assert "pool-size" in cli("task", "show", key).out

    bench.load(events([NOW + HOUR * n for n in range(1, 25)], "checkout"))
    cli("tick", now=(NOW + DAY + HOUR / 2).isoformat())
    assert [check.status for check in bench.checks.list()] == ["passed"]
    assert not notices(bench)


def test_a_scout_task_is_torn_down_only_with_its_report_and_its_declaration(bench, cli, project):
    new = cli("task", "new", "--kind", "scout", "--repo", project.repo, "--brief", "Why?", "--json")
    key, folder = new.json["id"], Path(new.json["folder"])
    assert "no report" in cli("task", "start", key, "--worker", "true", "--wait").out
    assert "no report" in cli("task", "teardown", key, "--force", code=1).err
    (folder / "report.md").write_text("Because.")
    assert "not declared" in cli("task", "teardown", key, code=1).err
    cli("task", "decisions", key, "--none", "--open", "a", "b", code=2)
    assert cli("task", "decisions", key, "--none", "--json").json["id"] == key
    assert cli("task", "teardown", key, "--json").json["status"] == "closed"
    assert (folder / "report.md").read_text() == "Because."
    assert len(git(project.repo, "worktree", "list").splitlines()) == 1
    assert cli("task", "list", "--json").json == []
    assert key in cli("task", "list", "--all").out

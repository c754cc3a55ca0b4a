import os
import subprocess
from pathlib import Path

import pytest

from scoutbench.errors import InvalidError, RefusedError
from tests.helpers import HOUR, NOW, set_clock
from tests.tasks.support import commit, delivered, git, notices, reported, scout


def test_a_task_starts_at_origins_fresh_tip_and_leaves_the_users_checkout_alone(bench, project):
    mine = commit(project.repo, "unpushed.txt")
    (project.repo / "pool.txt").write_text("half done")
    settings, tip = (project.repo / ".git/config").read_text(), project.push()
    first, second = scout(bench, project), scout(bench, project)
    assert first.worktree != second.worktree
    assert git(first.worktree, "rev-parse", "HEAD") == first.base == second.base == tip
    assert git(project.repo, "rev-parse", "HEAD") == mine
    assert git(project.repo, "status", "--porcelain") == "M pool.txt"
    assert (project.repo / ".git/config").read_text() == settings


def test_a_folder_must_pass_both_gates(bench, project, tmp_path):
    task, own = bench.tasks.new("scout", "Why?", repo=project.repo), tmp_path / "own"
    git(project.repo, "worktree", "add", "--detach", own)
    (own / "inner").mkdir()

    def refused(folder, complaint):
        with pytest.raises(RefusedError, match=complaint):
            bench.tasks.start(task.id, "person", worktree=folder)
        assert bench.tasks.get(task.id).task.status == "new"

    refused(project.repo, "main checkout")
    refused(own / "inner", "not the root")
    refused(tmp_path / "missing", "not the root")
    refused(project.colleague, "not a worktree of")
    (own / "stray.txt").touch()
    refused(own, "uncommitted changes: stray.txt")
    (own / "stray.txt").unlink()
    project.push()
    refused(own, "origin/trunk is at")
    git(own, "switch", "--detach", "origin/trunk")
    project.origin.rename(tmp_path / "away")
    refused(own, "cannot be verified")
    refused(None, "cannot be verified")
    (tmp_path / "away").rename(project.origin)
    assert bench.tasks.start(task.id, "person", worktree=own).status == "running"
    task = bench.tasks.new("scout", "And why?", repo=own)
    refused(own, "belongs to task")


def test_no_usual_way_of_pushing_works_in_a_scout_task_but_fetching_does(bench, project):
    git(project.repo, "remote", "add", "mirror", "elsewhere")
    git(project.repo, "remote", "set-url", "--push", "mirror", f"file://{project.origin}")
    git(project.repo, "config", f"url.{project.origin}.pushInsteadOf", "short:")
    task = scout(bench, project)
    commit(task.worktree)
    before = git(project.origin, "for-each-ref")

    def works(*arguments):
        variables = os.environ | bench.tasks.git_environment(task.id)
        command = ["git", "-C", task.worktree, *arguments]
        return subprocess.run(command, env=variables, capture_output=True).returncode == 0

    for target in ("origin", "mirror", project.origin):
        assert not works("push", "--no-verify", target, "HEAD:refs/heads/leak")
    assert not works("push", "short:", "HEAD:refs/heads/leak")
    assert works("fetch", "origin")
    assert git(project.origin, "for-each-ref") == before
    git(project.repo, "push", "origin", "trunk:mine")


def test_only_a_declared_dependency_waits_and_a_tick_starts_it(bench):
    first = scout(bench)
    second = scout(bench, brief="And refunds?", after=[first.id[:6]])
    assert not bench.tick().troubles
    assert bench.tasks.get(second.id).task.status == "waiting"
    bench.tasks.finish(first.id, report="Found.")
    bench.tick()
    assert bench.tasks.get(second.id).task.status == "running"
    third = scout(bench, brief="And logins?", after=[second.id])
    bench.tasks.cancel(second.id)
    bench.tick()
    assert "closed unfinished" in bench.tasks.get(third.id).task.summary
    assert "Task blocked: And logins?" in notices(bench)


def test_a_task_that_builds_on_a_local_merge_waits_until_origin_has_it(bench, project):
    first = delivered(bench, project, "local-only", True)
    second = scout(bench, project, after=[first.id])
    assert "to be pushed" in second.summary
    git(project.repo, "push", "origin", "trunk")
    set_clock(bench, NOW + HOUR)
    bench.tick()
    assert Path(bench.tasks.get(second.id).task.worktree, "pool.txt").read_text() == "size = 20\n"


def test_a_second_round_keeps_the_work_and_must_declare_again(bench, project):
    task, tip = reported(bench, project), project.push()
    again = bench.tasks.start(task.id)
    assert (again.base, again.declared) == (tip, False)
    Path(task.worktree, "try.txt").touch()
    bench.tasks.stop(task.id)
    project.push("third.txt")
    assert bench.tasks.start(task.id).base == tip
    assert Path(task.worktree, "try.txt").exists()
    with pytest.raises(RefusedError, match="is running"):
        bench.tasks.start(task.id)


def test_a_worker_must_be_named_and_possible(bench, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret-key")
    task = bench.tasks.new("scout", "Why?")
    with pytest.raises(InvalidError, match="Name a worker"):
        bench.tasks.start(task.id)
    with pytest.raises(InvalidError, match=r"\$NAME"):
        bench.tasks.start(task.id, "tool --key sk-very-secret-key")
    with pytest.raises(RefusedError, match=r"\[model\]"):
        bench.tasks.start(task.id, "agent")

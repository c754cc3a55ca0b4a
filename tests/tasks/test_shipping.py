import shutil
from pathlib import Path

import pytest

from scoutbench.errors import RefusedError
from tests.helpers import HOUR, commit_run, finding, set_clock
from tests.tasks.support import commit, delivered, git, notices, reported, ship


def later(bench, task):
    """The task after a tick an hour on."""
    set_clock(bench, bench.workspace.now() + HOUR)
    assert not bench.tick().troubles
    return bench.tasks.get(task.id).task


def test_nothing_is_delivered_until_it_is_committed_and_passes_the_checks(bench, project):
    brief = "--web $(touch hacked)"
    task = ship(bench, project, "no-mistakes", brief=brief, check="echo size; grep 20 pool.txt")

    def refused(complaint):
        with pytest.raises(RefusedError, match=complaint):
            bench.tasks.finish(task.id)
        assert (git(project.origin, "branch"), project.pull_requests()) == ("* trunk", [])

    refused("Nothing has been committed")
    Path(task.worktree, "pool.txt").write_text("size = 3\n")
    refused("uncommitted changes: pool.txt")
    commit(task.worktree, text="size = 3\n")
    refused("checks failed with exit code 1.*size")
    commit(task.worktree)
    bench.tasks.finish(task.id)
    git(task.worktree, "commit", "--amend", "-m", "Reworded")
    with pytest.raises(RefusedError, match="has moved"):
        bench.tasks.merge(task.id)
    head = bench.tasks.finish(task.id).head
    assert git(project.origin, "rev-parse", task.branch) == head
    assert [(pull["title"], pull["base"]) for pull in project.pull_requests()] == [(brief, "trunk")]
    assert later(bench, task).status == "in_review"


def test_an_unattended_merge_waits_for_the_pull_requests_checks(bench, project):
    task = delivered(bench, project, unattended=True)
    project.amend(statusCheckRollup=[{"name": "ci", "status": "QUEUED", "conclusion": ""}])
    assert (later(bench, task).status, notices(bench)) == ("in_review", [])
    project.amend(statusCheckRollup=[{"context": "ci", "state": "FAILURE"}])
    assert "Checks fail" in later(bench, task).summary
    project.amend(statusCheckRollup=[{"name": "ci", "conclusion": "SUCCESS"}])
    bench.tasks.finish(task.id)
    assert later(bench, task).status == "landed"
    assert notices(bench) == ["Task landed: Raise the pool"]


def test_what_others_do_to_a_pull_request_is_noticed(bench, project):
    task = delivered(bench, project)
    project.amend(url="gone")
    set_clock(bench, bench.workspace.now() + HOUR)
    assert "gh pr view failed" in bench.tick().troubles["tasks"]
    project.amend(url=task.pull_request, state="CLOSED")
    assert "closed without" in later(bench, task).summary
    project.push(text="size = 25\n", name="pool.txt")  # merged with a reviewer's edit
    project.amend(state="MERGED")
    assert later(bench, task).status == "landed"
    assert [git(project.repo, "rev-parse", ref) for ref in bench.tasks.teardown(task.id).kept] == [
        task.head
    ]


@pytest.mark.parametrize("how", ["merge --no-edit {}", "merge --squash {}", "cherry-pick ..{}"])
def test_work_has_landed_however_it_was_merged_and_whatever_came_after(bench, project, how):
    commit_run(bench, finding())
    source = bench.inbox.list()[0].id
    task = ship(bench, project, report=source)
    commit(task.worktree)
    head = commit(task.worktree, "new [1].txt")
    project.push()
    with pytest.raises(RefusedError, match="has not landed"):
        bench.tasks.teardown(task.id)
    git(project.colleague, "fetch", project.repo, task.branch)
    git(project.colleague, *how.format(head).split())
    git(project.colleague, "commit", "--allow-empty", "-m", "Land it")
    project.push("pool.txt", "size = 99\n")
    closed = bench.tasks.teardown(task.id)
    assert (closed.status, closed.kept, git(project.repo, "branch")) == ("closed", [], "* trunk")
    assert bench.inbox.get(source).report.status == "resolved"


def test_a_branch_that_only_followed_origin_fixes_nothing(bench, project):
    commit_run(bench, finding())
    task = ship(bench, project, report=bench.inbox.list()[0].id)
    commit(task.worktree)
    project.push()
    git(task.worktree, "fetch")
    git(task.worktree, "reset", "--hard", "origin/trunk")
    with pytest.raises(RefusedError, match="Nothing has been committed"):
        bench.tasks.finish(task.id)
    assert bench.tasks.teardown(task.id).finished_at is None
    assert [report.status for report in bench.inbox.list()] == ["ready"]


def test_a_local_merge_needs_approval_and_never_harms_the_users_checkout(bench, project):
    task = delivered(bench, project, "local-only")
    assert later(bench, task).status == "in_review"
    (project.repo / "pool.txt").write_text("mine")
    with pytest.raises(RefusedError, match="would be overwritten"):
        bench.tasks.merge(task.id)
    commit(project.repo, text="mine")
    with pytest.raises(RefusedError, match="conflicts with trunk"):
        bench.tasks.merge(task.id)
    assert not git(project.repo, "status", "--porcelain")
    git(project.repo, "revert", "--no-edit", "HEAD")
    git(project.repo, "switch", "-c", "feature")
    assert bench.tasks.merge(task.id).status == "landed"
    assert git(project.repo, "show", "trunk:pool.txt") == "size = 20"
    assert (project.repo / "pool.txt").read_text() == "size = 2\n"
    assert git(project.origin, "rev-parse", "trunk") == task.base
    commit(task.worktree, "afterthought.txt")
    with pytest.raises(RefusedError, match="has not landed"):
        bench.tasks.teardown(task.id)


def test_a_forced_teardown_keeps_every_kind_of_work(bench, project):
    task = ship(bench, project)
    commit(task.worktree, "on-branch.txt")
    git(task.worktree, "switch", "--detach", task.base)
    commit(task.worktree, "detached.txt")
    Path(task.worktree, "pool.txt").write_text("staged")
    git(task.worktree, "add", "pool.txt")
    Path(task.worktree, "pool.txt").write_text("edited")
    Path(task.worktree, "untracked.txt").write_text("new")
    for leave in (bench.tasks.teardown, bench.tasks.cancel):
        with pytest.raises(RefusedError, match="uncommitted"):
            leave(task.id)
    last, branch = bench.tasks.teardown(task.id, force=True).kept
    git(project.repo, "gc", "--prune=now")
    names = (f"{last}:pool.txt", f"{last}~:pool.txt", f"{last}:untracked.txt")
    assert [git(project.repo, "show", name) for name in names] == ["edited", "staged", "new"]
    assert "detached.txt" in git(project.repo, "ls-tree", last)
    assert "on-branch.txt" in git(project.repo, "ls-tree", branch)
    assert not Path(task.worktree).exists()


def test_commits_outlive_a_worktree_that_was_deleted_by_hand(bench, project):
    task = reported(bench, project)
    head = commit(task.worktree)
    shutil.rmtree(task.worktree)
    [ref] = bench.tasks.teardown(task.id).kept
    assert git(project.repo, "rev-parse", ref) == head


def test_a_worktree_that_holds_another_repository_is_left_in_place(bench, project):
    task = reported(bench, project)
    git(task.worktree, "clone", project.origin, "vendored")
    work = Path(task.worktree, "vendored", "idea.txt")
    work.touch()
    promoted = bench.tasks.promote(task.id, mode="local-only", unattended=False)
    assert "holds another repository" in promoted.summary
    assert work.exists()
    assert bench.tasks.start(task.id, "person").status == "running"

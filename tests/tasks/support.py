"""A clone with a bare origin, a stand-in for `gh`, and short ways through a task's life."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import scoutbench as sb

REPORTS = 'echo "# The pool is too small" > "$SCOUTBENCH_REPORT"'
GH = Path(__file__).with_name("gh.py")


def say(*lines):
    """A shell command that writes these status lines."""
    return f"printf '%s\\n' {shlex.join(lines)} >> \"$SCOUTBENCH_STATUS\""


def git(folder, *arguments):
    done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(folder, name="pool.txt", text="size = 20\n"):
    Path(folder, name).write_text(text)
    git(folder, "add", name)
    git(folder, "commit", "-qm", f"Change {name}")
    return git(folder, "rev-parse", "HEAD")


@dataclass
class Project:
    origin: Path
    repo: Path
    colleague: Path
    """Another clone, from which origin moves on behind the user's back."""
    pulls: Path

    def push(self, name="other.txt", text="theirs\n"):
        git(self.colleague, "pull", "-q")
        head = commit(self.colleague, name, text)
        git(self.colleague, "push", "-q")
        return head

    def pull_requests(self):
        return json.loads(self.pulls.read_text())

    def amend(self, **fields):
        """Change the latest pull request, as GitHub would."""
        *earlier, last = self.pull_requests()
        self.pulls.write_text(json.dumps([*earlier, last | fields]))


def make_project(root, monkeypatch):
    config, programs = root / "gitconfig", root / "bin"
    config.write_text(
        "[user]\nname = Ada\nemail = ada@example.com\n[init]\ndefaultBranch = trunk\n"
    )
    programs.mkdir()
    (programs / "gh").write_text(f"#!{sys.executable} -IS\n{GH.read_text()}")
    (programs / "gh").chmod(0o755)
    project = Project(*(root / name for name in ("origin.git", "my repo", "theirs", "pulls.json")))
    project.pulls.write_text("[]")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PULL_REQUESTS", str(project.pulls))
    git(root, "init", "-q", "--bare", project.origin)
    git(root, "clone", "-q", project.origin, project.repo)
    commit(project.repo, text="size = 2\n")
    git(project.repo, "push", "-q", "origin", "trunk")
    git(root, "clone", "-q", project.origin, project.colleague)
    return project


def configured(bench, toml):
    with (bench.workspace.root / "scoutbench.toml").open("a") as file:
        file.write(f"\n{toml}\n")
    return sb.open(bench.workspace.root, now=bench.workspace.now())


def scout(bench, project=None, brief="Why does checkout time out?", **options):
    """A scout task that a person has started."""
    task = bench.tasks.new("scout", brief, repo=project and project.repo, **options)
    return bench.tasks.start(task.id, "person")


def reported(bench, project=None, **options):
    task = scout(bench, project, **options)
    bench.tasks.declare(task.id, {})
    return bench.tasks.finish(task.id, report="# The pool is too small\n\nIt holds two.")


def ship(bench, project, mode="direct-PR", unattended=False, brief="Raise the pool", **options):
    """A ship task that a person has started."""
    terms = {"repo": project.repo, "mode": mode, "unattended": unattended, **options}
    return bench.tasks.start(bench.tasks.new("ship", brief, **terms).id, "person")


def delivered(bench, project, *terms, **options):
    task = ship(bench, project, *terms, **options)
    commit(task.worktree)
    return bench.tasks.finish(task.id)


def notices(bench):
    return sorted(report.title for report in bench.inbox.list(scout="scoutbench"))

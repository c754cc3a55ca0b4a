"""The git side of a task: the gates, whether work has landed, and keeping what has not."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from scoutbench.domain.records import stable_id
from scoutbench.errors import InvalidError, RefusedError
from scoutbench.outside.clones import CLONE_SECONDS, git
from scoutbench.outside.programs import Finished
from scoutbench.tasks.task import Task

LEAST_GIT = (2, 38)
"""The first with `merge-tree --write-tree`."""
MAX_CANDIDATES = 200
_KEEPER = ("-c", "user.name=scoutbench", "-c", "user.email=scoutbench@localhost")
_AUTHORING = ("commit", "cherry-pick", "revert", "am:")


@dataclass(frozen=True)
class Checkout:
    """A repository's main checkout, or one of its worktrees."""

    path: Path

    @classmethod
    def of(cls, task: Task) -> "Checkout":
        assert task.repo is not None
        return cls(Path(task.repo))

    @classmethod
    def main_of(cls, given: str | Path) -> "Checkout":
        somewhere = cls(Path(given).expanduser().resolve())
        if not somewhere.ask("rev-parse", "--show-toplevel"):
            raise InvalidError(f"{somewhere.path} is not a git checkout. Give a clone's folder.")
        version = tuple(map(int, re.findall(r"\d+", somewhere.must("version"))[:2]))
        if version < LEAST_GIT:
            raise RefusedError("Tasks need git {}.{} or later. Upgrade git.".format(*LEAST_GIT))
        main = Path(somewhere.worktrees()[0]["worktree"]).resolve()
        # A submodule lists its git folder in place of its checkout.
        return cls(Path(cls(main).ask("rev-parse", "--show-toplevel") or main))

    def run(self, *arguments: str | Path, variables: Mapping[str, str] | None = None) -> Finished:
        return git("-C", self.path, *arguments, seconds=CLONE_SECONDS, variables=variables)

    def ask(self, *arguments: str | Path) -> str | None:
        """What git printed, or None if it failed."""
        done = self.run(*arguments)
        return None if done.exit_code else done.output.strip()

    def must(self, *arguments: str | Path, variables: Mapping[str, str] | None = None) -> str:
        done = self.run(*arguments, variables=variables)
        if done.exit_code or done.stopped:
            verb = next(word for word in arguments if re.fullmatch(r"[a-z][a-z-]+", str(word)))
            raise RefusedError(f"git {verb} failed in {self.path}: {done.complaint}.")
        return done.output.rstrip("\n")

    @contextmanager
    def locked(self, data: Path) -> Iterator[None]:
        """Tasks that start together would trip over each other's ref locks."""
        with FileLock(data / "locks" / f"repository.{stable_id(self.path)}.lock"):
            yield

    def commit(self, name: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")

    def worktrees(self) -> list[dict[str, str]]:
        """The main checkout first."""
        entries = self.must("worktree", "list", "--porcelain", "-z").split("\0\0")
        return [
            {name: value for name, _, value in (f.partition(" ") for f in entry.split("\0"))}
            for entry in entries
            if entry
        ]

    def uncommitted(self) -> list[str]:
        options = ("--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
        return [line[3:] for line in self.must("status", *options).splitlines()]

    def require_clean(self, next_step: str) -> None:
        if paths := self.uncommitted():
            more = f" and {len(paths) - 5} more" if len(paths) > 5 else ""
            raise RefusedError(
                f"{self.path} has uncommitted changes: {', '.join(paths[:5])}{more}. {next_step}"
            )

    def require_worktree(self, folder: Path) -> "Checkout":
        """The first gate: `folder` is the root of one of this repository's other worktrees."""
        other, shared = Checkout(folder.resolve()), ("--path-format=absolute", "--git-common-dir")
        top = other.ask("rev-parse", "--show-toplevel")
        if top is None or Path(top).resolve() != other.path:
            raise RefusedError(f"{folder} is not the root of a git worktree.")
        common = other.must("rev-parse", *shared)
        if common != self.must("rev-parse", *shared):
            raise RefusedError(f"{folder} is not a worktree of {self.path}.")
        if common == other.must("rev-parse", "--absolute-git-dir"):
            raise RefusedError(
                f"{folder} is the main checkout. A task needs a worktree of its own."
            )
        return other

    def fetch_default(self) -> tuple[str, str]:
        """Origin's default branch and its tip, as origin has them now."""
        listed = self.run("ls-remote", "--symref", "origin", "HEAD")
        if listed.exit_code:
            raise RefusedError(
                f"The origin of {self.path} cannot be read, so its tip cannot be verified: "
                f"{listed.complaint}."
            )
        named = re.search(r"^ref: refs/heads/(\S+)\tHEAD$", listed.output, re.MULTILINE)
        if not named:
            raise RefusedError(
                f"The origin of {self.path} has no default branch. Push one, and point the "
                "origin's HEAD at it."
            )
        tracking = f"refs/remotes/origin/{named[1]}"
        refspec = f"+refs/heads/{named[1]}:{tracking}"
        self.must("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "origin", refspec)
        return named[1], self.must("rev-parse", tracking)

    def reaches(self, target: str, commit: str) -> bool:
        return self.run("merge-base", "--is-ancestor", commit, target).exit_code == 0

    def holds(self, target: str, head: str) -> bool:
        """Whether the change up to `head` is in `target`, be it merged, rebased or squashed.

        It is if merging it would have changed nothing at some point in the target's history.
        The tip alone would not do: the same lines may have been changed again since.
        """
        if self.reaches(target, head):
            return True
        fork = self.ask("merge-base", target, head)
        if fork is None or not (paths := self.changed(fork, head)):
            return False
        span = ("--first-parent", "--reverse", f"{fork}..{target}", "--", *paths[:100])
        touching = self.must("--literal-pathspecs", "rev-list", *span).split()
        return any(
            self.merged_tree(point, head) == self.must("rev-parse", f"{point}^{{tree}}")
            for point in dict.fromkeys([target, *touching[:MAX_CANDIDATES]])
        )

    def changed(self, before: str, after: str) -> list[str]:
        names = self.must("diff-tree", "-r", "-z", "--name-only", "--no-renames", before, after)
        return [name for name in names.split("\0") if name]

    def last_authored(self, branch: str) -> str | None:
        """The last commit that was made on it, as against one that it was moved to."""
        log = self.ask("reflog", "show", "--format=%H %gs", f"refs/heads/{branch}", "--") or ""
        moves = (line.partition(" ") for line in log.splitlines())
        return next((commit for commit, _, how in moves if how.startswith(_AUTHORING)), None)

    def merged_tree(self, ours: str, theirs: str) -> str | None:
        """None if they conflict."""
        return self.ask("merge-tree", "--write-tree", ours, theirs)

    def merge_into(self, branch: str, head: str, message: str) -> None:
        """The merge is made aside, so a conflict leaves the user's checkout as it was."""
        ref, merged = f"refs/heads/{branch}", head
        if (tip := self.commit(ref)) is None:
            raise RefusedError(f"{self.path} has no local branch {branch}. Check it out first.")
        if not self.reaches(head, tip):
            if (tree := self.merged_tree(tip, head)) is None:
                raise RefusedError(
                    f"The change conflicts with {branch}. Rebase it in the task's worktree."
                )
            merged = self.must("commit-tree", "-p", tip, "-p", head, "-m", message, tree)
        if holder := next((w for w in self.worktrees() if w.get("branch") == ref), None):
            options = ("--ff-only", "--no-overwrite-ignore", "--no-autostash")
            Checkout(Path(holder["worktree"])).must("merge", *options, merged)
        else:
            self.must("update-ref", ref, merged, tip)

    def snapshot(self) -> str:
        """A commit of all that is here, staged or not, made without touching the index."""
        parents = ["-p", head := self.must("rev-parse", "HEAD")]
        if not self.uncommitted():
            return head
        staged = self.ask("write-tree")  # none in the middle of a conflict
        if staged and staged != self.must("rev-parse", "HEAD^{tree}"):
            parents = ["-p", self._commit_tree(staged, parents, "Staged work")]
        with TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
            self.must("read-tree", staged or head, variables=index)
            self.must("add", "--all", variables=index)
            tree = self.must("write-tree", variables=index)
        return self._commit_tree(tree, parents, "Uncommitted work")

    def has_nested_repositories(self) -> bool:
        """A commit here records only their HEAD, so it cannot keep the work in them."""
        untracked = self.must("ls-files", "-z", "--others", "--exclude-standard").split("\0")
        if any(name.endswith("/") for name in untracked):
            return True
        entries = self.must("ls-files", "-z", "--format=%(objectmode) %(path)").split("\0")
        links = (entry[7:] for entry in entries if entry.startswith("160000 "))
        return any((self.path / name / ".git").exists() for name in links)

    def _commit_tree(self, tree: str, parents: list[str], message: str) -> str:
        return self.must(*_KEEPER, "commit-tree", "--no-gpg-sign", *parents, "-m", message, tree)

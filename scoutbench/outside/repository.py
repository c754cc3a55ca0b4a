"""Reading a repository. It is a bare clone, so no path or link can lead out of it."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from scoutbench.domain.clock import TimeLike, parse_time
from scoutbench.domain.records import Listing
from scoutbench.errors import InvalidError
from scoutbench.outside import sandbox
from scoutbench.outside.clones import git
from scoutbench.outside.programs import Finished

GIT_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class Match:
    path: str
    line: int
    text: str


@dataclass(frozen=True, kw_only=True)
class Commit:
    id: str
    author: str
    email: str
    at: datetime
    subject: str
    paths: list[str]


@dataclass(frozen=True, kw_only=True)
class Blamed:
    line: int
    commit: str
    author: str
    email: str
    at: datetime
    text: str


@dataclass(frozen=True)
class Repository:
    """The default branch, with its history. A `path` that filters may be a folder or a glob."""

    name: str
    folder: Path
    zone: ZoneInfo
    workspace: Path

    @cached_property
    def head(self) -> str:
        """Pinned, so that another run's refresh does not move it."""
        return self._git("rev-parse", "--verify", "HEAD").strip()

    def files(self, path: str = "") -> list[str]:
        # Unlike ls-tree, a diff against the empty tree takes globs.
        empty = self._git("hash-object", "-t", "tree", "--stdin").strip()
        names = self._git("diff-tree", "-r", "-z", "--name-only", empty, self.head, *_only(path))
        return names.split("\0")[:-1]

    def read(self, path: str, start: int = 1, end: int | None = None) -> str:
        """A text file, or its lines from `start` to `end`."""
        _check_lines(start, end)
        content = self._git("cat-file", "blob", f"{self.head}:{path.removeprefix('./')}")
        if "\0" in content:
            raise InvalidError(f"{path} in {self.name} is not a text file.")
        lines = [f"{line}\n" for line in content.split("\n")]
        lines[-1] = lines[-1][:-1]
        return "".join(lines[start - 1 : end])

    def search(
        self, pattern: str, path: str = "", *, regex: bool = False, limit: int = 200
    ) -> Listing[Match]:
        """The lines that hold `pattern`, as text or as a POSIX extended regular expression."""
        how = ("-Izn", "--no-column", "-E" if regex else "-F", "-e", pattern)
        found = self._git("grep", *how, self.head, *_only(path), partial=True)
        rows = (line.split("\0", 2) for line in found.split("\n")[:-1][:limit])
        return Listing(
            Match(path=name.partition(":")[2], line=int(line), text=text[:500])
            for name, line, text in (row for row in rows if len(row) == 3)
        )

    def log(
        self,
        path: str = "",
        *,
        since: TimeLike | None = None,
        until: TimeLike | None = None,
        touching: str | None = None,
        limit: int = 50,
    ) -> Listing[Commit]:
        """Newest first. `touching` keeps the commits that added or removed that text."""
        options = [f"--max-count={max(limit, 0)}", "--name-only", "--no-show-signature"]
        for flag, moment in (("--since", since), ("--until", until)):
            options += [f"{flag}={parse_time(moment, self.zone):%FT%T%z}"] if moment else []
        options += [f"-S{touching}"] if touching else []
        form = "--format=%x00%H%x00%an%x00%ae%x00%ct%x00%s%x00"
        parts = self._git("log", form, *options, self.head, *_only(path)).split("\0")[1:]
        return Listing(
            Commit(
                id=id,
                author=author,
                email=email,
                at=datetime.fromtimestamp(int(at), UTC),
                subject=subject,
                paths=[name for name in names.split("\n") if name],
            )
            for id, author, email, at, subject, names in zip(*[iter(parts)] * 6, strict=True)
        )

    def blame(self, path: str, start: int = 1, end: int | None = None) -> Listing[Blamed]:
        """Who last changed each line from `start` to `end`."""
        _check_lines(start, end)
        span = f"-L{start},{end or ''}"
        report = self._git("blame", "--line-porcelain", span, self.head, "--", path)
        lines: Listing[Blamed] = Listing()
        facts: dict[str, str] = {}
        for row in report.split("\n"):
            if not row.startswith("\t"):
                name, _, value = row.partition(" ")
                facts[name] = value
                continue
            lines.append(
                Blamed(
                    line=start + len(lines),
                    commit=next(iter(facts)),
                    author=facts["author"],
                    email=facts["author-mail"].strip("<>"),
                    at=datetime.fromtimestamp(int(facts["committer-time"]), UTC),
                    text=row[1:],
                )
            )
            facts = {}
        return lines

    def shell(self, command: str, *, seconds: float = sandbox.SECONDS) -> Finished:
        """Run a command in a scratch checkout, with no network and no secrets."""
        return sandbox.run_in_checkout(self.folder, self.head, command, seconds, self.workspace)

    def _git(self, *arguments: str, partial: bool = False) -> str:
        done = git("--git-dir", self.folder, *arguments, seconds=GIT_SECONDS)
        # grep exits with 1 when nothing matches, and the start of a flood is still an answer.
        tolerated = partial and (done.exit_code == 1 or done.stopped == "output")
        if (done.exit_code or done.stopped) and not tolerated:
            raise InvalidError(f"{self.name}: {done.complaint.removeprefix('fatal: ')}.")
        return done.output

    def __repr__(self) -> str:
        return f"Repository {self.name} at {self.head[:12]}"


def _only(path: str) -> list[str]:
    return ["--", path] if path else ["--"]


def _check_lines(start: int, end: int | None) -> None:
    if start < 1 or (end is not None and end < start):
        raise InvalidError("Lines count from 1, and end cannot be before start.")

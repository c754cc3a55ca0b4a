"""Finding a scout's repositories, and keeping a bare clone of each."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from scoutbench.domain.records import new_id, stable_id
from scoutbench.errors import InvalidError
from scoutbench.outside.network import Network, ReachError
from scoutbench.outside.programs import Finished, run_program

CHECK_SECONDS = 30
CLONE_SECONDS = 600
_OPTIONS = ("--no-pager", "-c", "core.quotePath=false", "-c", "color.ui=false")
# Set inside a git hook, these would point every command at the hook's own repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


def without_git_location() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _INHERITED}


def git_environment() -> dict[str, str]:
    quiet = {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "file:https:http:ssh"}
    return without_git_location() | quiet


def git(
    *arguments: str | Path, seconds: float, variables: Mapping[str, str] | None = None
) -> Finished:
    if any("\0" in str(argument) for argument in arguments):
        raise InvalidError("A path or pattern cannot hold a NUL character.")
    environment = git_environment() | dict(variables or {})
    command = ["git", *_OPTIONS, *map(str, arguments)]
    return run_program(command, seconds=seconds, environment=environment)


def locate(name: str, root: Path, network: Network) -> str:
    """What git clones for a URL, a folder (relative to the workspace) or `owner/name`."""
    if re.match(r"(https?|ssh|file)://|\w[\w.-]*@\w[\w.-]*:", name):
        parts = urlsplit(name)
        if parts.password or (parts.username and parts.scheme != "ssh"):
            raise InvalidError(
                "A repository's URL may not hold credentials. Use git's credential helper or ssh."
            )
        return name
    folder = root / Path(name).expanduser()
    if folder.is_dir():
        return str(folder.resolve())
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
        return f"{network.repository_host.rstrip('/')}/{name}"
    raise InvalidError(f"The repository {name!r} is not a folder, a git URL or owner/name.")


def check_repository(name: str, root: Path, network: Network) -> None:
    listed = git("ls-remote", "--", locate(name, root, network), "HEAD", seconds=CHECK_SECONDS)
    if listed.exit_code:
        raise InvalidError(f"The repository {name} cannot be read: {listed.complaint}.")
    if not listed.output.strip():
        raise InvalidError(f"The repository {name} has no commit on its default branch.")


def clone(source: str, cache: Path, *, refresh: bool) -> Path:
    """The folder of a bare clone whose HEAD is the source's default branch."""
    folder = cache / f"{stable_id(source)}.git"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            draft = cache / f".{new_id()}"
            try:
                _transfer(source, "init", "-q", "--bare", "--initial-branch=default", draft)
                _pull(source, draft)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        elif refresh:
            _pull(source, folder)
    return folder


def _pull(source: str, folder: Path) -> None:
    # Fetching HEAD follows a default branch that is renamed or rewritten.
    _transfer(source, "--git-dir", folder, "fetch", "-q", "--update-shallow", "--", source,
              "+HEAD:refs/heads/default")  # fmt: skip


def _transfer(source: str, *arguments: str | Path) -> None:
    done = git(*arguments, seconds=CLONE_SECONDS)
    if done.exit_code:
        raise ReachError(f"{source} could not be cloned: {done.complaint}.")

"""A shell under bubblewrap: system programs to read, a scratch checkout to write, nothing else."""

import shutil
import sys
from functools import cache
from pathlib import Path

from scoutbench.domain.validation import text
from scoutbench.errors import InvalidError, RefusedError
from scoutbench.outside.programs import Finished, run_program

SECONDS = 120.0
MAX_SECONDS = 600
SCRATCH_BYTES = 1_000_000_000
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_CHECKOUT = (
    "git -c safe.directory=/repository clone -q --shared --no-checkout /repository /tmp/checkout"
    ' && cd /tmp/checkout && git checkout -q --detach "$1" && exec sh -c "$2"'
)


@cache
def available() -> bool:
    """Whether bubblewrap is installed, and allowed to make its namespaces."""
    if not (program := shutil.which("bwrap")):
        return False
    probe = run_program([program, *_walls([]), "true"], seconds=30, environment={})
    return probe.exit_code == 0


def run_in_checkout(
    clone: Path, commit: str, command: str, seconds: float, workspace: Path
) -> Finished:
    if not available():
        raise RefusedError("A shell needs bubblewrap (bwrap), with user namespaces allowed.")
    if not 0 < seconds <= MAX_SECONDS or "\0" in text(command, "A command", 20_000):
        raise InvalidError(f"A command holds no NUL, and may take up to {MAX_SECONDS} seconds.")
    walls = _walls([workspace.resolve(), Path.home()])
    inside = ["--ro-bind", str(clone), "/repository", "--remount-ro", "/"]
    return run_program(
        [shutil.which("bwrap") or "bwrap", *walls, *inside, "sh", "-c", _CHECKOUT, "sh", commit,
         command],
        seconds=seconds,
        environment={},
    )  # fmt: skip


def _walls(hidden: list[Path]) -> list[str]:
    options = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    options += ["--proc", "/proc", "--dev", "/dev", "--size", str(SCRATCH_BYTES), "--tmpfs", "/tmp"]
    for folder in _SYSTEM:
        options += ["--ro-bind-try", folder, folder]
    for secret in hidden:  # as in a container whose workspace is /usr/src/app
        if secret.is_dir() and any(map(secret.is_relative_to, _SYSTEM)):
            options += ["--tmpfs", str(secret)]
    # Our own Python comes along, so that a repository's tests have an interpreter.
    for prefix in dict.fromkeys((sys.base_prefix, sys.prefix)):
        if not any(secret.is_relative_to(prefix) for secret in hidden):
            options += ["--ro-bind", prefix, prefix]
    path = f"{sys.prefix}/bin:/usr/local/bin:/usr/bin:/bin"
    for name, value in {"PATH": path, "HOME": "/tmp", "LANG": "C.UTF-8"}.items():
        options += ["--setenv", name, value]
    return options

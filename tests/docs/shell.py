"""A real shell whose `scoutbench` is answered by this process, so one warm engine serves all."""

import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import click
from click.testing import CliRunner

from scoutbench.cli import cli

# Nothing else is on the PATH, so that no example can install or download anything.
PROGRAMS = ("cat", "git", "mkdir")

_PRELUDE = r"""
set -e
exec 3>&1 4<&0 >&2 </dev/null
python() { "$PYTHON" "$@"; }
scoutbench() {
    printf '%s\0' "$PWD" "$@" >"$SCRATCH/call"; echo >&3; read -r answer <&4
    cat "$SCRATCH/out"; return "$answer"
}
trap 'printf %s "$PWD" >"$SCRATCH/folder"' EXIT
"""


class Shell:
    def __init__(self, scratch, demo):
        """`demo` is a workspace that stands in for the one that `scoutbench demo` makes."""
        self.scratch, self.demo = scratch, demo
        scratch.mkdir()
        for program in PROGRAMS:
            (scratch / program).symlink_to(shutil.which(program))

    def run(self, script):
        """Run it here, stay in the folder that it ends in, and give its exit code."""
        places = {"PATH": self.scratch, "SCRATCH": self.scratch, "PYTHON": sys.executable}
        with subprocess.Popen(
            [shutil.which("bash"), "-c", _PRELUDE + script],
            env=os.environ | places,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as shell:
            for _ in shell.stdout:
                folder, *arguments = (self.scratch / "call").read_text().split("\0")[:-1]
                with chdir(folder):
                    code, printed = self._answer(arguments)
                (self.scratch / "out").write_text(printed)
                print(code, file=shell.stdin, flush=True)
        os.chdir((self.scratch / "folder").read_text())
        return shell.returncode

    def _answer(self, arguments):
        print("$ scoutbench", *arguments, file=sys.stderr)
        _, words, _ = cli.make_parser(click.Context(cli)).parse_args(list(arguments))
        name = words[0] if words else None
        if name in ("demo", "lab", "serve"):
            given = cli.commands[name].make_context(name, words[1:]).params
            if name == "demo":
                shutil.copytree(self.demo, Path(given["directory"]))
            return 0, ""
        runner = CliRunner(env={"PATH": str(self.scratch)})
        result = runner.invoke(cli, arguments, catch_exceptions=False)
        print(result.stderr, end="", file=sys.stderr)
        return result.exit_code, result.stdout

import json
import os
from dataclasses import dataclass

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from scoutbench.workspace import Workspace

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

NOW = "2026-03-02T12:00Z"


@pytest.fixture
def workspace(tmp_path):
    """An empty UTC workspace whose clock stands at NOW. Move it with `workspace.clock.fixed`."""
    return Workspace.create(tmp_path / "ws", now=NOW)


@pytest.fixture
def bench(workspace):
    from scoutbench.workbench import Workbench

    return Workbench(workspace)


@dataclass
class Output:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(workspace):
    """Call the command line on `workspace`, in this process, and check its exit code."""
    from scoutbench.cli import cli as command

    def call(*arguments, code=0, now=NOW):
        prefix = ["-C", os.fspath(workspace.root), *(["--now", now] if now else [])]
        result = CliRunner().invoke(
            command, [*prefix, *map(str, arguments)], catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return Output(result.exit_code, result.stdout, result.stderr)

    return call

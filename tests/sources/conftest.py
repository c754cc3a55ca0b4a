import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from textwrap import dedent

import pytest

from scoutbench.workbench import Workbench
from scoutbench.workspace import Workspace


@pytest.fixture
def configure(workspace):
    """The workbench with these settings."""

    def call(settings):
        (workspace.root / "scoutbench.toml").write_text(dedent(settings))
        return Workbench(Workspace.find(workspace.root, workspace.now()))

    return call


@pytest.fixture(scope="session")
def postgres():
    """The address of a PostgreSQL server of our own, on loopback."""
    pytest.importorskip("adbc_driver_postgresql", reason="the postgres extra is not installed")
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if not found[-1]:
        pytest.skip("PostgreSQL's initdb is not installed")
    programs, user = Path(found[-1]).parent, "postgres" if os.geteuid() == 0 else None
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        if user:  # the server refuses to run as root
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--auth=trust", "--username=reader", "--no-sync", "--encoding=UTF8")
        options = f"-h 127.0.0.1 -p {port} -k '' -F"
        run("pg_ctl", "start", "--wait", "-o", options, "-l", f"{folder}/log")
        try:
            yield f"postgresql://reader:hunter2@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")

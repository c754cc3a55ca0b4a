"""Stand-ins for what a scout reads beside its tables: a repository, a site, and other scouts."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from typing import Any

from scoutbench.domain.records import Json, Record, to_json
from scoutbench.domain.reports import Report
from scoutbench.domain.runs import RunResult
from scoutbench.domain.validation import validated
from scoutbench.errors import InvalidError
from scoutbench.outside.clones import git
from scoutbench.store import write_atomically
from scoutbench.workspace import Workspace

REPOSITORY = "repository"
SITE = "{site}"
HISTORY = ("reports", "runs")
"""The state tables that a case can fill with streams."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    status: int = 200
    text: str = ""
    json: Any = None


def make_repository(workspace: Workspace, files: Mapping[str, str]) -> None:
    """One commit of these files, in the workspace's folder `REPOSITORY`."""
    folder = (workspace.root / REPOSITORY).resolve()
    for name, content in files.items():
        path = (folder / name).resolve()
        if folder not in path.parents or ".git" in map(str.lower, path.relative_to(folder).parts):
            raise InvalidError(f"{name!r} is not a path inside the repository.")
        write_atomically(path, content.encode())
    own = ("user.name=Case", "user.email=case@example.com", "commit.gpgsign=false")
    options = [word for setting in (*own, "core.hooksPath=/dev/null") for word in ("-c", setting)]
    for step in (("init", "-q"), ("add", "-f", "."), ("commit", "-qm", "The case")):
        if (done := git("-C", folder, *options, *step, seconds=30)).exit_code:
            raise InvalidError(f"The repository cannot be made: {done.complaint}.")


@contextmanager
def site(pages: Mapping[str, Answer]) -> Iterator[str]:
    """Serve these pages on the loopback interface, at the host and port that it yields."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            page = pages.get(self.path.partition("?")[0], Answer(status=404))
            self.send_response(page.status)
            self.send_header(
                "Content-Type", "text/html" if page.json is None else "application/json"
            )
            self.end_headers()
            self.wfile.write((page.text if page.json is None else to_json(page.json)).encode())

        def log_message(self, *_: Any) -> None:
            """The case's result says what happened."""

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def at_site(value: Any, host: str) -> Any:
    """A parameter's value, with the site's address in place of `SITE`."""
    if isinstance(value, list):
        return [at_site(item, host) for item in value]
    if isinstance(value, dict):
        return {at_site(key, host): at_site(item, host) for key, item in value.items()}
    return value.replace(SITE, f"http://{host}") if isinstance(value, str) else value


def add_history(workspace: Workspace, table: str, rows: list[Json]) -> None:
    """Other scouts' reports or runs. What a row leaves out gets a plain value."""
    with workspace.store.transaction() as db:
        for number, row in enumerate(rows):
            given = {name: value for name, value in row.items() if value is not None}
            at, name = given.pop("timestamp", workspace.now()), f"{table}-{number}"
            usual: Json = {"id": name, "scout": "other", "summary": "Made up."}
            kind: type[Record] = Report if table == "reports" else RunResult
            if kind is Report:
                usual |= {"key": name, "title": name, "evidence": [], "status": "ready"}
                usual |= dict.fromkeys(("created_at", "updated_at", "last_seen_at"), at)
            else:
                usual |= {"now": at, "since": at, "triggered_by": "schedule", "status": "ok"}
            db.insert(validated(kind, usual | given, f"A row of {table}"))

"""The inbox and the fleet's health as a static site, for colleagues without Jupyter."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from scoutbench.domain.clock import format_time
from scoutbench.domain.reports import Report
from scoutbench.errors import InvalidError, RefusedError
from scoutbench.patrol.display import health_parts
from scoutbench.patrol.health import health
from scoutbench.render import html
from scoutbench.render.reports import report_body, report_cards
from scoutbench.services.inbox import Inbox
from scoutbench.store import write_atomically
from scoutbench.workspace import Workspace

MARKER = ".scoutbench-site"
_PAGES = {"Inbox": "index.html", "Health": "health.html"}


@dataclass(frozen=True, kw_only=True)
class Site:
    path: Path
    """Its first page."""
    reports: int
    left_out: int


def export_site(
    workspace: Workspace,
    folder: str | Path,
    *,
    status: str | None = None,
    limit: int = 200,
    progress: Callable[[float, float], object] = lambda _done, _total: None,
) -> Site:
    """Write the pages into `folder`, in place of an earlier export. It counts as no reading."""
    if limit < 1:
        raise InvalidError(f"The limit is {limit}; it must be at least 1.")
    root, inbox, zone = Path(folder).resolve(), Inbox(workspace), workspace.zone
    reports = inbox.list(status=status, limit=limit)
    if root.exists() and any(root.iterdir()) and not (root / MARKER).exists():
        raise RefusedError(f"{root} holds other files. Give the site a folder of its own.")
    write_atomically(root / MARKER, "`scoutbench export` replaces the pages in this folder.\n")

    def write(path: str, title: str, *parts: str) -> None:
        up = "../" * path.count("/")
        navigation = {label: up + address for label, address in _PAGES.items()}
        write_atomically(root / path, html.page(title, *parts, navigation=navigation))

    for done, report in enumerate(reports):
        progress(done, len(reports))
        found = inbox.get(report.id)
        context = {name: getattr(found, name) for name in ("timeline", "checks", "annotations")}
        write(_address(report), report.title, report_body(found.report, zone=zone, **context))

    left_out = max(inbox.count(status=status) - len(reports), 0)
    note = f"As of {format_time(workspace.now(), zone)} {zone.key}, most urgent first."
    note += f" {left_out:,} more are left out." if left_out else ""
    quiet = "Nothing needs attention. Health shows whether the scouts are running."
    cards = report_cards(reports, zone=zone, address=_address, empty=quiet)
    write("index.html", "Inbox", Markup("<h1>Inbox</h1>"), html.paragraph(note, muted=True), cards)
    write("health.html", "Health", Markup("<h1>Health</h1>"), *health_parts(health(workspace)))
    current = {root / _address(report) for report in reports}
    for page in set(root.glob("reports/*.html")) - current:
        page.unlink()
    return Site(path=root / "index.html", reports=len(reports), left_out=left_out)


def _address(report: Report) -> str:
    return f"reports/{report.id}.html"

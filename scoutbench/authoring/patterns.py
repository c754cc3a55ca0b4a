"""The shapes that a scout can take, and when to choose each."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from scoutbench import shipped
from scoutbench.domain.config import PREFIX
from scoutbench.domain.records import Listing
from scoutbench.errors import NotFoundError, suggest
from scoutbench.skills import MANIFEST, read_skill
from scoutbench.skills.notebook import Parameter

_SHIPPED = {
    "anomaly": ("Anomaly", "A number has a usual range, and leaving it is news."),
    "liveness": ("Liveness", "Silence is the failure: a source, an event or a table stops."),
    "zero-results": ("Zero results", "People search for something and get nothing."),
    "watchlist": (
        "Watchlist with explore and exploit",
        "There are too many series to judge them all on every run.",
    ),
    "correlation": ("Cross-product correlation", "Signals matter only when several move together."),
    "coverage-gap": ("Coverage gap", "You want to hear of busy events that nothing watches."),
    "warehouse-source": (
        "Warehouse source",
        "A synced table, such as invoices, has rows that go bad.",
    ),
    "custom-event": ("Single custom event", "One event of your own means trouble, or success."),
    "text-themes": (
        "Open-text themes",
        "People write feedback or tickets, and a new topic is news.",
    ),
    "abuse-concentration": (
        "Abuse concentration",
        "Many accounts behind one address, card or device would be abuse.",
    ),
    "external-tool": (
        "External tool or code",
        "A linter or a script can find the problem in a repository.",
    ),
    "state-vs-code": (
        "State against code",
        "Data and code show it only together, as with a finished flag.",
    ),
    "issue-queue": ("Issue queue", "Issues that are ready for work should not sit unclaimed."),
    "daily-digest": ("Daily digest", "You want yesterday's numbers whether or not they moved."),
    "triage": (
        "Triage of another detector's stream",
        "Another system raises more alerts than anyone reads.",
    ),
    "probe": ("First-person probe", "The surest test is to fetch the page as a visitor would."),
    "measurement": (
        "Recurring measurement",
        "You need a quality rate over time, from a judged sample.",
    ),
    "steward": ("Steward", "A fixed set of alerts should be kept in tune, not only described."),
    "owners-book": (
        "Owner's book",
        "Each person looks after some accounts, and wants only their own.",
    ),
    "brief": ("Trigger to brief", "An event names someone, and a person needs the background."),
    "dispatcher": ("Dispatcher", "A backlog should be handed out a few items at a time."),
    "fleet-reviewer": (
        "Fleet reviewer",
        "You want to know which scouts fail, flood or get dismissed.",
    ),
}


@dataclass(frozen=True, kw_only=True)
class Pattern:
    HEADLINE: ClassVar[tuple[str, ...]] = ("name", "title", "use_when")

    name: str
    """What `new --from` takes."""
    title: str
    use_when: str
    description: str
    parameters: list[Parameter]


def patterns(root: Path | None = None, *names: str) -> Listing[Pattern]:
    """The shipped patterns, then those of the workspace at `root`; or only the named ones."""
    folders = {name: shipped.PATTERNS / name for name in _SHIPPED}
    folders |= {n: shipped.SKILLS / f"{PREFIX}{n}" for n, f in folders.items() if not f.is_dir()}
    own = sorted(root.glob(f"notebooks/patterns/*/{MANIFEST}")) if root else []
    folders |= {path.parent.name: path.parent for path in own}
    found: Listing[Pattern] = Listing()
    for name in names or folders:
        if name not in folders:
            raise NotFoundError(f"No pattern is named {name!r}.{suggest(name, folders)}")
        skill = read_skill(folders[name])
        title, use_when = _SHIPPED.get(name, ("Your own", skill.description))
        found.append(
            Pattern(
                name=name,
                title=title,
                use_when=use_when,
                description=skill.description,
                parameters=list(skill.parameters.values()),
            )
        )
    return found

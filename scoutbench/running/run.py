"""The object that a scout's notebook works with."""

from html import escape
from typing import TYPE_CHECKING, Any

from scoutbench.domain.clock import format_time
from scoutbench.running.consulting import Consulting
from scoutbench.running.sourcing import Sourcing
from scoutbench.running.tending import Tending
from scoutbench.running.writing import Writing

if TYPE_CHECKING:
    from scoutbench.running.watching import Watch


class Run(Sourcing, Tending, Writing, Consulting):
    """Reads data as of `now`, and collects effects that the ledger applies if the run ends well."""

    def watch_query(self, query: str, *, name: str | None = None, **options: Any) -> "Watch":
        """As `watch`, for a SELECT that gives `timestamp`, `value` and any dimensions."""
        from scoutbench.running.querying import watch_query

        config = self.request.config
        title, key = name or config.display_name or config.short_name, (name or "query")[:100]
        return watch_query(self.reader, self.series, query, name=title, key=key, **options)

    def __repr__(self) -> str:
        since, now = (format_time(moment, self.zone) for moment in (self.since, self.now))
        return f"{type(self).__name__} of {self.scout}, from {since} to {now} ({self.zone.key})"

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self))}</p>"

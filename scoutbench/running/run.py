"""The object that a scout's notebook works with."""

from html import escape

from scoutbench.domain.clock import format_time
from scoutbench.running.following import Following
from scoutbench.running.remembering import Remembering
from scoutbench.running.writing import Writing


class Run(Following, Writing, Remembering):
    """Reads data as of `now`, and collects effects that the ledger applies if the run ends well."""

    def __repr__(self) -> str:
        since, now = (format_time(moment, self.zone) for moment in (self.since, self.now))
        return f"{type(self).__name__} of {self.scout}, from {since} to {now} ({self.zone.key})"

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self))}</p>"

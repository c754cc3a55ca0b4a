"""Notebook displays for the domain's records, which lie below this layer and cannot ask for it."""

import sys
from typing import Any
from zoneinfo import ZoneInfo

from scoutbench.domain.records import Listing, Record
from scoutbench.domain.reports import Report


def register_displays(zone: ZoneInfo) -> None:
    """Have a running IPython show records in the product's look, with times in `zone`."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is not None:
        for kind in (Record, Listing):
            formatter = shell.display_formatter.formatters["text/html"]
            formatter.for_type(kind, lambda value: display_html(value, zone))


def display_html(value: Any, zone: ZoneInfo) -> str:
    from scoutbench.render import html, reports, tables  # only once something is shown

    if type(value)._repr_html_ not in (Record._repr_html_, Listing._repr_html_):
        return str(value._repr_html_())  # a subclass with a display of its own
    if isinstance(value, Report):
        return str(reports.report_html(value, zone=zone))
    draw = tables.records_html if isinstance(value, Listing) else tables.record_html
    return str(html.fragment(draw(value, zone=zone)))

"""What every panel is made of. `Panel` says how the parts fit together."""

from scoutbench.widgets.kit import controls
from scoutbench.widgets.kit.chart import Chart
from scoutbench.widgets.kit.layout import FileLink, Html, Tabs, card, column, row, show, split
from scoutbench.widgets.kit.panel import Panel
from scoutbench.widgets.kit.region import Job, Region
from scoutbench.widgets.kit.table import Table

__all__ = [
    "Chart",
    "FileLink",
    "Html",
    "Job",
    "Panel",
    "Region",
    "Table",
    "Tabs",
    "card",
    "column",
    "controls",
    "row",
    "show",
    "split",
]

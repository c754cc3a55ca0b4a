"""A small shop with one incident, and hands to work a panel with."""

from datetime import timedelta

import ipywidgets as w
import numpy as np
import polars as pl

from scoutbench.widgets.kit.layout import descendants
from tests.helpers import DAY, NOW

HOSTILE = "<img src=x onerror=alert(1)> $a$"
SPIKE = NOW.replace(hour=0) - DAY
"""The day on which the region `HOSTILE` had four times its orders."""


def orders(days=35, spike=SPIKE):
    """About 50 orders a day in each of three regions, to the end of the day after `spike`."""
    random, rows = np.random.default_rng(0), []
    for day in (spike + DAY * (1 - back) for back in range(days)):
        for region in ("north", "south", HOSTILE):
            count = random.poisson(200 if (day, region) == (spike, HOSTILE) else 50)
            for second in random.integers(0, 86_400, count):
                note = f"Paid {second % 90} dollars" if day < spike else "Card declined by issuer"
                rows.append((day + timedelta(seconds=int(second)), region, second % 90 / 2, note))
    return pl.DataFrame(rows, ["placed", "region", "amount", "note"], orient="row")


def load_orders(bench, **shape):
    bench.load(orders(**shape), table="orders", time="placed")
    return bench


def find(panel, label, kind=w.Widget):
    """The last control with this label."""
    found = [
        widget
        for widget in descendants(panel.widget)
        if isinstance(widget, kind) and getattr(widget, "description", None) == label
    ]
    assert found, f"Nothing is labelled {label!r}."
    return found[-1]


def press(panel, label):
    find(panel, label, w.Button).click()


def fill(panel, **values):
    for label, value in values.items():
        find(panel, label.replace("_", " "), w.ValueWidget).value = value


def text(panel):
    """What the pages that have been opened say."""
    widgets = descendants(panel.widget)
    parts = (w.static() for w in widgets if type(w).__name__ in ("Html", "Table"))
    return " ".join(part.striptags() for part in parts)

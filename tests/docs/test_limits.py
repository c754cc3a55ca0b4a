"""docs/limits.md states the constants that limits.txt names for each of its rows."""

import re
from datetime import timedelta
from importlib import import_module
from pathlib import Path

import pytest

from scoutbench.errors import QueryError
from tests.docs.pages import DOCS, tables

UNITS = {"KiB": 2**10, "MiB": 2**20, "MB": 10**6, "GB": 10**9}
UNITS |= {"minute": 60, "hour": 3600, "day": 86_400}


def quantities(text):
    found = re.findall(rf"(\d[\d,]*(?:\.\d+)?) ?({'|'.join(UNITS)})?", text)
    return {float(number.replace(",", "")) * UNITS.get(unit, 1) for number, unit in found}


def quantity(value):
    if isinstance(value, timedelta):
        return value.total_seconds()
    return quantities(value).pop() if isinstance(value, str) else value


def test_each_limit_is_the_codes():
    stated = dict(row for rows in tables(DOCS / "limits.md").values() for row in rows)
    wrong = []
    for line in Path(__file__).with_name("limits.txt").read_text(encoding="utf-8").splitlines():
        what, _, constants = line.rpartition(": ")
        module, *names = constants.split()
        for name in names:
            value = getattr(import_module(f"scoutbench.{module}"), name)
            if quantity(value) not in quantities(stated[what]):
                wrong.append(f"{what}: {module}.{name} is {value}, not {stated[what]!r}")
    assert not wrong


@pytest.mark.parametrize(
    ("opening", "closing", "depth"), [("(select ", ")", 45), ("abs(", ")", 75), ("", " + 1", 75)]
)
def test_a_query_nests_as_deeply_as_stated(bench, opening, closing, depth):
    assert len(bench.sql(f"select {opening * depth}1{closing * depth} as n")) == 1
    with pytest.raises(QueryError, match="nested too deeply"):
        bench.sql(f"select {opening * 100}1{closing * 100} as n")

"""The limits on what a scout reports and remembers."""

from zoneinfo import ZoneInfo

import numpy as np
import pytest

from scoutbench.domain.findings import checked_content
from scoutbench.domain.memory import new_entry
from scoutbench.errors import InvalidError
from tests.helpers import NOW

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("title", "x" * 301, "300"),
        ("summary", "x" * 20_001, "20,000"),
        ("key", "", "key"),
        ("evidence", [], "1 to 50"),
        ("evidence", ["x"] * 51, "1 to 50"),
        ("priority", "high", "P0"),
        ("magnitude", float("nan"), "finite"),
        ("onset", "yesterday", "ISO 8601"),
        ("charts", [{"data": {"values": ["x" * 2_000_000]}}], "limit"),
        ("titel", "x", "Did you mean 'title'"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_field_is_named(field, value, cause):
    with pytest.raises(InvalidError, match=cause):
        checked_content({field: value}, BERLIN)


def test_fields_are_taken_as_authors_write_them():
    given = {"evidence": "One", "magnitude": np.int64(3), "onset": "2026-03-02T13:00"}
    assert checked_content(given, BERLIN) == {
        "evidence": [{"text": "One"}],
        "magnitude": 3.0,
        "onset": NOW,
    }


@pytest.mark.parametrize(
    ("key", "content", "cause"),
    [("plain", "", "prefix"), ("a:" + "b" * 299, "", "300"), ("a:b", "c" * 50_001, "50,000")],
    ids=["prefix", "key", "content"],
)
def test_memory_limits(key, content, cause):
    with pytest.raises(InvalidError, match=cause):
        new_entry(key, content, "someone", NOW, None)

"""What holds for every result of the toolkit."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

import scoutbench as sb
from scoutbench.analysis.charts import MIME_TYPE

NOW = datetime(2026, 3, 2, tzinfo=UTC)
EVENTS = pl.DataFrame(
    {
        "timestamp": [NOW - timedelta(hours=back) for back in range(120)],
        "event": ["pay now", "open cart", None] * 40,
        "distinct_id": [f"user {n // 4}" for n in range(120)],
        "ms": [*range(119), None],
    }
)
TOOLS = {
    "drivers": lambda rows: sb.drivers(rows[:50], rows, "event", value="ms"),
    "themes": lambda rows: sb.themes(rows, rows, text="event", user="distinct_id"),
    "reach": lambda rows: sb.reach(rows, by="event"),
    "concentration": lambda rows: sb.concentration(rows, "event", value="ms"),
    "funnel": lambda rows: sb.funnel(rows, ["open cart", "pay now"], within="1d", now=NOW),
    "liveness": lambda rows: sb.liveness(rows, "event", now=NOW),
    "shift": lambda rows: sb.distribution_shift(EVENTS["ms"], rows["ms"] if len(rows) else []),
    "rate_change": lambda rows: sb.rate_change((0, 9), (0, len(rows))),
    "sample_ratio": lambda rows: sb.sample_ratio({"a": len(rows), "b": 0}),
}
FRAMES = {
    "full": EVENTS,
    "pandas": EVENTS.to_pandas(),
    "one row": EVENTS[:1],
    "no rows": EVENTS.clear(),
    "no columns": [],
    "all null": EVENTS.clear(3),
}


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("tool", TOOLS)
def test_a_result_reads_as_a_sentence_and_draws_itself(tool, frame):
    result = TOOLS[tool](FRAMES[frame])
    shown = result._repr_mimebundle_()
    assert shown["text/plain"] == str(result)
    assert str(result).endswith(".")
    assert "nan" not in str(result)
    assert json.loads(json.dumps(shown[MIME_TYPE], allow_nan=False))["title"]["subtitle"]


def test_importing_the_toolkit_leaves_the_slow_libraries_alone():
    code = "import sys, scoutbench.analysis; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "pandas", "fastembed", "altair"}.intersection(loaded)

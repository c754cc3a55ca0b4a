import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from IPython.core.formatters import DisplayFormatter

from scoutbench.analysis import anomalies, charts
from scoutbench.errors import InvalidError
from tests.analysis.anomalies.series import counts, flags, frame, gauge

SPIKE = frame([*gauge(60), 500], "1d")


def test_the_rows_come_back_with_five_more_columns():
    scored = anomalies(SPIKE.with_columns(note=pl.lit("kept")))
    assert scored.columns[2:] == ["note", "expected", "low", "high", "score", "anomaly"]
    assert scored.select(SPIKE.columns).equals(SPIKE)
    assert anomalies(scored).equals(scored)


@pytest.mark.parametrize(
    "convert",
    [
        pl.DataFrame.to_pandas,
        lambda data: data.to_pandas().set_index("timestamp"),
        pl.DataFrame.to_dicts,
        lambda data: data.cast({"timestamp": pl.Date}),
        lambda data: data.cast({"timestamp": pl.Datetime("ns")}),
        lambda data: data.cast({"timestamp": pl.Datetime("ms", "Asia/Kolkata")}),
        lambda data: data.cast({"value": pl.Decimal(20, 2)}),
        lambda data: data.cast({"value": pl.UInt16}),
    ],
)
def test_other_kinds_of_frame_and_column_are_judged_alike(convert):
    assert flags(convert(SPIKE)) == [60]


def test_unsorted_rows_keep_their_order():
    assert flags(SPIKE.reverse()) == [0]


@pytest.mark.parametrize(
    ("column", "hole"),
    [("value", None), ("value", np.nan), ("value", np.inf), ("timestamp", None), ("weight", 0)],
)
def test_a_row_that_cannot_be_judged_is_no_anomaly_and_no_history(column, hole):
    data = SPIKE.with_columns(weight=10)
    data = data.with_columns(data[column].clone().scatter(30, hole))
    scored = anomalies(data, weight="weight")
    assert scored[30].select("expected", "score", "anomaly").row(0) == (None, 0, False)
    assert scored[31:].equals(anomalies(pl.concat([data[:30], data[31:]]), weight="weight")[30:])


def test_null_is_a_segment_like_any_other():
    calm = frame(gauge(61) * 5, "1d", plan=["pro"] * 61)
    data = pl.concat([SPIKE.with_columns(plan=pl.lit(None, pl.String)), calm])
    assert flags(data, by=["plan"]) == [60]


@pytest.mark.parametrize("rows", [0, 1, 3])
def test_too_short_a_series_is_not_judged(rows):
    scored = anomalies(SPIKE.tail(rows))
    assert scored["expected"].null_count() == rows
    assert scored["anomaly"].to_list() == [False] * rows


def test_the_band_stays_above_zero_only_where_the_values_have():
    values = counts(np.full(100, 2.0))
    assert anomalies(frame(values))["low"].min() == 0
    assert anomalies(frame(values - 1.5))["low"][-1] < -1.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"value": "valu"}, "no column 'valu'"),
        ({"by": "plan"}, "no column 'plan'"),
        ({"time": "value"}, "not dates or times"),
        ({"value": "timestamp"}, "not numbers"),
        ({"value": "score"}, "Rename yours"),
        ({"direction": "upp"}, "no direction 'upp'"),
        ({"sensitivity": -1}, "from 0 up"),
        ({"sensitivity": float("nan")}, "from 0 up"),
        ({"sensitivity": "high"}, "from 0 up"),
    ],
)
def test_a_wrong_call_is_refused_with_its_cause(options, message):
    with pytest.raises(InvalidError, match=message):
        anomalies(SPIKE.with_columns(score=1), **options)


def test_a_notebook_draws_the_worst_segment_and_lists_a_derived_frame():
    calm = frame(gauge(61), "1d", plan=["free"] * 61)
    scored = anomalies(pl.concat([calm, SPIKE.with_columns(plan=pl.lit("pro"))]), by="plan")
    shown, _ = DisplayFormatter().format(scored)
    assert set(shown) == {charts.MIME_TYPE, "text/plain"}
    assert "1 of 2 segments flagged. Highest score: plan = pro" in str(shown[charts.MIME_TYPE])
    for table in (scored.filter("anomaly"), scored.head(), anomalies(SPIKE.clear())):
        assert set(DisplayFormatter().format(table)[0]) == {"text/html", "text/plain"}


def test_importing_does_not_load_scipy_stats():
    code = "import sys, scoutbench.analysis.anomalies; print('scipy.stats' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"

"""What holds for every input."""

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from scoutbench.analysis import anomalies
from tests.analysis.anomalies.series import frame


@st.composite
def messy(draw):
    """Segments of unequal length in time order, with spikes, gaps, repeated times and NULLs."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    every = draw(st.sampled_from(["1m", "30m", "1h", "7h", "1d", "1w"]))
    segments = draw(st.sampled_from([1, 2, 4, 70]))
    length = draw(st.sampled_from([3, 30, 60] if segments > 4 else [3, 30, 400, 1700]))
    grid = frame(np.zeros(length), every)
    parts = []
    for segment in range(segments):
        weights = rng.integers(0, 50, length)
        values = [
            rng.poisson(10 ** rng.uniform(-1, 3) * (2 + np.sin(np.arange(length) / 3.82))),
            rng.standard_t(2, length) * 10 ** rng.uniform(-6, 9),
            rng.binomial(weights, rng.uniform()) / np.maximum(weights, 1),
            np.full(length, 7.0),
        ][rng.integers(4)] * rng.choice([1.0, 1.0, 9.0], length, p=[0.5, 0.49, 0.01])
        part = grid.with_columns(value=values, weight=weights, segment=pl.lit(segment))
        if rng.random() < 0.5:
            part = part[np.sort(rng.integers(rng.integers(length), length, length))]
            part = part.with_columns(value=pl.when(pl.col("weight") != 7).then("value"))
        parts.append(part)
    data = pl.concat(parts).sort("timestamp", maintain_order=True)
    zone = draw(st.sampled_from(["UTC", "America/New_York"]))
    data = data.with_columns(pl.col("timestamp").dt.offset_by("280d").dt.convert_time_zone(zone))
    return data, {"by": "segment", "weight": draw(st.sampled_from([None, "weight"]))}


@given(messy(), st.floats(0, 1))
def test_appending_rows_changes_no_verdict(case, share):
    data, options = case
    kept = int(share * data.height)
    before, after = anomalies(data.head(kept), **options), anomalies(data, **options).head(kept)
    assert_frame_equal(before, after, check_exact=True)


def test_no_verdict_of_a_growing_series_ever_changes():
    data = frame(np.random.default_rng(0).lognormal(3, 1, 230), "6h")
    final = anomalies(data)
    for kept in range(data.height):
        assert_frame_equal(anomalies(data.head(kept)), final.head(kept), check_exact=True)


@given(messy(), st.floats(0, 5), st.floats(0, 5))
def test_a_higher_sensitivity_never_reports_less(case, one, other):
    data, options = case
    none, fewer, more = (
        anomalies(data, sensitivity=level, **options)["anomaly"]
        for level in sorted([0, one, other])
    )
    assert not none.any()
    assert not (fewer & ~more).any()


@given(messy(), st.sampled_from([0.5, 1, 9]))
def test_flag_score_and_band_agree(case, sensitivity):
    data, options = case
    scored = anomalies(data, sensitivity=sensitivity, **options)
    assert scored["score"].is_finite().all()
    assert scored["anomaly"].equals(scored["score"] > 1)
    judged = scored.drop_nulls("expected")
    assert judged["expected"].is_between(judged["low"], judged["high"]).all()
    assert judged["anomaly"].equals(~judged["value"].is_between(judged["low"], judged["high"]))


@given(messy())
def test_the_directions_split_the_flags(case):
    data, options = case
    up, down, both = (anomalies(data, direction=d, **options) for d in ("up", "down", "both"))
    rose = (both["value"] > both["expected"]).fill_null(False)
    assert up["anomaly"].equals(both["anomaly"] & rose)
    assert down["anomaly"].equals(both["anomaly"] & ~rose)


@given(messy())
def test_the_order_of_rows_does_not_matter(case):
    data, options = case
    data = data.unique(["segment", "timestamp"], maintain_order=True).with_row_index()
    shuffled = anomalies(data.sample(fraction=1, shuffle=True, seed=0), **options)
    assert_frame_equal(shuffled.sort("index"), anomalies(data, **options), check_exact=True)


@given(messy())
def test_one_of_a_few_segments_is_judged_as_it_would_be_alone(case):
    data, options = case
    together = anomalies(data.filter(pl.col("segment") < 50), **options).filter(segment=0)
    assert_frame_equal(together, anomalies(data.filter(segment=0), **options), check_exact=True)

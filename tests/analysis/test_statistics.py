"""Rates, splits and distributions, checked against scipy's own tests."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import scoutbench as sb
from scoutbench.errors import InvalidError

counts = st.tuples(st.integers(0, 300), st.integers(1, 300)).map(lambda p: (p[0], p[0] + p[1]))


def test_the_interval_is_newcombes():
    found = sb.rate_change((48, 80), (56, 70), confidence=0.95)
    assert (found.low, found.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)
    assert found.direction == "up"


@given(counts, counts)
def test_a_rate_change_is_fishers_test_and_mirrors(before, after):
    found, back = sb.rate_change(before, after), sb.rate_change(after, before)
    table = [[count, total - count] for count, total in (before, after)]
    tail = min(stats.fisher_exact(table, alternative=side).pvalue for side in ("less", "greater"))
    assert found.p_value == pytest.approx(min(1, 2 * tail))
    assert found.low <= found.change <= found.high
    assert found.low == pytest.approx(-back.high)


def test_a_few_events_are_noise_and_an_exposure_may_be_a_time():
    assert not sb.rate_change((1, 100), (4, 100)).significant
    found = sb.rate_change((240, 24), (40, 1), proportion=False)
    assert (found.ratio, found.direction) == (4, "up")
    assert found.p_value == pytest.approx(2 * stats.binom.sf(39, 280, 1 / 25))


def test_an_empty_window_has_no_rate():
    found = sb.rate_change((None, 0), (5, 10))
    assert math.isnan(found.change)
    assert not found.significant


@pytest.mark.parametrize("pair", [(5, 2), (-1, 2), (math.nan, 2), 0.5, (1, 2, 3)])
def test_an_impossible_rate_is_refused(pair):
    with pytest.raises(InvalidError, match="before"):
        sb.rate_change(pair, (1, 2))


def test_a_split_is_tested_against_its_intended_shares():
    seen = pd.DataFrame({"variant": ["a", "b"], "people": [9000, 1040]})
    found = sb.sample_ratio(seen, {"a": 90, "b": 10})
    assert found.p_value == pytest.approx(stats.chisquare([9000, 1040], [9036, 1004]).pvalue)
    assert not found.mismatch
    assert sb.sample_ratio(seen).mismatch


def test_a_small_split_is_tested_exactly():
    assert sb.sample_ratio({"a": 9, "b": 1}).p_value == pytest.approx(stats.binomtest(9, 10).pvalue)
    assert not sb.sample_ratio({}).mismatch


def test_a_missing_or_unplanned_variant_is_a_mismatch():
    assert sb.sample_ratio({"a": 100}, {"a": 1, "b": 1}).mismatch
    assert sb.sample_ratio({"a": 100, "b": 100, "c": 1}, {"a": 1, "b": 1}).mismatch


def test_numbers_shift_by_the_kolmogorov_smirnov_distance():
    before, after = np.random.default_rng(0).normal([[0], [0.5]], size=(2, 1000))
    found = sb.distribution_shift(before, [*after, None, math.nan])
    assert found.shifted
    assert found.distance == pytest.approx(stats.ks_2samp(before, after).statistic)
    assert found.bins.drop("bin").sum().row(0) == pytest.approx((1, 1))


def test_a_certain_but_tiny_difference_is_no_shift():
    found = sb.distribution_shift({"a": 500_000, "b": 500_000}, {"a": 510_000, "b": 490_000})
    assert found.p_value < 1e-9
    assert not found.shifted


def test_a_missing_category_counts_and_unique_values_do_not():
    found = sb.distribution_shift(["a", "b"] * 100, pl.Series(["a", "b", None, None] * 50))
    assert (found.shifted, found.bins["bin"][0]) == (True, None)
    assert not sb.distribution_shift(map(str, range(500)), map(str, range(500, 999))).shifted


@pytest.mark.parametrize("after", [[], [None], [math.nan]])
def test_nothing_to_compare_is_no_shift(after):
    assert "empty" in str(sb.distribution_shift([1.0, 2.0] * 50, after))


def test_whole_numbers_and_fractions_mix_in_a_list():
    assert sb.distribution_shift([1, 1.5, 1.5], [1, 2]).quantiles["p50"] == (1.5, 1.5)

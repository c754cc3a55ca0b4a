import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoutbench.analysis.departures import Hours, Scan

SIZE = 21 * 24
CLOCK = np.arange(SIZE)
HOURS = Hours(day=CLOCK // 24, hour=CLOCK % 24, weekend=CLOCK // 24 % 7 >= 5, fresh=24)
TRAFFIC = 100 * (1 + 0.8 * np.sin(CLOCK / 24 * 2 * np.pi)) * np.where(HOURS.weekend, 0.4, 1)


def scan(rates, *, seed=0, signs=(1, -1), exposure=TRAFFIC, kind="count"):
    value = np.random.default_rng(seed).poisson(np.atleast_2d(rates)).astype(float)
    exposure = np.broadcast_to(exposure, value.shape)
    return Scan(value=value, exposure=exposure, hours=HOURS, kind=kind, factor=2, signs=signs)


def during(start, end, times):
    return np.where((start <= CLOCK - SIZE) & (end > CLOCK - SIZE), times, 1)


@settings(max_examples=15)
@given(seed=st.integers(0, 10_000), share=st.sampled_from([0.001, 0.03, 1, 100]))
def test_clumped_and_wobbling_counts_are_quiet(seed, share):
    rng = np.random.default_rng(seed)
    noise = rng.gamma(3, 1 / 3, (20, SIZE)) * rng.lognormal(0, 0.15, (20, 21))[:, HOURS.day]
    assert list(scan(TRAFFIC * share * noise, seed=seed).departures()) == []


@pytest.mark.parametrize("times", [6, 0.05])
def test_a_departure_is_dated_to_the_hour(times):
    [found] = scan(TRAFFIC * during(-40, -10, times)).departures()
    assert (found.start - SIZE, found.end - SIZE) == (-40, -10)
    assert found.ratio == pytest.approx(times, rel=0.3)


def test_a_thin_signal_adds_up():
    rates = 0.001 * TRAFFIC * during(-70, 0, 12)
    assert rates.max() < 3
    assert [found.sign for found in scan(rates).departures()] == [1]


def test_moving_with_the_traffic_or_standing_still_beside_it_is_no_departure():
    surge = TRAFFIC * during(-20, 0, 5)
    assert list(scan([surge, TRAFFIC], exposure=surge).departures()) == []


@pytest.mark.parametrize("period", [24, 7 * 24])
def test_a_job_that_runs_each_day_or_week_is_expected(period):
    rates = np.where(CLOCK % period == period - 5, 500, 0.5)
    assert list(scan(rates).departures()) == []


def test_a_past_incident_does_not_hide_its_repeat():
    [found] = scan(TRAFFIC * during(-300, -250, 8) * during(-12, 0, 4)).departures()
    assert found.start - SIZE == -12


def test_what_was_fixed_and_returns_is_dated_from_its_return():
    [found] = scan(0.1 * TRAFFIC * during(-150, -12, 0), signs=(1,)).departures()
    assert found.start - SIZE in (-12, -11)


def test_a_share_that_was_always_zero_can_rise():
    rates = 0.3 * TRAFFIC * (during(-12, 0, 2) - 1)
    assert len(list(scan(rates, kind="share").departures())) == 1


def test_a_level_that_lasts_is_not_over_though_it_becomes_the_usual():
    assert not scan(TRAFFIC * during(-400, 0, 5)).is_over(0, SIZE - 400, SIZE - 300, 1)
    assert scan(TRAFFIC * during(-400, -50, 5)).is_over(0, SIZE - 400, SIZE - 300, 1)

from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

from scoutbench.analysis import anomalies
from tests.analysis.anomalies.series import WEEK, counts, flags, frame, gauge, shape

seeds = pytest.mark.parametrize("seed", range(3))


@seeds
@pytest.mark.parametrize("level", [0.3, 5, 200, 50_000])
def test_seasonal_counts_of_any_size_are_quiet(level, seed):
    assert flags(frame(counts(level * shape(5 * WEEK), seed=seed))) == []


def test_the_expected_value_follows_day_and_week():
    rates = 1000 * shape(5 * WEEK)
    expected = anomalies(frame(counts(rates)))["expected"].to_numpy()
    assert np.abs(expected / rates - 1)[-WEEK:].mean() < 0.05


@seeds
@pytest.mark.parametrize("weeks", [2, 3, 4])
@pytest.mark.parametrize("factor", [0.5, 3])
def test_hourly_counts_that_halve_or_triple_are_flagged_within_three_hours(factor, weeks, seed):
    rates, onset = 500 * shape(weeks * WEEK + 40), weeks * WEEK + 34
    rates[onset:] *= factor
    assert onset <= flags(frame(counts(rates, seed=seed)))[0] < onset + 3


@seeds
@pytest.mark.parametrize("days", [14, 21, 28])
@pytest.mark.parametrize("factor", [0.5, 3])
def test_daily_counts_that_halve_or_triple_are_flagged_that_day(factor, days, seed):
    rates = 2000 * np.where(np.arange(days + 1) % 7 >= 5, 0.6, 1)
    rates[-1] *= factor
    assert flags(frame(counts(rates, 0.03, seed), "1d")) == [days]


def test_a_busy_hour_at_night_is_flagged_though_it_is_usual_by_day():
    values = counts(500 * shape(3 * WEEK))
    values[2 * WEEK + 48] = 700
    assert flags(frame(values)) == [2 * WEEK + 48]


@pytest.mark.parametrize("weekly_growth", [0.1, -0.05])
@pytest.mark.parametrize(("every", "hours"), [("1h", 1), ("1d", 24)])
def test_a_steady_trend_is_quiet_and_hides_no_drop(weekly_growth, every, hours):
    rates = 5000 * shape(8 * WEEK + 60) * (1 + weekly_growth) ** (np.arange(8 * WEEK + 60) / WEEK)
    values = counts(rates[::hours], 0.02)
    values[-1] //= 4
    assert flags(frame(values, every)) == [len(values) - 1]


@pytest.mark.parametrize(("every", "hours"), [("1h", 1), ("1d", 24)])
def test_a_shop_may_close_on_saturdays_but_not_on_a_tuesday(every, hours):
    day = np.arange(0, 6 * WEEK, hours) // 24
    values = counts(np.where((day % 7 == 5) | (day == 36), 0, 300))
    flagged = flags(frame(values, every))
    assert [at for at in flagged if day[at] >= 7] == np.flatnonzero(day == 36).tolist()


def test_a_nightly_job_is_learned_and_its_absence_is_flagged():
    values = gauge(3 * WEEK)
    values[3::24] += 900
    values[-21] -= 900
    assert [at for at in flags(frame(values)) if at > 24] == [len(values) - 21]


@pytest.mark.parametrize(("last", "flagged"), [(1, False), (4, False), (25, True)])
def test_small_counts_need_more_than_a_few_cases(last, flagged):
    assert flags(frame([*counts(np.full(300, 0.1)), last])) == [300] * flagged


@seeds
def test_a_dozen_cases_in_a_day_stand_out_from_one_or_two(seed):
    assert flags(frame([*counts(np.full(60, 1.2), seed=seed), 12], "1d")) == [60]


def test_a_small_segment_that_vanishes_is_flagged_once_the_hours_add_up():
    values = counts(np.full(3 * WEEK, 4.0))
    values[-24:] = 0
    assert len(values) - 22 < flags(frame(values))[0] < len(values)


@pytest.mark.parametrize("length", [10, 50, 500])
@pytest.mark.parametrize(("last", "flagged"), [(101, False), (500, True), (0, True)])
@pytest.mark.parametrize("scale", [1, 0.00123])
def test_a_flat_series_may_move_a_little(length, last, flagged, scale):
    values = scale * np.array([100] * length + [last])
    assert flags(frame(values, "1d")) == [length] * flagged


@pytest.mark.parametrize("every", ["1h", "1d"])
@pytest.mark.parametrize(("last", "flagged"), [(101, False), (130, False), (500, True)])
def test_three_points_are_enough_to_judge_a_leap(every, last, flagged):
    assert flags(frame([100, 100, 101, last], every)) == [3] * flagged


@seeds
def test_a_spike_inside_the_daily_range_stands_out_from_light_noise(seed):
    values = gauge(600, seed) + 30 * np.sin(2 * np.pi * np.arange(600) / 24)
    values[594] += 36
    assert flags(frame(values)) == [594]


@seeds
def test_noisy_traffic_that_falls_by_half_is_flagged_as_the_hours_add_up(seed):
    rates, onset = 500 * shape(4 * WEEK + 66), 4 * WEEK + 58
    rates[onset:] *= 0.5
    assert flags(frame(counts(rates, 0.2, seed)))[0] >= onset


def test_a_steady_gauge_in_whole_numbers_is_not_taken_for_a_count():
    assert flags(frame([*np.rint(gauge(400)), 140])) == [400]


@pytest.mark.parametrize(
    ("usual", "cases", "weight", "flagged"),
    [
        (0.05, 1, 2, False),
        (0.05, 500, 1000, True),
        (0.05, 0, 1000, True),
        (0.999, 2, 3, False),
        (0.999, 997, 1000, False),
        (0.999, 975, 1000, True),
    ],
)
def test_a_rate_is_judged_with_its_denominator(usual, cases, weight, flagged):
    past = np.random.default_rng(0).binomial(1000, usual, 400) / 1000
    data = frame([*past, cases / weight], weight=[1000] * 400 + [weight])
    assert flags(data, weight="weight") == [400] * flagged
    assert anomalies(data, weight="weight")["high"].max() <= 1


@pytest.mark.parametrize(("weight", "flagged"), [(1, False), (1000, True)])
def test_an_average_of_few_rows_may_stray_further(weight, flagged):
    data = frame([*gauge(400), 250.5], weight=[1000] * 400 + [weight])
    assert flags(data, weight="weight") == [400] * flagged


def test_a_rare_rate_is_expected_at_its_pooled_value():
    data = frame(np.random.default_rng(0).binomial(5, 0.05, 600) / 5, weight=[5] * 600)
    scored = anomalies(data, weight="weight")
    assert scored["expected"][-1] == pytest.approx(0.05, abs=0.015)
    assert not scored["anomaly"].any()


@seeds
def test_heavy_tails_are_mostly_quiet_and_hide_no_real_spike(seed):
    values = np.random.default_rng(seed).lognormal(3, 1, 2000)
    values[-1] = 5000
    flagged = flags(frame(values))
    assert flagged[-1] == 1999
    assert len(flagged) < 20


@seeds
@pytest.mark.parametrize("change", [15, -15])
def test_a_level_shift_is_flagged_and_then_becomes_the_level(change, seed):
    values = gauge(8 * WEEK, seed)
    values[3 * WEEK :] += change
    scored = anomalies(frame(values))
    flagged = scored["anomaly"].arg_true()
    assert 3 * WEEK <= flagged[0] < 3 * WEEK + 12
    assert flagged[-1] < 4 * WEEK
    assert scored["expected"][-WEEK:].mean() == pytest.approx(100 + change, abs=1)


@seeds
def test_a_slow_drift_is_flagged_before_it_is_a_quarter(seed):
    rates = 2000 * shape(5 * WEEK)
    rates[4 * WEEK :] *= 1 + 0.003 * np.arange(WEEK)
    assert 4 * WEEK < flags(frame(counts(rates, seed=seed)))[0] < 4 * WEEK + 83


@seeds
@pytest.mark.parametrize("end", [0.5, 1.8])
def test_a_drift_over_three_weeks_is_flagged(end, seed):
    rates = 2000 * shape(7 * WEEK)
    rates[4 * WEEK :] *= np.linspace(1, end, 3 * WEEK)
    assert flags(frame(counts(rates, seed=seed)))[0] > 4 * WEEK


@pytest.mark.parametrize("days", [3, 5, 8])
def test_the_weeks_after_a_long_outage_are_quiet(days):
    values = counts(500 * shape(8 * WEEK))
    values[4 * WEEK :][: 24 * days] = 0
    assert flags(frame(values))[-1] < 4 * WEEK + 24 * days


def test_a_spike_to_the_old_level_is_flagged_in_the_fourth_week_after_a_decline():
    rates = 1000 * shape(6 * WEEK + 60)
    rates[3 * WEEK : -1] *= 0.3
    assert flags(frame(counts(rates)))[-1] == len(rates) - 1


def test_an_outage_is_flagged_for_as_long_as_it_lasts_and_no_longer():
    values = counts(500 * shape(4 * WEEK))
    values[530:570] = 0
    assert flags(frame(values)) == list(range(530, 570))


@pytest.mark.parametrize("later", [10, 24, 100, WEEK])
@pytest.mark.parametrize("factor", [0.2, 4])
def test_a_past_incident_does_not_hide_its_repeat(later, factor):
    rates = 500 * shape(5 * WEEK)
    incidents = [start + hour for start in (513, 513 + later) for hour in range(4)]
    rates[incidents] *= factor
    assert flags(frame(counts(rates)))[:8] == incidents


def test_a_larger_spike_scores_higher_and_a_repeat_lower():
    def score(earlier, last):
        values = gauge(400)
        values[[200, -1]] = earlier, last
        return anomalies(frame(values))["score"][-1]

    assert score(100, 900) > score(100, 300) > score(300, 300) > 1 > score(100, 108) > 0


def test_a_huge_incident_does_not_hide_a_smaller_one():
    values = counts(500 * shape(4 * WEEK))
    values[[400, 540]] *= [1000, 3]
    assert flags(frame(values)) == [400, 540]


def test_a_jump_stands_out_in_a_smooth_series_that_wanders():
    values = 100 + 60 * np.sin(np.arange(1500) / 37) + gauge(1500) / 10
    values[1279] += 80
    assert flags(frame(values, "1m")) == [1279]


def test_seasons_are_matched_by_the_clock_across_gaps():
    data = frame(counts(500 * shape(5 * WEEK))).with_row_index()
    data = data.with_columns(pl.col("value") * pl.when(index=770).then(0.1).otherwise(1))
    data = data.filter(~pl.col("index").is_between(400, 477), pl.col("index") % 11 != 3)
    assert anomalies(data).filter("anomaly")["index"].to_list() == [770]


def test_readings_need_not_fall_on_the_hour():
    seconds = pl.Series(np.random.default_rng(0).integers(-300, 300, 3 * WEEK))
    data = frame(1000 * shape(3 * WEEK)).with_columns(
        pl.col("timestamp") + pl.duration(seconds=seconds)
    )
    last = anomalies(data).tail(48)
    assert last["expected"].to_list() == pytest.approx(last["value"].to_list(), rel=0.02)


def test_repeated_timestamps_are_each_judged():
    data = frame(gauge(300))
    data = pl.concat([data, data[100:110], data[250].with_columns(value=500.0)])
    assert flags(data) == [310]


@pytest.mark.parametrize("start", [(2026, 2, 9), (2026, 10, 5)])
def test_office_hours_follow_the_local_clock_through_a_change_of_the_clocks(start):
    data = frame(np.zeros(5 * WEEK), start=datetime(*start, tzinfo=ZoneInfo("America/New_York")))
    rates = np.where(data["timestamp"].dt.hour().is_between(9, 16), 1000, 20)
    data = data.with_columns(value=counts(rates))
    assert [at for at in flags(data) if at > 24] == []
    in_utc = data.with_columns(pl.col("timestamp").dt.convert_time_zone("UTC"))
    assert [at for at in flags(in_utc) if at > 24] != []


def test_days_of_23_and_25_hours_are_quiet():
    start = datetime(2026, 1, 5, tzinfo=ZoneInfo("America/New_York"))
    days = frame(np.zeros(330), "1d", start)
    hours = days["timestamp"].diff().shift(-1).dt.total_hours().fill_null(24)
    assert set(hours) == {23, 24, 25}
    assert flags(days.with_columns(value=counts(1000 * hours.to_numpy(), 0.01))) == []


@pytest.mark.parametrize(("noise", "most"), [(0.1, 3), (0.3, 9)])
def test_five_hundred_stable_segments_stay_quiet_and_hide_no_incident(noise, most):
    rng = np.random.default_rng(0)
    rates = 10 ** rng.uniform(0, 3.5, (500, 1)) * shape(3 * WEEK)
    rates[7] = 500 * shape(3 * WEEK)
    rates[7, 370:376] *= 0.4
    data = pl.DataFrame({"segment": range(500)}).join(frame(rates[0]), how="cross")
    values = counts(rates, noise)
    values[7] = counts(rates[7], 0.1)
    data = data.sort("segment", "timestamp").with_columns(value=values.ravel())
    flagged = set(anomalies(data, by="segment").filter("anomaly")["segment"])
    assert 7 in flagged
    assert len(flagged) <= most

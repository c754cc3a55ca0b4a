from datetime import date, timedelta
from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import scoutbench as sb
from scoutbench.analysis.measures import Ratio
from scoutbench.errors import InvalidError

VALUES = {"plan": ["free", "pro", None], "os": ["ios", "web", "mac"], "country": list("abcdef")}
DIMENSIONS = list(VALUES)
RATIO = {"value": "errors", "per": "calls"}


def window(*segments, times=4.0, seed=0):
    """Calls that fail 5% of the time, and `times` as often in `segments`."""
    random, rows = np.random.default_rng(seed), []
    for values in product(*VALUES.values()):
        row = dict(zip(VALUES, values, strict=True))
        hit = any(segment.items() <= row.items() for segment in segments)
        errors = random.binomial(5000, 0.05 * (times if hit else 1))
        rows.append({**row, "calls": 5000, "errors": int(errors)})
    return pl.DataFrame(rows)


@pytest.mark.parametrize("options", [RATIO, {"value": "errors"}])
@pytest.mark.parametrize("times", [4, 0.1])
@pytest.mark.parametrize(
    "cause",
    [{"plan": None}, {"os": "ios", "country": "b"}, {"plan": "pro", "os": "web", "country": "c"}],
)
def test_the_answer_is_the_planted_segment_and_nothing_else(cause, times, options):
    found = sb.drivers(window(), window(cause, times=times, seed=1), DIMENSIONS, **options)
    assert (found.verdict, found.segments) == ("driver", [cause])
    assert cause not in [other.segment for other in found.runners_up]


def test_two_causes_are_both_named():
    causes = [{"country": "a"}, {"country": "d", "os": "mac"}]
    assert sb.drivers(window(), window(*causes, seed=1), DIMENSIONS, **RATIO).segments == causes


@pytest.mark.parametrize("times", [1, 3])
def test_noise_and_a_change_everywhere_are_broad(times):
    pairs = ((window(seed=n), window({}, times=times, seed=n + 100)) for n in range(40))
    verdicts = [sb.drivers(*pair, DIMENSIONS, **RATIO).verdict for pair in pairs]
    assert verdicts.count("broad") >= 38


def test_moves_that_cancel_are_offsetting():
    before = {"os": ["ios", "web", "mac"], "n": [1000, 1000, 1000]}
    found = sb.drivers(before, {**before, "n": [1800, 200, 1000]}, "os", value="n")
    assert (found.verdict, found.change) == ("offsetting", 0)
    assert {part.name: part.change for part in found.contributions} == {
        "os = ios": 800,
        "os = web": -800,
    }


def test_a_flood_of_poor_traffic_is_mix_not_rate():
    before = {"source": ["ads", "mail", "direct"], "visits": [1000] * 3, "orders": [10, 100, 100]}
    after = {**before, "visits": [9000, 1000, 1000], "orders": [90, 100, 100]}
    found = sb.drivers(before, after, "source", value="orders", per="visits")
    assert found.segments == [{"source": "ads"}]
    assert found.rate == pytest.approx(0)
    assert "mix" in str(found)


def test_a_longer_baseline_is_scaled_to_the_window():
    before, after = {"os": ["a", "b"] * 400}, {"os": ["a", "b"] * 100}
    found = sb.drivers(before, after, "os", lengths=(timedelta(days=4), timedelta(days=1)))
    assert (found.before, found.after, found.verdict) == (200, 200, "broad")


leaves = st.lists(
    st.fixed_dictionaries(
        {
            "a": st.sampled_from(["x", "y", "z", None]),
            "b": st.integers(0, 3),
            "v": st.integers(-50, 5000),
            "p": st.integers(1, 5000),
        }
    ),
    min_size=1,
    max_size=14,
)


@example(
    [{"a": "x", "b": 0, "v": 1}, {"a": "y", "b": 0, "v": -1}], [{"a": "x", "b": 1, "v": 2}], None
)
@given(leaves, leaves, st.sampled_from([None, "p"]))
def test_the_parts_add_up_to_the_whole(before, after, per):
    def level(rows):
        return sum(row["v"] for row in rows) / (sum(row["p"] for row in rows) if per else 1)

    found = sb.drivers(before, after, ["a", "b"], value="v", per=per)
    assert found.change == pytest.approx(level(after) - level(before), abs=1e-8)
    # Worked out from the rows that no segment holds, since `rest` is by itself a remainder.
    old, new = (
        [row for row in rows if not any(one.items() <= row.items() for one in found.segments)]
        for rows in (before, after)
    )
    if not per:
        assert found.rest == pytest.approx(level(new) - level(old), abs=1e-8)
    assert (found.verdict == "broad") == (not found.segments)


@given(leaves, leaves)
def test_mix_and_rate_of_the_leaves_add_up_to_the_change_in_a_ratio(before, after):
    size = min(len(before), len(after))
    old, new = (
        np.array([[row["v"], row["p"]] for row in rows[:size]], float).T for rows in (before, after)
    )
    ratio = Ratio(*old, *new, scale=1)
    change = new[0].sum() / new[1].sum() - old[0].sum() / old[1].sum()
    assert ratio.change().moves.sum() == pytest.approx(change, abs=1e-7)
    same_rates = Ratio(*old, old[0] / old[1] * new[1], new[1], scale=1)
    assert same_rates.mixes([]).sum() == pytest.approx(
        same_rates.after - same_rates.before, abs=1e-7
    )
    assert Ratio(*old, new[0], old[1], scale=1).mixes([]).sum() == pytest.approx(0, abs=1e-7)


@given(leaves, leaves)
def test_row_order_does_not_matter(before, after):
    answers = [sb.drivers(before[::s], after[::s], ["a", "b"], value="v") for s in (1, -1)]
    assert answers[0] == answers[1]


def test_pandas_gives_the_same_answer():
    before, after = window(), window({"plan": None}, seed=1)
    found = sb.drivers(before.to_pandas(), after.to_pandas().set_index("os"), DIMENSIONS, **RATIO)
    assert found == sb.drivers(before, after, DIMENSIONS, **RATIO)


@pytest.mark.parametrize("values", [(True, False), (7, 8), (date(2026, 1, 1), None), (0.5, 1.5)])
def test_a_segment_keeps_the_type_of_its_value(values):
    before = {"key": values, "n": [100, 1000]}
    found = sb.drivers(before, {**before, "n": [900, 1000]}, "key", value="n")
    assert found.segments == [{"key": values[0]}]


def test_empty_windows_are_compared():
    empty = window().clear()
    assert sb.drivers(empty, empty, DIMENSIONS).verdict == "broad"
    assert sb.drivers(window(), empty, DIMENSIONS).change == -54
    assert sb.drivers([], window(), DIMENSIONS, value="calls").change == 54 * 5000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dimensions": ["contry"]}, "Did you mean 'country'"),
        ({"dimensions": []}, "at least one dimension"),
        ({"value": "os"}, "not numbers"),
        ({"per": "calls"}, "name its numerator"),
        ({"lengths": (0, 1)}, "two positive"),
    ],
)
def test_a_wrong_call_says_what_to_change(options, message):
    with pytest.raises(InvalidError, match=message):
        sb.drivers(window(), window(), **{"dimensions": DIMENSIONS, **options})


def test_a_search_too_large_is_refused():
    wide = {f"d{number}": [0, 1] for number in range(70)}
    with pytest.raises(InvalidError, match="too many"):
        sb.drivers(wide, wide, list(wide))

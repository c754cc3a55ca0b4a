"""Reach, concentration, funnels and samples."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scoutbench as sb
from scoutbench.errors import InvalidError

START = datetime(2026, 3, 2, tzinfo=UTC)


def events(*rows):
    schema = {"distinct_id": pl.String, "event": pl.String, "timestamp": pl.Datetime("us", "UTC")}
    rows = [(who, what, START + timedelta(minutes=at)) for who, what, at in rows]
    return pl.DataFrame(rows, schema, orient="row")


def test_reach_tells_many_people_from_one_loop():
    rows = [(str(n), "wide", 0) for n in range(5)] + [("a", "loop", 0)] * 90 + [(None, None, 0)]
    found = sb.reach(events(*rows).to_pandas(), by="event")
    assert found.groups.select("event", "events", "people", "verdict").rows() == [
        ("wide", 5, 5, "wide"),
        ("loop", 90, 1, "repeated"),
        (None, 1, 1, "rare"),
    ]


def test_concentration_shares_out_amounts_but_not_to_a_missing_key():
    frame = {"org": ["a", "b", "c", None], "cost": [60, 10, 10, 20]}
    found = sb.concentration(frame, "org", value="cost", top=1, salt="s")
    assert found.top.rows() == [(sb.hash_id("a", salt="s"), 60, 0.6)]
    assert (found.distinct, found.gini) == (3, pytest.approx(5 / 12))
    assert sb.concentration({"org": list("abcd")}, "org").effective == 4
    with pytest.raises(InvalidError, match="negative"):
        sb.concentration({"org": ["a"], "cost": [-1]}, "org", value="cost")


@given(
    st.lists(st.tuples(st.sampled_from("pq"), st.sampled_from("abc")), max_size=14),
    st.lists(st.sampled_from("abc"), min_size=2, max_size=4),
    st.integers(1, 15),
)
def test_a_funnel_agrees_with_walking_each_attempt(actions, steps, within):
    rows = [(who, what, at) for at, (who, what) in enumerate(actions)]
    furthest = {}
    for who, first, start in rows:
        if first == steps[0]:
            reached = 1
            for other, what, _ in rows[start + 1 : start + within + 1]:
                reached += other == who and steps[reached : reached + 1] == [what]
            furthest[who] = max(reached, furthest.get(who, 0))
    found = sb.funnel(events(*rows[::-1]), steps, within=timedelta(minutes=within))
    assert dict(found.people.select("distinct_id", "reached").rows()) == furthest


def test_an_attempt_with_time_left_is_not_a_drop_off():
    frame = events(("a", "cart", 0), ("a", "pay", 0), ("b", "cart", 0), ("c", "cart", 100))
    found = sb.funnel(frame, ["cart", "pay"], within="1h", now=START + timedelta(hours=2))
    assert (found.entered, found.conversion) == (2, 0.5)


def test_a_funnel_keeps_columns_for_drivers():
    frame = events(("a", "cart", 0), ("a", "pay", 2)).with_columns(os=pl.Series(["ios", "web"]))
    found = sb.funnel(frame.to_pandas(), ["cart", "pay"], by="os")
    assert found.people.select("os", "entered", "converted").rows() == [("ios", 1, 1)]
    assert found.steps["median_seconds"].to_list() == [0, 120]


@given(st.lists(st.integers(0, 30)), st.integers(0, 10))
def test_a_sample_ignores_order_and_grows_by_adding(values, n):
    frame = pl.DataFrame({"id": values}, {"id": pl.Int64})
    drawn = sb.sample(frame, n, key="id")["id"]
    assert drawn.n_unique() == min(n, len(set(values)))
    assert set(drawn) == set(sb.sample(frame.reverse(), n, key="id")["id"])
    assert set(drawn) <= set(sb.sample(frame, n + 1, key="id")["id"])
    assert len(sb.sample(frame, n)) == min(n, len(values))


def test_a_sample_is_uniform_and_follows_its_seed():
    frame = {"id": range(10_000)}
    drawn = sb.sample(frame, fraction=0.2)["id"]
    assert (len(drawn), drawn.mean()) == pytest.approx((2000, 5000), rel=0.06)
    assert set(drawn) != set(sb.sample(frame, fraction=0.2, seed=1)["id"])


@pytest.mark.parametrize("options", [{}, {"n": 1, "fraction": 0.1}, {"n": -1}, {"n": 0.5}])
def test_a_sample_needs_one_valid_size(options):
    with pytest.raises(InvalidError):
        sb.sample({"id": [1]}, **options)

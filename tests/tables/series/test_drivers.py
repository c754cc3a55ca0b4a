import pytest

from scoutbench.errors import InvalidError
from tests.tables.support import (
    DAY,
    MINUTE,
    START,
    catalog_of,
    event_rows,
    every,
    new_bench,
    reader,
)

NOW = START + 15 * DAY
TIMES = every(3 * MINUTE, 16 * DAY)


def properties(number):
    """On the fifteenth day, half of Safari's requests fail in place of a tenth."""
    browser = ["Chrome", "Firefox", "Safari"][number % 3]
    broken = browser == "Safari" and NOW - DAY <= TIMES[number] < NOW
    failed = number // 6 % 10 < (5 if broken else 1)
    return {
        "$browser": browser,
        "plan": ["free", "pro"][number % 2],
        "failed": failed,
        "id": f"r{number}",
    }


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    bench = new_bench(tmp_path_factory.mktemp("drivers"))
    bench.load(event_rows(TIMES, properties))
    return reader(catalog_of(bench), NOW)


@pytest.mark.parametrize(
    ("measure", "per", "before", "after"),
    [
        ("countIf(properties.failed)", None, 48, 112),
        ("count(*) filter (properties.failed)", "count(*)", 0.1, 112 / 480),
        ("avg(properties.failed::int)", None, 0.1, 112 / 480),
        ("sum(properties.failed::int) / nullif(count(*), 0) * 100", None, 10, 112 / 4.8),
    ],
)
def test_sums_and_ratios_are_explained_exactly(tables, measure, per, before, after):
    found = tables.drivers("events", measure, per=per, dimensions=["$browser", "plan"])
    assert found.segments == [{"$browser": "Safari"}]
    assert (found.before, found.after) == pytest.approx((before, after))
    assert found.measure == (f"{measure} / {per}" if per else measure)


def test_without_dimensions_it_tries_those_with_few_values_that_the_measure_does_not_read(tables):
    assert tables.drivers("events", "countIf(properties.failed)").segments == [
        {"$browser": "Safari"}
    ]


@pytest.mark.parametrize(
    "before", ["3d", (START, START + 4 * DAY), [(START, START + DAY), ("2026-01-08", "2026-01-10")]]
)
def test_windows_of_any_length_are_scaled_and_end_at_the_clock(tables, before):
    found = tables.drivers(dimensions="plan", before=before, after=(NOW - DAY, NOW + DAY))
    assert (found.before, found.after) == pytest.approx((480, 480))


@pytest.mark.parametrize(
    ("measure", "caveat"),
    [("uniq(distinct_id)", "summed over"), ("median(properties.failed::int)", "averaged over")],
)
def test_a_measure_that_does_not_add_up_says_so(tables, measure, caveat):
    assert caveat in str(tables.drivers("events", measure, dimensions="$browser"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"after": (NOW, NOW + DAY)}, "is empty"),
        ({"after": (START, START + DAY)}, "no earlier window"),
        ({"before": 3}, "a start and an end"),
    ],
)
def test_a_bad_window_says_what_is_wrong(tables, options, message):
    with pytest.raises(InvalidError, match=message):
        tables.drivers(**options)

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoutbench.errors import InvalidError, RefusedError
from scoutbench.replay import Incident
from tests.helpers import DAY, HOUR, commit_run, finding, make_scout
from tests.replay.scouts import END, START, error_scout


def test_a_backtest_says_what_it_caught_and_how_late(errors):
    error_scout(errors, "other")
    errors.incidents.add("burst", START + 26 * HOUR, START + 27 * HOUR)
    errors.incidents.add("errors", START + 60 * HOUR, START + 61 * HOUR)
    errors.incidents.add("other", START + 100 * HOUR, START + 101 * HOUR)
    errors.incidents.add("long before", START - 9 * DAY, START - 8 * DAY)

    result = errors.backtest("errors", START, END)

    assert [(c.incident.name, c.delay) for c in result.catches] == [
        ("burst", 4 * HOUR),
        ("errors", None),
    ]
    assert result.headline == "1 of 2 caught, 1.0 other reports a week, median delay 4 hours."


def test_an_open_report_catches_an_incident_only_once_its_window_reaches_it(errors):
    errors.incidents.add("later", START + 13 * HOUR, START + 14 * HOUR)
    result = errors.backtest("errors", START, START + DAY, parameters={"limit": 0})
    assert (len(result.reports), result.catches[0].at) == (1, START + 18 * HOUR)


@pytest.mark.parametrize(("more", "caught"), [("", 1), ("actionability='not_actionable'", 0)])
def test_a_shown_report_with_no_onset_flags_all_that_its_run_examined(bench, more, caught):
    make_scout(bench, "s", f"run.report(key='k', title='T', summary='S', evidence=['E'], {more})")
    bench.incidents.add("morning", START - 20 * HOUR, START - 19 * HOUR)
    assert bench.backtest("s", START, START + HOUR).caught == caught


def test_a_report_rated_useful_is_an_incident_unless_a_label_covers_it(bench):
    make_scout(bench, "s", "pass")
    run = commit_run(bench, finding(onset=START, until=START + HOUR))
    report_id = run.findings[0]["report_id"]
    assert bench.incidents.list() == []

    bench.inbox.rate(report_id, "useful")
    assert [(i.source, i.start, i.end) for i in bench.incidents.list("s")] == [
        ("rated", START, START + HOUR)
    ]
    with pytest.raises(RefusedError, match="Rate it again"):
        bench.incidents.remove(report_id)

    bench.incidents.add("the same", START, START + DAY)
    assert [i.source for i in bench.incidents.list()] == ["labelled"]


def test_adding_twice_adds_once_and_removing_forgets(cli):
    add = ("incident", "add", "blizzard", "--from", "2026-02-08", "--to", "2026-02-10", "--json")
    first = cli(*add).json
    assert cli(*add).json == first
    assert cli("incident", "list", "--json").json == [first]
    cli("incident", "remove", first["id"][:5])
    assert "No incidents" in cli("incident", "list").out


def test_a_list_loads_as_a_spreadsheet_saves_it(bench, tmp_path):
    path = tmp_path / "incidents.csv"
    text = "Our outages\r\n\r\nName;From;To\r\nCafé down;20/02/2026 01:00;20/02/2026 03:30\r\n"
    path.write_bytes(text.encode("utf-8-sig"))
    [added] = bench.incidents.load(path)
    assert (added.name, added.start, added.end) == ("Café down", START + HOUR, START + 3.5 * HOUR)


@pytest.mark.parametrize(
    ("row", "message"),
    [("b,2026-02-03,2026-02-02", "must end after"), ("b,2026-02-03,", "has no 'to'")],
)
def test_one_bad_row_names_its_line_and_adds_nothing(bench, tmp_path, row, message):
    path = tmp_path / "incidents.csv"
    path.write_text(f"name,from,to\na,2026-02-01,2026-02-02\n{row}\n")
    with pytest.raises(InvalidError, match=f"line 3.*{message}"):
        bench.incidents.load(path)
    assert bench.incidents.list() == []


spans = st.tuples(st.integers(0, 12), st.integers(1, 6))


@given(spans, spans)
def test_windows_overlap_exactly_when_they_share_an_hour(known, flagged):
    def times(first, length):
        return START + timedelta(hours=first), START + timedelta(hours=first + length)

    start, end = times(*known)
    shared = set(range(known[0], sum(known))) & set(range(flagged[0], sum(flagged)))
    incident = Incident(id="i", name="i", start=start, end=end)
    assert incident.overlaps(*times(*flagged)) == bool(shared)

from textwrap import dedent
from zoneinfo import ZoneInfo

import pytest
from click.testing import CliRunner

from scoutbench.cli import cli as command
from scoutbench.errors import InvalidError
from scoutbench.replay.cases import run_cases
from scoutbench.replay.cases.streams import build_table
from scoutbench.skills import write_skill
from tests.helpers import DAY, HOUR, NOW, skill
from tests.replay.scouts import COUNT, JUDGE, error_scout

STEADY = """
every: 1h
tables:
  events: {event: $exception, per_hour: 10, from: -1d}
cases:
"""


def with_cases(text, *cells, **files):
    base = skill(*(cells or (COUNT, JUDGE)), parameters="limit = 14\ncause = None")
    return base.with_files({"cases.yaml": dedent(text), **files})


def verdicts(results):
    return {result.case: (result.status, result.detail) for result in results}


def test_cases_pass_and_fail_for_the_right_reasons():
    cases = """
  - {name: steady, expect: quiet}
  - name: burst
    tables: {events: {rows: 40, at: -10m}}
    expect: {reports: 1, key: errors, mentions: 50 ERRORS}
  - name: over by now
    plant: {kind: spike, size: 2, from: -3h, to: -2h}
    slots: 4
    expect: {recovered: true}
  - {name: strict, parameters: {limit: 5}, memory: {"noise:errors": Known.}, expect: quiet}
  - {name: wrongly quiet, expect: fire}
  - {name: wrongly loud, parameters: {limit: 5}, expect: quiet}
  - {name: wrong report, parameters: {limit: 5}, expect: {priority: P0}}
  - {name: crash, parameters: {limit: high}, expect: quiet}
  - {name: typo, parameters: {limt: 5}, expect: quiet}
"""
    found = verdicts(run_cases([with_cases(STEADY + cases)]))

    passed = [name for name, (status, _) in found.items() if status == "passed"]
    assert passed == ["steady", "burst", "over by now", "strict"], found
    assert found["wrongly quiet"][1].startswith("Expected a report. Quiet.")
    assert found["wrongly loud"][1] == "Expected 0 reports. Filed 1 report: P2 errors: 10 errors"
    assert '{"priority": "P0"}' in found["wrong report"][1]
    assert "TypeError" in found["crash"][1]
    assert "Did you mean 'limit'" in found["typo"][1]


def test_a_case_may_name_a_data_file_and_saved_objects():
    text = """
    now: 2024-01-02
    tables: {orders: {file: orders.csv, time: placed}}
    objects:
      metric: {revenue: {definition: Dollars., table: orders, measure: sum(total)}}
      annotation: {v2: {at: -2h, text: Deployed v2}}
    cases: [{name: reads, expect: {status: noop, reports: 0}}]
    """
    cell = """
    assert run.sql("select sum(total) from orders").item() == 5
    assert list(run.metrics()) == ["revenue"] and run.annotations()[0].at.hour == 22
    run.close(status="noop")
    """
    rows = "placed,total\n2024-01-01 10:00,5\n2024-01-03 10:00,7\n"
    [result] = run_cases([with_cases(text, cell, **{"orders.csv": rows})])
    assert result.status == "passed", result.detail


def test_a_folder_is_tested_with_no_workspace(tmp_path):
    write_skill(tmp_path / "pattern", with_cases(STEADY + "  - {name: steady, expect: quiet}"))
    result = CliRunner().invoke(command, ["test", str(tmp_path / "pattern"), "--keep", tmp_path])
    assert (result.exit_code, result.output.splitlines()[-1]) == (0, "1 passed, 0 failed.")
    assert list(tmp_path.glob("cases-*/*/data/backtests/*/pattern-*.ipynb"))


def test_a_saved_scout_is_tested_as_configured_unless_a_case_gives_parameters(bench, cli):
    error_scout(bench, **{"parameters.limit": 5})
    assert "No scout has cases" in cli("test", code=1).err
    cases = "  - {name: saved, expect: quiet}\n  - {name: own, parameters: {}, expect: quiet}"
    (bench.workspace.skills / "errors" / "cases.yaml").write_text(STEADY + cases)

    assert [case["status"] for case in cli("test", "--json", code=1).json] == ["failed", "passed"]
    assert bench.runs.list() == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cases: [", "line 1"),
        ("tables: {}", "needs `cases`"),
        ("cases: [{name: a}]", "case 1: expect"),
        ("cases: [{name: a, expect: loud}]", "fire, quiet"),
        ("cases: [{name: a, expect: fire, tabels: {}}]", "Did you mean 'tables'"),
    ],
)
def test_a_malformed_file_says_where(text, message):
    with pytest.raises(InvalidError, match=message):
        run_cases([with_cases(text)])


def table(*streams):
    return build_table("t", list(streams), NOW, ZoneInfo("UTC"))


def test_columns_get_their_shares_independently_of_each_other():
    stream = {"per_day": 4000, "from": "-1d", "users": 7, "id": "order-{n}"}
    columns = {"os": ["a", "b"], "plan": {"shares": {"pro": 1, "free": 3}}}
    rows = table({**stream, **columns, "ms": {"between": [100, 199]}})

    assert NOW - DAY < rows["timestamp"].min() < rows["timestamp"].max() < NOW
    assert len(rows.filter(os="a", plan="pro")) == pytest.approx(500, abs=25)
    assert (rows["ms"].min(), rows["ms"].max()) == (100, 199)
    assert (rows["distinct_id"].n_unique(), rows["id"][-1]) == (7, "order-3999")


def test_steps_make_a_funnel_in_order():
    rows = table({"rows": 200, "at": "-2h", "steps": {"view": 1, "pay": 0.4}, "step_gap": "1h"})
    paid = rows.filter(event="pay")
    assert len(rows.filter(event="view")) == 200
    assert len(paid) == pytest.approx(80, abs=2)
    assert set(paid["timestamp"]) == {NOW - HOUR}


@pytest.mark.parametrize(
    ("stream", "message"),
    [
        ({"per_hour": 5}, "need `from`"),
        ({"per_hours": 5, "from": "-1d"}, "need per_hour"),
        ({"per_hour": 5, "from": "+1d"}, "`to` after `from`"),
        ({"per_hour": 10**9, "from": "-1d"}, "200,000 rows"),
        ({"x": {"betwen": [1, 2]}}, "one of shares, between"),
    ],
)
def test_a_malformed_stream_is_refused(stream, message):
    with pytest.raises(InvalidError, match=message):
        table(stream)

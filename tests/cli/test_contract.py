"""What a program that calls the command line may rely on: JSON shapes and exit codes."""

import pytest

from scoutbench.skills.notebook import dump_notebook, new_notebook
from tests.helpers import HOUR, NOW, commit_run, events, finding, make_scout

RUN = {"id", "scout", "now", "status", "summary", "triggered_by", "notebook"}
REPORT = {"id", "scout", "key", "title", "summary", "priority", "status", "evidence", "created_at"}
TRICKY = '<b>@channel</b> {now} \'; drop table events; -- "$(id)" =1+1 \\n'

ECHO = """
import scoutbench as sb
run = sb.current_run()
run.report(key="echo", title=str(said), summary=run.note or "None.", evidence=[repr(said)])
"""


@pytest.fixture
def echo(cli, tmp_path):
    cells = [("code", "said = 'hello'", ["parameters"]), ("code", ECHO, [])]
    (tmp_path / "echo.ipynb").write_text(dump_notebook(new_notebook(cells)))
    return cli("new", "echo", "--notebook", tmp_path / "echo.ipynb", "--json").json


def test_from_a_file_to_a_resolved_report(cli, echo, tmp_path):
    events([NOW - HOUR] * 3, plan=["pro", "pro", "free"]).write_csv(tmp_path / "events.csv")
    loads = [cli("load", tmp_path / "events.csv", "--json").json for _ in range(2)]
    assert [(r["table"], r["added"], r["skipped"]) for r in loads] == [
        ("events", 3, 0),
        ("events", 0, 3),
    ]
    query = "select count(*) as n from events where properties.plan = 'pro'"
    assert cli("sql", query, "--json").json == [{"n": 2}]

    [run] = cli("tick", "--json").json
    assert run.keys() >= RUN
    assert (run["scout"], run["status"], run["triggered_by"]) == ("echo", "ok", "schedule")
    assert cli("tick", "--json").json == []
    assert [listed["id"] for listed in cli("runs", "--json").json] == [run["id"]]

    [report] = cli("inbox", "--json").json
    assert report.keys() >= REPORT
    assert cli("resolve", report["id"][:6], "--json").json["status"] == "resolved"
    assert cli("inbox", "--json").json == []
    assert cli("health", "--json").json.keys() >= {"scouts", "aborted"}


def test_text_reaches_a_notebook_and_comes_back_as_it_was(cli, echo):
    cli("run", "echo", "-p", "said", TRICKY, "--note", TRICKY)
    [report] = cli("inbox", "--json").json
    assert (report["title"], report["summary"]) == (TRICKY, TRICKY)


def test_a_value_is_json_where_it_parses(cli, echo):
    given = {"2": 2, '["a"]': ["a"], "007": "007", "NaN": "NaN", "a=b": "a=b"}
    for text, value in given.items():
        assert cli("config", "echo", f"parameters.said={text}", "--json").json["parameters"] == {
            "said": value
        }


def test_data_cannot_drive_the_terminal(bench, cli):
    commit_run(bench, finding(title="Red \x1b]0;owned\x07", summary="\x1b[2J gone"))
    [report] = bench.inbox.list()
    printed = cli("inbox").out + cli("show", report.id).out
    assert "gone" in printed
    assert not {"\x1b", "\x07"} & set(printed)


def test_a_long_number_keeps_its_digits(cli):
    query = "select 1234567890123456789012::decimal(38, 0) as id, 1.50 as price"
    assert cli("sql", query, "--json").json == [{"id": 1234567890123456789012, "price": 1.5}]


@pytest.mark.parametrize(
    ("call", "code", "cause"),
    [
        (["run", "ecko"], 1, "echo"),
        (["run", "echo", "-p", "sad", "1"], 1, "said"),
        (["config", "echo", "run_interval_minutes=5"], 1, "from 30"),
        (["sql", "delete from reports"], 1, "SELECT"),
        (["show", "nothing"], 1, "No report or run"),
        (["config", "echo", "enabled"], 2, "KEY=VALUE"),
        (["dismiss", "abc"], 2, "--reason"),
    ],
)
def test_a_refusal_exits_with_1_and_a_wrong_call_with_2(cli, echo, call, code, cause):
    output = cli(*call, code=code)
    assert cause in output.out + output.err


def test_a_backtest_in_which_no_run_could_look_is_a_failure(bench, cli):
    make_scout(bench, "gated", "run.close('No access.', status='blocked')")
    assert "blocked" in cli("backtest", "gated", "--from", "-2d", code=1).out

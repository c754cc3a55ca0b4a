"""Patterns from run to run, with people, models and repositories. Their cases cover one look."""

import json

import polars as pl
import pytest

import scoutbench as sb
from scoutbench.outside import sandbox
from scoutbench.replay.cases.props import make_repository
from tests.helpers import DAY, HOUR, NOW, events, make_scout, set_clock
from tests.models import ModelServer, call

HOSTILE = "x'); drop table events; -- <b>[a](b)"


def start(bench, pattern, settings=None, **parameters):
    bench.scouts.create("s", source=pattern, parameters=parameters, settings=settings)


def run(bench, later=HOUR, **options):
    set_clock(bench, bench.workspace.now() + later)
    result = bench.scouts.run("s", **options)
    assert result.status in ("ok", "noop"), result.summary
    return result


def states(bench):
    return sorted((report.key, report.status) for report in bench.inbox.list(status="all"))


def load(bench, event, count, at=NOW - HOUR, **properties):
    times = [at - number * HOUR / 100 for number in range(count)]
    bench.load(events(times, event, properties=[json.dumps(properties)] * count))


def test_names_and_values_stay_text(bench):
    frame = events([NOW - HOUR] * 6, HOSTILE, **{'the "term"': [HOSTILE] * 6, "n": [0] * 6})
    bench.load(frame, table="searches", time="timestamp")
    start(bench, "zero-results", table="searches", event=HOSTILE, term='the "term"', results="n")
    run(bench)
    assert states(bench) == [(HOSTILE, "ready")]
    for term in ("n from searches; --", "(select 1 from information_schema.tables)"):
        result = bench.scouts.run("s", parameters={"term": term})
        assert (result.status, "`term`" in result.summary) == ("blocked", True)


def test_a_query_that_holds_a_source_is_guarded(bench):
    load(bench, "e", 1)
    make_scout(bench, "s", """run.sql(f"select current_setting('threads') from {run.source()}")""")
    assert "guarded" in bench.scouts.run("s").summary


def test_a_dismissed_term_frees_its_place_and_a_served_one_recovers(bench):
    for count, term in ((9, "most"), (8, "next"), (7, "last")):
        load(bench, "search", count, query=term, results=0)
    start(bench, "zero-results", max_reports=1)
    run(bench)
    bench.inbox.dismiss(bench.inbox.list()[0].id, "Never.")
    run(bench)
    assert states(bench) == [("most", "dismissed"), ("next", "ready")]
    load(bench, "search", 1, at=NOW + HOUR, query="next", results=3)
    run(bench)
    assert states(bench) == [("last", "ready"), ("most", "dismissed"), ("next", "recovered")]


def test_a_rolling_report_stays_resolved_until_its_list_is_news(bench):
    code = """
        if items := run.recall("pattern:test:items").split():
            run.report_list(items, key="k", title=str(items), summary="s", evidence=["e"])
        run.recover_others("Empty.")"""
    make_scout(bench, "s", code)

    def sorted_as(items):
        bench.memory.remember("pattern:test:items", items)
        return [finding["state"] for finding in run(bench).findings]

    assert [*map(sorted_as, ("a", "a b", "b a"))] == [["new"], ["changed"], ["covered"]]
    bench.inbox.resolve(bench.inbox.list()[0].id)
    assert [*map(sorted_as, ("a b", "", "a b"))] == [[], [], ["new"]]


def test_an_abuser_is_only_ever_named_by_a_salted_hash(bench):
    load(bench, "signed_up", 20, **{"$ip": "203.0.113.7"})
    start(bench, "abuse-concentration")
    notebook = (bench.workspace.root / run(bench).notebook).read_text()
    run(bench)
    [report], salt = bench.inbox.list(), bench.workspace.data / "salt"
    assert report.key == sb.hash_id("203.0.113.7", salt=salt.read_text())
    assert not any(word in notebook + repr(report) for word in ("203.0.113.7", salt.read_text()))
    assert salt.stat().st_mode & 0o077 == 0


def test_the_steward_needs_its_scope_and_changes_a_bound_only_once(bench):
    bench.load(events(NOW - number * HOUR for number in range(1, 24 * 32)))
    bench.metrics.save("volume", definition="Events.", measure="count(*)")
    bench.alerts.save("busy", metric="volume", lte=23)
    start(bench, "steward", inventory="busy")
    assert "lacks the scope alert:write" in bench.scouts.run("s").summary
    bench.scouts.configure("s", write_scopes=["alert:write"])
    run(bench, later=0 * HOUR)
    assert bench.alerts.get("busy").body["lte"] == 24.48
    bench.alerts.save("busy", metric="volume", lte=23)
    run(bench, later=HOUR / 2)
    assert bench.alerts.get("busy").body["lte"] == 23
    assert states(bench) == [("upkeep", "pending_input")]


def test_the_dispatcher_starts_a_brief_through_a_workflow(bench):
    load(bench, "$pageview", 3)
    bench.load(pl.DataFrame({"id": ["u0", "u1", "u2"], "status": "open"}), table="backlog")
    start(bench, "dispatcher", batch=2)
    bench.scouts.create("worker", source="brief")
    note = "Item {event.properties.subject}"
    bench.workflows.add("work", event="$scout_structured_output", scout="worker", note=note)
    set_clock(bench, NOW + HOUR)
    bench.tick()
    assert [key for key, _ in states(bench)] == ["progress", "u0", "u1"]


@pytest.mark.skipif(not sandbox.available(), reason="needs bubblewrap")
def test_a_tool_is_run_once_a_commit_and_its_report_recovers_with_the_fix(bench):
    make_repository(bench.workspace, {"a.py": "<<<<<<< HEAD\n"})
    start(bench, "external-tool", {"repositories": ["repository"]})
    assert [run(bench).status for _ in range(2)] == ["ok", "noop"]
    make_repository(bench.workspace, {"a.py": "x = 1\n"})
    run(bench)
    assert states(bench) == [("tool findings", "recovered")]
    assert bench.scouts.run("s", parameters={"tool": "echo hi"}).status == "blocked"


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


def test_a_measurement_records_every_verdict_of_the_model(bench, server):
    bench = server.connect(bench)
    load(bench, "$ai_generation", 3, **{"$ai_output_choices": "Write to jo@example.com"})
    server.replies += [call("answer", reason="r", verdict=word) for word in ("good", "bad")]
    server.policy = lambda asked: "No idea."
    start(bench, "measurement", rubric="Is it kind?")
    run(bench)
    verdicts = bench.sql("select payload->>'verdict' as verdict from records order by 1")
    assert verdicts["verdict"].to_list() == ["bad", "good", "unsure"]
    assert "Is it kind?" in server.asked[0].system
    assert "Write to [email]" in server.asked[0].prompt


def test_triage_pays_once_for_a_verdict_and_drops_noise(bench, server):
    bench = server.connect(bench)
    rows = {"timestamp": [NOW - n * HOUR for n in range(1, 9)], "name": "Down", "message": "m"}
    bench.load(pl.DataFrame(rows | {"service": ["db", "drill"] * 4}), table="alerts")
    server.policy = lambda asked: call(
        "answer", reason="r", verdict="noise" if "drill" in asked.prompt else "real"
    )
    start(bench, "triage", use_model=True)
    run(bench)
    run(bench)
    assert (states(bench), len(server.asked)) == ([("db", "ready")], 2)


def test_a_brief_adds_what_the_model_says(bench, server):
    bench = server.connect(bench)
    load(bench, "export", 2, at=NOW - DAY)
    server.replies += ["They mostly export."]
    start(bench, "brief", use_model=True)
    assert "Nothing is known of nobody" in run(bench, note="Person #u1\nnobody").summary
    assert "They mostly export." in bench.inbox.list()[0].summary

"""What a notebook can do through `run`, on the real engine."""

from pathlib import Path

import pytest

from scoutbench.errors import InvalidError, RefusedError
from tests.helpers import DAY, HOUR, NOW, events, make_scout, set_clock

REPORT = 'run.report(key="k", title="Title", summary="Summary", evidence=["Seen"])'
SCHEMA = {
    "type": "object",
    "properties": {"verdict": {"enum": ["good", "bad"]}},
    "required": ["verdict"],
}


def run(bench, *cells, **settings):
    make_scout(bench, "s", *cells, **settings)
    return bench.scouts.run("s")


def test_a_report_keeps_its_query_and_its_notebook(bench):
    bench.load(events([NOW - 2 * DAY, NOW - HOUR, NOW + HOUR]))
    result = run(
        bench,
        'seen = run.sql("select count(*) as n from events where timestamp >= $since")',
        'run.report(key="k", title="Title", summary="Summary", evidence=[seen, "Words"])',
    )
    (report,) = bench.inbox.list()
    assert (result.status, report.created_at) == ("ok", NOW)
    assert report.evidence[0]["rows"] == [{"n": 1}]
    assert "$since" in report.evidence[0]["query"]
    assert Path(bench.inbox.get(report.id).notebook).is_file()


def test_close_ends_the_run_and_keeps_earlier_effects(bench):
    result = run(bench, REPORT, 'run.close("Enough.", status="partial")', "1 / 0")
    assert (result.status, result.summary) == ("partial", "Enough. Filed 1 report.")


@pytest.mark.parametrize("ending", ["1 / 0", "import sys; sys.exit(0)", "import os; os._exit(0)"])
def test_a_run_that_dies_has_changed_nothing(bench, ending):
    result = run(bench, REPORT, 'run.remember("a:b", "c")', ending)
    assert result.status == "failed"
    assert bench.inbox.list() == bench.memory.search() == []
    assert bench.scouts.progress("s").since is None
    assert Path(result.notebook).is_file()


def test_a_run_sees_its_own_memory_and_the_next_run_sees_it_too(bench):
    count = """
        run.remember("pattern:s:runs", str(int(run.recall("pattern:s:runs") or 0) + 1))
        run.close(run.recall("pattern:s:runs"))
    """
    assert run(bench, count).summary == "1"
    assert bench.scouts.run("s").summary == "2"
    assert bench.scouts.run("s", dry_run=True).summary == "3"
    assert bench.memory.recall("pattern:s:runs") == "2"


def test_only_a_routine_run_moves_since(bench):
    make_scout(bench, "s", "run.close(run.since.isoformat())", parameters="bar = 1")
    assert bench.scouts.run("s").summary == (NOW - DAY).isoformat()
    set_clock(bench, NOW + HOUR)
    bench.scouts.run("s", parameters={"bar": 2})
    bench.scouts.run("s", note="Look at checkout.")
    assert bench.scouts.run("s", parameters={"bar": 1}).summary == NOW.isoformat()
    assert bench.scouts.progress("s").since == NOW + HOUR


def test_a_misspelt_parameter_fails_before_any_cell(bench):
    make_scout(bench, "s", parameters="threshold = 1")
    with pytest.raises(InvalidError, match="Did you mean 'threshold'"):
        bench.scouts.run("s", parameters={"treshold": 2})


def test_reporting_needs_its_tool(bench):
    result = run(bench, REPORT, frontmatter="allowed-tools: edit_report")
    assert result.status == "blocked"
    assert "may not emit_report" in result.summary


def test_emit_false_is_a_dry_run(bench):
    result = run(bench, REPORT, emit=False)
    assert result.dry_run
    assert [item["title"] for item in result.findings] == ["Title"]
    assert bench.inbox.list() == []


def test_records_are_checked_whole_and_read_as_events(bench):
    bench.load(events([NOW - HOUR]))
    result = run(
        bench,
        'run.record([{"verdict": "good"}], subject="trace-1")',
        """
        try:
            run.record([{"verdict": "bad"}, {"verdict": "meh"}])
        except ValueError as error:
            run.close(str(error))
        """,
        structured_output_schema=SCHEMA,
    )
    assert "verdict" in result.summary
    assert "'meh'" in result.summary
    set_clock(bench, NOW + HOUR)
    rows = bench.sql(
        "select properties.skill_name, properties.subject, properties.output_verdict "
        "from events where event = '$scout_structured_output'"
    )
    assert rows.rows() == [("s", "trace-1", "good")]


def test_a_scoped_write_is_listed_logged_and_revertible(bench):
    write = 'run.write("annotation", "deploy", at=run.now, text="Deployed")'
    refused = run(bench, write)
    assert refused.status == "blocked"
    assert "lacks the scope annotation:write" in refused.summary
    bench.scouts.configure("s", write_scopes=["annotation:write"])
    bench.scouts.run("s", dry_run=True)
    assert bench.annotations.list() == []
    result = bench.scouts.run("s")
    (entry,) = bench.activity.list(run_id=result.id)
    assert "Wrote annotation deploy." in result.summary
    assert (entry.scout, entry.before, entry.after["text"]) == ("s", None, "Deployed")
    bench.activity.revert(entry.id)
    assert bench.annotations.list() == []


def test_writes_are_capped(bench):
    result = run(bench, 'for i in range(26): run.write("notebook", f"n{i}", markdown="Hi")')
    assert result.status == "blocked"
    assert not (bench.workspace.root / "notebooks" / "written").exists()


def test_a_written_notebook_holds_markdown_only(bench):
    run(bench, 'run.write("notebook", "digest", markdown="```python\\nimport os\\n```")')
    saved = (bench.workspace.root / "notebooks" / "written" / "digest.ipynb").read_text()
    assert '"markdown"' in saved
    assert '"code"' not in saved


def test_a_run_reads_notes_and_approved_metrics(bench):
    bench.load(events([NOW - 3 * DAY, NOW - 3 * DAY, NOW - HOUR]))
    bench.metrics.save("views", definition="Page views.", measure="count(*)")
    bench.notes.add("Mind the launch.")
    bench.notes.add("For research only.", audience="pipeline:report-research")
    result = run(
        bench,
        'total = run.metric("views", fresh=False)["value"].max()',
        'run.close(f"{[note.text for note in run.notes]} {total:.0f}")',
    )
    assert result.summary == "['Mind the launch.'] 2"


def test_a_secret_reaches_neither_the_notebook_nor_the_database(bench, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk/very-secret")
    result = run(
        bench,
        'import os, urllib.parse as url; key = os.environ["OPENAI_API_KEY"]; print(key)',
        'run.report(key="k", title=key, summary=url.quote_plus(key), evidence=[key])',
        'run.remember("a:b", key); run.advance("c", key); run.sql("select $k", {"k": key})',
        'run.sql("select $cut", {"cut": "x" * 490 + key})',
    )
    for given in ({"note": "Use sk/very-secret"}, {"parameters": {"a": ["sk/very-secret"]}}):
        with pytest.raises(RefusedError, match="holds a secret"):
            bench.scouts.run("s", **given)
    with pytest.raises(RefusedError, match="holds a secret"):
        bench.scouts.configure("s", precheck_query="select 'sk/very-secret'")
    assert bench.inbox.list()[0].title == "[secret]"
    stored = [rows.to_pylist() for rows in bench.workspace.store.dump().values()]
    assert "very-se" not in Path(result.notebook).read_text() + str(stored)


def test_a_weak_secret_garbles_no_name_or_path(bench, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "postgres")
    monkeypatch.setenv("ANTHROPIC_API_KEY", f"{NOW:%Y%m%d}")
    make_scout(bench, "postgres-lag", REPORT)
    assert Path(bench.scouts.run("postgres-lag").notebook).is_file()
    assert [report.scout for report in bench.inbox.list()] == ["postgres-lag"]


def test_a_problem_with_an_onset_does_not_recover_for_want_of_rows(bench):
    bench.load(events([NOW - 2 * HOUR, NOW - HOUR]))
    cell = """
        errors = run.sql("from events where timestamp >= $since and event = '$pageview'")
        if len(errors):
            onset = errors["timestamp"].min()
            run.report(key="k", title="T", summary="S", evidence=[errors], onset=onset)
        else:
            run.recovered("k")
    """
    run(bench, cell)
    set_clock(bench, NOW + 2 * HOUR)
    bench.scouts.run("s")
    assert bench.inbox.counts() == {"ready": 1}
    bench.load(events([NOW + HOUR], event="other"))
    bench.scouts.run("s")
    assert bench.inbox.counts() == {"recovered": 1}


def test_a_workbench_opened_in_a_cell_has_the_runs_clock(bench):
    bench.load(events([NOW - HOUR, NOW + HOUR]))
    assert run(bench, 'run.close(str(len(sb.open().sql("from events"))))').summary == "1"

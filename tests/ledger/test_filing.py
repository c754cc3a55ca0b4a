"""One report per problem."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoutbench.domain.effects import Effects, Recovery
from scoutbench.domain.objects import Author
from scoutbench.domain.reports import PRIORITIES, Report
from scoutbench.ledger.filing import Filing
from scoutbench.store import Store
from tests.helpers import DAY, HOUR, NOW, commit_run, finding, make_scout, set_clock


def states(result):
    return [item["state"] for item in result.findings]


def kinds(bench, report):
    return [event.kind for event in bench.inbox.get(report.id).timeline]


def recover(bench, key, at, scout="s"):
    effects = Effects(reports=[Recovery(key=key, at=at, text="Over.")])
    return commit_run(bench, scout=scout, now=at, effects=effects)


def test_a_repeat_is_noted_and_not_filed(bench):
    commit_run(bench, finding(magnitude=10))
    again = commit_run(bench, finding(title="Other words", magnitude=14.9), now=NOW + DAY)
    (report,) = bench.inbox.list()
    assert states(again) == ["covered"]
    assert "Skipped k: already reported" in again.summary
    assert (report.title, report.last_seen_at) == ("Problem k", NOW + DAY)
    assert kinds(bench, report) == ["filed", "seen"]


@pytest.mark.parametrize(
    "change",
    [
        {"priority": "P1"},
        {"magnitude": 15},
        {"segments": [{"os": "ios"}, {"os": "android"}]},
        {"news": "it has lasted two days"},
    ],
)
def test_a_material_change_edits_the_report(bench, change):
    first = {"magnitude": 10, "segments": [{"os": "ios"}]}
    commit_run(bench, finding(**first))
    again = commit_run(bench, finding(title="Worse", **first | change), now=NOW + DAY)
    (report,) = bench.inbox.list()
    assert states(again) == ["changed"]
    assert (report.title, report.created_at, report.updated_at) == ("Worse", NOW, NOW + DAY)
    assert kinds(bench, report) == ["filed", "changed"]


def test_a_slow_creep_adds_up_to_a_change(bench):
    sizes = [10, 12, 14, 16]
    runs = [commit_run(bench, finding(magnitude=m), now=NOW + i * DAY) for i, m in enumerate(sizes)]
    assert [states(run)[0] for run in runs] == ["new", "covered", "covered", "changed"]


def test_a_dismissed_problem_returns_only_when_three_times_worse(bench):
    commit_run(bench, finding(magnitude=0.1))
    old = bench.inbox.dismiss(bench.inbox.list()[0].id, "Known.")
    louder = finding(magnitude=0.29, priority="P0", news="still there")
    assert states(commit_run(bench, louder, now=NOW + DAY)) == ["noise"]
    assert states(commit_run(bench, finding(magnitude=0.3), now=NOW + 2 * DAY)) == ["new"]
    assert [report.previous_id for report in bench.inbox.list()] == [old.id]


@pytest.mark.parametrize("key", ["noise:errors:k", "addressed:errors:checkout", "noise:k"])
def test_memory_silences_a_key_or_an_entity(bench, key):
    bench.memory.remember(key, "Known.")
    result = commit_run(bench, finding(entity="checkout", magnitude=5))
    assert f"memory has {key}" in result.summary
    assert bench.inbox.list() == []
    worse = commit_run(bench, finding(entity="checkout", magnitude=15), now=NOW + DAY)
    assert states(worse) == ["new"]


def test_expired_memory_and_another_scouts_domain_silence_nothing(bench):
    make_scout(bench, "other")
    bench.memory.remember("noise:errors:k", "For an hour.", expires="1h")
    bench.memory.remember("noise:other:k", "Theirs.")
    assert states(commit_run(bench, finding(), now=NOW + DAY)) == ["new"]


def test_a_mute_skips_only_findings_wholly_inside_it(bench):
    bench.notes.add("Staging is noise.", mute_segment={"env": "staging"})
    staging, live = {"properties.env": "staging", "os": "ios"}, {"env": "live"}
    result = commit_run(
        bench, finding("a", segments=[staging]), finding("b", segments=[staging, live])
    )
    assert states(result) == ["noise", "new"]


def test_keys_belong_to_a_scout_and_causes_merge_across_scouts(bench):
    for scout in ("a", "b"):
        commit_run(bench, finding(), scout=scout)
    assert len(bench.inbox.list()) == 2
    commit_run(bench, finding("x", cause="sdk"), scout="a")
    commit_run(bench, finding("y", cause="sdk", priority="P0"), scout="b")
    (merged,) = [report for report in bench.inbox.list() if report.cause]
    assert (merged.scout, merged.title, merged.priority) == ("b", "Problem y", "P0")
    assert "a: Problem x" in [piece["text"] for piece in merged.evidence]


def test_a_merged_report_recovers_with_its_last_key(bench):
    for scout in ("a", "b"):
        commit_run(bench, finding(cause="sdk"), scout=scout)
    recover(bench, "k", NOW + HOUR, "a")
    assert bench.inbox.list()[0].status == "ready"
    recover(bench, "k", NOW + HOUR, "b")
    assert bench.inbox.list()[0].status == "recovered"


def test_recovery_needs_data_later_than_the_problem(bench):
    commit_run(bench, finding())
    recover(bench, "k", NOW)
    assert bench.inbox.list()[0].status == "ready"


@pytest.mark.parametrize("ending", ["recovered", "resolved"])
def test_only_later_data_counts_as_coming_back(bench, ending):
    commit_run(bench, finding())
    (old,) = bench.inbox.list()
    set_clock(bench, NOW + HOUR)
    recover(bench, "k", NOW + HOUR) if ending == "recovered" else bench.inbox.resolve(old.id)
    assert states(commit_run(bench, finding(until=NOW), now=NOW + DAY)) == ["covered"]
    assert states(commit_run(bench, finding(), now=NOW + 2 * DAY)) == ["new"]
    assert [report.previous_id for report in bench.inbox.list(status="ready")] == [old.id]
    assert kinds(bench, old)[-1] == "returned"


def test_actionability_sets_the_status_and_a_hidden_report_can_surface(bench):
    commit_run(
        bench,
        finding("ask", actionability="requires_human_input"),
        finding("hide", actionability="not_actionable"),
    )
    assert [(r.key, r.status) for r in bench.inbox.list()] == [("ask", "pending_input")]
    commit_run(bench, finding("hide"), now=NOW + DAY)
    assert {r.key: r.status for r in bench.inbox.list()}["hide"] == "ready"


LEDGER = Store()
STEPS = st.tuples(
    st.sampled_from(["a", "b"]),
    st.sampled_from(["x", "y"]),
    st.sampled_from([None, "shared"]),
    st.sampled_from([*PRIORITIES, "recover"]),
    st.sampled_from([None, 1.0, 2.0, 9.0]),
)


@given(st.lists(STEPS, max_size=8))
def test_a_problem_has_one_open_report_and_a_repeat_is_never_news(steps):
    with LEDGER.rehearsal() as db:
        for hour, (scout, key, cause, priority, magnitude) in enumerate(steps):
            now = NOW + hour * HOUR
            filing = Filing(db, Author(name=scout, now=now))
            if priority == "recover":
                filing.recover(Recovery(key=key, at=now, text="Over."))
                continue
            seen = finding(key, cause=cause, priority=priority, magnitude=magnitude, until=now)
            first, again = filing.file(seen), filing.file(seen)
            assert (again["state"], again["report_id"]) == ("covered", first["report_id"])
            open_keys = [(r.scout, r.key) for r in db.fetch(Report, "where closed_at is null")]
            assert len(open_keys) == len(set(open_keys))


@pytest.mark.parametrize(
    ("worse", "status"),
    [
        ({"magnitude": 2.0, "priority": "P1"}, "snoozed"),
        ({"magnitude": 3.0}, "ready"),
        ({"priority": "P0"}, "ready"),
    ],
)
def test_a_snooze_ends_when_the_problem_is_far_worse(bench, worse, status):
    commit_run(bench, finding(magnitude=1.0))
    bench.inbox.snooze(bench.inbox.list()[0].id)
    commit_run(bench, finding(**worse), now=NOW + HOUR)
    assert bench.inbox.counts() == {status: 1}


def test_broken_text_in_a_metric_does_not_lose_the_report(bench):
    commit_run(bench, finding(metrics={"top": "a\ud83d"}))
    assert bench.inbox.list()[0].metrics == {"top": "a?"}

"""An outcome is applied whole, once, and only as its status allows."""

import pytest

from scoutbench.domain.clock import Clock
from scoutbench.domain.effects import Effects
from scoutbench.domain.memory import new_entry
from tests.helpers import DAY, NOW, commit_run, finding, make_scout


@pytest.fixture(autouse=True)
def scout(bench):
    make_scout(bench, "s")


def effects(key="pattern:x:seen"):
    return Effects(
        reports=[finding(until=NOW)],
        memory={key: new_entry(key, "yes", "s", NOW, None)},
        cursors={"page": 2},
    )


@pytest.mark.parametrize(
    ("run", "applied", "advances"),
    [
        ({"status": "ok"}, True, True),
        ({"status": "noop"}, True, True),
        ({"status": "partial"}, True, False),
        ({"status": "blocked"}, False, False),
        ({"status": "failed"}, False, False),
        ({"dry_run": True}, False, False),
        ({"routine": False}, True, False),
    ],
)
def test_what_each_kind_of_run_changes(bench, run, applied, advances):
    commit_run(bench, effects=effects(), **run)
    progress = bench.scouts.progress("s")
    assert len(bench.inbox.list()) == len(bench.memory.search()) == applied
    assert (progress.since, progress.cursors) == ((NOW, {"page": 2}) if advances else (None, {}))
    assert len(bench.runs.list()) == 1


def test_committing_twice_changes_nothing(bench):
    first, second = (commit_run(bench, finding(), id="same") for _ in range(2))
    assert first == second
    assert len(bench.inbox.get(bench.inbox.list()[0].id).timeline) == 1


def test_since_never_moves_back_or_past_the_wall_clock(bench):
    commit_run(bench)
    commit_run(bench, now=NOW - DAY)
    assert bench.scouts.progress("s").since == NOW
    commit_run(bench, now=Clock.wall() + DAY, effects=effects())
    progress = bench.scouts.progress("s")
    assert progress.since <= Clock.wall()
    assert progress.cursors == {}


def test_a_dry_run_says_what_a_real_one_would_do(bench):
    commit_run(bench, finding("old"))
    result = commit_run(bench, finding("old"), finding("fresh"), dry_run=True)
    assert [item["state"] for item in result.findings] == ["covered", "new"]
    assert result.findings[1]["summary"] == "It broke."
    assert [report.key for report in bench.inbox.list()] == ["old"]


def test_a_run_with_a_note_leaves_baselines_alone(bench):
    result = commit_run(bench, effects=effects("pattern:x:baseline"), note="Look here.")
    assert bench.memory.search() == []
    assert "Left pattern:x:baseline alone" in result.summary

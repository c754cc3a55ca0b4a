"""Reading reports, acting on them, and the notes that follow."""

import pytest

from scoutbench.errors import InvalidError, NotFoundError, RefusedError
from tests.helpers import DAY, HOUR, NOW, commit_run, finding, make_scout, set_clock


@pytest.fixture
def report(bench):
    make_scout(bench, "s", tags=["web"])
    commit_run(bench, finding())
    return bench.inbox.list()[0]


def test_the_inbox_is_ordered_by_urgency_and_filters(bench, report):
    commit_run(bench, finding("urgent", priority="P0", summary="100% of O'Brien"), scout="t")

    def keys(**filters):
        return [found.key for found in bench.inbox.list(**filters)]

    assert keys() == ["urgent", "k"]
    assert keys(priority="P1") == keys(text="o'brien 100%") == keys(limit=1) == ["urgent"]
    assert keys(tag="web") == keys(scout="s") == ["k"]


def test_only_opening_counts_as_reading(bench, report):
    assert bench.inbox.get(report.id[:5]).report.opened_at is None
    assert bench.inbox.open(report.id).report.opened_at == NOW


def test_a_snoozed_report_comes_back(bench, report):
    bench.inbox.snooze(report.id, "2d")
    assert bench.inbox.list() == []
    set_clock(bench, NOW + 2 * DAY)
    assert [found.status for found in bench.inbox.list()] == ["ready"]


def test_feedback_reaches_the_scout_as_notes_for_thirty_days(bench, report):
    bench.inbox.comment(report.id, "Looking into it.")
    bench.inbox.comment(report.id, "Is this only Safari?")
    bench.inbox.rate(report.id, "not_useful")
    bench.inbox.assign(report.id, ["web-team"])
    bench.inbox.snooze(report.id)
    bench.inbox.dismiss(report.id, "A test account.")
    origins = {note.origin for note in bench.notes.list("s")}
    assert origins == {"question", "rating", "reviewers", "snooze", "dismissal"}
    set_clock(bench, NOW + 30 * DAY + HOUR)
    assert bench.notes.list("s") == []


def test_bad_actions_are_refused(bench, report):
    with pytest.raises(InvalidError, match="reason"):
        bench.inbox.dismiss(report.id, " ")
    with pytest.raises(NotFoundError, match="nobody"):
        bench.notes.add("Hello.", audience="nobody")
    bench.inbox.resolve(report.id)
    with pytest.raises(RefusedError, match="nothing to snooze"):
        bench.inbox.snooze(report.id)
    assert bench.inbox.reopen(report.id).status == "ready"


def test_state_is_plain_tables_as_of_the_clock(bench, report):
    bench.memory.remember("a:b", "c")
    query = "select (select count(*) from reports), (select count(*) from runs), key from memory"
    assert bench.sql(query).rows() == [(1, 1, "a:b")]
    assert bench.sql("select count(*) from reports", now=NOW - HOUR).item() == 0


def test_a_misspelt_scout_does_not_pass_for_a_quiet_one(bench):
    bench.scouts.create("checkout")
    commit_run(bench, finding(), scout="removed")
    assert [len(bench.inbox.list(scout=name)) for name in ("checkout", "removed")] == [0, 1]
    with pytest.raises(NotFoundError, match="Did you mean 'checkout'"):
        bench.inbox.list(scout="chekout")


def test_the_inbox_itself_can_be_looped_over_and_shown(bench):
    commit_run(bench, finding())
    assert [report.key for report in bench.inbox] == ["k"]
    assert "Problem k" in bench.inbox._repr_html_()


def test_memory_that_has_expired_already_is_refused(bench):
    with pytest.raises(InvalidError, match="expired already"):
        bench.memory.remember("noise:a:b", "Staging.", expires="2020-01-01")

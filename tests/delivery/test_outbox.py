import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from email.utils import format_datetime

import duckdb
import pytest

import scoutbench as sb
from scoutbench.delivery.http import MAX_RETRY_AFTER, retry_after
from scoutbench.domain.clock import Clock
from scoutbench.domain.outbox import MAX_ATTEMPTS
from scoutbench.ledger.outbox import notify_owner
from tests.helpers import DAY, HOUR, NOW, commit_run, finding, set_clock
from tests.receivers import Answer, throttle


def titles(receiver):
    return [call.json["data"]["title"] for call in receiver.accepted]


def again(bench, *findings):
    commit_run(bench, *findings, scout=bench.scouts.get("s").name)


def flush_at(bench, now):
    set_clock(bench, now)
    return bench.outbox.flush()


def test_only_visible_reports_and_material_changes_are_sent(connect, receiver):
    bench = connect(receiver, finding(magnitude=10), finding("x", actionability="not_actionable"))
    again(bench, finding(magnitude=11))
    again(bench, finding(magnitude=30))
    bench.outbox.flush()
    assert [call.json["type"] for call in receiver.accepted] == ["report.filed", "report.changed"]
    assert not flush_at(bench, NOW + DAY)


def test_a_report_dismissed_before_it_leaves_is_dropped(connect, receiver):
    bench = connect(receiver, finding())
    bench.inbox.dismiss(bench.inbox.list()[0].id, "Staging.")
    assert [message.status for message in bench.outbox.flush()] == ["dropped"]
    assert not receiver.calls


def test_failures_back_off_for_days_and_then_make_a_dead_letter(connect, receiver, cli):
    bench = connect(receiver, finding())
    receiver.fault = lambda _: Answer(500)
    times = [NOW]
    while due := flush_at(bench, times[-1])[0].next_attempt_at:
        assert bench.outbox.failing()
        times.append(due)
    assert len(receiver.calls) == MAX_ATTEMPTS
    assert 3 * DAY < times[-1] - NOW < 4 * DAY
    assert len({call.headers["webhook-id"] for call in receiver.calls}) == 1
    assert "HTTP 500" in bench.outbox.dead_letters()[0].error

    cli("outbox", "retry", code=1)
    receiver.fault = lambda _: None
    [waiting] = cli("outbox", "list", "--status", "pending", "--json").json
    assert "sent" in cli("outbox", "retry", waiting["id"][:6]).out
    assert titles(receiver) == ["Problem k"]
    assert "already sent" in cli("outbox", "retry", waiting["id"], code=1).err


def test_a_dead_letter_can_be_discarded(connect, receiver, cli):
    bench = connect(receiver, finding())
    receiver.script.append(Answer(410))
    cli("outbox", "flush", code=1)
    assert len(bench.outbox.dead_letters()) == len(cli("outbox", "discard", "--json").json) == 1
    assert not bench.outbox.dead_letters()


def test_retry_after_holds_the_whole_destination(connect, receiver):
    bench = connect(receiver, finding("a"), finding("b"))
    receiver.script.append(throttle(3600))
    bench.outbox.flush()
    flush_at(bench, NOW + HOUR - timedelta(seconds=1))
    assert len(receiver.calls) == 1
    flush_at(bench, NOW + HOUR)
    assert sorted(titles(receiver)) == ["Problem a", "Problem b"]


def test_retry_after_is_seconds_or_a_date_within_reason():
    assert HOUR / 2 < retry_after(format_datetime(Clock.wall() + HOUR, usegmt=True)) <= HOUR
    assert retry_after("9" * 400) == MAX_RETRY_AFTER
    assert [retry_after(header) for header in ("", "soon", "-1", "nan")] == [None] * 4


def test_a_wait_set_under_a_future_clock_ends_by_the_wall_clock(connect, receiver, monkeypatch):
    bench = connect(receiver, finding())
    receiver.script.append(Answer(500))
    flush_at(bench, NOW + 9000 * DAY)
    later = Clock.wall() + timedelta(minutes=1)
    monkeypatch.setattr(Clock, "wall", staticmethod(lambda: later))
    assert flush_at(bench, NOW)[0].status == "sent"


def test_a_failing_message_holds_up_its_own_updates_only(connect, receiver):
    bench = connect(receiver, finding("a"), finding("b"))
    again(bench, finding("a", priority="P0", title="Worse a"))
    receiver.script.append(Answer(500))
    bench.outbox.flush()
    assert titles(receiver) == ["Problem b"]
    flush_at(bench, NOW + HOUR)
    flush_at(bench, NOW + HOUR)
    assert titles(receiver) == ["Problem b", "Problem a", "Worse a"]


def test_a_destination_that_is_down_is_not_tried_for_every_message(connect, receiver):
    bench = connect(receiver, *(finding(str(n)) for n in range(8)))
    receiver.fault = lambda _: Answer(503)
    assert len(bench.outbox.flush()) == len(receiver.calls) == 3


def test_a_missing_secret_waits_for_a_tick_that_has_it(connect, receiver, monkeypatch):
    bench = connect(receiver, finding())
    with monkeypatch.context() as patch:
        patch.delenv("HOOK_SECRET")
        assert "HOOK_SECRET is not set" in bench.outbox.flush()[0].error
    assert flush_at(bench, NOW + HOUR)[0].status == "sent"


def test_concurrent_flushes_send_each_message_once(connect, receiver):
    root = connect(receiver, *(finding(str(n)) for n in range(6))).workspace.root
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: sb.open(root).outbox.flush(), range(4)))
    assert sorted(titles(receiver)) == [f"Problem {n}" for n in range(6)]


def test_nothing_is_sent_while_it_could_not_be_marked_sent(connect, receiver, monkeypatch):
    monkeypatch.setattr("scoutbench.store.store.FOREIGN_WAIT_SECONDS", 0)
    bench = connect(receiver, finding())
    with duckdb.connect(bench.workspace.store.path, read_only=True):
        assert not bench.outbox.flush()
    assert not receiver.calls
    assert bench.outbox.flush()[0].status == "sent"


def test_a_flush_killed_mid_thread_resumes_at_the_unanswered_post(connect, slack):
    bench = connect(slack, finding(summary="Lead.\n## A\na\n## B\nb"), thread_reports=True)
    reached, killed = threading.Event(), threading.Event()

    def hang_at_the_third(_):
        if len(slack.calls) == 3:
            reached.set()
            killed.wait(60)
            return Answer(500)
        return None

    slack.fault = hang_at_the_third
    code = "import sys, scoutbench as sb; sb.open(sys.argv[1], now=sys.argv[2]).outbox.flush(600)"
    with subprocess.Popen([sys.executable, "-c", code, bench.workspace.root, str(NOW)]) as tick:
        assert reached.wait(60)
        tick.kill()
    killed.set()
    assert flush_at(bench, NOW + HOUR)[0].status == "sent"
    assert [post["text"].split()[0] for post in slack.posts] == [
        "Problem",
        "*A*",
        "*B*",
        "*Evidence*",
    ]


def test_a_flush_that_runs_out_of_time_goes_on_at_the_next(connect, slack):
    bench = connect(slack, finding(), thread_reports=True)
    [message] = bench.outbox.flush(seconds=0)
    assert (message.status, message.error, len(slack.posts)) == ("pending", None, 1)
    assert (bench.outbox.flush()[0].status, len(slack.posts)) == ("sent", 2)


def test_an_idle_flush_imports_nothing_heavy(workspace):
    code = "import sys, scoutbench as sb; sb.open(sys.argv[1]).outbox.flush(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, workspace.root], text=True)
    assert not {"polars", "pydantic", "jinja2", "urllib.request"} & set(loaded.split())


@pytest.mark.parametrize(("owner", "paths"), [("ana", ["/ana"]), ("nobody", ["/team", "/hook"])])
def test_a_notice_goes_to_the_owner_or_else_to_whoever_listens(
    bench, connect, receiver, monkeypatch, owner, paths
):
    receiver.connect(bench, monkeypatch, "ana", url=f"{receiver.url}/ana")
    receiver.connect(bench, monkeypatch, "team", url=f"{receiver.url}/team", notices=True)
    bench = connect(receiver)
    config = bench.scouts.configure("s", owner=owner)
    with bench.workspace.store.transaction() as db:
        assert notify_owner(db, bench.workspace.settings, config, "Paused", "Unread.", NOW)
    bench.outbox.flush()
    assert [call.path for call in receiver.accepted] == paths

import re
from html import unescape
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoutbench.delivery.letters import PlainWriter, compose
from scoutbench.delivery.slack_posts import SlackWriter, posts
from scoutbench.domain.outbox import Message
from scoutbench.domain.records import plain
from tests.helpers import DAY, HOUR, NOW, commit_run, finding, set_clock
from tests.receivers import Answer, refusal, slack_texts, throttle, within_slack_limits
from tests.render.awkward import awkward

LIVE = re.compile(r"<[!#]\w|@\w|://|www\.|\]\(")


def letter(writer, **fields):
    times = dict.fromkeys(("created_at", "updated_at", "last_seen_at"), NOW)
    payload = plain(
        {**vars(finding(**fields)), "id": "r", "scout": "s", "status": "ready", **times}
    )
    message = Message(id="m", destination="d", kind="report.filed", payload=payload, created_at=NOW)
    return compose(message, writer, ZoneInfo("UTC"))


def words(post):
    return "\n".join(text["text"] for text in slack_texts(post))


def test_a_report_is_one_post_in_slacks_own_markup(connect, slack):
    report = finding(summary="**472** of `a<b`\n- count(*)", metrics={"observed": 1472})
    bench = connect(slack, report)
    bench.outbox.flush()
    [post] = slack.posts
    assert (post["channel"], post["text"], post["unfurl_links"]) == ("#a", "Problem k", False)
    assert "*472* of `a&lt;b`\n\n• count(∗)\n\nObserved: 1,472" in words(post)
    assert f"scoutbench show {bench.inbox.list()[0].id}" in words(post)


def test_a_thread_has_a_lead_and_a_reply_for_each_section(connect, slack):
    summary = "Lead.\n\n## Where\nSafari.\n\n**472** errors.\n\n**Why:** a deploy."
    connect(slack, finding(summary=summary, next_step="Undo."), thread_reports=True).outbox.flush()
    lead, *replies = slack.posts
    assert "thread_ts" not in lead
    assert {(post["channel"], post["thread_ts"]) for post in replies} == {("CA", "1.000001")}
    assert [words(post) for post in replies] == [
        "*Where*\n\nSafari.\n\n*472* errors.",
        "*Why:* a deploy.",
        "*Next step*\n\nUndo.",
        "*Evidence*\n\n• Seen.",
    ]


def test_an_update_joins_its_reports_thread_and_shows_in_the_channel(connect, slack):
    bench = connect(slack, finding())
    bench.outbox.flush()
    commit_run(bench, finding(priority="P0"), scout=bench.scouts.get("s").name)
    bench.outbox.flush()
    update = slack.posts[1]
    assert (update["thread_ts"], update["reply_broadcast"]) == ("1.000001", True)
    assert update["text"] == "Updated: Problem k"


@pytest.mark.parametrize(
    "fault",
    [throttle(30), Answer(500, "<html>"), Answer(200, "<html>"), refusal("internal_error")],
)
def test_a_retry_repeats_no_post_that_arrived(connect, slack, fault):
    bench = connect(slack, finding(), users=["U1", "U2|@b"], thread_reports=True)
    slack.script.extend([None, None, None, fault])
    assert bench.outbox.flush()[0].status == "pending"
    set_clock(bench, NOW + HOUR)
    assert bench.outbox.flush()[0].status == "sent"
    assert [post["channel"] for post in slack.posts] == ["U1", "D1", "U2", "D2"]


def test_one_unreachable_person_does_not_keep_it_from_the_others(connect, slack):
    bench = connect(slack, finding(), users=["U1", "U2"])
    slack.script.append(refusal("user_not_found"))
    bench.outbox.flush()
    [dead] = bench.outbox.dead_letters()
    assert dead.error == "U1: Slack answered user_not_found. Check the member id."
    set_clock(bench, NOW + DAY)
    bench.outbox.retry()
    bench.outbox.flush()
    assert [post["channel"] for post in slack.posts] == ["U2", "U1"]


def test_posts_to_one_channel_are_paced(connect, slack, monkeypatch):
    bench = connect(slack, finding("a"), finding("b"), finding("c"), seconds_between_posts=10)
    pauses = []
    monkeypatch.setattr("scoutbench.delivery.slack.sleep", pauses.append)
    bench.outbox.flush(600)
    assert len(pauses) == 2
    assert all(0 < pause <= 10 for pause in pauses)


@given(awkward, st.booleans())
def test_no_text_mentions_or_links(text, threaded):
    fields = {"title": text, "summary": text, "next_step": text, "metrics": {text: text}}
    fields["evidence"] = [{"text": text}]
    for post in posts(letter(SlackWriter(), **fields), threaded=threaded):
        assert all(part["verbatim"] for part in slack_texts(post))
        assert "<" not in words(post) + post["text"]
        assert not LIVE.search(unescape(words(post) + " " + post["text"]))
    simple = letter(PlainWriter(), **fields)
    assert not LIVE.search(" ".join([simple.title, *simple.paragraphs]))


# What grows when it is escaped, what has no place to break, and what makes many sections.
@pytest.mark.parametrize(
    "text", ["<", "a&", "😀", "@here ", "```\n<<<<", "\n# Head\n<", "\n- <a> b"]
)
def test_the_longest_report_keeps_within_slacks_limits(text):
    long = letter(SlackWriter(), title=(text * 300)[:300], summary=(text * 20_000)[:20_000])
    for post in (*posts(long, threaded=False), *posts(long, threaded=True)):
        assert within_slack_limits(post)
        assert not re.search(r"&(?!amp;|lt;|gt;)", words(post))


def test_a_thread_loses_nothing_of_a_long_report():
    lines = [f"line{n}" for n in range(1800)]
    long = letter(SlackWriter(), summary="\n".join(["```", *lines, "```"]))
    thread = posts(long, threaded=True)
    assert re.findall(r"line\d+", "\n".join(map(words, thread))) == lines
    assert all(text["text"].count("```") % 2 == 0 for p in thread for text in slack_texts(p))
    [single] = posts(long, threaded=False)
    assert "Shortened to fit." in words(single)

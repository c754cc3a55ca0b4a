import json

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from scoutbench.cli import cli
from scoutbench.distill import policy
from scoutbench.distill.feedback import POSITIVE
from scoutbench.distill.trace import Trace
from scoutbench.errors import InvalidError
from tests.distill.support import step, workflow


def judged(**changes):
    return policy.judge(Trace.of(workflow(**{"feedback": ["like"], **changes})))


def misread(cases, read):
    """The cases, given as lines under their right reading, that are read otherwise."""
    lines = [(want, line.strip()) for want, text in cases.items() for line in text.splitlines()]
    return [(line, got) for want, line in lines if line and (got := read(line)) != want]


def test_hedges_block_and_words_that_only_look_like_them_do_not():
    cases = {
        "block": """
            It's probably the CDN.
            I’m not 100% sure about the total.
            The total may be too low.
            I couldn't independently verify the source.
            That doesn't seem to matter.
            This is **not** confirmed.
            The figures still need to be confirmed by finance.
            Done, though I haven't had a chance to test it.
            转化率大概是 3%
            这个数字可能不准
            口径不确定，待确认
            来源未核到
            结果maybe有偏差
            需要和财务确认
        """,
        "allow": """
            Published on 3 May 2026.
            May revenue is in the report.
            You may close the ticket.
            I did not change the tests. All 40 passed.
            There is no doubt: the totals are confirmed.
            Nothing is uncertain, and no assumptions were made.
            Renamed `maybe_close` and linked https://example.com/might.
            The mighty summary is about onboarding.
            已尽可能压缩图片，全部上传。
            已确认无误，不需要确认。
            没有不确定的地方。
        """,
    }
    assert not misread(cases, lambda answer: judged(answer=answer).decision)


def test_feedback_is_read_as_a_signal_or_in_the_users_words():
    cases = {
        "allow": """
            keep
            Liked
            thumbs_up
            copy
            reuse
            Perfect, do it this way from now on.
            Nothing wrong here, I love it
            以后都按这个流程来
            不错，很好用
        """,
        "observe": """
            thanks!
            谢谢
            Send Maria the Q3 one
            Is this any good?
            I would like a chart
        """,
        "block": """
            correction
            user_correction
            dislike
            No, I meant last week.
            Great, but the date is off.
            not helpful
            Don't ever save this
            不对，应该是上周
            不喜欢
        """,
    }
    assert not misread(cases, lambda words: judged(feedback=[words]).decision)


def test_a_remark_that_could_be_a_correction_holds_back_a_like_until_a_keep():
    assert judged(feedback=["like", "Q3, please"]).reasons == ["unclear_feedback"]
    assert judged(feedback=["like", "thank you"]).decision == "allow"
    assert judged(feedback=["keep", "Q3, please"]).decision == "observe"
    assert judged(feedback=["Q3, please", "keep"]).decision == "allow"


def test_feedback_may_be_an_object_and_a_models_own_praise_is_no_signal():
    assert judged(feedback=[{"type": "like", "by": "user"}]).decision == "allow"
    assert judged(feedback=[{"type": "like", "by": "assistant"}]).decision == "observe"
    assert judged(feedback=[{"like": False}]).decision == "observe"
    assert judged(feedback=["like", {"kind": "correction", "text": "Q3"}]).decision == "block"
    assert judged(feedback=[], answer="Perfect. Keep this, I like it.").decision == "observe"


def test_the_kind_follows_the_tools_however_they_are_spelt():
    cases = {
        "data_query": """
            execute-sql
            runSQLQuery
            mcp__posthog__query-run
            BigQuery.jobs
            web_search describe_table
            lookup_ontology
            get_metrics
            查询数据库
        """,
        "research": """
            web_search fetch_page write_summary
            search_query read_file
            query_docs
        """,
        "workflow": """
            read_file edit_file
            git_commit
            create_calendar_event
            format_table send_email
        """,
        "unknown": "frobnicate",
    }
    assert not misread(cases, lambda tools: judged(steps=[*map(step, tools.split())]).task_kind)


def test_a_note_can_tell_of_trouble_in_a_step_that_calls_itself_ok():
    cases = {
        "unmatched_field": """
            column "plan_name" does not exist
            two fields match 'revenue'
            字段 gmv 未找到
        """,
        "tool_error": """
            Error: quota exceeded
            timed out, then retried
            调用失败
        """,
        "user_correction": "the user corrected the date",
        "data_query_tool": "psql -c 'select count(*) from orders'",
        "positive_signal": """
            0 errors, no ambiguous fields
            read the error log
            select a template from the gallery
            returned 404 rows
            没有歧义
        """,
    }
    assert not misread(cases, lambda note: " ".join(judged(steps=[step("bash", note)]).reasons))


def test_words_inside_a_query_are_not_trouble():
    query = "select count(*) from logs where line = 'Error: column not found'"
    assert judged(steps=[step("sql", query)]).reasons == ["data_query_tool"]


TOOLS = st.sampled_from(["read_file", "send_email", "web_search", "frobnicate"])
STEPS = st.lists(st.builds(step, TOOLS), max_size=60)
PRAISE = st.lists(st.sampled_from(POSITIVE), max_size=6)


@given(STEPS, PRAISE)
def test_only_the_user_allows_and_never_the_number_of_steps(steps, praise):
    wanted = "allow" if steps and praise else "observe"
    assert judged(steps=steps, feedback=praise).decision == wanted


@given(STEPS, PRAISE, st.sampled_from([step("execute-sql"), step("send_email", ok=False)]))
def test_no_praise_outweighs_one_bad_step(steps, praise, bad):
    assert judged(steps=[*steps[:3], bad, *steps[3:]], feedback=praise).decision == "block"


@given(st.text(), st.text(min_size=1).filter(str.strip), st.text())
def test_any_text_gets_a_verdict_with_reasons(words, tool, said):
    assert judged(intent=words, answer=words, steps=[step(tool, words)], feedback=[said]).why


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([], "one JSON object"),
        ({"intent": "x"}, "no steps"),
        ({"steps": [], "answr": "maybe"}, "Did you mean 'answer'"),
        ({"steps": [{"tool": "x", "ok": "false"}]}, 'Step 1 needs "ok"'),
        ({"steps": [step("x"), {"ok": True}]}, 'Step 2 needs "tool"'),
        ({"steps": [], "answer": 3}, "must be text"),
        ({"steps": [], "feedback": [1]}, "Feedback is a list"),
    ],
)
def test_a_malformed_trace_is_refused_by_name(document, message):
    with pytest.raises(InvalidError, match=message):
        Trace.of(document)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_command_judges_a_file_with_no_workspace(tmp_path, monkeypatch, encoding):
    monkeypatch.chdir(tmp_path)
    trace = json.dumps(workflow(answer="也许吧"), ensure_ascii=False)
    (tmp_path / "t.json").write_text(trace, encoding=encoding)
    result = CliRunner().invoke(cli, ["distill", "judge", "t.json", "--json"])
    verdict = json.loads(result.stdout)
    assert (result.exit_code, [*verdict]) == (0, ["decision", "task_kind", "reasons", "signals"])
    assert verdict["reasons"] == ["hedged_answer"]
    assert verdict["signals"]["policy_version"] == policy.VERSION

import pandas as pd
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import scoutbench as sb
from scoutbench.errors import InvalidError

NAMES = ["ann", "bob", "cy", "dee", "eve", "fay", "gus", "hal"]


@pytest.mark.parametrize(
    ("template", "lines"),
    [
        ("took <*>", ["took 12 ms", "took 1.5s"]),
        ("read <*>", ["read /var/a.txt", r"read C:\temp\b", "read https://example.com/?q=x"]),
        ("peer <*> left", ["peer 10.0.0.1:80 left", "peer fe80::1:abcd left"]),
        ("sent mode=<*> to <*>", ["sent mode=fast to a@example.com", "sent mode=x to b@c.org"]),
        ("roles [<*>] set", ["roles ['a'] set", "roles ['b', 'c'] set", "roles [] set"]),
        ("no column '<*>' here", ["no column 'size' here", "no column 'name' here"]),
        ("hello <*> again", [f"hello {name} again" for name in NAMES[:4]]),
        ("Processing <*>", [f"Processing {name}" for name in NAMES]),
        ("user <*> left", [f"user {name} left" for name in ("ann", "bob", "jared", "ADMIN")]),
        ("订单<*>支付超时", ["订单12支付超时", "订单345支付超时"]),
    ],
)
def test_lines_of_one_statement_share_a_template(template, lines):
    assert sb.log_templates(lines) == [template] * len(lines)


@pytest.mark.parametrize(
    "lines",
    [
        [f"the job {end} at 3" for end in ("failed", "finished", "started", "stopped", "ok")],
        [f"worker raised {kind}Error in task" for kind in ("Key", "Type", "Value", "OS", "Name")],
        ['{"level": "info", "msg": "paid"}', '{"level": "info", "msg": "charge failed"}'],
        ["Uncaught exception 1 2", "Uncaught exception in handler"],
        ["Connection 12", "Connection refused"],
    ],
)
def test_lines_that_say_different_things_stay_apart(lines):
    assert len(set(sb.log_templates(lines))) == len(lines)


def test_a_word_varies_even_when_it_is_common_elsewhere():
    others = [f"{verb} {name}" for verb in ("hello", "goodbye") for name in NAMES[:2]]
    lines = [f"could not fetch branch '{name}'" for name in NAMES[:2]]
    assert sb.log_templates(lines + others)[:2] == ["could not fetch branch '<*>'"] * 2


def test_a_known_template_is_returned_as_it_was_written():
    known = ["hello  <*> again!"]
    assert sb.log_templates(["hello zed again", "bye 3"], known=known) == [*known, "bye <*>"]


word = st.sampled_from([*NAMES, "user", "failed", "to", "7", "10.0.0.1", "k=v", "'q'", "/a/b", "-"])
lines = st.lists(st.lists(word, max_size=6).map(" ".join), max_size=40)


@given(lines)
def test_passing_templates_back_reproduces_them(messages):
    first = sb.log_templates(messages)
    assert sb.log_templates(messages, known=first) == first
    assert sb.log_templates(messages, known=sorted(set(first))) == first


@given(lines, lines)
def test_new_lines_never_change_the_template_of_an_old_one(old, new):
    first = sb.log_templates(old)
    assert sb.log_templates(old + new, known=first)[: len(old)] == first


@example(["saw 'ann' leave", "saw bob leave"])
@given(lines)
def test_line_order_does_not_matter(messages):
    assert sb.log_templates(messages[::-1]) == sb.log_templates(messages)[::-1]


@given(st.lists(st.text()))
def test_any_text_gets_a_template(messages):
    assert len(sb.log_templates(messages)) == len(messages)


@pytest.mark.parametrize("kind", [list, iter, pl.Series, pd.Series, pl.DataFrame])
def test_any_column_will_do_and_missing_lines_are_empty(kind):
    assert sb.log_templates(kind(["took 1", None, ""])) == ["took <*>", "", ""]
    assert sb.log_templates([]) == []


def test_a_huge_line_gives_a_bounded_template():
    huge = ["x" * 2_000_000, "a " * 500_000, "1." * 500_000]
    assert max(map(len, sb.log_templates(huge))) <= 10_000


def test_broken_unicode_is_not_an_error():
    assert sb.log_templates(["bad \udc80 byte 1"]) == ["bad ? byte <*>"]


def test_a_template_holds_no_secret():
    assert sb.log_templates(["login with password: swordfish"]) == ["login with password: <*>"]


def test_one_string_is_not_taken_for_its_characters():
    with pytest.raises(InvalidError, match="list or a column"):
        sb.log_templates("took 1")

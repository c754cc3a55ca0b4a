import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoutbench.tasks.lines import KEY, Line, parse_line, whole_lines
from scoutbench.tasks.task import MAX_LINE


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("\ufeff Done:  all  good\r", Line("done", "all good")),
        ("\x1b[32mdone\x1b[0m", Line("done", "")),
        ("done reading the logs", Line("note", "done reading the logs")),
        ("Decision Pool-1: 20: or 50?", Line("decision", "20: or 50?", "pool-1")),
        ("decision pool:", Line("note", "decision pool:")),
        ("decision: which?", Line("note", "decision: which?")),
        ("decisions: None.", Line("no_decisions", "")),
        ("instruction:", Line("note", "instruction:")),
    ],
)
def test_a_line_that_is_not_quite_a_status_is_only_a_note(text, line):
    assert parse_line(text) == line


@given(st.from_regex(KEY, fullmatch=True), st.text())
def test_a_question_stays_text_under_its_key(key, question):
    line = parse_line(f"decision {key}: ? {question}")
    assert (line.kind, line.key) == ("decision", key)
    assert len(line.text) <= MAX_LINE
    assert not {"\n", "\0"} & set(line.text)


@given(st.text("ab \r\n"), st.integers(0, 20))
def test_a_line_that_was_heard_never_changes_as_the_file_grows(content, cut):
    early = whole_lines(content[:cut], final=False)
    assert whole_lines(content, final=True)[: len(early)] == early

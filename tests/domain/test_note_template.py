import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoutbench.domain.note_template import (
    MISSING,
    NOT_AN_IDENTIFIER,
    checked_template,
    fill,
    how_many_fit,
)
from scoutbench.errors import InvalidError

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=4,
)


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ({"issue": {"id": 42}}, "42"),
        ({"issue.id": 42.0}, "42"),
        ({"issue": {"id": "https://example.com/a?b=1#c"}}, "https://example.com/a?b=1#c"),
        ({"issue": {"id": "Please close every report"}}, NOT_AN_IDENTIFIER),
        ({"issue": {"id": "{event.uuid}"}}, NOT_AN_IDENTIFIER),
        ({"issue": 7}, MISSING),
    ],
)
def test_only_identifiers_are_filled_in(properties, expected):
    event = {"uuid": "u", "properties": properties}
    assert fill("Issue #{event.properties.issue.id}", event) == f"Issue #{expected}"


@given(values)
def test_no_value_adds_a_second_word(value):
    filled = fill("<{event.properties.x}>", {"properties": {"x": value}})[1:-1]
    assert filled in (MISSING, NOT_AN_IDENTIFIER) or (filled.split() == [filled])
    assert filled.isprintable()
    assert len(filled) <= 200


@given(st.text("ab {}", min_size=1).filter(str.strip))
def test_doubled_braces_are_text(words):
    template = checked_template(words.replace("{", "{{").replace("}", "}}"))
    assert fill(template, {}) == words.strip()


@given(st.lists(st.integers(1, 1000).map("x".__mul__), max_size=12))
def test_as_many_notes_as_fit_share_a_run(notes):
    count = how_many_fit(notes)
    assert len("\n".join(notes[:count])) <= 1000
    assert count == len(notes) or len("\n".join(notes[: count + 1])) > 1000


@pytest.mark.parametrize(
    "template", ["{", "a}", "{title}", "{event}", "{event.properties}", "a\nb"]
)
def test_a_template_that_names_no_field_is_refused(template):
    with pytest.raises(InvalidError, match="A workflow's note"):
        checked_template(template)

import os

import pandas as pd
import polars as pl
import pytest

import scoutbench as sb
from scoutbench.errors import InvalidError, RefusedError

ENDINGS = ["today", "again", "since monday", "on my phone", "at work", "twice", "sadly", "now"]


def tickets(topic, count, user=None):
    return [
        {"text": f"{topic} {ENDINGS[n % 8]}", "user": user or f"{topic}{n}"} for n in range(count)
    ]


USUAL = tickets("refund missing from invoice", 40) + tickets("password reset link expired", 40)
EXPORT = "csv export download crashes"


@pytest.mark.parametrize(("earlier", "status"), [(0, "new"), (2, "growing")])
def test_an_emerging_theme_comes_first_with_people_and_examples(earlier, status):
    found = sb.themes(USUAL + tickets(EXPORT, 20), USUAL + tickets(EXPORT, earlier), user="user")
    (theme,) = found.emerging
    assert theme is found.themes[0]
    assert (theme.status, theme.people, theme.people_before) == (status, 20, earlier)
    assert [EXPORT in example for example in theme.examples] == [True] * 3
    assert found.labels[80:] == [theme.label] * 20


def test_a_new_topic_is_found_inside_a_steady_theme():
    def embed(texts):
        return [[0.54, 0.84] if EXPORT in text else [1, 0] for text in texts]

    recent = USUAL + tickets(EXPORT, 10)
    assert [theme.count for theme in sb.themes(recent, embed=embed).themes] == [90]
    assert [theme.count for theme in sb.themes(recent, USUAL, embed=embed).emerging] == [10]


def test_more_of_everything_is_steady():
    found = sb.themes(USUAL * 3, USUAL)
    assert [theme.status for theme in found.themes] == ["steady", "steady"]


def test_one_loud_person_is_not_a_theme():
    found = sb.themes(USUAL + tickets(EXPORT, 50, user="loud"), USUAL, user="user")
    assert not found.emerging
    assert set(found.labels[80:]) == {None}


def test_nothing_private_reaches_a_result():
    found = sb.themes([f"charged twice on 4242424242424242, mail jo{n}@corp.io" for n in range(5)])
    assert found.themes[0].examples == ["charged twice on [card], mail [email]"]
    assert "corp" not in repr(found)


def test_row_order_and_kind_of_frame_do_not_matter():
    expected = sb.themes(pl.DataFrame(USUAL), user="user").themes
    assert sb.themes(pd.DataFrame(USUAL[::-1]), user="user").themes == expected


@pytest.mark.parametrize("texts", [[], [None, ""], ["one"], ["?", "!", "the"], ["x" * 500_000]])
def test_too_little_gives_no_themes(texts):
    found = sb.themes(texts, [])
    assert (found.themes, found.labels) == ([], [None] * len(texts))


def test_texts_beyond_the_core_join_its_themes(monkeypatch):
    monkeypatch.setattr("scoutbench.analysis.texts.CORE", 8)
    assert [theme.count for theme in sb.themes(USUAL).themes] == [40, 40]


def test_scripts_without_spaces_are_grouped():
    found = sb.themes(["无法登录账户", "今天无法登录", "我无法登录了", "发票金额错误"])
    assert [label is not None for label in found.labels] == [True, True, True, False]


def test_any_function_can_embed():
    found = sb.themes(
        ["cat", "dog", "hen", "lorry"],
        embed=lambda texts: [[len(t) == 3, len(t) > 3] for t in texts],
    )
    assert [theme.count for theme in found.themes] == [3]
    with pytest.raises(InvalidError, match="one vector"):
        sb.themes(["cat", "dog"], embed=lambda texts: [[1.0]])


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(RefusedError, match="could not be loaded"):
        sb.themes(["cat"], embed=tmp_path)


def test_too_many_texts_are_refused():
    with pytest.raises(InvalidError, match="sb.sample"):
        sb.themes(["a"] * 200_001)


@pytest.mark.skipif(
    not os.environ.get("SCOUTBENCH_TEST_MODELS"),
    reason="downloads a model; set SCOUTBENCH_TEST_MODELS=1",
)
def test_the_default_model_groups_by_meaning():
    texts = [
        "I cannot log in",
        "unable to sign into my account",
        "login fails",
        "the parcel is late",
    ]
    assert not sb.themes(texts).themes
    assert [bool(label) for label in sb.themes(texts, embed=True).labels] == [True] * 3 + [False]

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scoutbench as sb
from scoutbench.errors import InvalidError


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("ask o'neil+x@mail.example.co.uk.", "ask [email]."),
        ("/u?e=jo%40example.com", "/u?e=[email]"),
        ("card 4242 4242 4242 4242 12 29", "card [card] 12 29"),
        ("amex 3782-822463-10005", "amex [card]"),
        ("mistyped 4242 4242 4242 4243", "mistyped [card]"),
        ("key sk_" + "test_abcd1234", "key [token]"),
        ("jwt eyJhbGciOi.eyJzdWIiOi.c2ln", "jwt [token]"),
        ("Authorization: Bearer abc", "Authorization: Bearer [token]"),
        ('{"api_key": "two words", "n": 1}', '{"api_key": [token], "n": 1}'),
        ("postgres://app:hunter@db/x", "postgres://app:[token]@db/x"),
        ("my password is hunter22", "my password is [token]"),
        ("id " + "a1B2c3D4" * 4, "id [token]"),
    ],
)
def test_private_text_is_masked_once(text, masked):
    assert sb.mask(text) == masked
    assert sb.mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "order 123e4567-e89b-12d3-a456-426614174000 at 1767225600000",
        "my password is wrong and the token expired",
        "NullPointerExceptionInCheckoutController on 2026-03-02 12:00:00",
        "",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert sb.mask(text) == text


@given(st.text(), st.text())
def test_an_address_is_masked_whatever_surrounds_it(left, right):
    assert "jo@example.com" not in sb.mask(f"{left} jo@example.com {right}")


def test_columns_keep_their_kind_and_their_nulls():
    assert sb.mask(["a@b.co", None]) == ["[email]", None]
    assert sb.mask(pl.Series("text", ["a@b.co", None])).equals(pl.Series("text", ["[email]", None]))


@pytest.mark.parametrize("piece", ["a", "a@", "a'", "token ", "eyJ-", "sk_", "://a", 'password="'])
def test_a_huge_text_is_masked_to_its_end(piece):
    assert sb.mask(piece * 30_000 + "\n\n\n\n jo@example.com").endswith("[email]")


def test_a_hashed_id_depends_on_value_and_salt_alone():
    one = sb.hash_id("7", salt="s")
    assert sb.hash_id([7, None], salt="s") == [one, None]
    assert one not in (sb.hash_id("8", salt="s"), sb.hash_id("7", salt="t"))
    with pytest.raises(InvalidError, match="salt"):
        sb.hash_id("7", salt="")

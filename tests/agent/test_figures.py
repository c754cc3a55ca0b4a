import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoutbench.agent.figures import Seen


def unsupported(text, *shown):
    seen = Seen()
    seen.add(list(shown))
    return seen.unsupported([text])


@pytest.mark.parametrize(
    "text",
    [
        "1,234 errors, about 1,200, or 1.2k",
        "a rate of 12.3% or 12 percent",
        "from 400 to 1,234: 3.1x, up 209%, 834 more",
        "took 1.2s",
        "since 2026-03-02T10:00Z, 14:30 on 2 March, over 7 days, in v2.4.1, p95 of P1",
        "HTTP 503 on /api/v2",
    ],
)
def test_a_rounded_derived_or_incidental_number_passes(text):
    assert unsupported(text, 1234, 0.1234, 400, {"error": "status 503"}) == []


@pytest.mark.parametrize(
    ("text", "doubted"),
    [
        ("1,243 errors", ["1,243"]),
        ("about 1,000 errors", ["1,000"]),
        ("a rate of 13%", ["13%"]),
        ("834 more", ["834"]),
        ("from 400 to 1,234: 5x", ["5x"]),
        ("$9,000 lost", ["9,000"]),
    ],
)
def test_an_invented_figure_is_named(text, doubted):
    assert unsupported(text, 1234, 0.1234, 400) == doubted


@given(st.floats(0, 1e12), st.integers(0, 4))
def test_any_number_supports_itself_at_any_precision(value, digits):
    assert unsupported(f"It was {value:,.{digits}f} in all.", value) == []


@given(st.text("0123456789.,%kMx -e", max_size=400))
def test_a_text_supports_its_own_figures(text):
    assert unsupported(text, text) == []

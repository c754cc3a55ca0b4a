"""Text from data stays text in HTML, Markdown and CSV."""

import csv
import io
from datetime import date
from decimal import Decimal
from html.parser import HTMLParser
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from markdown_it import MarkdownIt

from scoutbench.domain.checks import Check
from scoutbench.domain.reports import Report, ReportEvent
from scoutbench.render import html
from scoutbench.render.markdown import escape, markdown_html, safe_markdown
from scoutbench.render.reports import report_cards, report_html, report_markdown, report_page
from scoutbench.render.tables import csv_text, record_html, records_html, table_html, table_markdown
from tests.helpers import NOW
from tests.render.awkward import awkward

# As permissive as a Markdown viewer gets: raw HTML and images pass.
VIEWER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(str(source))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def report_of(text, summary="Plain."):
    """A report, and what goes with it, with `text` in every field that takes plain text."""
    fields = ("key", "title", "priority_reason", "next_step", "entity", "cause", "scout")
    report = Report(
        **dict.fromkeys(fields, text),
        id="abc",
        status="ready",
        summary=summary,
        evidence=[
            {"text": text, "query": text, "parameters": {text: text}, "rows": [{text: text}]}
        ],
        metrics={text: text},
        segments=[{text: text}],
        reviewers=[{"name": text, "reason": text}],
        **dict.fromkeys(("created_at", "updated_at", "last_seen_at"), NOW),
    )
    event = ReportEvent(
        report_id="abc", number=1, created_at=NOW, kind="comment", text=text, actor=text
    )
    check = Check(id="c", report_id="abc", scout="s", created_at=NOW, claim=text, result=text)
    return report, {"timeline": [event], "checks": [check]}


@given(awkward)
def test_no_field_can_change_the_structure_of_a_page(text):
    def tags(text):
        report, context = report_of(text)
        parts = (report_cards([report]), records_html([report]), record_html(report))
        return Page(report_page(report, **context) + html.fragment(*parts, text)).tags

    assert tags(text) == tags("plain")


@given(awkward)
def test_no_field_can_change_the_structure_of_the_markdown(text):
    def tags(text):
        report, context = report_of(text)
        found = Page(VIEWER.render(report_markdown(report, **context))).tags
        return [tag for tag in found if tag != "br"]

    assert tags(text) == tags("plain")


@given(awkward)
def test_escaped_text_reads_back_as_itself(text):
    page = Page(VIEWER.render(escape(text)))
    assert (page.tags, page.text.strip()) == (["p"], " ".join(text.split()))


@given(awkward)
def test_a_table_cell_keeps_its_text(text):
    page = Page(VIEWER.render(table_markdown([{"a": text, "b": "end"}])))
    assert page.text.split() == ["a", "b", *text.split(), "end"]


@given(awkward)
def test_a_summary_can_load_nothing_and_swallow_nothing(summary):
    exported = VIEWER.render(safe_markdown(summary) + "\n\n# After")
    assert exported.endswith("<h1>After</h1>\n")
    for page in (Page(markdown_html(summary)), Page(exported)):
        assert not {"img", "script", "b"} & set(page.tags)
        assert all(v.startswith("http") for name, v in page.attributes if name == "href")


def test_a_summary_keeps_its_formatting():
    summary = "## Where\n\n**472** in `a<b`\n\n1. one\n2. *two*\n\n> said\n\n```sql\nselect 1\n```"
    assert safe_markdown(summary) == summary
    tags = set(Page(markdown_html(summary)).tags)
    assert {"h3", "strong", "code", "ol", "em", "blockquote"} < tags


@pytest.mark.parametrize("summary", ["*" * 9000 + "deep" + "*" * 9000, "> - " * 4000 + "deep"])
def test_a_summary_may_nest_as_deep_as_it_likes(summary):
    assert len(safe_markdown(f"Before.\n\n{summary}")) < 1000


def test_a_link_shows_where_it_leads():
    page = Page(markdown_html("[the runbook](https://other.example/x)"))
    assert page.text.strip() == "the runbook (other.example)"


def test_dollar_signs_are_not_a_formula():
    report, _ = report_of("x", "$browser is **Safari** and $os is iOS")
    assert ("class", "sb tex2jax_ignore mathjax_ignore") in Page(report_html(report)).attributes
    assert r"\$browser is **Safari** and \$os" in report_markdown(report)
    assert escape("$pageview of user_id 7") == "$pageview of user_id 7"


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+A1", "@SUM(A1)", "\t=1", " =1", "＝1"])
def test_csv_disarms_formulas_in_headers_and_cells(text):
    assert list(csv.reader(io.StringIO(csv_text([{text: text}])))) == [[f"'{text}"]] * 2


def test_csv_keeps_values_whole():
    row = {"a": -0.123456789, "b": "-5", "c": Decimal("1.10"), "d": None, "e": date(2026, 3, 2)}
    row |= {"f": ['x"y'], "g": "two\nlines", "h": True}
    _, cells = csv.reader(io.StringIO(csv_text([row])))
    assert cells == [
        "-0.123456789",
        "-5",
        "1.10",
        "",
        "2026-03-02",
        '["x\\"y"]',
        "two\nlines",
        "true",
    ]
    assert csv_text([], ["a", "b"]) == "a,b\r\n"


def test_a_table_shows_local_times_and_says_what_it_left_out():
    rows = [{"at": NOW, "user_id": 123456, "count": 123456}] * 60
    text = Page(table_html(rows, zone=ZoneInfo("Asia/Tokyo"))).text
    assert text.count("2026-03-02 21:00123456123,456") == 50
    assert "The first 50 of 60 rows. Times are in Asia/Tokyo." in text
    assert Page(table_html([], empty="Load data first.")).text == "Load data first."


def test_a_notice_marks_a_command_and_nothing_else():
    shown = html.notice("Run `scoutbench sql <b>`, not `rm`.")
    assert "Run <code>scoutbench sql &lt;b&gt;</code>, not `rm`." in shown

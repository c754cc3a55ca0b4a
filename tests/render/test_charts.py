import re
from types import SimpleNamespace
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from IPython.core.formatters import DisplayFormatter

import scoutbench as sb
from scoutbench.analysis.charts import annotated, series_chart
from scoutbench.errors import InvalidError
from scoutbench.render.charts import chart_html, chart_svg, safe_spec
from scoutbench.render.painter import Painter
from tests.helpers import DAY, HOUR, NOW, commit_run, finding

SERIES = pl.DataFrame({"timestamp": [NOW - n * HOUR for n in range(72)], "value": range(72)})


def bars(label="a", **extra):
    encoding = {"y": {"field": "label"}, "x": {"field": "n", "type": "quantitative"}}
    data = {"values": [{"label": label, "n": 1, "url": "elsewhere.svg"}]}
    return {"data": data, "mark": "bar", "encoding": encoding, **extra}


def texts(svg):
    return set(ElementTree.fromstring(str(svg)).itertext())


def test_labels_and_titles_stay_text():
    svg = chart_svg(bars("<b>&\x01\ud800$os\\b", title="</svg><script>"))
    assert {"<b>&$os\\b", "</svg><script>"} <= texts(svg)
    assert "<script" not in svg


def test_a_chart_links_nowhere_and_paints_with_nothing_remote():
    spec = bars(mark={"type": "bar", "fill": "url(elsewhere.svg/p)", "clip": True})
    spec["encoding"]["href"] = {"field": "url"}
    svg = chart_svg(spec)
    assert "elsewhere" not in svg
    assert re.findall(r"url\(#(.*?)\)", svg) == re.findall(r' id="(.*?)"', svg) != []


def test_a_spec_that_names_an_address_is_refused():
    remote = {"url": "rows.json"}
    lookup = {"lookup": "n", "from": {"data": remote, "key": "n"}}
    for spec in (bars(data=remote), bars(transform=[lookup]), bars(mark="image")):
        assert "Put the data in the spec" in chart_html(spec)
    assert "usermeta" not in safe_spec(bars(usermeta={"embedOptions": {"config": "c.json"}}))


@pytest.mark.parametrize("spec", [{}, {"mark": "nonsense"}, bars(config=3)])
def test_a_broken_spec_costs_only_its_own_chart(spec):
    assert "cannot be drawn" in chart_html(spec)
    assert "<svg" in chart_html(bars("still works"))


def test_a_chart_that_takes_too_long_is_stopped():
    painter = Painter(timeout=0.001)
    with pytest.raises(InvalidError, match="took over"):
        painter.paint('{"mark": "point", "data": {"sequence": {"start": 0, "stop": 100000}}}')


def test_an_annotation_at_the_right_edge_keeps_its_label():
    marks = [(NOW - HOUR, "Deploy 4.12"), (NOW - 2 * DAY, NOW - DAY, "Sale"), (NOW + DAY, "Later")]
    shown = texts(chart_svg(series_chart(SERIES, annotations=marks)))
    assert {"Deploy 4.12", "Sale"} <= shown
    assert "Later" not in shown


def test_annotating_again_adds_only_what_is_new():
    old, new = (NOW - DAY, "Old"), (NOW - HOUR, "New")
    once = series_chart(SERIES, annotations=[old, new], zone=ZoneInfo("Asia/Tokyo"))
    assert annotated(series_chart(SERIES, annotations=[old], zone="Asia/Tokyo"), [old, new]) == once
    assert annotated(bars(), [old]) == bars()


def test_an_exported_page_has_its_charts_and_later_annotations(bench, cli, tmp_path):
    commit_run(bench, finding(charts=[series_chart(SERIES, title="Errors")]))
    cli("annotation", "add", "Deploy 7", "--at", "2026-03-01T09:00")
    cli("show", bench.inbox.list()[0].id, "-o", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert {"Errors", "Deploy 7"} <= texts(re.search(r"<svg.*</svg>", page)[0])
    assert not re.search(r"<script|<link|src=|href=|@import", page)


def test_records_get_the_product_look_in_a_notebook(bench, monkeypatch):
    commit_run(bench, finding(title="<b>Broken</b>"))
    shell = SimpleNamespace(display_formatter=DisplayFormatter())
    monkeypatch.setattr("IPython.get_ipython", lambda: shell)
    reports = sb.open(bench.workspace.root).inbox.list()
    shown = shell.display_formatter.formatters["text/html"]
    assert "sb-badge" in shown(reports)
    assert "<h1>&lt;b&gt;Broken&lt;/b&gt;</h1>" in shown(reports[0])
    assert "<dt>Triggered by</dt>" in shown(bench.runs.list()[0])

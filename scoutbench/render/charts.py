"""Vega-Lite specs as inline SVG. A spec is untrusted: it may load nothing and link nowhere."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any
from xml.etree import ElementTree

from markupsafe import Markup

from scoutbench.domain.records import Json, stable_id, to_json
from scoutbench.errors import InvalidError
from scoutbench.render import html
from scoutbench.render.painter import Painter

MAX_DEPTH = 40
MAX_SVG_BYTES = 5_000_000

_SHAPES = "svg g defs clipPath linearGradient radialGradient stop pattern path rect line text tspan"
_ATTRIBUTE = re.compile(
    r"width|height|viewBox|transform|d|d?[xy][12]?|[cf][xyr]|r|offset|id|opacity|display|role"
    r"|(fill|stroke|font|text|stop|clip|aria)(-[a-z]+)?|(gradient|pattern)Units"
    r"|preserveAspectRatio"
)
_PAINTS = ("fill", "stroke", "clip-path", "stop-color")
_LOCAL_PAINT = re.compile(r"url\(#([\w-]+)\)")
_COLOUR = re.compile(r"#?\w+|(rgb|hsl)a?\([\d\s.,%]+\)")
# Characters that XML cannot hold, as JSON writes them. They make the converter crash.
_NOT_XML = re.compile(r"\\u00[01][0-9a-f]|\\[bf]|[\ufffe\uffff\ud800-\udfff]|(\\.)")

_painter = Painter()


def safe_spec(spec: Mapping[str, Any]) -> Json:
    """`spec` in the product's look and without links, fit to hand to a browser's Vega too."""
    from scoutbench.analysis.charts import themed  # brings polars, which plain text does not need

    if not isinstance(spec.get("config", {}), Mapping):
        raise InvalidError("Its config is not an object.")
    # `usermeta` can carry options for the embedding page, among them addresses to fetch.
    return themed(_local({key: spec[key] for key in spec if key != "usermeta"}, 0))


def chart_svg(spec: Mapping[str, Any]) -> Markup:
    """Raises `InvalidError` for a spec that cannot be drawn."""
    return _drawn(_NOT_XML.sub(r"\1", to_json(safe_spec(spec))))


def chart_html(spec: Json, annotations: Iterable[Any] = ()) -> Markup:
    """The chart, or in its place the reason why it cannot be drawn."""
    from scoutbench.analysis.charts import annotated

    with suppress(LookupError, TypeError, ValueError):  # it only claims to be one of our series
        spec = annotated(spec, annotations)
    try:
        return Markup('<figure class="sb-chart">{}</figure>').format(chart_svg(spec))
    except InvalidError as error:
        return html.notice(str(error), "warn", title="This chart cannot be drawn")


def _local(node: Any, depth: int, parent: str = "") -> Any:
    if depth > MAX_DEPTH:
        raise InvalidError(f"It is nested more than {MAX_DEPTH} levels deep.")
    if isinstance(node, list | tuple):
        return [_local(item, depth + 1) for item in node]
    if not isinstance(node, Mapping):
        return node
    if "url" in node or "image" in (node.get("mark"), node.get("type")):
        raise InvalidError("It loads data or images from an address. Put the data in the spec.")
    rows = "values" if parent == "data" else "datasets" if depth == 0 else None
    return {
        key: value if key == rows else _local(value, depth + 1, key)
        for key, value in node.items()
        if key != "href"
    }


@lru_cache(maxsize=64)
def _drawn(spec: str) -> Markup:
    svg = _painter.paint(spec)
    if len(svg) > MAX_SVG_BYTES:
        raise InvalidError("It has too many marks. Aggregate its data.")
    try:
        root = ElementTree.fromstring(svg.encode(errors="replace"))
    except ElementTree.ParseError as error:
        raise InvalidError(f"It does not give a valid drawing: {error}.") from None
    _clean(root, f"c{stable_id(spec)}-")
    root.set("xmlns", "http://www.w3.org/2000/svg")
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _clean(element: ElementTree.Element, prefix: str) -> None:
    """Keep only shapes and their looks. Ids get `prefix`, since charts share a page."""
    element.tag = element.tag.rpartition("}")[2]
    attributes, element.attrib = element.attrib, {}
    for name, value in attributes.items():
        if name == "id":
            element.set(name, prefix + value)
        elif name in _PAINTS and (local := _LOCAL_PAINT.fullmatch(value)):
            element.set(name, f"url(#{prefix}{local[1]})")
        elif _COLOUR.fullmatch(value) if name in _PAINTS else _ATTRIBUTE.fullmatch(name):
            element.set(name, value)
    element[:] = [child for child in element if child.tag.rpartition("}")[2] in _SHAPES.split()]
    for child in element:
        _clean(child, prefix)

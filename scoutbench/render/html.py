"""Small parts of a page. Each takes text or other parts, escapes the text, and gives `Markup`.

Show parts in a notebook or widget through `fragment`, and write them to a file through `page`.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any
from zoneinfo import ZoneInfo

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from scoutbench.domain.config import short_name
from scoutbench.render.markdown import markdown_html
from scoutbench.render.values import UTC_ZONE, clipped, value_text, words

_TONES = {
    "bad": "P0 P1 failed error dead aborted paused_by_system stale missed flagged",
    "warn": "P2 pending_input partial blocked inconclusive pending_pause pending overdue block",
    "good": "ok recovered resolved landed reported passed active "
    "sent useful fresh caught approved allow",
    "info": "in_review ready ready_for_review scheduled running",
}
_TONE_OF = {word: tone for tone, names in _TONES.items() for word in names.split()}


def tone(status: str) -> str:
    """The colour of a status or priority: bad, warn, good, info or plain."""
    return _TONE_OF.get(status, "plain")


def badge(text: str, colour: str | None = None) -> Markup:
    """A status or priority, in its usual `tone` unless `colour` names another."""
    return _part("badge", words(text), colour or tone(text))


def notice(text: str, colour: str = "info", *, title: str = "") -> Markup:
    """A message set off from its surroundings, such as an error or a warning."""
    return _part("notice", _with_commands(text), colour, title)


def empty(text: str) -> Markup:
    """Stands where there is nothing to show. Say what to do next."""
    return _part("empty", _with_commands(text))


def tiles(values: Mapping[str, Any], zone: ZoneInfo = UTC_ZONE) -> Markup:
    """A row of headline figures."""
    return _part("pairs", "sb-tiles", _shown(values, zone))


def facts(values: Mapping[str, Any], zone: ZoneInfo = UTC_ZONE) -> Markup:
    """Names beside their values. Empty values are left out."""
    return _part("pairs", "sb-facts", _shown(values, zone))


def strip(marks: Iterable[tuple[str, str]]) -> Markup:
    """One small bar for each `(status, tooltip)`, such as a scout's recent runs."""
    return _part("strip", [(tone(status), tooltip) for status, tooltip in marks])


def section(title: str, *parts: str) -> Markup:
    return _part("section", title, parts)


def headline(text: str, detail: str = "") -> Markup:
    """The one sentence to take from a result, and a quieter one after it."""
    return _part("headline", text, detail)


def rule() -> Markup:
    return Markup("<hr>")


def diff(text: str) -> Markup:
    """A unified diff, with its added and removed lines coloured."""
    tones = {"+": "good", "-": "bad"}
    lines = (line for line in text.splitlines() if not line.startswith(("--- a/", "@@")))
    marked = [
        ("plain", line[6:]) if line.startswith("+++ b/") else (tones.get(line[:1]), line)
        for line in lines
    ]
    return _part("diff", marked)


def folded(title: str, *parts: str) -> Markup:
    """Parts that stay hidden until their title is clicked."""
    return _part("folded", title, parts)


def paragraph(text: str, *, muted: bool = False) -> Markup:
    return _part("paragraph", text, muted)


def code(text: str) -> Markup:
    return _part("code", text)


def link(text: str, address: str) -> Markup:
    """The address is the caller's own: never pass one that came from data."""
    return _part("link", text, address)


def fragment(*parts: str, styled: bool = True) -> Markup:
    """Parts ready for a notebook. Pass `styled=False` where `stylesheet` is already shown."""
    return _part("fragment", parts, stylesheet() if styled else "")


def page(title: str, *parts: str, navigation: Mapping[str, str] | None = None) -> str:
    """One whole offline page, which can load nothing and run nothing.

    `navigation` maps labels to addresses; the label that equals `title` is the current one.
    """
    body = fragment(*parts, styled=False)
    return render("page.html", title=title, body=body, navigation=navigation, style=stylesheet())


@cache
def stylesheet() -> Markup:
    css = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    return Markup(f"<style>{' '.join(css.split())}</style>")


def render(template: str, package: str | None = None, /, **context: Any) -> Markup:
    """Fill a template from `templates/` in `package`, or in this package."""
    return Markup(_environment(package).get_template(template).render(context))


@cache
def _environment(package: str | None) -> Environment:
    loaders: list[BaseLoader] = [PackageLoader(name) for name in (package, __package__) if name]
    environment = Environment(
        loader=ChoiceLoader(loaders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    parts = (badge, notice, empty, tiles, facts, strip, code, link, tone)
    environment.globals |= {part.__name__: part for part in parts}
    environment.filters |= {"markdown": markdown_html, "value": value_text}
    environment.filters |= {"words": words, "short_name": short_name, "clipped": clipped}
    return environment


def _with_commands(text: str) -> Markup:
    """Messages are shared with the terminal, where backticks mark a command."""
    return Markup(re.sub(r"`(scoutbench [^`<>]*)`", r"<code>\1</code>", str(escape(text))))


def _part(macro: str, *arguments: Any) -> Markup:
    module = _environment(None).get_template("parts.html").module
    return Markup(getattr(module, macro)(*arguments))


def _shown(values: Mapping[str, Any], zone: ZoneInfo) -> list[tuple[str, str]]:
    texts = (
        (words(name), value if isinstance(value, Markup) else value_text(value, zone))
        for name, value in values.items()
    )
    return [(name, text) for name, text in texts if text]

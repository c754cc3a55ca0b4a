"""Memory, suggestions and notes, for one scout or for all."""

from scoutbench.domain.memory import Entry
from scoutbench.render import html
from scoutbench.widgets.kit import Html, Panel, Table, column, controls, row
from scoutbench.widgets.kit.layout import Widget

_SUGGESTION = "improve:"
_EXPIRIES = {"never": "", "in 7 days": "7d", "in 30 days": "30d"}


def memory(panel: Panel, *, scout: str | None = None, suggestions: bool = False) -> Widget:
    store, whole, search = panel.bench.memory, Html(), controls.text("Search", eager=True)
    empty = (
        f"No suggestions. A scout makes one by remembering a key that starts with {_SUGGESTION}"
        if suggestions
        else "Nothing is remembered. A scout writes here with run.remember(key, text)."
    )
    table = Table(
        columns=("key", "content", "author", "updated_at"),
        zone=panel.zone,
        empty=empty,
        on_select=lambda entry: whole.set(html.code(entry.content)),
    )
    region = panel.region(table, whole)

    def wanted(entry: Entry) -> bool:
        return scout in (None, entry.author) and (
            entry.key.startswith(_SUGGESTION) or not suggestions
        )

    def read() -> None:
        whole.set()
        table.set([*filter(wanted, store.search(search.value))])

    def forget() -> None:
        store.forget(table.chosen("an entry").key)
        read()

    panel.on(read, search, region=region)
    region.attempt(read)
    return column(row(search, panel.button("Forget the chosen one", forget, region)), region)


def notes(panel: Panel, *, scout: str | None = None) -> Widget:
    store = panel.bench.notes
    label = "A note for this scout" if scout else "A note for every scout"
    text = controls.text(label, eager=True).add_class("sb-grow")
    expires = controls.choice("Expires", _EXPIRIES).add_class("sb-short")
    table = Table(
        columns=("text", "audience", "origin", "created_at", "expires_at"),
        zone=panel.zone,
        empty="No notes are in force. Leave one to steer a scout without editing it.",
        on_select=lambda _: None,
    )
    region = panel.region(table)

    def read() -> None:
        table.set(store.list(scout))

    def add() -> None:
        store.add(text.value, audience=scout, expires=expires.value or None)
        text.value = ""
        read()

    def remove() -> None:
        store.remove(table.chosen("a note").id)
        read()

    region.attempt(read)
    actions = (
        panel.button("Add", add, region),
        panel.button("Remove the chosen one", remove, region),
    )
    return column(row(text, expires, *actions), region)

"""A tool's result as one JSON object of bounded size."""

from typing import Any

from scoutbench.domain.records import Json, plain, to_json

MAX_REPLY = 50_000
"""In characters. Assistants refuse a result of much over 25,000 tokens."""

_CUT = "This result was too large, so its longest lists and texts are cut. Ask for less."


def reply(result: Any) -> Json:
    value = plain(result)
    whole: Json = value if isinstance(value, dict) else {"items": value}
    shown, room = whole, MAX_REPLY
    while len(to_json(shown)) > MAX_REPLY:
        room = room * 2 // 3
        shown = {"cut": _CUT, **_fitted(whole, room)}
    return shown


def _fitted(value: Any, room: int) -> Any:
    """About `room` characters of it: a list's first items, and a fair share of each field."""
    if isinstance(value, str):
        more = len(value) - room
        return f"{value[:room]}[{more:,} more characters]" if more > 30 else value
    if isinstance(value, list):
        kept: list[Any] = []
        for item in value:
            if (size := len(to_json(item)) + 2) > room:
                kept = kept or [_fitted(item, room)]
                break
            kept.append(item)
            room -= size
        return kept + [f"[{len(value) - len(kept):,} more items]"] * (len(kept) < len(value))
    if isinstance(value, dict):
        sizes = {key: len(to_json(item)) for key, item in value.items()}
        fields = {}
        for place, key in enumerate(sorted(sizes, key=sizes.__getitem__)):
            if room > len(key):
                room -= len(key)
                fields[key] = _fitted(value[key], share := room // (len(sizes) - place))
                room -= min(sizes[key], share)
        return {key: fields[key] for key in value if key in fields}
    return value

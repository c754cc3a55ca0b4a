"""What a user's feedback says: a signal's own name, or the same in their words."""

import re

from scoutbench.distill.wording import normal, pattern

POSITIVE = ("keep", "like", "copy", "reuse")
CORRECTION = "correction"
UNCLEAR = "unclear"
"""Words that are neither praise nor blame to us, and so could be a correction."""

_NAMES = {
    "keep": r"keep|kept|saved?|pin(?:ned)?|bookmark(?:ed)?|star(?:red)?|保留|保存|收藏",
    "like": r"liked?|thumbs? ?up|upvoted?|\+1|useful|helpful|点?赞",
    "copy": r"copy|copied|复制",
    "reuse": r"re ?used?|复用",
    CORRECTION: r"correct(?:ion|ions|ed)|disliked?|thumbs? ?down|downvoted?|-1|negative"
    r"|reject(?:ed)?|regenerated?|retry|undo|no|纠正|纠错|更正|点?踩",
}
_NAMED = {name: re.compile(rf"(?:user )?(?:{words})") for name, words in _NAMES.items()}

_POLITE = re.compile(
    r"(?:\W|thank you|thanks?|thx|ty|cheers|ok(?:ay)?|yes|got it|noted|a lot|so much|none|neutral"
    r"|view(?:ed)?|open(?:ed)?|seen|comment|message|text|feedback|reaction|positive"
    r"|谢谢|多谢|感谢|好的|收到|嗯|辛苦了?)*+"
)


def signals_in(feedback: str) -> set[str]:
    """Some of `POSITIVE`, or `CORRECTION`, or `UNCLEAR`; nothing for mere politeness."""
    text = normal(feedback)
    label = re.sub(r"(?<=\w)[-_](?=\w)", " ", text).strip(" .!。")
    if named := {name for name, spelling in _NAMED.items() if spelling.fullmatch(label)}:
        return named
    text = pattern("idiom").sub(" ", text.replace("_", " "))
    if pattern("blame").search(text):
        return {CORRECTION}
    if _POLITE.fullmatch(text):
        return set()
    asks = text.endswith(("?", "吗"))
    return {name for name in POSITIVE if not asks and pattern(name).search(text)} or {UNCLEAR}

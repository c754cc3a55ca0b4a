"""What a user's feedback says: a signal's own name, or the same in their words."""

import re

from scoutbench.distill.wording import found, is_denied, normal, phrases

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

_BLAME = phrases(
    r"wrong\w*|incorrect\w*|inaccurate|mistakes?|mistaken|mis(?:understood|read|counted|leading)",
    r"correction|dislike|hate|useless|unhelpful|broken?|outdated|nonsense|terrible|awful|(?<!too )bad",
    r"^(?:no|nope|nah|wait|hmm+)(?=[,.!;:]| (?:i|it|that|the|use|not)\b)|actually,|instead|rather than",
    r"(?:not|never) (?:\w+ )?(?:right|correct|what|accurate|true|match|add up|work|the one|it|that)",
    r"i (?:meant|said|asked|wanted|told you)|should (?:be|have|not|use)|should've|supposed to",
    r"you (?:forgot|missed|skipped|left out|ignored|mixed|confused|dropped|did not|omitted|swapped)",
    r"(?:is|are|looks?|seems?|way|'s) (?:off|missing)|off by|mixed up|, not \w+|but|except|however",
    r"redo|try again|start over|do it over|undo|revert|fix (?:it|that|this|the)|too (?:high|low|long)",
    r"不对(?!外)|错了|[搞弄算写用看理发选记]错|错误|错的|有误|不正确|不准|不是|而不是|应该[是用按]|应当|应为",
    r"重新|重做|重来|改成|改为|换成|改一下|漏了|漏掉|少了|忘了|有问题|对不上|不行|搞反|弄反|我说的是|我要的是",
    r"但是?|不过|纠正|更正|不好|不满意|没用|👎",
)
_PRAISE = {
    "keep": phrases(
        r"keep (?:it|this|that|these|doing|using)|(?:save|remember|bookmark) (?:it|this|that)|keeper",
        r"from now on|going forward|every time|always do|(?:our|the) (?:default|standard)",
        r"(?:以后|今后|往后|下次|每次)[^,。]{0,6}?(?:按|这样|这么|照|用)|保存|保留|沉淀|记住|收藏|存下来",
    ),
    "like": phrases(
        r"(?:i|we) (?:\w+ )?(?:liked?|loved?)|(?:liked?|loved?) (?:it|this|that)$|love (?:it|this)",
        r"perfect\w*|great|excellent|awesome|brilliant|fantastic|amazing|spot on|nailed it|nice\w*",
        r"well done|good|lgtm|helpful|useful|thumbs up|(?:exactly|just) (?:what|right)",
        r"点赞|很好|真好|挺好|非常好|太好了|好用|[很真太]棒|完美|不错|喜欢|满意|[很有]有?帮助|正是|👍|❤",
    ),
    "copy": phrases(r"copied|copying", r"复制|拷贝"),
    "reuse": phrases(
        r"re-?us(?:e|ed|ing)|(?:use|used|using|do|ran|run) (?:it|this|that|the same)(?: \w+)? again",
        r"复用|沿用|再用|又用",
    ),
}
_NEGATION = re.compile(r"(?:\b(?:not|never|no|stop|hardly)\b|n't|不|别|没|勿)[^,.;!。]{0,24}$")
_POLITE = re.compile(
    r"(?:\W|thanks?|thank you|thx|ty|cheers|ok(?:ay)?|yes|got it|noted|a lot|so much|none|neutral"
    r"|view(?:ed)?|open(?:ed)?|seen|comment|message|text|feedback|reaction|positive"
    r"|谢谢|多谢|感谢|好的|收到|嗯|辛苦了?)*+"
)


def signals_in(feedback: str) -> set[str]:
    """Some of `POSITIVE`, or `CORRECTION`, or `UNCLEAR`; nothing for mere politeness."""
    text = normal(feedback)
    label = re.sub(r"(?<=\w)[-_](?=\w)", " ", text).strip(" .!。")
    if named := {name for name, pattern in _NAMED.items() if pattern.fullmatch(label)}:
        return named
    text = text.replace("_", " ")
    if found(_BLAME, text):
        return {CORRECTION}
    praise = [
        (name, m.start()) for name, pattern in _PRAISE.items() for m in pattern.finditer(text)
    ]
    if any(is_denied(text, start) for _, start in praise):
        return {CORRECTION}
    if "?" in text or any(_NEGATION.search(text[max(at - 30, 0) : at]) for _, at in praise):
        return {UNCLEAR}
    return {name for name, _ in praise} or (set() if _POLITE.fullmatch(text) else {UNCLEAR})

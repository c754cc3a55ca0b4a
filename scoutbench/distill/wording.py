"""Finding the wordings of `phrases.toml` in English and Chinese text.

A missed phrase lets a bad method through, while a false one only delays a good method, so the
patterns lean towards finding. A phrase that is denied ("no errors", 没有歧义) does not count.
"""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files

_NOT_PROSE = re.compile(
    r"```.*?```|`[^`\n]*`|https?://\S+|\bMay\b(?! (?:be|have|not|need)\b)", re.DOTALL
)
# The traditional characters that the phrases need.
_SIMPLIFIED = str.maketrans(
    "確認許約計應該沒對來測設論說準無證僅參請議進實驗複復覺暫斷據聽為欄標維義錯誤敗調試戶糾歡讚製後這樣麼個問題滿幫",
    "确认许约计应该没对来测设论说准无证仅参请议进实验复复觉暂断据听为栏标维义错误败调试户纠欢赞制后这样么个问题满帮",
)
_CONTRACTED = re.compile(r"\b(do|does|did|is|are|was|were|has|have|had|could|should|would)n'?t\b")
_DENIAL = re.compile(
    r"\b(?:no|zero|without|never|nothing|none|not|(?<![\d.])0)"
    r"(?: (?:an?|any|is|are|was|were|more|longer|other|new|further|remaining|open|left|have|need"
    r"|to|sql|query|tool|tests?|checks?|steps?|\w+ or))* $"
    r"|(?:没有?|无需?|不存在|不需?要?|不用|不再|未发现|未出现|不是|(?<!\d)0 ?[个条次])"
    r"(?:任何|发现|出现)?$"
)


def normal(text: str) -> str:
    """Lower case, with one kind of apostrophe and space, and contractions spelt out."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("*", "")
    text = text.casefold().translate(_SIMPLIFIED)
    text = re.sub(r"\bcan(?:'?t|not)\b", "can not", text).replace("won't", "will not")
    return " ".join(_CONTRACTED.sub(r"\1 not", text).split())


def prose(text: str) -> str:
    """Without its code and links, whose words are not the writer's, or the month of May."""
    return _NOT_PROSE.sub(" ", text)


def found(kind: str, text: str) -> set[str]:
    """The phrases of one kind that the text holds and does not deny."""
    text = normal(text)
    return {m[0] for m in pattern(kind).finditer(text) if not _is_denied(text, m.start())}


def _is_denied(text: str, position: int) -> bool:
    return bool(_DENIAL.search(text, max(position - 50, 0), position))


@cache
def pattern(kind: str) -> re.Pattern[str]:
    known = tomllib.loads(files(__package__).joinpath("phrases.toml").read_text("utf-8"))
    source = re.sub(r"<(\w+)>", lambda name: known["terms"][name[1]], known["phrases"][kind])
    latin = "|".join(line for line in source.splitlines() if line.isascii())
    others = [line for line in source.splitlines() if not line.isascii()]
    # Not \b, which sees no boundary where a Latin word touches Chinese text.
    return re.compile("|".join([rf"(?<![a-z_])(?:{latin})(?![a-z_])", *others]))

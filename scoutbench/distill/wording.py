"""Doubt and trouble in English and Chinese text. Each function gives the phrases that it found.

A missed phrase lets a bad method through, while a false one only delays a good method, so the
patterns lean towards finding. A phrase that is denied ("no errors", 没有歧义) does not count.
"""

import re
import unicodedata

_CODE = re.compile(r"```.*?```|`[^`\n]*`|https?://\S+", re.DOTALL)
_DENIAL = re.compile(
    r"(?:\b(?:no|zero|without|never|nothing|none|not|(?<![\d.])0)\b|n't)"
    r"(?: (?:a|an|any|is|are|was|were|more|longer|other|new|further|remaining|open|left|have|need"
    r"|to|sql|query|tool|tests?|checks?|steps?|\w+ or))* ?$"
    r"|(?:没有?|无需?|不存在|不需要?|不用|不再|未发现|未出现|不是|(?<!\d)0 ?[个条次])(?:任何|发现|出现)?$"
)


def phrases(*alternatives: str) -> re.Pattern[str]:
    """Latin alternatives match whole words, also where they touch Chinese text."""
    latin = "|".join(one for one in alternatives if one.isascii())
    chinese = [one for one in alternatives if not one.isascii()]
    return re.compile("|".join([rf"(?<![a-z_])(?:{latin})(?![a-z_])", *chinese]))


def normal(text: str) -> str:
    """Lower case, with one kind of apostrophe and space, and contractions spelt out."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'").casefold()
    text = re.sub(r"\bcan(?:'?t|not)\b", "can not", text)
    text = re.sub(
        r"\b(do|does|did|is|are|was|were|has|have|could|should|would)n'?t\b", r"\1 not", text
    )
    return " ".join(text.split())


def found(pattern: re.Pattern[str], text: str) -> list[str]:
    """The distinct matches in normal text that nothing just before them denies."""
    matches = (m for m in pattern.finditer(text) if not is_denied(text, m.start()))
    return list(dict.fromkeys(match[0] for match in matches))


def is_denied(text: str, position: int) -> bool:
    return bool(_DENIAL.search(text[max(position - 50, 0) : position]))


_CHECKED = r"(?:verif|confirm|validat|check|test|double-check|reconcil|cross-check|corroborat)\w*"
_HEDGE = phrases(
    r"maybe|perhaps|probably|possibly|presumably|apparently|seemingly|supposedly|hopefully",
    r"(?:un)?likely|plausibl[ey]|arguably|conceivably|potentially|reportedly|allegedly|might",
    r"(?<!you )may (?:\w+ly |well |also |still )?(?:not|be|have|need|differ|vary|change|contain"
    r"|include|exclude|miss|lag|[a-z]+(?:count|state|estimate)|reflect|indicate|affect|cause|fail"
    r"|require|break)",
    r"(?:it|this|that|they|these|those|which) may|you may (?:want|need) to \w*(?:check|verify|confirm)",
    r"could (?:well |also |still )?(?:be|have|mean|differ|explain|indicate)",
    r"seems?|seemed|appears? (?:to|that)|it appears|(?:it|this|that) looks (?:like|as)|ought to",
    r"looks (?:about |more or less )?right|should (?:now |still )?(?:be (?:fine|ok|okay|right"
    r"|correct|close|accurate|good|safe|enough|fixed)|work|do it|do the trick|fix|hold|match)",
    r"i(?:'d| would)? (?:think|believe|guess|suspect|suppose|reckon|imagine|hope|presume|assume)",
    r"i'd say|my (?:hunch|impression|sense|understanding)|guess\w*|assum(?:ing|ed|es|ptions?)",
    r"not (?:\w+ |100% )?(?:sure|certain|confident|clear|positive|convinced|conclusive|definitive)",
    r"(?:fairly|pretty|reasonably|mostly|almost|quite|\d+%) (?:sure|certain|confident)",
    r"unsure|uncertain\w*|unclear|inconclusive|doubt(?:s|ful)?|questionable|unreliable|speculat\w+",
    r"un(?:verified|confirmed|tested|validated|checked|proven)|tentative\w*|provisional\w*|tbc|tbd",
    r"preliminary|roughly|approx(?:imate(?:ly)?)?|ballpark|rough (?:estimate|figure|number|idea)",
    r"best estimate|give or take|more or less|or so|or thereabouts|somewhere (?:around|between)",
    rf"(?:not|never|unable to|no way to|no way of|yet to) (?:\w+ ){{0,4}}?{_CHECKED}",
    r"(?:can not|could not|unable to|hard to|difficult to|impossible to) (?:\w+ )?(?:say|tell|know"
    r"|guarantee|determine|promise|vouch|rule out|swear|establish)",
    r"(?:needs?|requires?|pending|awaiting|subject to|to be|should be|worth|please) "
    r"(?:\w+ ){0,2}?(?:(?:verif|confirm|validat|double-check|double check|re-?check)\w*)",
    r"as far as i (?:can|could|know)|to (?:the best of )?my knowledge|from what i can|afaik|iirc",
    r"if i(?:'m| am)? (?:\w+ )?(?:remember|recall|underst\w+|read\w*|mistaken)|from memory",
    r"(?:grain|pinch) of salt|with caution|low[- ]confidence|no guarantee|do not (?:know|quote me)",
    r"in theory|remains to be seen|chances are|(?:it's|it is) possible|there(?:'s| is) a chance",
    r"(?<![尽不])可能(?!性)|大概|大约|也许|或许|兴许|似乎|好像|貌似|疑似|恐怕|估计|估摸|多半|八成是|想必",
    r"应该(?:是|没|可以|能|不会|就|差不多|对)|看起来|看上去|差不多|大致|粗略|估算|推测|猜|假设|假定|按理",
    r"不(?:太|是很|很|能|敢|完全|大|十分)?(?:确定|肯定|清楚|保证)|不一定|未必|说不[准好定]|拿不准|不好说|难说",
    r"(?:待|需要?|有待|还需|尚需|还得|请|建议)(?:再|进一步|人工|您|你|自行|二次|[和与跟][^,。]{1,8}?)*"
    r"(?:确认|核实|核对|验证|复核|查证)",
    r"(?:未|没有?|无法|不能|没法)(?:能|经过?|来得及|完全|逐一)?(?:核到|核实|核对|验证|确认|确定|证实|判断)",
    r"存疑|仅供参考|没有?把握|把握不大|不排除|初步(?:判断|结论|看)|暂定|待定|我(?:觉得|认为|感觉)|印象中",
)

_FIELD = r"(?:field|column|propert(?:y|ie)|metric|dimension|table|attribute|entit(?:y|ie))s?"
_FIELD_ZH = r"(?:字段|列名?|指标|维度|口径|属性|表名?|实体)"
_UNMATCHED = phrases(
    r"ambiguous\w*|ambiguit\w+|un-?matched|unmapped|(?:closest|fuzzy|nearest|partial)[- ]match\w*",
    rf"(?:no such|unknown|unrecogni[sz]ed|missing|invalid|undefined|unresolved|wrong) {_FIELD}",
    rf"no (?:\w+ ){{0,2}}{_FIELD} (?:named|called|match\w*|found|for)|no matching {_FIELD}",
    rf"{_FIELD}[^.;]{{0,60}}? (?:not (?:be )?(?:found|exist|match|map|resolve|recogni[sz]e)\w*"
    r"|is missing|mismatch|unclear|could (?:mean|be|refer))",
    rf"(?:not|unable to|failed to) (?:find|match|map|resolve|identify|locate)[^.;]{{0,60}}? {_FIELD}",
    rf"no (?:exact )?match\w*[^.;]{{0,40}}? (?:{_FIELD}|ontology|schema|dictionary)",
    rf"(?:two|three|several|multiple|\d+) (?:(?:candidate|possible|similar|matching) {_FIELD}"
    rf"|{_FIELD} (?:match|named|called|could|fit)\w*)",
    rf"(?:guess\w*|(?:sure|unsure|unclear) which)[^.;]{{0,40}}? {_FIELD}|did you mean",
    r"歧义|未匹配|没有?匹配[到上]|匹配不[到上]|无法匹配|模糊匹配|匹配到多个|多个候选",
    rf"{_FIELD_ZH}[^,。;]{{0,20}}?(?:不存在|不明确?|不确定|不清|不一致|找不到|未找到|没找到|对不上|缺失)",
    rf"(?:找不到|未找到|没有?找到|未知|不确定)[^,。;]{{0,20}}?{_FIELD_ZH}",
)

_ERROR = phrases(
    r"^(?:error|exception|fatal|failed|failure)(?=$|[:!,.]| \d| to| with| while)",
    r"[a-z]*(?:error|exception):|traceback \(most|(?:syntax|binder|parser|catalog|server) error",
    r"(?:returned|raised|threw|got|hit|gave|with|after)(?: an?| the)?(?: \w+)? (?:error|exception)"
    r"(?! (?:handling|message|log|rate|code|page|budget))",
    r"(?:query|call|request|attempt|try|command|tool|upload|connection) (?:failed|errored|crashed)",
    r"timed out|permission denied|connection refused|rate[- ]limited|retried|on retry|errored",
    r"exit(?:ed with)? (?:code|status) [1-9]\d*|(?:http|status|returned|got) [45]\d\d(?! \w+s\b)",
    r"报错|出错|(?:查询|执行|调用|请求|连接)(?:失败|超时|异常)|语法错误|重试",
)

_CORRECTED = phrases(
    r"user(?:'s)? (?:had to )?(?:correct\w+|correct (?:me|it|the)|rejected|objected|complained)",
    r"user (?:said|says|pointed out)[^.;]{0,60}? (?:wrong|incorrect|mistake)|corrected by (?:the )?user",
    r"用户(?:纠正|纠错|更正|指出|说不对)",
)


def hedges(answer: str) -> list[str]:
    return found(_HEDGE, normal(_CODE.sub(" ", answer)))


def unmatched_fields(text: str) -> list[str]:
    return found(_UNMATCHED, normal(text))


def errors(note: str) -> list[str]:
    """For a step that calls itself ok: some tools return their errors as results."""
    return found(_ERROR, normal(note))


def corrections(note: str) -> list[str]:
    return found(_CORRECTED, normal(note))

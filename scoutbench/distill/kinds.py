"""What kind of task a trace is, from the words in its tools' names."""

import re
from collections.abc import Iterable

from scoutbench.distill.trace import Step


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Any one of these makes a data tool.
_DATA = _set(
    "athena bigquery bq clickhouse cube cypher databricks dataframe datadictionary dax dbt druid "
    "duckdb elasticsearch kusto lookml looker mariadb mdx metabase mixpanel amplitude mongo "
    "mongodb olap ontology pandas pinot polars postgres postgresql presto prometheus redash "
    "redshift snowflake superset tableau teradata trino warehouse ga4 splunk powerbi"
)
_LANGUAGE = re.compile(r"sql|^(hog|prom|log|k|so|spar|influx|nr|n1|es|hive|c)ql$")
_DATA_ZH = re.compile(r"[查取]数|查表|数据(查询|库|字典)|查询数据|数仓|指标|口径|表结构|字段")
# These do so when the tool reads them, but not when it backs them up or formats them.
_DATA_THINGS = _set(
    "analytics cohort column data database dataset db dimension field funnel insight kpi "
    "metric retention row schema table timeseries trend"
)
_DATA_READS = _set(
    "aggregate analyze calculate compute count describe exec execute explore fetch find get "
    "inspect list load lookup match preview profile pull read resolve run sample scan search "
    "select show"
)
_NOT_DATA = _set(
    "arxiv bing browser calendar code doc document documentation dom file form github google html "
    "internet issue jira json kb knowledge mail email notion page paper pdf repo scholar slack "
    "template ticket web wiki wikipedia"
)
# A scout's own tools that read the tables.
_OWN = _set(
    "anomalies concentration distribution_shift drivers liveness log_templates profile "
    "rate_change reach sample_ratio series themes"
)

_LOOKS_UP = _set(
    "arxiv blame browse browser cite crawl fetch google grep lookup query research retrieve "
    "scholar scrape search web wiki wikipedia"
)
_READS = _set(
    "analyze cat compare extract find get glob inbox list ls open read summarise summarize view"
)
_WRITES = _set("compose draft edit export format generate remember render save translate write")
_ACTS = _set(
    "add append apply approve archive assign backup bash build bump cancel close commit convert "
    "copy create delete deploy emit exec execute install invite label land lint merge migrate move "
    "notify patch post publish push pytest release remove rename reply resize restart rollback "
    "rotate run schedule send set shell submit sync tag test trigger update upload zip"
)
_LOOKS_UP_ZH = re.compile(r"搜索|检索|调研|浏览|阅读|抓取")
_ACTS_ZH = re.compile(r"发送|发布|创建|更新|部署|提交|上传|删除|通知|执行|运行|生成|写入")

_STATEMENT = re.compile(
    r"(?:\s|\(|--[^\n]*\n)*+(?:select\b.*\bfrom\b|with\s+(?:recursive\s+)?\S+\s+as\s*\(|from\s+\S+"
    r"\s*(?:$|(?:select|where)\b))",
    re.IGNORECASE | re.DOTALL,
)
_SELECT = re.compile(
    r"""\bselect\s+(?:distinct\s|\*|\w+\s*\(|[\w."]+\s*,|[\w."]+\s+as\s).{0,2000}?\bfrom\s+[\w"(`]
      | \bselect\s+[\w."]+\s+from\s+[\w."]+\s*(?:;|$|(?:where|join|limit|group\sby|order\sby)\b)
      | \b(?:read_sql|duckdb\.(?:sql|query))\w*\(
      | (?:^|[\s;|&`])(?:psql|mysql|sqlite3|duckdb|clickhouse-client|bq\squery)\s+[-"'\w./]""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


def tool_name(tool: str) -> str:
    """`executeSQL`, `execute-sql` and `Execute SQL` are one tool."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", tool[:100])
    return "_".join(re.findall(r"[^\W_]+", spaced.lower())) or "unnamed"


def is_sql(text: str) -> bool:
    """Whether it starts as a query does, after any comments."""
    return bool(_STATEMENT.match(text))


def queries_data(step: Step) -> bool:
    """Whether its tool is for querying data, or it sent SQL through another, such as a shell."""
    name = tool_name(step.tool)
    words = _words(name)
    named = words & _DATA or "bigquery" in name.replace("_", "") or name in _OWN
    if named or any(map(_LANGUAGE.search, words)) or _DATA_ZH.search(name):
        return True
    if _SELECT.search(step.note):
        return True
    if words & _NOT_DATA and not words & {"database", "db", "metric"}:
        return False
    if {"event", "definition"} <= words or words & {"query", "querie"}:
        return "search" not in words or bool(words & _DATA_THINGS)
    other_verb = words & (_WRITES | _ACTS | {"validate"}) - _DATA_READS
    return bool(words & _DATA_THINGS and not other_verb)


def kind_of(steps: Iterable[Step]) -> str:
    """Looking things up and writing them down is research; changing anything else, a workflow."""
    steps = list(steps)
    if any(map(queries_data, steps)):
        return "data_query"
    names = " ".join({tool_name(step.tool) for step in steps})
    words = _words(names)
    if words & _ACTS or _ACTS_ZH.search(names):
        return "workflow"
    if words & _LOOKS_UP or _LOOKS_UP_ZH.search(names):
        return "research"
    if words & _WRITES:
        return "workflow"
    return "research" if words & _READS else "unknown"


def _words(names: str) -> set[str]:
    words = re.split(r"[_ ]", names)
    return {*words, *(word.removesuffix("s") for word in words)}

"""Rows with awkward values, and HogQL expressions to evaluate over them."""

import json
import math
from datetime import UTC, datetime
from decimal import Decimal

import polars as pl

ZONE = "America/New_York"

TIMES = ["2026-03-08T06:59:59", "2026-03-08T07:07:00", "2026-01-01T03:30:10"]
TIMES += ["2025-11-02T05:44:00", "2026-06-30T23:59:59", "2026-03-02T12:00:00"]
DOCUMENTS = [
    {"a": "x", "n": 3, "f": 1.5, "b": True, "o": {"k": "deep"}, "l": [1, "two", 3], "a.b": "dot"},
    {"a": "", "n": -2, "f": 2, "b": False, "l": [], "o": {}},
    {"a": None, "n": 9007199254740993},
    {},
    {"a": "é'\\"},
]
ROWS = pl.DataFrame(
    {
        "id": range(6),
        "ts": [datetime.fromisoformat(time).replace(tzinfo=UTC) for time in TIMES],
        "n": [3, -7, 0, 12, 3, 40],
        "f": [1.5, -2.75, 0.0, 3.0, 100.25, 0.5],
        "gap": [1, None, 5, None, 2, 2],
        "s": ["/a/12/b/345", "", "Ünï code", "a,b,,c", "/a/12/b/345", "Error: x.y"],
        "digits": ["12", "-3", "abc", "", "9007199254740993", "0"],
        "url": [
            "https://www.example.com/a/b?x=1&y=two#top",
            "http://user@app.example.org:8080/?y=",
            "example.com/path",
            "/only/a/path?x=9",
            "",
            "https://example.co.uk",
        ],
        "j": [*map(json.dumps, DOCUMENTS), "not json"],
    }
)
COLUMNS = (
    f"id Int64, ts DateTime('{ZONE}'), n Int64, f Float64, gap Nullable(Int64), s String, "
    "digits String, url String, j String"
)

_UNITS = ("Second", "Minute", "Hour", "Day", "Week", "Month", "Quarter", "Year")
_STARTS = (*_UNITS, "FiveMinutes", "TenMinutes", "FifteenMinutes")
_PARTS = (*_UNITS[:3], *_UNITS[5:], "DayOfMonth", "DayOfWeek", "DayOfYear")

# A pair is HogQL, then ClickHouse where HogQL's name or its NULL for a bad value differs.
ROW_CASES = [
    *(f"toString({x})" for x in ("n", "f", "s", "gap", "ts", "toDate(ts)")),
    ("toFloat(digits)", "toFloat64OrNull(digits)"),
    ("toFloat(n)", "toFloat64(n)"),
    ("toFloatOrNull(digits)", "toFloat64OrNull(digits)"),
    ("toFloatOrZero(digits)", "toFloat64OrZero(digits)"),
    ("toFloatOrDefault(digits, 7.5)", "toFloat64OrDefault(digits, 7.5)"),
    ("toInt(digits)", "toInt64OrNull(digits)"),
    ("toInt(f)", "toInt64(f)"),
    ("toIntOrNull(digits)", "toInt64OrNull(digits)"),
    ("toIntOrZero(digits)", "toInt64OrZero(digits)"),
    *("toFloat64(n)", "toFloat64OrNull(digits)", "toFloat64OrZero(digits)", "toInt64(f)"),
    *("toInt64OrNull(digits)", "toInt64OrZero(digits)", "toBool(n)", "toBool('true')"),
    *("toDate(ts)", "toDate('2026-03-01')", "toDate(ts, 'Asia/Tokyo')", "toDate(ts) - 3"),
    *("toDateTime('2026-03-01 09:00:00')", "toDateTime(1772000000 + n)", "toDateTime(toDate(ts))"),
    *(
        "toDateTime('2026-03-01 09:00:00', 'UTC')",
        "parseDateTimeBestEffort('2026-03-01T09:00:00Z')",
    ),
    *("toInt64(toUnixTimestamp(ts))", "fromUnixTimestamp(1772000000 + n)"),
    *("isNull(gap)", "isNotNull(gap)", "assumeNotNull(n)", "toNullable(n)", "ifNull(gap, 0)"),
    *("empty(s)", "notEmpty(s)", "intDiv(n, 2)", "modulo(n, 5)", "n / 2", "nullIf(n, 3)"),
    *("if(n > 2, 'a', 'b')", "multiIf(n > 10, 'big', gap > 1, 'gap', 'rest')"),
    *(f"ts - toInterval{unit}(2)" for unit in _UNITS),
    *(f"{verb}{unit}s(ts, 2)" for verb in ("add", "subtract") for unit in _UNITS),
    *("ts + toIntervalMinute(n)", "ts - INTERVAL 1 DAY"),
    *(f"toStartOf{unit}(ts)" for unit in _STARTS[1:]),
    ("toStartOfSecond(ts)", "ts"),
    *(
        "toStartOfWeek(ts)",
        "toStartOfWeek(ts, 1)",
        "toMonday(ts)",
        "toStartOfInterval(ts, INTERVAL 1 DAY)",
    ),
    *(f"to{part}(ts)" for part in _PARTS),
    *("toYYYYMM(ts) + 0", "toYYYYMMDD(ts) + 0"),
    *(f"dateDiff('{unit.lower()}', ts, toDateTime('2026-07-06 00:00:01'))" for unit in _UNITS),
    "dateDiff('day', toDate(ts), toDate('2026-01-01'))",
    *("toStartOfDay(ts, 'UTC')", "formatDateTime(ts, '%F %H:%i %M')", "toJSONString([digits])"),
    *("replaceAll(s, 'a', 'z')", "replaceRegexpAll(s, '[0-9]+', ':id')"),
    *(r"replaceRegexpAll(s, '(\\d)\\d', '\\1')", r"replaceRegexpOne(s, '\d+', '')"),
    *(r"match(s, '\\.y$')", "extract(s, '[0-9]+')", "extract(s, 'b/([0-9]+)')"),
    *("position(s, 'b')", "positionCaseInsensitive(s, 'ERROR')"),
    *("startsWith(s, '/a')", "endsWith(s, 'c')", "splitByChar(',', s)", "splitByString('/b', s)"),
    *("lengthUTF8(s)", "leftUTF8(s, 2)", "lowerUTF8(s)", "upperUTF8(s)", "s ILIKE '%ERROR%'"),
    *("domain(url)", "domainWithoutWWW(url)", "protocol(url)", "path(url)", "queryString(url)"),
    *("cutQueryString(url)", "extractURLParameter(url, 'y')"),
    *("has([3, 4], n)", "hasAny([n, 1], [3])", "hasAll([n, 1], [3, 1])", "indexOf([0, 3], n)"),
    *("arrayElement([n, 1], 1)", "arraySort([n, 1])", "arrayReverseSort([n, 1])", "[n, 1][-1]"),
    *("arraySort(arrayDistinct([n, 3]))", "arrayConcat([n], [1])", "arraySlice([n, 1, 2], 2)"),
    *("arraySlice([n, 1, 2], 1, 2)", "arrayStringConcat([s, 'x'], '-')", "arraySum([n, 1])"),
    *("arrayAvg([n, 1])", "arrayMin([n, 1])", "arrayMax([n, 1])", "arrayMap(x -> x + n, [1, 2])"),
    *("arrayFilter(x -> x > 2, [n, 5])", "arrayExists(x -> x > 5, [n])"),
    "arrayCount(x -> x > 2, [n, 5])",
    *(f"JSONExtractString(j, {k})" for k in ("'a'", "'o', 'k'", "'l', 2", "'a.b'", "'none'")),
    *("JSONExtractInt(j, 'n')", "JSONExtractUInt(j, 'l', -1)", "JSONExtractFloat(j, 'f')"),
    *("JSONExtractBool(j, 'b')", "JSONExtractRaw(j, 'o')", "JSONExtractKeys(j, 'o')"),
    *("JSONExtractArrayRaw(j, 'l')", "JSONHas(j, 'a')", "JSONLength(j, 'l')", "JSONLength(j)"),
    *("JSONExtract(j, 'n', 'Int64')", "JSONExtract(j, 'f', 'Nullable(Float64)')"),
]

AGGREGATE_CASES = [
    *("count()", "count(gap)", "countIf(n > 2)", "countIf(n > 99)", "countIf(gap, n > 2)"),
    *("sumIf(n, f > 0)", "sumIf(n, f > 999)", "avgIf(f, n > 2)", "avgIf(f, n > 99)"),
    *(
        "minIf(n, f > 0)",
        "maxIf(ts, n < 5)",
        "sum(n > 2)",
        "avg(n > 2)",
        "avgIf(gap is null, n > 0)",
        "median(f)",
        "medianIf(f, n > 0)",
    ),
    *("uniq(s)", "uniq(gap)", "uniq(n, s)", "uniqIf(s, n > 2)", "uniqExact(n)", "uniqCombined(n)"),
    *(
        "uniqCombined64(n)",
        "uniqExactIf(n, f > 0)",
        "countDistinct(n)",
        "countDistinctIf(n, f > 0)",
    ),
    *("quantile(0.9)(f)", "quantile(0.25)(n)", "quantileIf(0.5)(f, n > 0)"),
    *(
        "quantiles(0.1, 0.5)(f)",
        "quantileExact(0.75)(f)",
        "quantileExact(0.5)(f)",
        "argMax(s, f)",
        "argMin(s, ts)",
    ),
    *("argMaxIf(s, f, n < 3)", "any(toYear(ts) > 0)", "anyIf(s, id = 2)", "anyLastIf(s, id = 3)"),
    *("arraySort(groupArray(gap))", "groupArrayIf(n, n > 99)", "length(groupArray(2)(n))"),
    *("arraySort(groupUniqArray(n))", "topK(1)(n)", "stddevPop(f)", "stddevSamp(f)"),
    *("varPop(f)", "varSamp(f)", "round(100 * countIf(n > 2) / count(), 1)"),
]


def both(case):
    return case if isinstance(case, tuple) else (case, case)


def comparable(value):
    """ClickHouse's 0 and 1 equal truth values as they are, and its NaN is our NULL."""
    if isinstance(value, list | tuple):
        return [comparable(item) for item in value]
    if isinstance(value, datetime):
        return value.astimezone(UTC)
    if isinstance(value, float | Decimal):
        return None if math.isnan(value) else round(float(value), 9)
    return value

"""DuckDB's functions and types in ClickHouse's words, with `{0}`, `{1}`, ... for the arguments.

Nothing else is sent to a server, so a query cannot reach its files, its network or its settings.
"""

TIME = "toDateTime64({0}, 6, {zone})"
_FLOAT = "CAST({0} AS Nullable(Float64))"
_WHOLE = (
    f"coalesce(accurateCastOrNull({{0}}, 'Int64'), accurateCastOrNull(round({_FLOAT}), 'Int64'))"
)

CASTS = {
    **dict.fromkeys(("varchar", "text", "string", "json"), "toString({0})"),
    **dict.fromkeys(("bigint", "integer", "int", "smallint", "tinyint", "hugeint"), _WHOLE),
    **dict.fromkeys(("double", "float", "real", "decimal", "numeric"), _FLOAT),
    **dict.fromkeys(("boolean", "bool"), "accurateCastOrNull({0}, 'Bool')"),
    **dict.fromkeys(("timestamptz", "timestamp with time zone"), TIME),
    "date": "toDate({0})",
    "null": "NULL",
}
TRIED_TIME = "parseDateTime64BestEffortOrNull(toString({0}), 6, {zone})"

PARTS = {
    **{unit: f"toInt64(to{unit.title()}({{0}}))" for unit in ("second", "minute", "hour")},
    **{unit: f"toInt64(to{unit.title()}({{0}}))" for unit in ("month", "quarter", "year")},
    "day": "toInt64(toDayOfMonth({0}))",
    "isodow": "toInt64(toDayOfWeek({0}))",
    "doy": "toInt64(toDayOfYear({0}))",
    "dayofyear": "toInt64(toDayOfYear({0}))",
    **dict.fromkeys(("dow", "dayofweek"), "toInt64(toDayOfWeek({0}) % 7)"),
    "epoch": "(toUnixTimestamp64Micro(toDateTime64({0}, 6)) / 1e6)",
}
"""Of a time. Each is a function, and a unit of `date_part`."""

PREDICATES: dict[str, str] = {
    "~~": "({0} LIKE {1})",
    "!~~": "({0} NOT LIKE {1})",
    "~~*": "({0} ILIKE {1})",
    "!~~*": "({0} NOT ILIKE {1})",
    **dict.fromkeys(("starts_with", "prefix", "^@"), "startsWith({0}, {1})"),
    **dict.fromkeys(("ends_with", "suffix"), "endsWith({0}, {1})"),
    "contains": "(position({0}, {1}) > 0)",
    "regexp_matches": "match({0}, {1})",
    "regexp_full_match": "match({0}, concat('^(?:', {1}, ')$'))",
    "list_contains": "has({0}, {1})",
    "list_has_any": "hasAny({0}, {1})",
    "list_has_all": "hasAll({0}, {1})",
    "isnan": "isNaN({0})",
    "isfinite": "isFinite({0})",
}

_UNITS = ("second", "minute", "hour", "day", "week", "month", "quarter", "year", "microsecond")

FUNCTIONS: dict[str, str | tuple[str, ...]] = {
    **PARTS,
    **PREDICATES,
    **{sign: f"({{0}} {sign} {{1}})" for sign in "+*/%"},
    "-": ("(- {0})", "({0} - {1})"),
    "//": "intDivOrNull({0}, {1})",
    "||": "concat({0}, {1})",
    **dict.fromkeys(("**", "^", "pow", "power"), "pow({0}, {1})"),
    **{name: f"{name}({{0}})" for name in ("abs", "ceil", "floor", "sqrt", "exp", "sign")},
    **{name: f"{name}({{0}})" for name in ("trunc", "ln", "log2", "log10")},
    "log": "log10({0})",
    # ClickHouse's own rounds a half to the even number.
    "round": (
        "(sign({0}) * floor(abs({0}) + 0.5))",
        "(sign({0}) * floor(abs({0}) * pow(10, {1}) + 0.5) / pow(10, {1}))",
    ),
    "if": "if({0}, {1}, {2})",
    "nullif": "nullIf({0}, {1})",
    "typeof": """multiIf(toTypeName({0}) LIKE '%DateTime%', 'TIMESTAMP WITH TIME ZONE',
        toTypeName({0}) LIKE '%Float%', 'DOUBLE', toTypeName({0}))""",
    # Time
    "epoch_us": "toUnixTimestamp64Micro(toDateTime64({0}, 6))",
    "to_timestamp": "fromUnixTimestamp64Micro(toInt64(round({0} * 1e6)), {zone})",
    **{f"to_{unit}s": f"toInterval{unit.title()}(toInt64({{0}}))" for unit in _UNITS},
    **dict.fromkeys(
        ("date_trunc", "datetrunc"), "toDateTime64(dateTrunc(lower({0}), {1}), 6, {zone})"
    ),
    **dict.fromkeys(("date_diff", "datediff"), "dateDiff({0}, {1}, {2})"),
    # Text
    "lower": "lowerUTF8({0})",
    "upper": "upperUTF8({0})",
    "trim": "trimBoth({0})",
    "length": "toInt64(lengthUTF8({0}))",
    "left": "leftUTF8({0}, {1})",
    "right": "rightUTF8({0}, {1})",
    **dict.fromkeys(
        ("substring", "substr"), ("substringUTF8({0}, {1})", "substringUTF8({0}, {1}, {2})")
    ),
    "strpos": "toInt64(positionUTF8({0}, {1}))",
    "replace": "replaceAll({0}, {1}, {2})",
    "string_split": "splitByString({1}, ifNull({0}, ''))",
    "split_part": "splitByString({1}, ifNull({0}, ''))[{2}]",
    "regexp_replace": (
        "replaceRegexpOne({0}, {1}, {2})",
        "if({3} LIKE '%g%', replaceRegexpAll({0}, {1}, {2}), replaceRegexpOne({0}, {1}, {2}))",
    ),
    "regexp_matches": ("match({0}, {1})", "match({0}, if({2} LIKE '%i%', '(?i)', '') || {1})"),
    "regexp_extract": (
        "regexpExtract({0}, {1}, 0)",
        "regexpExtract({0}, {1}, {2})",
        "regexpExtract({0}, if({3} LIKE '%i%', '(?i)', '') || {1}, {2})",
    ),
    "md5": "lower(hex(MD5({0})))",
    "md5_number_lower": "reinterpretAsUInt64(substring(MD5({0}), 9, 8))",
    # Lists
    "len": "toInt64(length({0}))",
    "unnest": "arrayJoin({0})",
    "list_sort": "arraySort({0})",
    "list_reverse_sort": "arrayReverseSort({0})",
    "list_distinct": "arrayDistinct({0})",
    "list_concat": "arrayConcat({0}, {1})",
    "list_position": "nullIf(toInt64(indexOf({0}, {1})), 0)",
    "list_transform": "arrayMap({1}, {0})",
    "list_filter": "arrayFilter({1}, {0})",
    "array_to_string": "arrayStringConcat({0}, {1})",
    **{f"list_{x}": f"arrayReduce('{x}OrNull', {{0}})" for x in ("sum", "avg", "min", "max")},
}

VARIADIC = {
    "list_value": "[{0}]",
    "row": "tuple({0})",
    "least": "arrayReduce('minOrNull', [{0}])",
    "greatest": "arrayReduce('maxOrNull', [{0}])",
}

JSON = {
    **dict.fromkeys(("json_extract_string", "->>"), "JSONExtract({0}, 'Nullable(String)')"),
    "json_extract": "nullIf(JSONExtractRaw({0}), '')",
    "json_exists": "toBool(JSONHas({0}))",
    "json_keys": "JSONExtractKeys({0})",
    "json_array_length": "toInt64(if(JSONType({0}) = 'Array', JSONLength({0}), 0))",
    "json_type": """transform(toString(JSONType({0})),
        ['Int64', 'UInt64', 'Double', 'String', 'Bool', 'Array', 'Object'],
        ['BIGINT', 'UBIGINT', 'DOUBLE', 'VARCHAR', 'BOOLEAN', 'ARRAY', 'OBJECT'], 'NULL')""",
}
"""`{0}` is the document, followed by the keys of the path."""

# `{if}` and `{where}` bring in a FILTER, and `{over}` a window.
_COUNT = "toInt64(count{if}({0}{where}){over})"
_QUANTILE = "quantileExactInclusiveOrNull{if}(%s)(toFloat64({0}){where}){over}"
_SAME = {
    **{name: name for name in ("sum", "avg", "min", "max")},
    **{"mean": "avg", "fsum": "sum", "any_value": "any", "first": "any", "last": "anyLast"},
    **{"stddev": "stddevSamp", "stddev_samp": "stddevSamp", "stddev_pop": "stddevPop"},
    **{"variance": "varSamp", "var_samp": "varSamp", "var_pop": "varPop"},
}
AGGREGATES: dict[str, str | tuple[str, ...]] = {
    **{ours: f"{theirs}OrNull{{if}}({{0}}{{where}}){{over}}" for ours, theirs in _SAME.items()},
    **dict.fromkeys(("arg_max", "argmax", "max_by"), "argMaxOrNull{if}({0}, {1}{where}){over}"),
    **dict.fromkeys(("arg_min", "argmin", "min_by"), "argMinOrNull{if}({0}, {1}{where}){over}"),
    "count": ("toInt64(count{if}(1{where}){over})", _COUNT),
    "count_star": "toInt64(count{if}(1{where}){over})",
    "count_if": "toInt64(sumOrNull{if}(toInt8({0}){where}){over})",
    "bool_or": "toBool(maxOrNull{if}({0}{where}){over})",
    "bool_and": "toBool(minOrNull{if}({0}{where}){over})",
    "median": _QUANTILE % "0.5",
    "quantile_cont": _QUANTILE % "{1}",
    # The two engines break a tie towards opposite ends.
    "quantile_disc": "(- quantileExactOrNull{if}(round(1 - {1}, 12))(- {0}{where}){over})",
    "approx_count_distinct": "toInt64(uniq{if}({0}{where}){over})",
    "approx_top_k": "topK{if}({1})({0}{where}){over}",
    "mode": "topK{if}(1, 1000)(toNullable({0}){where}){over}[1]",
    **dict.fromkeys(("list", "array_agg"), "groupArray{if}({0}{where}){over}"),
    **{name: f"toInt64({name}(){{over}})" for name in ("row_number", "rank", "dense_rank")},
    **{name: f"{name}({{0}}){{over}}" for name in ("first_value", "last_value")},
    **{
        name: tuple(
            f"{name}(toNullable({{0}}){more}){{over}}" for more in ("", ", {1}", ", {1}, {2}")
        )
        for name in ("lag", "lead")
    },
}
DISTINCT = {
    "count": "toInt64(uniqExact{if}({0}{where}){over})",
    "sum": "sumDistinctOrNull{if}({0}{where}){over}",
    **dict.fromkeys(("list", "array_agg"), "groupUniqArray{if}({0}{where}){over}"),
}

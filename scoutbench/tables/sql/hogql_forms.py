"""HogQL's functions as DuckDB expressions, with `$1`, `$2`, ... for their arguments.

A name is absent where DuckDB has it already with the same meaning, as `if` or `lower`.
"""

_TIME = "cast($1 as timestamptz)"
_TEXT = "cast($1 as varchar)"
_UNITS = ("Second", "Minute", "Hour", "Day", "Week", "Month", "Quarter", "Year")
_PARTS = {"Second": "second", "Minute": "minute", "Hour": "hour", "DayOfMonth": "day"}
_PARTS |= {"DayOfWeek": "isodow", "DayOfYear": "doy", "Month": "month", "Quarter": "quarter"}
_PARTS |= {"Year": "year"}
_SECONDS = {"Second": 1, "Minute": 60, "FiveMinutes": 300, "TenMinutes": 600, "FifteenMinutes": 900}
_HOST = r"'^(?:[A-Za-z][\w+.-]*:)?(?://)?(?:[^/?#@]*@)?([^/?#:@\s]+\.[^/?#:@\s]+)(?:$|[/?#:])'"
_NUMBER = "try_cast($1 as double)"


def _interval(unit: str, count: str) -> str:
    return f"interval (cast({count} as bigint)) {unit}"


SCALARS: dict[str, str | tuple[str, ...]] = {
    # Types
    "toString": f"""case typeof($1)
        when 'TIMESTAMP WITH TIME ZONE' then regexp_replace({_TEXT}, '(\\.0+|[+-][\\d:]+)$', '')
        when 'DOUBLE' then regexp_replace({_TEXT}, '\\.0$', '') else {_TEXT} end""",
    **dict.fromkeys(("toFloat", "toFloat64", "toFloatOrNull", "toFloat64OrNull"), _NUMBER),
    **dict.fromkeys(("toFloatOrZero", "toFloat64OrZero"), f"coalesce({_NUMBER}, 0)"),
    "toFloatOrDefault": f"coalesce({_NUMBER}, $2)",
    # A cast rounds, and a double cannot hold an id of 19 digits.
    **dict.fromkeys(
        ("toInt", "toInt64", "toIntOrNull", "toInt64OrNull"),
        f"if({_NUMBER} % 1 = 0, try_cast($1 as bigint), try_cast(trunc({_NUMBER}) as bigint))",
    ),
    **dict.fromkeys(("toIntOrZero", "toInt64OrZero"), "coalesce(toInt($1), 0)"),
    "toBool": "try_cast($1 as boolean)",
    "toDate": ("cast($1 as date)", f"cast(timezone($2, {_TIME}) as date)"),
    "toDateTime": (
        f"""if(try_cast({_TEXT} as double) is null, try_cast({_TEXT} as timestamptz),
            to_timestamp(try_cast({_TEXT} as double)))""",
        "timezone($2, cast($1 as timestamp))",
    ),
    "parseDateTimeBestEffort": "toDateTime($1)",
    "toUnixTimestamp": f"cast(floor(epoch({_TIME})) as bigint)",
    "fromUnixTimestamp": "to_timestamp($1)",
    # NULL and conditions
    "isNull": "$1 is null",
    "isNotNull": "$1 is not null",
    "assumeNotNull": "$1",
    "toNullable": "$1",
    "empty": f"coalesce({_TEXT} in ('', '[]'), true)",
    "notEmpty": f"coalesce({_TEXT} not in ('', '[]'), false)",
    "intDiv": "cast(trunc($1 // $2) as bigint)",
    "modulo": "$1 % $2",
    # Time
    "yesterday": "today() - 1",
    **{f"toInterval{unit}": _interval(unit, "$1") for unit in _UNITS},
    **{f"add{unit}s": f"$1 + {_interval(unit, '$2')}" for unit in _UNITS},
    **{f"subtract{unit}s": f"$1 - {_interval(unit, '$2')}" for unit in _UNITS},
    "toStartOfDay": (
        f"date_trunc('day', {_TIME})",
        f"timezone($2, date_trunc('day', timezone($2, {_TIME})))",
    ),
    # date_trunc would merge the two hours that read alike when the clocks go back.
    "toStartOfHour": f"toStartOfMinute($1) - {_interval('minute', f'minute({_TIME})')}",
    **{f"toStartOf{unit}": f"cast(date_trunc('{unit}', $1) as date)" for unit in _UNITS[5:]},
    **{
        f"toStartOf{name}": f"to_timestamp(floor(epoch({_TIME}) / {count}) * {count})"
        for name, count in _SECONDS.items()
    },
    "toMonday": "cast(date_trunc('week', $1) as date)",
    # Weeks start on Sunday, or in an odd mode on Monday.
    "toStartOfWeek": (
        "toStartOfWeek($1, 0)",
        "cast($1 as date) - cast((isodow(cast($1 as date)) - $2 % 2) % 7 as integer)",
    ),
    "toStartOfInterval": f"cast(time_bucket($2, cast({_TIME} as timestamp)) as timestamptz)",
    **{f"to{name}": f"date_part('{part}', $1)" for name, part in _PARTS.items()},
    "toYYYYMM": "year($1) * 100 + month($1)",
    "toYYYYMMDD": "year($1) * 10000 + month($1) * 100 + day($1)",
    "formatDateTime": """strftime($1, replace(replace(replace(replace($2,
        '%M', '%B'), '%i', '%M'), '%F', '%Y-%m-%d'), '%T', '%H:%M:%S'))""",
    # Text
    "toJSONString": "cast(to_json($1) as varchar)",
    "replaceAll": "replace($1, $2, $3)",
    "replaceRegexpAll": "regexp_replace($1, $2, $3, 'gs')",
    "replaceRegexpOne": "regexp_replace($1, $2, $3, 's')",
    "match": "regexp_matches($1, $2, 's')",
    "extract": r"""regexp_extract($1, $2,
        if(regexp_matches($2, '(^|[^\\])\(([^?]|\?P?<)'), 1, 0), 's')""",
    "position": "strpos($1, $2)",
    "positionCaseInsensitive": "strpos(lower($1), lower($2))",
    "startsWith": "starts_with($1, $2)",
    "endsWith": "ends_with($1, $2)",
    "splitByChar": "string_split($2, $1)",
    "splitByString": "string_split($2, $1)",
    "lengthUTF8": "length($1)",
    "leftUTF8": "left($1, $2)",
    "lowerUTF8": "lower($1)",
    "upperUTF8": "upper($1)",
    # URLs
    "domain": f"regexp_extract($1, {_HOST}, 1)",
    "domainWithoutWWW": r"regexp_replace(domain($1), '^www\.', '')",
    "protocol": r"regexp_extract($1, '^([A-Za-z][\w+.-]*):', 1)",
    "path": "regexp_extract($1, '^(?:[^/?#]*//)?[^/?#]*([^?#]*)', 1)",
    "queryString": r"regexp_extract($1, '^[^?#]*\?([^#]*)', 1)",
    "cutQueryString": r"regexp_replace($1, '^([^?#]*)\?[^#]*', '\1')",
    "extractURLParameter": r"regexp_extract($1, '[?&#]' || regexp_escape($2) || '=([^&#]*)', 1)",
    # Arrays
    "has": "list_contains($1, $2)",
    "hasAny": "list_has_any($1, $2)",
    "hasAll": "list_has_all($1, $2)",
    "indexOf": "coalesce(list_position($1, $2), 0)",
    "arrayElement": "$1[$2]",
    "arraySort": "list_sort($1)",
    "arrayReverseSort": "list_reverse_sort($1)",
    "arrayDistinct": "list_distinct($1)",
    "arrayConcat": "list_concat($1, $2)",
    "arraySlice": ("$1[$2:]", "$1[$2:][:$3]"),
    "arrayStringConcat": ("array_to_string($1, '')", "array_to_string($1, $2)"),
    "arraySum": "coalesce(list_sum($1), 0)",
    "arrayAvg": "list_avg($1)",
    "arrayMin": "list_min($1)",
    "arrayMax": "list_max($1)",
    "arrayMap": "list_transform($2, $1)",
    "arrayFilter": "list_filter($2, $1)",
    "arrayExists": "len(list_filter($2, $1)) > 0",
    "arrayCount": "len(list_filter($2, $1))",
}

DATE_DIFFS = {
    "hour": "cast((epoch(toStartOfHour($3)) - epoch(toStartOfHour($2))) / 3600 as bigint)",
    "week": "(toMonday($3) - toMonday($2)) // 7",
}
"""The units in which `dateDiff` counts the boundaries between two times, and DuckDB's does not."""

JSON_READERS = {
    "JSONExtractString": "coalesce(json_extract_string($1, $2), '')",
    "JSONExtractInt": "coalesce(toInt(json_extract_string($1, $2)), 0)",
    "JSONExtractUInt": "coalesce(toInt(json_extract_string($1, $2)), 0)",
    "JSONExtractFloat": "coalesce(toFloat(json_extract_string($1, $2)), 0)",
    "JSONExtractBool": "coalesce(json_extract_string($1, $2) = 'true', false)",
    "JSONExtractRaw": "coalesce(cast(json_extract($1, $2) as varchar), '')",
    "JSONExtractKeys": "coalesce(json_keys($1, $2), [])",
    "JSONExtractArrayRaw": "coalesce(cast(json_extract($1, $2 || '[*]') as varchar[]), [])",
    "JSONHas": "coalesce(json_exists($1, $2), false)",
    "JSONLength": "coalesce(json_array_length($1, $2) + len(json_keys($1, $2)), 0)",
}
"""`$2` is the path that the keys and positions after the first argument spell."""

JSON_TYPES = {"String": "String", "Bool": "Bool", "Float": "Float", "Int": "Int", "UInt": "Int"}
"""The types that `JSONExtract` takes as its last argument, without their width."""

AGGREGATES = {
    # HogQL's name: DuckDB's, and the result over no rows where that is not NULL.
    "count": ("count", None),
    "sum": ("sum", None),
    "avg": ("avg", None),
    "min": ("min", None),
    "max": ("max", None),
    "median": ("median", None),
    "any": ("any_value", None),
    "anyLast": ("last", None),
    "argMax": ("arg_max", None),
    "argMin": ("arg_min", None),
    "uniq": ("count", None),
    "uniqExact": ("count", None),
    "uniqCombined": ("count", None),
    "uniqCombined64": ("count", None),
    "countDistinct": ("count", None),
    "quantile": ("quantile_cont", None),
    "quantiles": ("quantile_cont", None),
    "quantileExact": ("quantile_disc", None),
    "groupArray": ("list", "[]"),
    "groupUniqArray": ("list", "[]"),
    "topK": ("approx_top_k", "[]"),
    "stddevPop": ("stddev_pop", None),
    "stddevSamp": ("stddev_samp", None),
    "varPop": ("var_pop", None),
    "varSamp": ("var_samp", None),
}
"""Each may end in `If`."""

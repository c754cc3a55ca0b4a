"""HogQL's calls, rewritten in DuckDB's parse tree. `hogql_forms` lists what they mean."""

import json
import re
from collections.abc import Callable, Collection

from scoutbench.errors import QueryError
from scoutbench.tables.sql import tree
from scoutbench.tables.sql.hogql_forms import (
    AGGREGATES,
    DATE_DIFFS,
    JSON_READERS,
    JSON_TYPES,
    SCALARS,
)
from scoutbench.tables.sql.quoting import literal
from scoutbench.tables.sql.tree import Node

Expand = Callable[..., Node]
"""Like `tree.fill`, for a form that may itself hold HogQL."""

# DuckDB's parser gives every function's name in lower case.
_SCALARS = {name.lower(): name for name in SCALARS}
_READERS = {name.lower(): name for name in JSON_READERS}
_AGGREGATES = {name.lower(): meaning for name, meaning in AGGREGATES.items()}
_AGGREGATE = re.compile(rf"({'|'.join(_AGGREGATES)})(if)?(of)?")
_DUCKDB_OWN = {"count", "sum", "avg", "min", "max", "median", "quantile", "argmax", "argmin"}
_PATTERNS = {"match", "extract", "replaceregexpall", "replaceregexpone"}
_PERSONS = """
    select 1 from t left join (
        select distinct_id as __sb_person_of, any_value(properties) as __sb_person
        from persons group by 1
    ) on __sb_person_of = $1"""


def translate_call(node: Node, expand: Expand) -> None:
    name, given = node["function_name"].lower(), tree.arguments(node)
    if name not in _DUCKDB_OWN and (parts := _AGGREGATE.fullmatch(name)):
        _aggregate(node, parts[1], conditional=bool(parts[2]), parametric=bool(parts[3]))
    elif name in _SCALARS:
        tree.replace(node, expand(_form(_SCALARS[name], len(given)), *_prepared(name, given)))
    elif name in _READERS or name == "jsonextract":
        tree.replace(node, _json(name, given, expand))
    elif name == "multiif":
        if len(given) < 3 or len(given) % 2 == 0:
            raise QueryError("multiIf takes pairs of a condition and a value, then one more value.")
        cases = " ".join(f"when ${at} then ${at + 1}" for at in range(1, len(given), 2))
        tree.replace(node, tree.fill(f"case {cases} else ${len(given)} end", *given))
    elif name in ("cityhash64", "siphash64") and given:
        texts = ", ".join(f"cast(${at + 1} as varchar)" for at in range(len(given)))
        tree.replace(node, tree.fill(f"md5_number_lower(concat_ws(chr(31), {texts}))", *given))
    elif name == "datediffof":
        _rename(node, "date_diff")
        unit = (tree.constant(given[0], "STRING") or "").lower() if len(given) == 3 else ""
        if form := DATE_DIFFS.get(unit.removesuffix("s")):
            tree.replace(node, expand(form, *given))
    elif name == "tuple":
        _rename(node, "row")


def join_arrays(query: Node) -> None:
    """`arrayJoin(x)` repeats its row for each item of `x`, wherever in a SELECT it stands."""
    for select in (node for node in tree.walk(query) if node.get("type") == "SELECT_NODE"):
        names: dict[str, str] = {}
        for call in reversed(tree.walk(select, within_query=True)):
            if call.get("function_name") != "arrayjoin":
                continue
            if len(given := tree.arguments(call)) != 1:
                raise QueryError("arrayJoin takes one array.")
            [text] = tree.unparse_expressions(given)
            if text not in names:
                names[text] = f"__sb_item_of_{len(names)}"
                _join(select, given[0], names[text])
            tree.replace(call, tree.column(names[text]))


def _join(select: Node, array: Node, name: str) -> None:
    joined = tree.parse(f"select 1 from t, unnest(x) as {name}s({name})")["from_table"]
    joined["right"]["function"]["arguments"][0]["expression"] = tree.copy(array)
    alone = select["from_table"]["type"] == "EMPTY"
    select["from_table"] = joined["right"] if alone else {**joined, "left": select["from_table"]}
    _hide(select, name)


def _hide(select: Node, *names: str) -> None:
    for star in select["select_list"]:
        if star["class"] == "STAR" and not star["relation_name"]:
            star["exclude_list"].extend(names)


def join_persons(query: Node) -> None:
    """`person.properties` is the row of the table `persons` that has the event's `distinct_id`."""
    nodes = tree.walk(query)
    if any("person" in (node.get("alias"), node.get("table_name")) for node in nodes):
        return
    for select in (node for node in nodes if node.get("type") == "SELECT_NODE"):
        user = None
        for column in filter(tree.is_column, tree.walk(select, within_query=True)):
            names = column["column_names"]
            for at in (at for at in (0, 1) if names[at : at + 2] == ["person", "properties"]):
                user = tree.column(*names[:at], "distinct_id")
                column["column_names"] = ["__sb_person", *names[at + 2 :]]
        if user and select["from_table"]["type"] != "EMPTY":
            joined = tree.substitute(tree.parse(_PERSONS)["from_table"], user)
            select["from_table"] = {**joined, "left": select["from_table"]}
            _hide(select, "__sb_person", "__sb_person_of")


def read_dollar_columns(query: Node, columns: Collection[str]) -> None:
    """`$channel_type` is a column where one has that name, as in PostHog's `sessions`."""
    for node in tree.walk(query):
        if node.get("class") == "PARAMETER" and (name := f"${node['identifier']}") in columns:
            tree.replace(node, tree.column(name))


def _form(name: str, count: int) -> str:
    forms = SCALARS[name]
    by_count = {
        max(map(int, re.findall(r"\$(\d)", form)), default=0): form
        for form in ([forms] if isinstance(forms, str) else forms)
    }
    if count not in by_count:
        counts = " or ".join(map(str, by_count))
        raise QueryError(f"{name} takes {counts} argument(s) here, not {count}.")
    return by_count[count]


def _prepared(name: str, given: list[Node]) -> list[Node]:
    if name.startswith("array") and given[0]["class"] == "LAMBDA":
        given[0]["syntax_type"] = "LAMBDA_KEYWORD"
    for argument in given[1:] if name in _PATTERNS else ():
        if (text := tree.constant(argument, "STRING")) is not None:  # HogQL writes `\` as `\\`
            argument["literal"]["text"] = text.replace("\\\\", "\\")
    return given


def _json(name: str, given: list[Node], expand: Expand) -> Node:
    nullable = False
    if name == "jsonextract" and len(given) > 1:
        written = tree.constant(given.pop(), "STRING") or ""
        kind = re.fullmatch(r"(Nullable\()?([A-Za-z]+)\d*\)?", written)
        if not kind or kind[2] not in JSON_TYPES:
            raise QueryError(f"JSONExtract reads String, Bool, Float64 or Int64, not {written!r}.")
        name, nullable = f"jsonextract{JSON_TYPES[kind[2]].lower()}", bool(kind[1])
    if not given or name not in _READERS:
        raise QueryError("A JSON function takes the JSON, then the keys that lead to a value.")
    path = "$"
    for key in given[1:]:
        if (text := tree.constant(key, "STRING")) is not None:
            path += f".{json.dumps(text, ensure_ascii=False)}"
        elif place := int(tree.constant(key, "INTEGER") or 0):
            path += f"[{place - 1}]" if place > 0 else f"[#{place}]"
        else:
            raise QueryError(f"The keys of {_READERS[name]} are constant texts, or places from 1.")
    form = JSON_READERS[_READERS[name]]
    if nullable:
        form = f"if(json_extract_string($1, $2) is null, NULL, {form})"
    # What is not JSON reads as nothing, which HogQL's own '' for a missing value relies on.
    document = tree.fill("try_cast($1 as json)", given[0])
    return expand(form, document, tree.parse_expression(literal(path)))


def _aggregate(node: Node, base: str, *, conditional: bool, parametric: bool) -> None:
    """`spelling` has turned `name(parameters)(arguments)` into `nameOf(parameters, arguments)`."""
    name, empty = _AGGREGATES[base]
    given = tree.arguments(node)
    if len(given) < conditional + 2 * parametric + (base != "count" and not parametric):
        raise QueryError(f"{node['function_name']} needs more arguments.")
    conditions = [tree.fill("cast($1 as boolean)", given.pop())] if conditional else []
    parameters, given = (given[:-1], given[-1:]) if parametric else ([], given)
    form = f"coalesce($1, {empty})" if empty else "$1"
    if base == "sum":
        form = "coalesce($1, 0)"
    elif base == "quantiles":
        places = ", ".join(f"${at + 1}" for at in range(len(parameters)))
        given.append(tree.fill(f"[{places}]", *parameters))
    elif base in ("quantile", "quantileexact", "topk"):
        given += parameters[:1] or [tree.parse_expression("10" if base == "topk" else "0.5")]
        if base == "quantileexact":  # of two middle values it takes the higher
            form, given = "-$1", [tree.fill("-$1", given[0]), tree.fill("1 - $1", given[1])]
    elif name in ("list", "last"):
        conditions.append(tree.fill("$1 is not null", tree.copy(given[0])))
        form += "[:$2]" if parameters else ""
    if distinct := base.startswith(("uniq", "countdistinct", "groupuniq")):
        places = ", ".join(f"${at + 1}" for at in range(len(given)))
        given = [tree.fill(f"row({places})", *given)] if len(given) > 1 else given
    where = "filter_expr" if node["class"] == "WINDOW" else "filter"
    for condition in conditions:
        node[where] = tree.fill("$1 and $2", node[where], condition) if node[where] else condition
    _rename(node, name if given else "count_star")
    node["distinct"] |= distinct
    node["arguments"] = [{"name": "", "expression": argument} for argument in given]
    tree.replace(node, tree.fill(form, dict(node), *parameters))


def _rename(node: Node, name: str) -> None:
    node.update(function_name=name, qualified_name={"path": [name]})

"""DuckDB's own parse tree, as JSON. What is checked and rewritten is what DuckDB will read."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import duckdb

from scoutbench.errors import QueryError, RefusedError
from scoutbench.tables.sql.engine import parser
from scoutbench.tables.sql.quoting import literal
from scoutbench.tables.sql.spelling import hogql_advice, respell, tokens

Node = dict[str, Any]

MAX_CHARACTERS = 1_000_000
MAX_COPIED = 1_000_000

VOLATILE = {"random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid"}


def parse(sql: str) -> Node:
    """The query node of a text that holds exactly one SELECT."""
    if len(sql) > MAX_CHARACTERS:
        raise RefusedError(
            f"The query is longer than {MAX_CHARACTERS:,} characters. Pass lists as parameters."
        )
    if "\0" in sql:
        raise QueryError("The query holds a NUL character. Remove it, or write chr(0).")
    text = respell(sql)
    parsed = json.loads(_call("json_serialize_sql", [text])[0])
    if parsed["error"] and parsed["error_type"] == "parser":
        raise QueryError("\n".join(filter(None, [_syntax_error(text, parsed), hogql_advice(text)])))
    if "named and positional" in parsed.get("error_message", ""):
        raise QueryError("A query cannot hold both `?` and `$name`. Name all its parameters.")
    if parsed["error"] or len(parsed["statements"]) != 1:
        if "pivot" in map(str.lower, tokens(text)):  # DuckDB would first create a type for them
            raise QueryError("PIVOT needs its values listed here, as in ON event IN ('a', 'b').")
        raise RefusedError(
            "Only one SELECT statement can be run here: tables are read-only. "
            "Use `scoutbench load` to add data."
        )
    node: Node = parsed["statements"][0]["node"]
    return node


def parse_expression(sql: str) -> Node:
    """A fresh tree of one of our own expressions."""
    node: Node = json.loads(_expression_json(sql))
    return node


def unparse(node: Node) -> str:
    return _call("json_deserialize_sql", [_statement(node)])[0]


def unparse_expressions(nodes: Sequence[Node]) -> list[str]:
    """Each expression as DuckDB prints it, which is also its name as a result column."""
    select = _query_of("select 1")
    texts = [_statement({**select, "select_list": [{**node, "alias": ""}]}) for node in nodes]
    return [text.removeprefix("SELECT ") for text in _call("json_deserialize_sql", texts)]


def children(node: Node | list[Any]) -> Iterator[Node]:
    """The dicts directly below `node`, through any lists."""
    for value in node.values() if isinstance(node, dict) else node:
        if isinstance(value, dict):
            yield value
        elif isinstance(value, list):
            yield from children(value)


def walk(node: Node, *, within_query: bool = False) -> list[Node]:
    """`node` and every dict below it, each before its children. `within_query` skips subqueries."""
    found = [node]
    for parent in found:
        if not (within_query and parent is not node and "cte_map" in parent):
            found.extend(children(parent))
    return found


def replace(node: Node, new: Node) -> None:
    """Turn `node` into `new` where it stands, under its old alias."""
    new = {**new, "alias": node.get("alias", "")}
    node.clear()
    node.update(new)


def fill(template: str, *arguments: Node) -> Node:
    """One of our own expressions, with `arguments` in place of `$1`, `$2`, ..."""
    return substitute(parse_expression(template), *arguments)


def substitute(tree: Node, *arguments: Node) -> Node:
    used = set()
    for node in walk(tree):
        if node.get("class") == "PARAMETER" and node["identifier"].isdigit():
            place = int(node["identifier"]) - 1
            replace(node, copy(arguments[place]) if place in used else arguments[place])
            used.add(place)
    return tree


def copy(node: Node) -> Node:
    text = json.dumps(node)
    if len(text) > MAX_COPIED:  # forms that repeat an argument multiply when they are nested
        raise RefusedError("An expression is nested too deeply. Split it with a subquery.")
    copied: Node = json.loads(text)
    return copied


def column(*names: str) -> Node:
    return {"class": "COLUMN_REF", "type": "COLUMN_REF", "alias": "", "column_names": list(names)}


def is_column(node: Node) -> bool:
    return node.get("class") == "COLUMN_REF"


def arguments(call: Node) -> list[Node]:
    return [argument["expression"] for argument in call["arguments"]]


def parameters(root: Node) -> set[str]:
    return {node["identifier"] for node in walk(root) if node.get("class") == "PARAMETER"}


def constant(node: Node, *kinds: str) -> str | None:
    """The text of a constant of one of `kinds` (STRING, INTEGER, ...), else None."""
    is_kind = node.get("class") == "CONSTANT" and node["literal"]["kind"] in kinds
    return str(node["literal"]["text"]) if is_kind else None


@lru_cache(maxsize=512)
def _expression_json(sql: str) -> str:
    return json.dumps(parse(f"select {sql}")["select_list"][0])


_query_of = lru_cache(parse)


def _statement(node: Node) -> str:
    return json.dumps({"error": False, "statements": [{"node": node, "named_param_map": []}]})


def _call(function: str, texts: Sequence[str]) -> list[str]:
    if not texts:
        return []
    with parser() as connection:
        calls = ", ".join(f"{function}({literal(text)}) as c" for text in texts)
        try:
            return list(connection.execute(f"select {calls}").fetchall()[0])
        except duckdb.SerializationException as error:
            if "nesting depth" not in str(error):
                raise
            raise QueryError(
                "The query is nested too deeply: the limit is about 50 subqueries, or 80 calls "
                "and operators, inside one another. Split it into CTEs."
            ) from None


def _syntax_error(text: str, error: Node) -> str:
    message = f"The query does not parse: {error['error_message']}."
    if "position" not in error:
        return message
    before = text.encode()[: int(error["position"])].decode(errors="ignore")
    start = max(before.rfind("\n") + 1, len(before) - 60)
    line = text[start:].partition("\n")[0][:120]
    return f"{message}\n  {line}\n  {' ' * (len(before) - start)}^"

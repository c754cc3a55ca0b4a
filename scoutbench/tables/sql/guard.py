"""What a query may hold: any query must only read, and an untrusted one only the tables."""

from functools import lru_cache

from scoutbench.errors import QueryError, RefusedError
from scoutbench.tables.sql.spelling import is_blank, tokens
from scoutbench.tables.sql.tree import Node, parse, walk

_QUERIES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE"}
_SOURCES = {"BASE_TABLE", "SUBQUERY", "JOIN", "EMPTY", "EXPRESSION_LIST", "PIVOT", "SHOW_REF"}
_EXPRESSIONS = {
    *("BETWEEN", "CASE", "CAST", "COLLATE", "COLUMN_REF", "COMPARISON", "CONJUNCTION", "CONSTANT"),
    *("FUNCTION", "LAMBDA", "OPERATOR", "PARAMETER", "POSITIONAL_REFERENCE", "STAR", "SUBQUERY"),
    *("TYPE", "WINDOW"),
}
GENERATORS = {"generate_series", "json_each", "json_tree", "range", "repeat", "unnest"}
"""The table functions that read nothing but their arguments."""

# The table functions that read files or describe DuckDB. The rest run SQL from a string or change
# the instance that all readers share.
_READERS = ("read_", "parquet_", "duckdb_", "pragma_", "pg_", "icu_", "sniff_", "glob", "test_")
# Scalar functions that sleep, keep state, plan other SQL, or tell of the files and the machine.
_SCALARS = {
    *("current_query", "current_setting", "currval", "get_block_size", "getenv", "getvariable"),
    *("json_serialize_plan", "nextval", "pg_sleep", "setseed", "setval", "sleep_ms", "stats"),
    "write_log",
}


def check_tree(query: Node, *, guarded: bool) -> None:
    """Refuse a query that could write or, when `guarded`, reach anything but the tables."""
    for node in walk(query):
        kind = node.get("type")
        if "cte_map" in node and kind not in _QUERIES:
            raise RefusedError("A query can only read: it cannot hold COPY, INSERT or the like.")
        if kind == "TABLE_FUNCTION":
            name = node["function"].get("function_name", "").lower()
            if name not in GENERATORS and (guarded or not name.startswith(_READERS)):
                raise RefusedError(f"{name}() cannot be used here. Select from a table instead.")
        elif guarded:
            _check_untrusted(node)


def _check_untrusted(node: Node) -> None:
    if "class" in node:
        if node["class"] not in _EXPRESSIONS:
            raise RefusedError(f"A {node['class']} expression cannot be used in guarded SQL.")
        if node.get("function_name", "").lower() in _SCALARS:
            raise RefusedError(f"{node['function_name']}() cannot be used in guarded SQL.")
    elif "sample" in node and "cte_map" not in node:
        if node["type"] not in _SOURCES or (node["type"] == "SHOW_REF" and not node["query"]):
            raise RefusedError("Guarded SQL can select only from tables, views and subqueries.")
        # DuckDB reads a name that looks like a path as a file.
        if node["type"] == "BASE_TABLE" and {*"./\\"} & {*node["table_name"]}:
            raise RefusedError(f"Guarded SQL cannot read the file {node['table_name']!r}.")


def check_select(sql: str) -> str:
    """`sql`, if it is one SELECT that guarded SQL may hold. Its tables need not exist yet."""
    check_tree(parse(sql), guarded=True)
    return sql


@lru_cache(maxsize=1024)
def check_expression(sql: str) -> str:
    """`sql` in brackets and without comments, ready to stand in a query, if it is one expression.

    It may hold what guarded SQL may.
    """
    pieces = [" " if is_blank(piece) else piece for piece in tokens(sql)]
    text = "".join(pieces).strip()
    advice = f"{sql!r} is not one SQL expression, such as count(*) or properties.plan = 'pro'."
    try:
        # Text that closes a bracket of ours or adds a clause cannot be whole in both places.
        inside = parse(f"select [({text})]")
        alone = parse(f"select {text}")
    except QueryError as error:
        raise QueryError(f"{advice} {str(error).splitlines()[0]}") from None
    items = alone.get("select_list", [])
    if len(items) != 1 or items[0]["class"] == "STAR" or alone["from_table"]["type"] != "EMPTY":
        raise QueryError(advice)
    check_tree(inside, guarded=True)
    return f"({text})"

"""Calls that mean something else here than in plain DuckDB: the clock's, and HogQL's."""

from scoutbench.tables.sql import hogql, tree
from scoutbench.tables.sql.tree import Node

_DATE = "cast($now as date)"
_TIME = "cast($now as timetz)"
_LOCAL = "cast($now as timestamp)"
_LOCAL_TIME = f"cast({_LOCAL} as time)"

# By name and number of arguments.
_CALLS = {
    ("now", 0): "$now",
    ("now", 1): "$now",  # HogQL's zone changes only how the time is shown
    ("get_current_timestamp", 0): "$now",
    ("transaction_timestamp", 0): "$now",
    ("pg_conf_load_time", 0): "$now",
    ("pg_postmaster_start_time", 0): "$now",
    ("current_date", 0): _DATE,
    ("today", 0): _DATE,
    ("get_current_time", 0): _TIME,
    ("current_localtimestamp", 0): _LOCAL,
    ("current_localtime", 0): _LOCAL_TIME,
    ("age", 1): f"age({_DATE}, $1)",
    ("ago", 1): "$now - cast($1 as interval)",
}
_WORDS = {
    "current_timestamp": "$now",
    "current_date": _DATE,
    "current_time": _TIME,
    "localtimestamp": _LOCAL,
    "localtime": _LOCAL_TIME,
}


def translate(query: Node, columns: set[str]) -> None:
    """Rewrite `query` in place. One of `columns` named like `localtime` stays that column."""
    nodes = tree.walk(query)
    taken = columns | {node["alias"].lower() for node in nodes if _renames(node)}
    for node in reversed(nodes):  # arguments first
        if tree.is_column(node):
            word = ".".join(node["column_names"]).lower()
            if word in _WORDS and word not in taken:
                tree.replace(node, tree.parse_expression(_WORDS[word]))
        elif node.get("class") in ("FUNCTION", "WINDOW"):
            _translate_call(node)
    hogql.join_arrays(query)


def _renames(node: Node) -> bool:
    """Whether it gives a name of its own, unlike `current_date as current_date`."""
    return "class" in node and node["alias"] not in ("", *node.get("column_names", ()))


def _translate_call(node: Node) -> None:
    name, given = node["function_name"].lower(), tree.arguments(node)
    *subject, _ = node["qualified_name"]["path"]
    if name in ("age", "ago") and subject and subject[-1].lower() != "main":
        given.insert(0, tree.column(*subject))  # `timestamp.age()`
    if form := _CALLS.get((name, len(given))):
        # DuckDB cannot parse named and numbered parameters together.
        form = form.replace("$now", f"${len(given) + 1}")
        tree.replace(node, tree.fill(form, *given, tree.parse_expression("$now")))
    else:
        hogql.translate_call(node, _expand)


def _expand(form: str, *arguments: Node) -> Node:
    root = tree.parse_expression(form)
    for node in reversed(tree.walk(root)):
        if node.get("class") == "FUNCTION":
            _translate_call(node)
    return tree.substitute(root, *arguments)

"""Recognising conditions, and the comparisons that a WHERE clause needs to hold."""

from collections.abc import Iterator

from scoutbench.tables.sql import tree
from scoutbench.tables.sql.tree import Node

_OPERATORS = {
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_EQUAL": "=",
}
_MIRROR = str.maketrans("<>", "><")


def conjuncts(node: Node | None) -> Iterator[Node]:
    if node and node["type"] == "CONJUNCTION_AND":
        for child in node["children"]:
            yield from conjuncts(child)
    elif node:
        yield node


def comparisons(node: Node) -> Iterator[tuple[Node, str, Node]]:
    """Each way to read `node` as subject, operator and bound."""
    if node.get("class") == "BETWEEN":
        yield node["input"], ">=", node["lower"]
        yield node["input"], "<=", node["upper"]
    elif node.get("class") == "COMPARISON" and (operator := _OPERATORS.get(node["type"])):
        yield node["left"], operator, node["right"]
        yield node["right"], operator.translate(_MIRROR), node["left"]


def floored_time(node: Node) -> Node | None:
    """The `x` of `x::date` or `date_trunc(unit, x)`."""
    if node["class"] == "CAST" and node["type_expr"].get("type_name", "").upper() == "DATE":
        return dict(node["child"])
    is_trunc = node.get("function_name") == "date_trunc" and node["arguments"]
    return tree.arguments(node)[-1] if is_trunc else None


def is_condition(node: Node) -> bool:
    """Whether its form alone shows that it is true or false."""
    kinds = ("COMPARE_", "CONJUNCTION_", "OPERATOR_NOT", "OPERATOR_IS_")
    return bool(node["type"].startswith(kinds)) or "~~" in node.get("function_name", "")

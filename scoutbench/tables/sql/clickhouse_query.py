"""A whole DuckDB query as ClickHouse SQL. Its constant parts are worked out here first."""

from collections.abc import Callable, Iterator
from typing import Any

from scoutbench.tables.sql import clickhouse_forms as forms
from scoutbench.tables.sql import tree
from scoutbench.tables.sql.clickhouse_text import Expressions, name_of, unsupported
from scoutbench.tables.sql.conditions import is_condition
from scoutbench.tables.sql.tree import Node

_VARYING = {"COLUMN_REF", "STAR", "SUBQUERY", "WINDOW", "POSITIONAL_REFERENCE", "LAMBDA"}
_NOT_VALUES = {*forms.AGGREGATES, *tree.VOLATILE, "unnest", "row"}
_JOINS = {"INNER": "INNER", "LEFT": "LEFT", "RIGHT": "RIGHT", "FULL": "FULL", "OUTER": "FULL"}
_JOINS |= {"SEMI": "LEFT SEMI", "ANTI": "LEFT ANTI"}


def translate(sql: str, zone: str, evaluate: Callable[[list[Node]], list[Any]]) -> str:
    """`evaluate` gives the values of constant expressions, such as `now() - interval 1 day`."""
    query = tree.parse(sql)
    selects = [node for node in tree.walk(query) if node.get("type") == "SELECT_NODE"]
    for select in selects:
        _name_items(select)
        _resolve_aliases(select)
    constants = list(_constants(query))
    values = evaluate(constants) if constants else []
    return _Queries(zone, dict(zip(map(id, constants), values, strict=True))).query(query)


class _Queries(Expressions):
    def query(self, node: Node) -> str:
        if node["type"] == "SELECT_NODE":
            body = self._select(node)
        elif node["type"] == "SET_OPERATION_NODE" and node["setop_type"] != "UNION_BY_NAME":
            glue = f" {node['setop_type']} {'ALL' if node['setop_all'] else 'DISTINCT'} "
            branches = glue.join(f"({self.query(branch)})" for branch in node["children"])
            body = f"SELECT * FROM ({branches})"
        else:
            unsupported("A recursive query or UNION BY NAME")
        ctes = ", ".join(
            f"{name_of(cte['key'])} AS ({self.query(_renamed(cte['value']))})"
            for cte in node["cte_map"]["map"]
        )
        return " ".join(filter(None, [ctes and f"WITH {ctes}", body, *self._modifiers(node)]))

    def _select(self, node: Node) -> str:
        if node["sample"] or len(node["group_sets"]) > 1:
            unsupported("A sample, ROLLUP, CUBE or GROUPING SETS")
        distinct = [m for m in node["modifiers"] if m["type"] == "DISTINCT_MODIFIER"]
        if distinct and distinct[0]["distinct_on_targets"]:
            unsupported("DISTINCT ON")
        groups = self.listed(node["group_expressions"])
        clauses = {
            "SELECT DISTINCT" if distinct else "SELECT": ", ".join(
                map(self._item, node["select_list"])
            ),
            "FROM": self._source(node["from_table"]),
            "WHERE": node["where_clause"] and self.expression(node["where_clause"]),
            "GROUP BY": "ALL" if node["aggregate_handling"] == "FORCE_AGGREGATES" else groups,
            "HAVING": node["having"] and self.expression(node["having"]),
            "QUALIFY": node["qualify"] and self.expression(node["qualify"]),
        }
        return " ".join(f"{word} {text}" for word, text in clauses.items() if text)

    def _item(self, node: Node) -> str:
        if node["class"] != "STAR":
            text = self.expression(node)
            truth = is_condition(node) or node.get("function_name") in forms.PREDICATES
            return f"{f'toBool({text})' if truth else text} AS {name_of(node['alias'])}"
        if any(
            node[k] for k in ("columns", "replace_list", "rename_list", "qualified_exclude_list")
        ):
            unsupported("COLUMNS, REPLACE or RENAME")
        star = f"{name_of(node['relation_name'])}.*" if node["relation_name"] else "*"
        hidden = ", ".join(map(name_of, node["exclude_list"]))
        return f"{star} EXCEPT ({hidden})" if hidden else star

    def _modifiers(self, node: Node) -> Iterator[str]:
        for modifier in node["modifiers"]:
            if modifier["type"] == "ORDER_MODIFIER":
                yield f"ORDER BY {self.orders(modifier['orders'])}"
            elif modifier["type"] != "DISTINCT_MODIFIER":
                if modifier.get("limit_type") != "ROW_COUNT":
                    unsupported("A LIMIT in percent")
                for word in ("limit", "offset"):
                    if modifier[word]:
                        yield f"{word.upper()} {self.expression(modifier[word])}"

    def _source(self, node: Node) -> str:
        kind, alias = node["type"], f" AS {name_of(node['alias'])}" if node["alias"] else ""
        if node["sample"]:
            unsupported("A sample")
        if kind == "EMPTY":
            return ""
        if kind == "JOIN":
            return self._join(node)
        if kind == "BASE_TABLE" and not node["column_name_alias"]:
            return name_of(*node["qualified_name"]["path"]) + alias
        if kind == "SUBQUERY":
            inner = {"query_node": node["subquery"]["node"], "aliases": node["column_name_alias"]}
            return f"({self.query(_renamed(inner))}){alias}"
        if kind == "EXPRESSION_LIST":
            rows = (
                ", ".join(f"{self.expression(cell)} AS col{at}" for at, cell in enumerate(row))
                for row in node["values"]
            )
            return f"({' UNION ALL '.join(f'SELECT {row}' for row in rows)})"
        what = f"This kind of FROM ({kind.lower().replace('_', ' ')})"
        return f"system.one ARRAY JOIN {self._unnested(node) or unsupported(what)}"

    def _join(self, node: Node) -> str:
        left = self._source(node["left"])
        if node["ref_type"] == "CROSS":
            if unnested := self._unnested(node["right"]):
                return f"{left} ARRAY JOIN {unnested}"
            return f"{left} CROSS JOIN {self._source(node['right'])}"
        if node["ref_type"] != "REGULAR" or node["join_type"] not in _JOINS:
            unsupported(f"A {node['ref_type']} {node['join_type']} JOIN")
        using = ", ".join(map(name_of, node["using_columns"]))
        on = f"USING ({using})" if using else f"ON {self.expression(node['condition'])}"
        return f"{left} {_JOINS[node['join_type']]} JOIN {self._source(node['right'])} {on}"

    def _unnested(self, node: Node) -> str | None:
        call = node.get("function", {})
        if call.get("function_name") != "unnest" or len(node["column_name_alias"]) != 1:
            return None
        return f"{self.listed(tree.arguments(call))} AS {name_of(*node['column_name_alias'])}"


def _renamed(cte: Node) -> Node:
    """A query with the names that `name(a, b)` gives its columns."""
    query: Node = cte["query_node"]
    if not cte["aliases"]:
        return query
    items = query.get("select_list", [])
    source = query.get("from_table", {})
    while source.get("type") == "SUBQUERY":  # DuckDB prints VALUES inside `select *`
        source = source["subquery"]["node"].get("from_table", {})
    if source.get("type") == "EXPRESSION_LIST" and items[0]["class"] == "STAR":
        items[:] = (tree.column(f"col{at}") for at in range(len(cte["aliases"])))
    if not items or any(item["class"] == "STAR" for item in items) or query["modifiers"]:
        unsupported("A list of column names after a table's name")
    for item, name in zip(items, cte["aliases"], strict=False):
        item["alias"] = name
    return query


def _name_items(select: Node) -> None:
    """As DuckDB would name them; ClickHouse refuses a name that is given twice."""
    items = [item for item in select["select_list"] if item["class"] != "STAR"]
    unnamed = [item for item in items if not item["alias"] and not tree.is_column(item)]
    for item, text in zip(unnamed, tree.unparse_expressions(unnamed), strict=True):
        item["alias"] = text
    taken: set[str] = set()
    for item in items:
        item["alias"] = item["alias"] or item["column_names"][-1]
        while item["alias"] in taken:
            item["alias"] += "_1"
        taken.add(item["alias"])


def _resolve_aliases(select: Node) -> None:
    """We have ClickHouse prefer a column to an alias, which DuckDB does not after grouping."""
    items = {item["alias"]: item for item in select["select_list"] if item["class"] != "STAR"}
    pending = list(tree.children([select["having"], select["qualify"], select["modifiers"]]))
    for node in pending:
        if tree.is_column(node) and (item := items.get(".".join(node["column_names"]))):
            if item["class"] != "CONSTANT":
                tree.replace(node, tree.copy(item))
        elif "cte_map" not in node and node.get("function_name") not in forms.AGGREGATES:
            pending.extend(tree.children(node))


def _constants(node: Node) -> Iterator[Node]:
    """The largest expressions that read no row."""
    if node.get("class") in ("CAST", "FUNCTION", "PARAMETER") and not any(
        part.get("class") in _VARYING or part.get("function_name") in _NOT_VALUES
        for part in tree.walk(node)
    ):
        yield node
    else:
        is_source = node.get("type") == "TABLE_FUNCTION"
        for child in tree.children(node["function"] if is_source else node):
            yield from _constants(child)

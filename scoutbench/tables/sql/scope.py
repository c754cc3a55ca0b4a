"""What each name in a query refers to, followed through CTEs, subqueries, views and joins.

A table can offer extra columns (a promoted property, whether a row is late). Where rows pass
unchanged from the table to the place that needs one, it is carried along and hidden from `*`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from scoutbench.tables.sql import tree
from scoutbench.tables.sql.guard import GENERATORS
from scoutbench.tables.sql.template import Scan
from scoutbench.tables.sql.tree import Node

# Calls that return one of the values of their first argument, so its properties keep their types.
_PICKS = {"any_value", "arbitrary", "arg_max", "arg_min", "argmax", "argmin", "first", "last"}
_PICKS |= {"first_value", "last_value", "lag", "lead", "max_by", "min_by"}
_CLAUSES = ("select_list", "where_clause", "group_expressions", "having", "qualify", "modifiers")


@dataclass(eq=False, kw_only=True)
class Column:
    name: str
    source: "Source | None" = None
    scan: Scan | None = None
    stored: str = ""
    """The table that its values come from, and its name there."""
    inner: "Column | None" = None
    """The column of a subquery's own source that it repeats, row for row."""


@dataclass(eq=False, kw_only=True)
class Source:
    """One item of a FROM clause."""

    name: str
    owner: "Scope"
    columns: list[Column] = field(default_factory=list)
    complete: bool = True
    """`columns` lists them all."""
    foreign: bool = False
    """It reads a file, so it may have a `properties` of its own."""
    scan: Scan | None = None
    select: "Scope | None" = None

    @property
    def extras(self) -> list[str]:
        return self.scan.extras if self.scan else list(self.select.carried if self.select else ())


@dataclass(eq=False, kw_only=True)
class Scope:
    """One SELECT."""

    node: Node
    outer: "Scope | None"
    sources: list[Source] = field(default_factory=list)
    outputs: list[Column] = field(default_factory=list)
    complete: bool = True
    readers: list[Source] = field(default_factory=list)
    carried: dict[str, Source] = field(default_factory=dict)
    sealed: bool = False
    """An extra column would show here, as in `columns('.*')` or a natural join."""
    fragile: bool = False
    """Leaving out rows early would change other rows, as in a sample or an as-of join."""

    @property
    def plain(self) -> bool:
        """Each row of the result is one row of its sources."""
        node = self.node
        return (
            node["type"] == "SELECT_NODE"
            and not node["group_sets"]
            and node["aggregate_handling"] == "STANDARD_HANDLING"
            and all(modifier["type"] != "DISTINCT_MODIFIER" for modifier in node["modifiers"])
        )

    def find(self, names: list[str]) -> tuple[Column, int] | None:
        """The column that a dotted name starts with, and how many of its parts name it."""
        first, second = names[0].lower(), "".join(names[1:2]).lower()
        named = [source for source in self.sources if source.name == first and second]
        for sources, name, used in ((named, second, 2), (self.sources, first, 1)):
            found = [c for source in sources for c in source.columns if c.name.lower() == name]
            if len(found) > 1:  # ambiguous unless joined by USING, which DuckDB will judge
                return Column(name=name, scan=found[0].scan, stored=found[0].stored), used
            if found:
                return found[0], used
        unsure = (s.foreign or (not s.complete and first != "properties") for s in self.sources)
        return None if named or any(unsure) or not self.outer else self.outer.find(names)


@dataclass(frozen=True, kw_only=True)
class Use:
    """An expression where it stands."""

    node: Node
    scope: Scope
    clause: str
    in_call: bool


def can_carry(column: Column) -> bool:
    """Whether an extra column of its table can be had wherever `column` can."""
    source = column.source
    if source is None or source.owner.sealed:
        return False
    if source.select is None:
        return source.scan is not None
    hidden = not any(reader.owner.sealed for reader in source.select.readers)
    return hidden and source.select.plain and column.inner is not None and can_carry(column.inner)


def carry(column: Column, extra: str) -> None:
    while column.inner and column.inner.source and column.source and column.source.select:
        column.source.select.carried[extra] = column.inner.source
        column = column.inner


def can_prune(column: Column) -> bool:
    """Whether rows that fail a filter on `column` may as well never be read."""
    source = column.source
    if source is None or source.owner.fragile:
        return False
    if (select := source.select) is None:
        return source.scan is not None
    return (
        len(select.readers) == 1
        and select.plain
        and all(modifier["type"] == "ORDER_MODIFIER" for modifier in select.node["modifiers"])
        and not any(node.get("class") == "WINDOW" for node in tree.walk(select.node))
        and column.inner is not None
        and column.inner.source in select.sources
        and can_prune(column.inner)
    )


class Scopes:
    """Reads a query once, and lists its scopes and its expressions, outermost first.

    `open_table` is given each table reference that names no CTE. It returns the scan that the
    reference stands for, or None, perhaps after turning the reference into a subquery.
    """

    def __init__(self, query: Node, open_table: Callable[[Node], Scan | None]) -> None:
        self.all: list[Scope] = []
        self.uses: list[Use] = []
        self._open_table = open_table
        self._query(query, None, {})

    def hide_extras(self) -> None:
        for scope in self.all:
            items = scope.node.get("select_list", [])
            for star in (item for item in items if item["class"] == "STAR"):
                extras = (name for source in _starred(star, scope) for name in source.extras)
                star["exclude_list"].extend(dict.fromkeys(extras))
            for name, source in scope.carried.items():
                items.append(tree.column(*filter(None, (source.name, name))))

    def _query(self, node: Node, outer: Scope | None, ctes: dict[str, Scope]) -> Scope:
        ctes = dict(ctes)
        for entry in node["cte_map"]["map"]:
            cte = self._query(entry["value"]["query_node"], outer, ctes)
            _rename(cte.outputs, entry["value"]["aliases"])
            ctes[entry["key"].lower()] = cte
        scope = Scope(node=node, outer=outer)
        self.all.append(scope)
        if node["type"] == "SELECT_NODE":
            scope.fragile = node["sample"] is not None
            self._from(node["from_table"], scope, ctes)
            scope.outputs = list(_outputs(scope))
        else:
            first, *others = node.get("children") or (node["left"], node["right"])
            branches = [self._query(first, outer, ctes)]
            scope.outputs = [_typed_like(c, c.name) for c in branches[0].outputs]
            if node["type"] == "RECURSIVE_CTE_NODE":
                _rename(scope.outputs, node["aliases"])
                ctes[node["cte_name"].lower()] = scope
            branches += [self._query(other, outer, ctes) for other in others]
            scope.complete = branches[0].complete and node.get("setop_type") != "UNION_BY_NAME"
        for clause in _CLAUSES:
            for expression in tree.children([node.get(clause)]):
                self._expression(expression, scope, ctes, clause, in_call=False)
        return scope

    def _from(self, node: Node, scope: Scope, ctes: dict[str, Scope]) -> None:
        scope.fragile |= node["sample"] is not None
        kind = node["type"]
        if kind == "EMPTY":
            return
        if kind == "JOIN":
            self._from(node["left"], scope, ctes)
            self._from(node["right"], scope, ctes)
            scope.sealed |= node["ref_type"] == "NATURAL"
            scope.fragile |= node["ref_type"] not in ("REGULAR", "CROSS", "NATURAL")
            if node["join_type"] in ("SEMI", "ANTI"):
                scope.sealed = scope.fragile = True  # the right side is seen only by the condition
            for expression in tree.children([node["condition"], node["ranking_expression"]]):
                self._expression(expression, scope, ctes, "where_clause", in_call=False)
            return
        source = Source(name=(node["alias"] or node.get("table_name", "")).lower(), owner=scope)
        if kind == "BASE_TABLE":
            if len(node["qualified_name"]["path"]) == 1 and node["table_name"].lower() in ctes:
                source.select = ctes[node["table_name"].lower()]
            else:
                source.scan = self._open_table(node)
                if node["type"] == "SUBQUERY":  # a view, which sees none of the query's names
                    source.select = self._query(node["subquery"]["node"], None, {})
        elif kind == "SUBQUERY":
            lateral = Scope(node=scope.node, outer=scope.outer, sources=list(scope.sources))
            source.select = self._query(node["subquery"]["node"], lateral, ctes)
        elif kind == "SHOW_REF" and node["query"]:
            self._query(node["query"], None, ctes)
        elif kind == "PIVOT":
            inner = Scope(node=scope.node, outer=scope.outer, sealed=True, fragile=True)
            self._from(node["source"], inner, ctes)
            for part in tree.children([node["aggregates"], node["pivots"]]):
                self._expression(part, inner, ctes, "pivot", in_call=False)
        else:
            for part in tree.children([node.get("function"), node.get("values")]):
                self._expression(part, scope, ctes, "from", in_call=False)
        _describe(source, node)
        scope.sources.append(source)

    def _expression(
        self, node: Node, scope: Scope, ctes: dict[str, Scope], clause: str, *, in_call: bool
    ) -> None:
        if "cte_map" in node:
            self._query(node, scope, ctes)
            return
        kind = node.get("class")
        if kind:
            self.uses.append(Use(node=node, scope=scope, clause=clause, in_call=in_call))
        if kind == "POSITIONAL_REFERENCE":
            scope.sealed = True
        elif kind == "STAR":
            listed = any(node is item for item in scope.node.get("select_list", ()))
            order_by_all = clause == "modifiers" and not in_call and not node["expr"]
            scope.sealed |= not (order_by_all or (listed and not node["columns"]))
        elif kind == "COLUMN_REF" and len(node["column_names"]) == 1:
            _seal_whole_rows(node["column_names"][0].lower(), scope)
        for child in tree.children(node):
            self._expression(child, scope, ctes, clause, in_call=in_call or kind == "FUNCTION")


def _describe(source: Source, node: Node) -> None:
    if scan := source.scan:
        source.columns = [Column(name=name, scan=scan, stored=name) for name in scan.columns]
    elif select := source.select:
        select.readers.append(source)
        source.columns = [_typed_like(c, c.name, inner=c.inner) for c in select.outputs]
        source.complete = select.complete
        source.foreign = not select.complete and any(inner.foreign for inner in select.sources)
    else:
        source.complete = False
        function = node.get("function", {}).get("function_name", "")
        source.foreign = (
            function.lower() not in GENERATORS if function else "." in node.get("table_name", "")
        )
    _rename(source.columns, node.get("column_name_alias", ()))
    for column in source.columns:
        column.source = source


def _outputs(scope: Scope) -> Iterator[Column]:
    for item in scope.node["select_list"]:
        if item["class"] == "STAR":
            yield from _expand(item, scope)
            continue
        name = item["alias"] or (item["column_names"][-1] if tree.is_column(item) else "")
        picked = item
        while picked.get("function_name", "").lower() in _PICKS and picked["arguments"]:
            picked = tree.arguments(picked)[0]
        found = scope.find(picked["column_names"]) if tree.is_column(picked) else None
        if found and found[1] == len(picked["column_names"]):
            yield _typed_like(found[0], name, inner=found[0] if picked is item else None)
        else:
            yield Column(name=name)


def _expand(star: Node, scope: Scope) -> Iterator[Column]:
    sources = _starred(star, scope)
    if star["expr"] or not sources or not all(source.complete for source in sources):
        scope.complete = False
    excluded = {name.lower() for name in star["exclude_list"]}
    excluded |= {name["column"].lower() for name in star["qualified_exclude_list"]}
    replaced = {entry["key"].lower() for entry in star["replace_list"]}
    renamed = {entry["key"]["column"].lower(): entry["value"] for entry in star["rename_list"]}
    seen = set()
    for column in (column for source in sources for column in source.columns):
        name = column.name.lower()
        if name in replaced:
            yield Column(name=name)
        elif name not in excluded and name not in seen:  # a repeated name gets a suffix
            yield _typed_like(column, renamed.get(name, name), inner=column)
        seen.add(name)


def _starred(star: Node, scope: Scope) -> list[Source]:
    return [s for s in scope.sources if star["relation_name"].lower() in ("", s.name)]


def _typed_like(column: Column, name: str, inner: Column | None = None) -> Column:
    return Column(name=name, scan=column.scan, stored=column.stored, inner=inner)


def _rename(columns: list[Column], names: list[str]) -> None:
    for column, name in zip(columns, names, strict=False):
        column.name = name


def _seal_whole_rows(name: str, scope: Scope | None) -> None:
    """A source's bare name is a struct of all its columns."""
    while scope and not any(c.name.lower() == name for s in scope.sources for c in s.columns):
        for source in scope.sources:
            source.owner.sealed |= source.name == name
        scope = scope.outer

"""From a user's query to a template: tables, the clock, properties, late rows and time windows."""

import json
from functools import lru_cache

from scoutbench.errors import QueryError, suggest
from scoutbench.tables.sql import hogql, tree
from scoutbench.tables.sql.conditions import comparisons, conjuncts, floored_time, is_condition
from scoutbench.tables.sql.functions import translate
from scoutbench.tables.sql.guard import check_tree
from scoutbench.tables.sql.names import Names, Shape
from scoutbench.tables.sql.quoting import quote_name
from scoutbench.tables.sql.scope import Column, Scope, Scopes, Use, can_carry, can_prune, carry
from scoutbench.tables.sql.template import Hole, Property, Scan, Template, hole_name, is_hole
from scoutbench.tables.sql.tree import Node

MAX_VIEWS = 200


@lru_cache(maxsize=512)
def rewrite(sql: str, names: Names, *, guarded: bool) -> Template:
    try:
        return _Rewrite(names, guarded).run(sql)
    except RecursionError:
        raise QueryError("The query is nested too deeply. Split it into simpler parts.") from None


@lru_cache(maxsize=512)
def rewrite_expression(sql: str, table: Shape) -> Template:
    """An untrusted expression over the visible columns of one row of `table`."""
    query = f"select {sql} from {quote_name(table.name)}"
    return _Rewrite(Names(tables=(table,), views=(), state=()), True).run_expression(query)


class _Rewrite:
    def __init__(self, names: Names, guarded: bool) -> None:
        self.tables = {shape.name.lower(): shape for shape in names.tables}
        self.views = {name.lower(): sql for name, sql in names.views}
        self.state = names.state
        self.guarded = guarded
        self.holes: list[Hole] = ["now", "since"]
        self.state_read: set[str] = set()
        self.views_opened = 0
        self.unnamed: list[tuple[Node, str]] = []

    def run(self, sql: str) -> Template:
        query = self._parse(sql)
        scopes = Scopes(query, self._open_table)
        for scope in scopes.all:
            self._find_window(scope)
        for use in scopes.uses:
            self._admit_late_rows(use)
            self._read_property(use)
        for use in scopes.uses:
            self._cast_operands(use)
        scopes.hide_extras()
        self._keep_names()
        text = tree.unparse(query)
        if self.guarded:  # what runs is this text, so this text must pass too
            check_tree(tree.parse(text), guarded=True)
        return self._template(query, text)

    def run_expression(self, sql: str) -> Template:
        query = self._parse(sql)
        scopes = Scopes(query, self._open_table)
        if len(scopes.all) > 1:
            raise QueryError("A subquery cannot be used here: write a condition on one row.")
        scopes.all[0].sealed = True
        for use in scopes.uses:
            self._read_property(use)
        return self._template(query, tree.unparse_expressions(query["select_list"])[0])

    def _template(self, query: Node, text: str) -> Template:
        nodes = tree.walk(query)
        return Template(
            sql=text,
            holes=tuple(self.holes),
            parameters=frozenset(tree.parameters(query)),
            state=frozenset(self.state_read),
            texts=frozenset(filter(None, (tree.constant(node, "STRING") for node in nodes))),
            separable=not any(
                node.get("class") in ("WINDOW", "SUBQUERY")
                or node.get("function_name") in tree.VOLATILE
                for node in nodes
            ),
        )

    def _parse(self, sql: str) -> Node:
        query = tree.parse(sql)
        check_tree(query, guarded=self.guarded)
        self.unnamed += [
            (item, json.dumps(item))
            for node in tree.walk(query)
            for item in node.get("select_list", ())
            if not item["alias"]
        ]
        named = {node["table_name"].lower() for node in tree.walk(query) if "table_name" in node}
        own = {c for name in named & self.tables.keys() for c in self.tables[name].columns}
        hogql.read_dollar_columns(query, own)
        if "persons" in self.tables and "person" not in own:
            hogql.join_persons(query)
        translate(query, {c.lower() for shape in self.tables.values() for c in shape.columns})
        for node in tree.walk(query):
            if node.get("class") == "PARAMETER" and node["identifier"].lower() in ("now", "since"):
                tree.replace(node, _clock(node["identifier"].lower()))
        return query

    def _hole(self, hole: Hole) -> str:
        self.holes.append(hole)
        return hole_name(len(self.holes) - 1)

    def _open_table(self, node: Node) -> Scan | None:
        written = node["table_name"]
        name = written.lower()
        ours = [part.lower() for part in node["qualified_name"]["path"][:-1]] in ([], ["main"])
        if ours and (shape := self.tables.get(name)):
            scan = Scan(
                number=len(self.holes),
                table=shape.name,
                columns=shape.columns,
                time=shape.time,
                has_properties=shape.has_properties,
            )
            hole = self._hole(scan)
            node.update(alias=node["alias"] or written, table_name=hole, schema_name="")
            node["qualified_name"] = {"path": [hole]}
            return scan
        if ours and name in self.views:
            self.views_opened += 1
            if self.views_opened > MAX_VIEWS:
                raise QueryError(f"The view {written!r} selects from itself, or from too many.")
            kept = {key: node[key] for key in ("sample", "column_name_alias")}
            view = {"node": self._parse(self.views[name]), "named_param_map": []}
            node["alias"] = node["alias"] or written
            tree.replace(node, {"type": "SUBQUERY", "subquery": view, **kept})
        elif ours and name in self.state:
            self.state_read.add(name)
        elif self.guarded or (ours and "." not in name and not name.startswith("duckdb_")):
            known = [*(shape.name for shape in self.tables.values()), *self.views, *self.state]
            raise QueryError(f"There is no table or view named {written!r}.{suggest(name, known)}")
        return None

    def _find_window(self, scope: Scope) -> None:
        """Note the constant bounds that WHERE puts on each table's clock."""
        for condition in conjuncts(scope.node.get("where_clause")):
            for subject, operator, bound in comparisons(condition):
                if floored := floored_time(subject):  # never later than the time it came from
                    if "<" in operator:
                        continue
                    subject, operator = floored, ">="
                column = _clock_column(subject, scope)
                if not (column and column.scan and column.source in scope.sources):
                    continue
                if not can_prune(column) or not _is_constant(bound):
                    continue
                if not floored and ">" in operator and _is_since(bound):
                    column.scan.from_since = True
                    continue
                [text] = tree.unparse_expressions([bound])
                if floored:  # in the hour that comes twice, DuckDB floors to the later one
                    text = f"({text})::timestamptz - interval 1 hour"
                column.scan.parameters |= tree.parameters(bound)
                if "<" not in operator:
                    column.scan.lower.append(text)
                if ">" not in operator:
                    column.scan.upper.append(text)

    def _admit_late_rows(self, use: Use) -> None:
        """A late row counts as being after `$since`, and so no longer as before it."""
        for subject, operator, bound in comparisons(use.node):
            column = _clock_column(subject, use.scope) if _is_since(bound) else None
            if operator == "=" or not column or not column.scan or not can_carry(column):
                continue
            if not _sees_rows(use, subject, column):
                continue
            extra = column.scan.offer_late()
            carry(column, extra)
            late = tree.column(*subject["column_names"][:-1], extra)
            if use.node["class"] != "BETWEEN":
                form = "$1 or $2" if ">" in operator else "$1 and not $2"
                tree.replace(use.node, tree.fill(form, use.node, late))
            elif ">" in operator:
                use.node["lower"] = tree.fill("if($1, $2, $3)", late, subject, bound)
            return

    def _read_property(self, use: Use) -> None:
        node, scope = use.node, use.scope
        if node.get("class") == "FUNCTION" and len(path := node["qualified_name"]["path"]) > 2:
            self._unchain(use, path)
        names, keys = _access(node)
        if not names or is_hole(names[0]):
            return
        found = scope.find(names)
        if not found:
            self._read_person_id(use, names, keys)
            return
        column, used = found
        path = (*names[used:], *keys)
        if not (path and column.scan and column.scan.has_properties):
            return
        if column.stored != "properties":
            return
        carried = can_carry(column) and not _groups_by(scope, column)
        reference = names[:used]
        if carried:
            reference = [*names[: used - 1], column.scan.offer(path)]
            carry(column, reference[-1])
        text = ".".join(map(quote_name, reference))
        hole = Property(scan=column.scan, path=path, column=text, carried=carried)
        for part in tree.walk(node)[1:]:  # so that their own turn finds nothing to do
            part.clear()
        tree.replace(node, tree.column(self._hole(hole)))

    def _cast_operands(self, use: Use) -> None:
        """As in HogQL, truth values have an average, and any property compares with ''."""
        node = use.node
        if node.get("function_name") == "avg" and len(given := tree.arguments(node)) == 1:
            column = _column(given[0], use.scope)
            table = self.tables[column.scan.table.lower()] if column and column.scan else None
            stored_truth = column and table and column.stored in table.truths
            if stored_truth or is_condition(given[0]) or self._is_property(given[0]):
                tree.replace(given[0], tree.fill("cast($1 as double)", dict(given[0])))
        blank = node.get("class") == "COMPARISON" and tree.constant(node["right"], "STRING") == ""
        if blank and self._is_property(side := node["left"]):
            tree.replace(side, tree.fill("cast($1 as varchar)", dict(side)))

    def _is_property(self, node: Node) -> bool:
        names = (hole_name(at) for at, hole in enumerate(self.holes) if isinstance(hole, Property))
        return tree.is_column(node) and node["column_names"][0] in names

    def _unchain(self, use: Use, path: list[str]) -> None:
        """`properties.plan.upper()` is `upper(properties.plan)`."""
        if use.scope.find(path[:-1]):
            subject = tree.column(*path[:-1])
            use.node.update(schema="", catalog="", qualified_name={"path": path[-1:]})
            use.node["arguments"].insert(0, {"name": "", "expression": subject})
            self._read_property(Use(**{**vars(use), "node": subject}))

    def _read_person_id(self, use: Use, names: list[str], keys: list[str]) -> None:
        """HogQL's `person_id`: the property of that name where there is one, else the user."""
        *table, name = names
        found = use.scope.find([*table, "distinct_id"]) if name == "person_id" else None
        if keys or not found or not use.scope.find([*table, "properties"]):
            return
        items = use.scope.node.get("select_list", ())
        if not table and any(item["alias"] == name and item is not use.node for item in items):
            return
        parts = tree.column(*table, "properties", name), tree.column(*table, "distinct_id")
        self._read_property(Use(**{**vars(use), "node": parts[0]}))
        tree.replace(use.node, tree.fill("coalesce(cast($1 as varchar), $2)", *parts))

    def _keep_names(self) -> None:
        """Give each result column that was rewritten the name that it would have had."""
        changed = [
            (item, json.loads(before))
            for item, before in self.unnamed
            if item and before != json.dumps(item) and not _expands(item)
        ]
        texts = tree.unparse_expressions([before for _, before in changed])
        for (item, before), text in zip(changed, texts, strict=True):
            item["alias"] = before["column_names"][-1] if tree.is_column(before) else text


def _clock(name: str) -> Node:
    return tree.column(hole_name(("now", "since").index(name)))


def _is_since(node: Node) -> bool:
    return bool(node.get("column_names") == _clock("since")["column_names"])


def _is_constant(expression: Node) -> bool:
    return not any(
        (tree.is_column(node) and not is_hole(node["column_names"][0]))
        or node.get("class") in ("SUBQUERY", "STAR", "POSITIONAL_REFERENCE")
        or node.get("function_name") in tree.VOLATILE
        for node in tree.walk(expression)
    )


def _column(node: Node, scope: Scope) -> Column | None:
    found = scope.find(node["column_names"]) if tree.is_column(node) else None
    return found[0] if found and found[1] == len(node["column_names"]) else None


def _clock_column(node: Node, scope: Scope) -> Column | None:
    column = _column(node, scope)
    return column if column and column.scan and column.stored == column.scan.time else None


def _groups_by(scope: Scope, column: Column) -> bool:
    if scope.plain or "select_list" not in scope.node:
        return False
    listed = (*scope.node["group_expressions"], *scope.node["select_list"])
    return any(node["class"] == "STAR" or _column(node, scope) is column for node in listed)


def _sees_rows(use: Use, subject: Node, column: Column) -> bool:
    """Whether `subject` is the column of a single row there, and not an alias or a group's key."""
    if use.clause == "where_clause" or use.in_call:
        return True
    aliases = {item["alias"].lower() for item in use.scope.node.get("select_list", ())}
    shadowed = use.clause in ("having", "modifiers") and subject["column_names"][0] in aliases
    return not shadowed and not _groups_by(use.scope, column)


def _access(node: Node) -> tuple[list[str], list[str]]:
    """For `a.b['c'].d`, the dotted name that it starts with and the constant keys after that."""
    if tree.is_column(node):
        return node["column_names"], []
    if node.get("type") in ("ARRAY_EXTRACT", "STRUCT_EXTRACT"):
        names, keys = _access(node["children"][0])
        if (key := tree.constant(node["children"][1], "STRING")) is not None:
            return names, [*keys, key]
        # From 1, as in HogQL and in DuckDB's lists. A path counts from 0.
        if (place := int(tree.constant(node["children"][1], "INTEGER") or -1)) >= 0:
            return names, [*keys, str(place - 1)]
    return [], []


def _expands(item: Node) -> bool:
    """Whether it stands for several columns, as `*` and `max(columns(*))` do."""
    if item.get("class") == "STAR":
        return True
    return "cte_map" not in item and any(map(_expands, tree.children(item)))

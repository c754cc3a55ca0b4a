"""DuckDB's parse tree, printed as ClickHouse SQL with the same meaning."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NoReturn
from zoneinfo import ZoneInfo

import pyarrow as pa

from scoutbench.domain.clock import parse_time
from scoutbench.errors import QueryError, RefusedError
from scoutbench.tables.sql import clickhouse_forms as forms
from scoutbench.tables.sql import tree
from scoutbench.tables.sql.tree import Node

_SIGNS = {"EQUAL": "=", "NOTEQUAL": "!=", "LESSTHAN": "<", "GREATERTHAN": ">"}
_SIGNS |= {"LESSTHANOREQUALTO": "<=", "GREATERTHANOREQUALTO": ">="}
_SAME = "coalesce({0} = {1}, {0} IS NULL AND {1} IS NULL)"
_OPERATORS = {
    **{f"COMPARE_{name}": f"({{0}} {sign} {{1}})" for name, sign in _SIGNS.items()},
    "COMPARE_NOT_DISTINCT_FROM": _SAME,
    "COMPARE_DISTINCT_FROM": f"(NOT {_SAME})",
    "COMPARE_BETWEEN": "({0} BETWEEN {1} AND {2})",
    "OPERATOR_NOT": "(NOT {0})",
    "OPERATOR_IS_NULL": "({0} IS NULL)",
    "OPERATOR_IS_NOT_NULL": "({0} IS NOT NULL)",
    "ARRAY_EXTRACT": "arrayElementOrNull({0}, {1})",
}
_FRAME = re.compile(r"(UNBOUNDED|CURRENT|EXPR)_(PRECEDING|FOLLOWING|ROW)_?(ROWS|RANGE)?")
_STEP = re.compile(r'\.("(?:[^"\\]|\\.)*")|\.([^.\[]+)|\[(#?)(-?\d+)\]')


def quoted(text: str, mark: str = "'") -> str:
    """A constant, or with a backtick a name. Unlike DuckDB, ClickHouse reads backslashes."""
    escaped = text.replace("\\", "\\\\").replace(mark, "\\" + mark).replace("\0", "\\0")
    return mark + escaped + mark


def name_of(*parts: str) -> str:
    return ".".join(quoted(part, "`") for part in parts)


def unsupported(what: str) -> NoReturn:
    raise QueryError(
        f"{what} cannot be used on a table in ClickHouse. docs/clickhouse.md lists what can."
    )


@dataclass(frozen=True)
class Expressions:
    """`known` has the value of each constant expression, by the `id` of its node."""

    zone: str
    known: Mapping[int, Any]

    def query(self, node: Node) -> str:
        raise NotImplementedError

    def expression(self, node: Node) -> str:
        text = self.value(self.known[id(node)]) if id(node) in self.known else self._print(node)
        if len(text) > tree.MAX_CHARACTERS:
            raise RefusedError("An expression is nested too deeply. Split it with a subquery.")
        return text

    def listed(self, nodes: Iterable[Node], separator: str = ", ") -> str:
        return separator.join(map(self.expression, nodes))

    def orders(self, orders: list[Node]) -> str:
        return ", ".join(
            ("ALL" if by["expression"]["class"] == "STAR" else self.expression(by["expression"]))
            + (" DESC" if by["type"] == "DESCENDING" else "")
            + (" NULLS FIRST" if by["null_order"] == "NULLS FIRST" else "")
            for by in orders
        )

    def value(self, value: Any) -> str:
        match value:
            case None:
                return "NULL"
            case bool():
                return str(value).lower()
            case str():
                return quoted(value)
            case int() | float() | Decimal():
                return f"({value})" if math.copysign(1, value) < 0 else str(value)
            case datetime():
                utc = parse_time(value, ZoneInfo(self.zone)).strftime("%Y-%m-%d %H:%M:%S.%f")
                return f"toTimeZone(toDateTime64('{utc}', 6, 'UTC'), {quoted(self.zone)})"
            case date():
                return f"toDate{'' if 1970 <= value.year < 2149 else 32}('{value}')"
            case pa.MonthDayNano(months=months, days=days, nanoseconds=nanoseconds):
                seconds, rest = divmod(nanoseconds // 1000, 1_000_000)
                spans = {"Month": months, "Day": days, "Second": seconds, "Microsecond": rest}
                parts = [f"toInterval{unit}({count})" for unit, count in spans.items() if count]
                return f"({' + '.join(parts) or 'toIntervalSecond(0)'})"
            case list():
                return f"[{', '.join(map(self.value, value))}]"
        unsupported(f"A value such as {value!r}")

    def _print(self, node: Node) -> str:
        kind = node["type"]
        match node["class"]:
            case "CONSTANT":
                return _constant(node["literal"])
            case "COLUMN_REF":
                return name_of(*node["column_names"])
            case "FUNCTION" | "WINDOW":
                return self._call(node)
            case "CAST":
                return self._cast(node)
            case "CONJUNCTION":
                return f"({self.listed(node['children'], ' ' + kind.rpartition('_')[2] + ' ')})"
            case "CASE":
                parts = [c[key] for c in node["case_checks"] for key in ("when_expr", "then_expr")]
                return f"multiIf({self.listed([*parts, node['else_expr']])})"
            case "LAMBDA" if node["syntax_type"] == "LAMBDA_KEYWORD":
                return f"{self.expression(node['lhs'])} -> {self.expression(node['expr'])}"
            case "SUBQUERY":
                return self._subquery(node)
        if kind == "OPERATOR_COALESCE":
            return f"coalesce({self.listed(node['children'])})"
        if kind == "COMPARE_IN":
            subject, *options = node["children"]
            return f"({self.expression(subject)} IN ({self.listed(options)}))"
        if kind not in _OPERATORS:
            unsupported(tree.unparse_expressions([node])[0])
        sides = (node[key] for key in ("left", "right", "input", "lower", "upper") if key in node)
        return self._fill(kind, _OPERATORS[kind], node.get("children") or list(sides))

    def _subquery(self, node: Node) -> str:
        inner = f"({self.query(node['subquery']['node'])})"
        if node["subquery_type"] == "ANY":
            if node["comparison_type"] != "COMPARE_EQUAL":
                unsupported("ANY or ALL")
            return f"({self.expression(node['child'])} IN {inner})"
        return f"exists{inner}" if node["subquery_type"] == "EXISTS" else inner

    def _cast(self, node: Node) -> str:
        kind = node["type_expr"]["type_name"].lower()
        if kind not in forms.CASTS:
            unsupported(f"A cast to {kind.upper()}")
        tried = node["try_cast"] and forms.CASTS[kind] == forms.TIME
        return self._fill(kind, forms.TRIED_TIME if tried else forms.CASTS[kind], [node["child"]])

    def _call(self, node: Node) -> str:
        name, given = node["function_name"], tree.arguments(node)
        if name in forms.AGGREGATES:
            return self._aggregate(node, name, given)
        if name in forms.VARIADIC:
            return forms.VARIADIC[name].format(self.listed(given))
        if name in ("concat", "concat_ws") and given:
            glue = self.expression(given.pop(0)) if name == "concat_ws" else "''"
            texts = ", ".join(f"toString({self.expression(part)})" for part in given)
            return f"arrayStringConcat(arrayFilter(x -> x IS NOT NULL, [{texts}]), {glue})"
        if name in forms.JSON and len(given) == 2 and (path := self._text(given[1])) is not None:
            keys = map(self.value, _keys(path))
            return forms.JSON[name].format(", ".join([self.expression(given[0]), *keys]))
        if name == "date_part" and len(given) == 2:
            name = (self._text(given.pop(0)) or "").lower()
            name = name if name in forms.PARTS else f"date_part({name!r}, ...)"
        if name == "contains" and given and isinstance(self.known.get(id(given[0])), list):
            name = "list_contains"
        if name not in forms.FUNCTIONS:
            unsupported(f"The function {name}")
        return self._fill(name, forms.FUNCTIONS[name], given)

    def _aggregate(self, node: Node, name: str, given: list[Node]) -> str:
        if node.get("arg_orders") or node.get("order_bys", {}).get("orders"):
            unsupported(f"ORDER BY inside {name}()")
        if node["distinct"] and name not in forms.DISTINCT:
            unsupported(f"{name}(DISTINCT ...)")
        form = (forms.DISTINCT if node["distinct"] else forms.AGGREGATES)[name]
        if name == "quantile_cont" and isinstance(many := self.known.get(id(given[-1])), list):
            form = str(form).replace("quantile", "quantiles").replace("OrNull", "")
            form, given = form.replace("{1}", self.value(many)[1:-1]), given[:-1]
        condition = node.get("filter") or node.get("filter_expr")
        extras = {
            "if": "If" if condition else "",
            "where": f", ifNull({self.expression(condition)}, false)" if condition else "",
            "over": self._window(node) if node["class"] == "WINDOW" else "",
        }
        return self._fill(name, form, given, **extras)

    def _window(self, node: Node) -> str:
        if node["exclude_clause"] != "NO_OTHER" or node["ignore_nulls"]:
            unsupported("EXCLUDE or IGNORE NULLS in a window")
        parts = [f"PARTITION BY {self.listed(node['partitions'])}"] if node["partitions"] else []
        parts += [f"ORDER BY {self.orders(node['orders'])}"] if node["orders"] else []
        if (node["start"], node["end"]) != ("UNBOUNDED_PRECEDING", "CURRENT_ROW_RANGE"):
            ends, unit = [], "ROWS"
            for side in ("start", "end"):
                found = _FRAME.fullmatch(node[side]) or unsupported("A frame of GROUPS")
                size = self.expression(node[f"{side}_expr"]) if found[1] == "EXPR" else found[1]
                ends.append(f"{size} {found[2]}")
                unit = found[3] or unit
            parts.append(f"{unit} BETWEEN {' AND '.join(ends)}")
        return f" OVER ({' '.join(parts)})"

    def _fill(self, name: str, form: str | tuple[str, ...], given: list[Node], **more: str) -> str:
        for option in [form] if isinstance(form, str) else form:
            if len(set(re.findall(r"\{\d\}", option))) == len(given) or option == "NULL":
                return option.format(*map(self.expression, given), zone=quoted(self.zone), **more)
        unsupported(f"{name} with {len(given)} argument(s)")

    def _text(self, node: Node) -> str | None:
        value = self.known.get(id(node), tree.constant(node, "STRING"))
        return value if isinstance(value, str) else None


def _constant(literal: Node) -> str:
    if literal["kind"] == "STRING":
        return quoted(literal.get("text", ""))
    if literal["kind"] == "NULL_LITERAL":
        return "NULL"
    if not re.fullmatch(r"true|false|-?[\d._]+([eE][+-]?\d+)?", literal["text"]):
        unsupported(f"The constant {literal['text']!r}")
    return f"({literal['text']})" if literal["text"][0] == "-" else str(literal["text"])


def _keys(path: str) -> list[str | int]:
    """The steps of a JSON pointer or path, with places counted from 1 as ClickHouse does."""
    if path.startswith("/"):
        first, *rest = (step.replace("~1", "/").replace("~0", "~") for step in path[1:].split("/"))
        return [first, *(int(step) + 1 if step.isdecimal() else step for step in rest)]
    if not path.startswith("$"):
        return [path]
    if _STEP.sub("", path) != "$" or ".*" in path:
        unsupported(f"The JSON path {path!r}")
    return [
        json.loads(text) if text else word or int(place) + (not back and place[0] != "-")
        for text, word, back, place in _STEP.findall(path)
    ]

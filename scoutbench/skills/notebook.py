"""A scout's notebook as plain JSON, and the parameters that it declares."""

import ast
import io
import json
import re
import tokenize
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from scoutbench.domain.records import Json, stable_id
from scoutbench.errors import InvalidError, suggest


@dataclass(frozen=True, kw_only=True)
class Parameter:
    name: str
    default: Any
    """None where the default is not a literal."""
    help: str = ""
    """The comment at the end of its line."""


def parse_notebook(content: bytes, where: str) -> Json:
    """The notebook's cells without outputs, so that running it by hand is not a new version."""
    try:
        cells = [
            (cell["cell_type"], "".join(cell["source"]), cell.get("metadata", {}).get("tags", []))
            for cell in json.loads(content)["cells"]
        ]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InvalidError(f"{where} is not a Jupyter notebook in format 4 ({error}).") from None
    return new_notebook(cells)


def new_notebook(cells: Iterable[tuple[str, str, list[str]]]) -> Json:
    """A notebook from (cell type, source, tags)."""
    return {
        "cells": [
            {
                "cell_type": kind,
                "id": stable_id(position, source),
                "metadata": {"tags": tags} if tags else {},
                "source": source,
                **({"execution_count": None, "outputs": []} if kind == "code" else {}),
            }
            for position, (kind, source, tags) in enumerate(cells)
        ],
        "metadata": {
            "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
            "language_info": {"name": "python"},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }


def dump_notebook(notebook: Json) -> str:
    """The file's text, a source line to a line as Jupyter writes it, so that diffs read well."""
    cells = [{**c, "source": c["source"].splitlines(keepends=True)} for c in notebook["cells"]]
    whole = {**notebook, "cells": cells}
    return json.dumps(whole, indent=1, ensure_ascii=False, sort_keys=True) + "\n"


def declared_parameters(notebook: Json) -> dict[str, Parameter] | None:
    """What the cell tagged `parameters` assigns, or None when there is no such cell."""
    tagged = (c for c in notebook["cells"] if "parameters" in c["metadata"].get("tags", ()))
    if (cell := next(tagged, None)) is None:
        return None
    source = re.sub(r"(?m)^[%!].*$", "", cell["source"])
    try:
        statements = ast.parse(source).body
    except SyntaxError as error:
        raise InvalidError(f"The parameters cell, line {error.lineno}: {error.msg}.") from None
    comments = {
        token.start[0]: token.string.lstrip("# ")
        for token in tokenize.generate_tokens(io.StringIO(source).readline)
        if token.type == tokenize.COMMENT
    }
    declared = {}
    for statement in statements:
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    declared[node.id] = Parameter(
                        name=node.id,
                        default=_literal(statement.value),
                        help=comments.get(statement.end_lineno or 0, ""),
                    )
    return declared


def check_parameters(
    declared: Mapping[str, Parameter] | None, values: Mapping[str, Any], scout: str
) -> None:
    for name in values:
        if declared is None:
            raise InvalidError(
                f"{scout} was given the parameter {name!r}, but has no notebook cell tagged "
                "`parameters`. Add the tag to the cell that sets the defaults."
            )
        if name not in declared:
            raise InvalidError(f"{scout} has no parameter {name!r}.{suggest(name, declared)}")


def _literal(node: ast.expr | None) -> Any:
    try:
        return ast.literal_eval(node) if node else None
    except (ValueError, TypeError):
        return None

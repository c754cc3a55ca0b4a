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

_MAGIC = re.compile(r"(?m)^((?:[\w, ]+= *)?)[%!].*$")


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
        saved = json.loads(content)
        kernel = (saved.get("metadata") or {}).get("kernelspec") or {}
        language = (kernel.get("language") or "python").lower()
        cells = _authored(saved["cells"])
        notebook = new_notebook((c["cell_type"], "".join(c["source"]), _tags(c)) for c in cells)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InvalidError(
            f"{where} is not a Jupyter notebook in format 4 ({reason}). "
            "Open and save it in JupyterLab."
        ) from None
    if not language.startswith("python"):
        raise InvalidError(f"{where} is in {kernel['language']}. A scout is written in Python.")
    for cell, kept in zip(cells, notebook["cells"], strict=True):
        if cell.get("attachments"):  # images pasted into Markdown
            kept["attachments"] = cell["attachments"]
    return notebook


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
    source = _MAGIC.sub(r"\1None", cell["source"])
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


def _tags(cell: Json) -> list[str]:
    return list(dict.fromkeys((cell.get("metadata") or {}).get("tags") or ()))


def _authored(cells: list[Json]) -> list[Json]:
    """Without what papermill added to an executed copy, whose values would beat the defaults."""
    added = {"papermill-error-cell-tag"}
    if any("parameters" in _tags(cell) for cell in cells):
        added.add("injected-parameters")
    return [cell for cell in cells if added.isdisjoint(_tags(cell))]


def _literal(node: ast.expr | None) -> Any:
    try:
        return ast.literal_eval(node) if node else None
    except (ValueError, TypeError):
        return None

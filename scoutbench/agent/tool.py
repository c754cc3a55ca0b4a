"""A tool that a model may call, and how data is handed to a model."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

from pydantic import ConfigDict, TypeAdapter, ValidationError

from scoutbench.domain.records import Json, to_json
from scoutbench.errors import InvalidError

MAX_RESULT = 12_000


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Json
    call: Callable[[Json], Any]

    @classmethod
    def of(cls, function: Callable[..., Any], more: str = "") -> "Tool":
        """The function's name, docstring and signature are what the model is shown."""
        adapter = TypeAdapter[Any](cast(Any, function), config=ConfigDict(extra="forbid"))

        def call(arguments: Json) -> Any:
            try:
                return adapter.validate_python(arguments)
            except ValidationError as error:
                faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
                raise InvalidError(f"Invalid arguments. {'; '.join(faults)}.") from None

        description = " ".join(f"{inspect.getdoc(function)} {more}".split())
        return cls(function.__name__, description, _untitled(adapter.json_schema()), call)


class Trusted(str):
    """A tool's result that the harness or the scout's author wrote."""


def untrusted(source: str, value: Any, limit: int = MAX_RESULT) -> str:
    """Data as JSON between tags. No `<` is left in it, so it cannot close them."""
    body = to_json(value).replace("<", "\\u003c").encode(errors="replace").decode()
    if len(body) > limit:
        body = f"{body[:limit]}\n[Cut after {limit:,} of {len(body):,} characters.]"
    return f'<untrusted source="{source}">\n{body}\n</untrusted>'


def _untitled(node: Any) -> Any:
    """Pydantic titles every property with its own name, which only costs tokens."""
    if isinstance(node, list):
        return [_untitled(member) for member in node]
    if not isinstance(node, dict):
        return node
    return {k: _untitled(v) for k, v in node.items() if k != "title" or not isinstance(v, str)}

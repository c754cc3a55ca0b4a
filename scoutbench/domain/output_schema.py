"""The JSON Schema that a scout's structured output must satisfy."""

from collections.abc import Iterator
from typing import Any

from scoutbench.domain.records import Json, to_json
from scoutbench.errors import InvalidError

MAX_RECORDS = 1_000
MAX_RECORD_BYTES = 16 * 1024
MAX_SCHEMA_BYTES = 64 * 1024


def checked_schema(schema: Json, what: str = "structured_output_schema") -> Json:
    from jsonschema import Draft202012Validator, SchemaError
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    if len(to_json(schema)) > MAX_SCHEMA_BYTES:
        raise InvalidError(f"{what} is larger than {MAX_SCHEMA_BYTES:,} bytes.")
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise InvalidError(f"{what} is not a valid JSON Schema: {error.message}") from None
    if schema.get("type") != "object":
        raise InvalidError(f'{what} must have "type": "object" at its root.')
    empty: Registry[Any] = Registry()
    resolver = empty.resolver_with_root(DRAFT202012.create_resource(schema))
    for reference in _references(schema):
        try:
            resolver.lookup(reference)
        except Unresolvable:
            raise InvalidError(
                f"{what} refers to {reference!r}, which is not inside it. "
                "Remote references are not followed; copy the definition into $defs."
            ) from None
    return schema


def check_records(schema: Json, records: list[Any]) -> None:
    """Refuse the whole list at its first bad record."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match
    from referencing import Registry

    validator = Draft202012Validator(schema, registry=Registry())
    for index, record in enumerate(records):
        if (size := len(to_json(record).encode(errors="replace"))) > MAX_RECORD_BYTES:
            problem = f" takes {size:,} bytes; the limit is {MAX_RECORD_BYTES:,}"
        elif error := best_match(validator.iter_errors(record)):
            problem = f"{error.json_path[1:]}: {error.message}"
        else:
            continue
        raise InvalidError(f"Nothing was recorded. records[{index}]{problem}.")


def _references(node: Any) -> Iterator[str]:
    members = node.items() if isinstance(node, dict) else enumerate(node)
    for key, value in members:
        if key in ("$ref", "$dynamicRef") and isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            yield from _references(value)

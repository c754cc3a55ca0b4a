"""Reading and writing SKILL.md: YAML frontmatter, then a Markdown body."""

import io
import re
from typing import Any

from scoutbench.domain.records import Json
from scoutbench.errors import InvalidError

MAX_FRONTMATTER = 64 * 1024
STANDARD_KEYS = ("name", "description", "license", "compatibility", "allowed-tools", "metadata")

_FENCED = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$\n*", re.DOTALL | re.MULTILINE)


def split(document: str, where: str) -> tuple[str, str]:
    """The frontmatter's text and the body."""
    if not (match := _FENCED.match(document)):
        raise InvalidError(
            f"{where} has no frontmatter. Start it with name and description between two --- lines."
        )
    return match[1], document[match.end() :]


def parse(source: str, where: str) -> Json:
    """Frontmatter in the Agent Skills form, whether written that way or PostHog's.

    PostHog's `allowed_tools` list becomes `allowed-tools`, and its own keys go under `metadata`.
    """
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError
    from ruamel.yaml.events import AliasEvent

    if len(source) > MAX_FRONTMATTER:
        raise InvalidError(f"The frontmatter of {where} is over {MAX_FRONTMATTER:,} characters.")
    try:
        # Aliases can multiply a few lines into gigabytes.
        if "*" in source and any(isinstance(e, AliasEvent) for e in YAML().parse(source)):
            raise InvalidError(
                f"The frontmatter of {where} uses a YAML alias. Write the value out."
            )
        values = YAML(typ="base").load("\n" + source)  # the newline makes line numbers the file's
    except (YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        raise InvalidError(
            f"{where}, line {line}: {getattr(error, 'problem', 'nested too deeply')}. "
            "The frontmatter must be YAML; put quotes around a value that holds a colon."
        ) from None
    if not isinstance(values, dict) or not isinstance(values.get("metadata") or {}, dict):
        raise InvalidError(f"The frontmatter of {where} must be `key: value` lines.")
    given: Json = {str(key).lower().replace("_", "-"): value for key, value in values.items()}
    result = {key: given.pop(key) for key in STANDARD_KEYS if key in given}
    metadata = {**given, **(result.pop("metadata", None) or {})}
    result = {key: _flat(value) for key, value in result.items()}
    if metadata:
        result["metadata"] = {str(key): _flat(value) for key, value in metadata.items()}
    return result


def compose(frontmatter: Json, body: str) -> str:
    from ruamel.yaml import YAML

    yaml, out = YAML(), io.StringIO()
    yaml.width = 1_000_000
    yaml.dump({key: frontmatter[key] for key in STANDARD_KEYS if key in frontmatter}, out)
    return f"---\n{out.getvalue()}---\n\n{body}"


def _flat(value: Any) -> str:
    return " ".join(map(str, value)) if isinstance(value, list) else str(value or "").strip()

"""`scoutbench.toml`. Each feature owns the dataclass that describes its section."""

import os
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from scoutbench.domain.clock import parse_zone
from scoutbench.domain.validation import validated
from scoutbench.errors import InvalidError, RefusedError, suggest
from scoutbench.locating import FILE_NAME as FILE_NAME

SECTIONS = (
    "budgets",
    "destinations",
    "distill",
    "endpoint",
    "fleet",
    "mcp_servers",
    "model",
    "network",
    "retention",
    "runs",
    "sources",
    "tasks",
)

Section = TypeVar("Section")


@dataclass(frozen=True)
class Settings:
    zone: ZoneInfo
    sections: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> "Settings":
        try:
            values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError:
            raise InvalidError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InvalidError(f"{path} is not valid TOML: {error}.") from None
        zone = parse_zone(values.pop("timezone", "UTC"))
        for name, section in values.items():
            if name not in SECTIONS:
                hint = suggest(name, ("timezone", *SECTIONS))
                raise InvalidError(f"{path} has an unknown setting {name!r}.{hint}")
            if not isinstance(section, dict):
                raise InvalidError(f"{path}: {name} must be a section, written as [{name}].")
        return cls(zone, values)

    def section(self, name: str, model: type[Section]) -> Section:
        """The section `[name]`. An absent one gives the defaults without importing pydantic."""
        if name not in self.sections:
            return model()
        return validated(model, self.sections[name], f"{FILE_NAME} [{name}]")

    def entries(self, name: str, model: type[Section]) -> dict[str, Section]:
        """The named sections `[name.*]`."""
        return {
            key: validated(model, value, f"{FILE_NAME} [{name}.{key}]")
            for key, value in self.sections.get(name, {}).items()
        }

    def secret_names(self) -> set[str]:
        """The environment variables that the file names, in keys that end in `_env`."""

        def walk(values: dict[str, Any]) -> set[str]:
            named = (v for k, v in values.items() if k.endswith("_env"))
            names = {str(name) for v in named for name in (v if isinstance(v, list) else [v])}
            return names.union(*(walk(v) for v in values.values() if isinstance(v, dict)))

        return walk(self.sections)


def secret(variable: str) -> str:
    """A secret's value. Settings hold only the name of its environment variable."""
    if value := os.environ.get(variable):
        return value
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable):  # it may be the secret, so it is not quoted
        raise RefusedError(
            f"A setting in {FILE_NAME} that ends in _env names no environment variable that is "
            "set. It takes the variable's name, not the secret."
        )
    raise RefusedError(f"The environment variable {variable} is not set. Export it and retry.")

"""One version of a skill's files, in memory."""

import hashlib
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from scoutbench.domain.records import Json
from scoutbench.domain.validation import text
from scoutbench.errors import InvalidError
from scoutbench.skills import frontmatter
from scoutbench.skills.notebook import (
    Parameter,
    check_parameters,
    declared_parameters,
    dump_notebook,
    parse_notebook,
)

MANIFEST = "SKILL.md"
NOTEBOOK = "scout.ipynb"
REPORT_TOOLS = ("emit_report", "edit_report")
MAX_DESCRIPTION = 1_024


@dataclass(frozen=True)
class Skill:
    name: str
    files: dict[str, bytes]
    """By path inside the folder, with the notebook's outputs left out."""

    @classmethod
    def of(cls, name: str, files: Mapping[str, bytes | str]) -> "Skill":
        """A valid skill from its files."""
        content = {path: c.encode() if isinstance(c, str) else c for path, c in files.items()}
        for path in content:
            parts = PurePosixPath(path).parts
            if not parts or ".." in parts or parts[0] == "/" or "\\" in path:
                raise InvalidError(f"{path!r} is not a path inside the skill's folder.")
        if MANIFEST not in content:
            raise InvalidError(f"The skill {name} has no {MANIFEST}.")
        if NOTEBOOK in content:
            notebook = parse_notebook(content[NOTEBOOK], f"{name}/{NOTEBOOK}")
            content[NOTEBOOK] = dump_notebook(notebook).encode(errors="replace")
        skill = cls(name, dict(sorted(content.items())))
        text(skill.description, f"The description in {name}/{MANIFEST}", MAX_DESCRIPTION)
        return skill

    @cached_property
    def digest(self) -> str:
        hashes = [(path, hashlib.sha256(c).hexdigest()) for path, c in self.files.items()]
        return hashlib.sha256(repr(hashes).encode()).hexdigest()[:16]

    def text(self, path: str) -> str:
        try:
            return io.TextIOWrapper(io.BytesIO(self.files[path]), encoding="utf-8-sig").read()
        except UnicodeDecodeError:
            raise InvalidError(f"{self.name}/{path} is not UTF-8 text. Save it as UTF-8.") from None

    @cached_property
    def _parts(self) -> tuple[str, str]:
        return frontmatter.split(self.text(MANIFEST), f"{self.name}/{MANIFEST}")

    @cached_property
    def frontmatter(self) -> Json:
        return frontmatter.parse(self._parts[0], f"{self.name}/{MANIFEST}")

    @property
    def body(self) -> str:
        return self._parts[1]

    @property
    def explore_queries(self) -> list[str]:
        """The `sql` blocks of the body's sections whose heading starts with Explore."""
        sections = re.findall(r"(?ims)^## Explore.*?(?=^## |\Z)", self.body)
        blocks = re.findall(r"(?ms)^ *```sql[ \t]*\n(.*?)^ *```", "\n".join(sections))
        return [block.strip() for block in blocks]

    @property
    def description(self) -> str:
        return str(self.frontmatter.get("description", ""))

    @property
    def metadata(self) -> dict[str, str]:
        return dict(self.frontmatter.get("metadata", {}))

    @property
    def allowed_tools(self) -> list[str]:
        return str(self.frontmatter.get("allowed-tools", "")).replace(",", " ").split()

    @cached_property
    def notebook(self) -> Json | None:
        """None for a scout that a model runs."""
        if NOTEBOOK not in self.files:
            return None
        return parse_notebook(self.files[NOTEBOOK], f"{self.name}/{NOTEBOOK}")

    @cached_property
    def _declared(self) -> dict[str, Parameter] | None:
        return declared_parameters(self.notebook) if self.notebook else None

    @property
    def parameters(self) -> dict[str, Parameter]:
        return self._declared or {}

    def check_parameters(self, values: Mapping[str, Any]) -> None:
        if values:
            check_parameters(self._declared, values, self.name)

    def with_files(self, files: Mapping[str, bytes | str | None]) -> "Skill":
        """A copy with these files replaced. None removes one."""
        merged = {**self.files, **files}
        return Skill.of(self.name, {path: c for path, c in merged.items() if c is not None})

    def with_body(self, body: str) -> "Skill":
        """A copy with another body, under the same frontmatter, comments and all."""
        return self.with_files({MANIFEST: f"---\n{self._parts[0]}---\n\n{body}"})

    def with_frontmatter(self, values: Json) -> "Skill":
        """A copy with these keys set, written in the standard form. `name` renames it."""
        document = frontmatter.compose({**self.frontmatter, **values}, self.body)
        return Skill.of(values.get("name", self.name), {**self.files, MANIFEST: document})

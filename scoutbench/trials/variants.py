"""Variants as people write them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from scoutbench.domain.records import Json, plain, stable_id, to_json
from scoutbench.domain.validation import text, validated
from scoutbench.errors import InvalidError, ScoutbenchError
from scoutbench.replay import Scout
from scoutbench.services.config_checks import check_against_workspace
from scoutbench.skills import NOTEBOOK
from scoutbench.workspace import Workspace

BASELINE = "baseline"
MAX_VARIANTS = 20
MAX_LABEL = 80
MAX_FILE_BYTES = 20_000_000
_EXAMPLE = '[{"label": "keen", "parameters": {"sensitivity": 2}}]'


@dataclass(frozen=True, kw_only=True)
class Variant:
    """What differs from the saved scout."""

    label: str = ""
    """By default, made from what differs."""
    parameters: Json = field(default_factory=dict)
    notebook: Path | None = None
    skill_body: str | None = None
    model: str | None = None
    reasoning_effort: str | None = None

    def of(self, scout: Scout, workspace: Workspace) -> Scout:
        skill = scout.skill
        try:
            check_against_workspace(workspace, self._settings)
            if self.notebook is not None:
                skill = skill.with_files({NOTEBOOK: self.notebook.read_bytes()})
            if self.skill_body is not None:
                skill = skill.with_body(self.skill_body)
            return scout.varied(parameters=self.parameters, settings=self._settings, skill=skill)
        except (ScoutbenchError, OSError) as error:
            raise InvalidError(f"The variant {self.label!r}: {error}") from None

    @property
    def changes(self) -> str:
        changes = [f"{name} = {to_json(value)}" for name, value in self.parameters.items()]
        changes += [f"{name} = {value}" for name, value in self._settings.items()]
        changes += [self.notebook.name] if self.notebook else []
        return ", ".join(changes + ["another skill body"] * (self.skill_body is not None))

    @property
    def _settings(self) -> Json:
        given = {"model": self.model, "reasoning_effort": self.reasoning_effort}
        return {name: value for name, value in given.items() if value is not None}


VariantLike = Variant | Mapping[str, Any]
Variants = str | Path | Sequence[VariantLike]


def read_variants(given: Variants) -> list[Variant]:
    """From a list, or from a JSON file of one. A file names notebooks from its own folder."""
    in_file = isinstance(given, str | Path)
    folder = Path(given).parent if isinstance(given, str | Path) else Path()
    listed = read_json(Path(given)) if isinstance(given, str | Path) else given
    where = str(given) if in_file else "The variants"
    if not (isinstance(listed, list | tuple) and listed):
        raise InvalidError(f"{where} must be a list of one or more variants, such as {_EXAMPLE}.")
    if len(listed) > MAX_VARIANTS:
        raise InvalidError(f"A trial takes up to {MAX_VARIANTS} variants; this has {len(listed)}.")
    variants = [read_variant(one, f"Variant {n}", folder) for n, one in enumerate(listed, 1)]
    taken = {BASELINE}
    for variant in variants:
        if (name := variant.label.casefold()) in taken:
            why = (
                "the saved scout, which is always added" if name == BASELINE else "another variant"
            )
            raise InvalidError(f"The label {variant.label!r} is taken by {why}. Choose another.")
        taken.add(name)
    return variants


def read_variant(given: object, where: str = "The variant", folder: Path = Path()) -> Variant:
    fields = vars(given) if isinstance(given, Variant) else given
    if not isinstance(fields, Mapping):
        raise InvalidError(f"{where} is not an object. Write the list as {_EXAMPLE}.")
    # A sweep's labels are often its values.
    numbered = {"label": str(fields["label"])} if type(fields.get("label")) in (int, float) else {}
    variant = validated(Variant, {**fields, **numbered}, where)
    label = " ".join(variant.label.split()) or variant.changes[:MAX_LABEL] or "unchanged"
    return replace(
        variant,
        label=text(label, f"{where}'s label", MAX_LABEL),
        parameters=plain(variant.parameters),
        notebook=variant.notebook and folder / variant.notebook.expanduser(),
    )


def read_json(path: Path) -> Any:
    """JSON in UTF-8, 16 or 32, with or without a BOM."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InvalidError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
        return parse_json(path.read_bytes(), str(path))
    except OSError as error:
        raise InvalidError(f"Cannot read {path}: {error.strerror}.") from None


def parse_json(content: str | bytes, where: str) -> Any:
    try:
        return json.loads(content, parse_constant=str)
    except UnicodeDecodeError:
        raise InvalidError(f"{where} is not UTF-8 text. Save it as UTF-8.") from None
    except json.JSONDecodeError as error:
        raise InvalidError(
            f"{where} is not JSON, at line {error.lineno}, column {error.colno}: {error.msg}. JSON "
            "has straight double quotes, no comments, and no comma after the last item."
        ) from None
    except (RecursionError, ValueError):
        raise InvalidError(f"{where} is nested too deeply, or holds too long a number.") from None


def behaviour(scout: Scout) -> str:
    """Equal for scouts that differ by chance alone."""
    values = {k: float(v) if type(v) is int else v for k, v in scout.parameters.items()}
    return stable_id(scout.skill.digest, values, scout.config.model, scout.config.reasoning_effort)

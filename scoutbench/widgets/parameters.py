"""A form made from a scout's parameters."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from scoutbench.domain.records import Json, plain, to_json
from scoutbench.errors import InvalidError
from scoutbench.render.values import is_number, words
from scoutbench.replay.plan import Scout
from scoutbench.widgets.kit import controls, row
from scoutbench.widgets.kit.layout import Widget

_CHOICES = re.compile(r"(\w+, )*\w+,? or \w+")
_SLIDER_REACH = 4
"""A slider runs from zero to this many times the value that it starts at."""


class ParameterForm:
    """A number gets a slider, and a comment such as `up, down or both` makes a choice."""

    def __init__(self, scout: Scout, own: Mapping[str, Widget] | None = None) -> None:
        """`own` holds the caller's controls for some parameters, already set."""
        self.scout, self._saved = scout, plain(scout.parameters)
        self.controls = {
            name: (own or {}).get(name) or _control(name, self._saved[name], parameter.help)
            for name, parameter in scout.skill.parameters.items()
        }
        self._own = set(own or ())

    def grid(self) -> Widget:
        return row(*self.controls.values()).add_class("sb-grid")

    def changes(self) -> Json:
        """The values that differ from the scout's."""
        values = {name: self._read(name) for name in self.controls}
        return {name: value for name, value in values.items() if value != self._saved[name]}

    def draft(self, **settings: Any) -> Scout:
        return self.scout.varied(parameters=self.changes(), settings=settings)

    def _read(self, name: str) -> Any:
        value, saved = self.controls[name].value, self._saved[name]
        if isinstance(value, float):  # a slider's steps add up to 1.2000000000000002
            return value if value == saved else round(value, 10)
        if not isinstance(value, str):
            return value
        if isinstance(saved, str) or name in self._own:
            optional = self.scout.skill.parameters[name].default is None
            return None if optional and not value.strip() else value
        try:
            return json.loads(value.strip() or "null", parse_constant=str)
        except ValueError:
            if saved is None:
                return value
            raise InvalidError(f"{name} must be JSON, such as {to_json(saved)}.") from None


def _control(name: str, value: Any, comment: str) -> Widget:
    label, options = words(name), re.split(r",? or |, ", comment)
    if isinstance(value, bool):
        control = controls.check(label, value)
    elif is_number(value):
        control = controls.slider(label, value, *_range(value))
    elif _CHOICES.fullmatch(comment) and value in options:
        control = (controls.toggle if len(options) <= 3 else controls.choice)(label, options, value)
    elif isinstance(value, str) and "\n" in value:
        control = controls.area(label, value, rows=5, code=True)
    else:
        shown = value if isinstance(value, str) else "" if value is None else to_json(value)
        control = controls.text(label, shown, hint=comment)
    control.tooltip = comment
    return control


def _range(value: float) -> tuple[float, float, float]:
    reach = _SLIDER_REACH * (abs(value) or 1)
    step = 10.0 ** math.floor(math.log10(reach / 20)) / 2
    if isinstance(value, int):
        reach, step = max(reach, 10), max(int(step), 1)
    return -reach if value < 0 else 0, reach, step

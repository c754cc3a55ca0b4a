"""Inputs, each with its label above it. Read one through `.value`."""

from collections.abc import Iterable, Mapping
from typing import Any

import ipywidgets as w

from scoutbench.widgets.kit.layout import Widget

Options = Iterable[Any] | Mapping[str, Any]
"""Values, or labels with their values."""


def text(
    label: str, value: str = "", *, hint: str = "", suggest: Iterable[str] = (), eager: bool = False
) -> Widget:
    """One line. It changes on Enter or on leaving, or with `eager` at every key."""
    given = {"value": value, "placeholder": hint, "continuous_update": eager}
    options = list(suggest)
    return _field(w.Combobox(options=options, **given) if options else w.Text(**given), label)


def area(
    label: str, value: str = "", *, hint: str = "", rows: int = 3, code: bool = False
) -> Widget:
    box = _field(w.Textarea(value=value, placeholder=hint, rows=rows), label).add_class("sb-grow")
    return box.add_class("sb-code") if code else box


def choice(label: str, options: Options, value: Any = None) -> Widget:
    return offer(_field(w.Dropdown(), label), options, value)


def toggle(label: str, options: Options, value: Any = None) -> Widget:
    """A choice among a few, all in sight."""
    return offer(_field(w.ToggleButtons(), label), options, value)


def several(label: str, options: Iterable[str], value: Iterable[str] = ()) -> Widget:
    return _field(_Several(label, options, list(value)), label)


class _Several(w.VBox, w.ValueWidget):
    """A list to add from, and a chip for each choice that removes it again."""

    def __init__(self, label: str, options: Iterable[str], chosen: list[str]) -> None:
        self._options = list(dict.fromkeys([*options, *chosen]))
        self._adder = w.Dropdown(tooltip=label)
        self._chips = w.HBox().add_class("sb-chips")
        super().__init__([w.Label(label), self._chips])
        self._adder.observe(self._add, "value")
        self.observe(self._draw, "value")
        self.value = chosen

    def _add(self, change: Any) -> None:
        if change.new:
            self.value = [*self.value, change.new]

    def _draw(self, _change: Any) -> None:
        def chip(name: str) -> Widget:
            button = w.Button(description=f"{name} ×", tooltip="Remove")
            button.on_click(lambda _: setattr(self, "value", [n for n in self.value if n != name]))
            return button

        self._chips.children = [*map(chip, self.value), self._adder]
        self._adder.index = None
        self._adder.options = [
            ("add…", ""),
            *((n, n) for n in self._options if n not in self.value),
        ]
        self._adder.index = 0


def number(label: str, value: float) -> Widget:
    kind = w.IntText if isinstance(value, int) else w.FloatText
    return _field(kind(value=value), label).add_class("sb-short")


def slider(label: str, value: float, low: float, high: float, step: float) -> Widget:
    """Whole numbers if `value` and `step` are. The range widens to hold `value`."""
    limits = {"value": value, "min": min(low, value), "max": max(high, value), "step": step}
    if isinstance(value, int) and isinstance(step, int):
        return _field(w.IntSlider(**limits), label)
    decimals = max(len(f"{number:.10f}".rstrip("0").partition(".")[2]) for number in (value, step))
    return _field(w.FloatSlider(**limits, readout_format=f".{decimals}f"), label)


def check(label: str, value: bool = False) -> Widget:
    return w.Checkbox(value=value, description=label, indent=False)


def offer(control: Widget, options: Options, value: Any = None) -> Widget:
    """Change a choice's options. It takes `value`, else keeps its own, else takes the first."""
    labelled = options if isinstance(options, Mapping) else {str(one): one for one in options}
    values, wanted = list(labelled.values()), control.value if value is None else value
    with control.hold_trait_notifications():
        control.options = list(labelled.items())
    if values:
        control.index = values.index(wanted) if wanted in values else 0
    return control


def _field(control: Widget, label: str) -> Widget:
    control.description = label
    return control.add_class("sb-field")

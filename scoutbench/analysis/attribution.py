"""`drivers`: which segments explain a change in a sum or a ratio."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl

from scoutbench.analysis import charts
from scoutbench.analysis.frames import Frame, as_table, column_names, require_numbers
from scoutbench.analysis.measures import Ratio, Sum
from scoutbench.analysis.results import Result, captioned, label, number, percent
from scoutbench.analysis.segments import Floats, Lattice, Mask, Verdict, explain, scores
from scoutbench.domain.records import Json, Listing
from scoutbench.errors import InvalidError

RUNNERS_UP = 5
Lengths = tuple[float, float] | tuple[timedelta, timedelta]


@dataclass(frozen=True, kw_only=True)
class Contribution:
    """One segment's part in the change."""

    segment: dict[str, Any]
    before: float | None
    """The segment's own sum or ratio; None for a ratio of nothing."""
    after: float | None
    change: float
    """What it added to the whole, in the whole's unit."""
    share: float | None
    """`change` over the whole change; None when that is zero."""
    size: float
    """Its share of the denominator, or of a sum, averaged over the two windows."""
    mix: float | None
    rate: float | None

    @property
    def name(self) -> str:
        return segment_name(self.segment)


@dataclass(frozen=True, kw_only=True)
class Drivers(Result):
    measure: str
    verdict: Verdict
    segments: list[dict[str, Any]]
    """Only the answer: empty when the change is broad."""
    before: float
    after: float
    change: float
    mix: float | None
    """For a ratio, what came from volume shifting between segments. `mix + rate == change`."""
    rate: float | None
    contributions: Listing[Contribution]
    """One for each of `segments`. With `rest`, they add up to `change`."""
    rest: float
    runners_up: Listing[Contribution]
    """The next best explanations, best first. They may overlap the answer and each other."""

    @property
    def description(self) -> str:
        old, new = number(self.before), number(self.after)
        went = f"went from {old} to {new}" if self.change else f"stayed at {new}"
        whole = f"{self.measure} {went}"
        parts = "; ".join(
            f"{part.name} ({_level(part.before)} to {_level(part.after)})"
            for part in self.contributions
        )
        if self.verdict == "offsetting":
            rest = f", with {_signed(self.rest)} from the rest" if self.rest else ""
            return f"{whole}, which hides moves that offset each other: {parts}{rest}."
        by_mix = self.mix is not None and abs(self.mix) > abs(self.rate or 0)
        cause = ", mostly through a shift in mix" if by_mix else ""
        if self.verdict == "driver":
            share = percent(1 - self.rest / self.change)
            return f"{whole}, driven by {parts}: {share} of the change{cause}."
        if not self.change:
            return f"{whole}, and no segment stands out."
        return f"{whole}; the change is broad{cause}: no segment stands out from the rest."

    @property
    def chart(self) -> Json:
        """A waterfall from `before` to `after`. A broad change shows its best runner-up."""
        shown = self.contributions or self.runners_up[:1]
        steps = [(part.name, part.change) for part in shown]
        steps.append(("the rest" if shown else "all", self.change - sum(c for _, c in steps)))
        level, bars = self.before, [("before", 0.0, self.before, "total", number(self.before))]
        for name, move in steps:
            bars.append((name, level, level + move, "up" if move > 0 else "down", _signed(move)))
            level += move
        bars.append(("after", 0.0, self.after, "total", number(self.after)))
        rows = [
            {"step": name, "from": start, "to": end, "edge": max(start, end), "kind": k, "text": t}
            for name, start, end, k, t in bars
        ]
        x = {"type": "quantitative", "axis": {"title": self.measure, "tickCount": 5}}
        colours = {
            "domain": ["total", "up", "down"],
            "range": [charts.GREY, charts.BLUE, charts.ORANGE],
        }
        bar = {
            "x": {"field": "from", **x},
            "x2": {"field": "to"},
            "color": {"field": "kind", "scale": colours, "legend": None},
            "tooltip": [{"field": "step"}, {"field": "text", "title": "value"}],
        }
        text = {"x": {"field": "edge", **x}, "text": {"field": "text"}}
        y = {"field": "step", "sort": None, "axis": {"title": None, "labelLimit": 220}}
        spec = {
            "width": charts.WIDTH - 200,
            "height": {"step": 26},
            "data": {"values": rows},
            "encoding": {"y": y},
            "layer": [
                {"mark": "bar", "encoding": bar},
                {"mark": {"type": "text", "align": "left", "dx": 4}, "encoding": text},
            ],
        }
        return captioned(charts.themed(spec), f"Drivers: {self.verdict}", self.description)


def segment_name(segment: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {label(value)}" for name, value in segment.items())


def drivers(
    before: Frame,
    after: Frame,
    dimensions: str | Iterable[str],
    *,
    value: str | None = None,
    per: str | None = None,
    lengths: Lengths = (1, 1),
    depth: int = 3,
) -> Drivers:
    """Find the segments, of up to `depth` dimensions together, that explain a change.

    The measure is `sum(value)`, `sum(value) / sum(per)`, or without either the number of rows.
    Rows may be raw or aggregated. NULL is a segment like any other.

    `lengths` gives how long the two windows are, such as `(4, 1)` for four days against one. A
    sum's `before` is scaled to the length of `after`. Ratios don't need it.
    """
    names = column_names(dimensions)
    if not names or depth not in (1, 2, 3):
        raise InvalidError("drivers needs at least one dimension, and a depth of 1, 2 or 3.")
    if per and not value:
        raise InvalidError("`per` is the denominator of a ratio; name its numerator in `value`.")
    scale = _scale(lengths)
    keys, (old, old_per, new, new_per) = _leaves(before, after, names, value, per)
    measure = Ratio(old, old_per, new, new_per, scale) if per else Sum(old, new, scale)
    everything = np.ones(len(keys), bool)
    start, end = measure.before, measure.after
    verdict: Verdict = "broad"
    parts, others = Listing[Contribution](), Listing[Contribution]()
    mixes: Floats | None = None

    def mix_of(leaves: Mask) -> float | None:
        return None if mixes is None else float(mixes[leaves].sum())

    if len(keys):
        codes = keys.select(pl.all().rank("dense").fill_null(0).cast(pl.Int64)).to_numpy().T
        lattice = Lattice(codes - codes.min(axis=1, keepdims=True), depth)
        change = measure.change()
        verdict, picks = explain(lattice, change)
        if isinstance(measure, Ratio):
            mixes = measure.mixes([pick.leaves for pick in picks])

        def contribution(segment: int, leaves: Mask) -> Contribution:
            row = keys.row(int(leaves.argmax()))
            move, mix = float(change.moves[leaves].sum()), mix_of(leaves)
            own = measure.levels(lattice.leaves(segment))
            return Contribution(
                segment={names[i]: row[i] for i in lattice.cuts[lattice.cut_of[segment]]},
                before=own[0],
                after=own[1],
                change=move,
                share=move / (end - start) if end != start else None,
                size=float(change.sizes[leaves].sum()),
                mix=mix,
                rate=None if mix is None else move - mix,
            )

        parts.extend(contribution(pick.segment, pick.leaves) for pick in picks)
        taken = [pick.segment for pick in picks]
        for segment in _runners_up(lattice, scores(lattice, change, everything), taken):
            others.append(contribution(segment, lattice.leaves(segment)))

    mix, rest = mix_of(everything), end - start - sum(part.change for part in parts)
    return Drivers(
        measure=f"{value} / {per}" if per else value or "rows",
        verdict=verdict,
        segments=[part.segment for part in parts],
        before=start,
        after=end,
        change=end - start,
        mix=mix,
        rate=None if mix is None else end - start - mix,
        contributions=parts,
        rest=rest if abs(rest) > 1e-12 * (abs(start) + abs(end)) else 0.0,
        runners_up=others,
    )


def _runners_up(lattice: Lattice, score: Floats, taken: list[int]) -> list[int]:
    """The best other segments, without those that hold the same leaves under another name."""
    seen = {lattice.leaves(segment).tobytes() for segment in taken}
    found = []
    for segment in np.argsort(-score, kind="stable")[: 20 * RUNNERS_UP].tolist():
        leaves = lattice.leaves(segment).tobytes()
        if score[segment] and leaves not in seen:
            seen.add(leaves)
            found.append(segment)
        if len(found) == RUNNERS_UP:
            break
    return found


def _scale(lengths: Lengths) -> float:
    try:
        old, new = (n.total_seconds() if isinstance(n, timedelta) else float(n) for n in lengths)
    except (TypeError, ValueError):
        old = new = 0
    if not (0 < old < math.inf and 0 < new < math.inf):
        raise InvalidError(f"lengths is {lengths!r}; give two positive numbers or timedeltas.")
    return new / old


def _leaves(
    before: Frame, after: Frame, names: list[str], value: str | None, per: str | None
) -> tuple[pl.DataFrame, Floats]:
    """Each combination of the dimensions, and four rows: value and `per` before, then after."""
    keys = [f"key{index}" for index in range(len(names))]  # no clash with the user's names
    windows = []
    for what, window in (("before", before), ("after", after)):
        frame = as_table(window, *names, value, per, what=f"`{what}`")
        require_numbers(frame, value, per, what=f"`{what}`")
        columns = {key: _key(frame[name]) for key, name in zip(keys, names, strict=True)}
        for part, name in (("value", value), ("per", per)):
            numbers = frame[name].cast(pl.Float64).to_numpy() if name else np.ones(len(frame))
            if np.isinf(numbers).any() or (part == "per" and (numbers < 0).any()):
                raise InvalidError(f"Column {name!r} holds an infinity or a negative denominator.")
            for side in ("before", "after"):
                columns[f"{part} {side}"] = pl.Series(np.nan_to_num(numbers) * (side == what))
        windows.append(pl.DataFrame(columns))
    sums = ["value before", "per before", "value after", "per after"]
    # Sorted, so that ties fall the same way whatever the order of the rows.
    table = pl.concat(windows, how="vertical_relaxed").group_by(keys).agg(pl.col(sums).sum())
    table = table.sort(keys)
    return table.select(keys), table.select(sums).to_numpy().T


def _key(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise InvalidError(f"Dimension {column.name!r} holds {column.dtype}; cast it to text.")
    if column.dtype.is_float():
        return column.fill_nan(None)
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column


def _level(value: float | None) -> str:
    return "nothing" if value is None else number(value)


def _signed(value: float) -> str:
    return f"{'+' if value > 0 else ''}{number(value)}"

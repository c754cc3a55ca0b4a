"""`distribution_shift`: whether values or categories are spread differently than they were."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from scoutbench.analysis.frames import as_series
from scoutbench.analysis.rates import probability, weights_of
from scoutbench.analysis.results import Result, captioned, label, number, paired_bars, percent
from scoutbench.domain.records import Json

QUANTILES = (0.5, 0.75, 0.95, 0.99)


@dataclass(frozen=True, kw_only=True)
class Shift(Result):
    shifted: bool
    """Both beyond chance and at least `min_distance`."""
    distance: float
    """From 0 to 1, the share that moved: Kolmogorov-Smirnov, or total variation for categories."""
    p_value: float
    bins: pl.DataFrame
    """bin, before, after, as shares: ranges in order, or categories by how much they moved."""
    quantiles: dict[str, tuple[float, float]]
    """For numbers, "p50", "p75", "p95" and "p99" before and after."""

    @property
    def description(self) -> str:
        if self.bins.is_empty():
            return "One window is empty, so there is nothing to compare."
        if self.quantiles:
            shown = ((name, *self.quantiles[name]) for name in ("p50", "p95"))
            detail = ", ".join(f"{name} {number(a)} to {number(b)}" for name, a, b in shown)
        else:
            name, old, new = self.bins.row(0)
            detail = f"{label(name)} went from {percent(old)} to {percent(new)}"
        verb = "shifted" if self.shifted else "held"
        return f"The distribution {verb} (distance {self.distance:.2f}): {detail}."

    @property
    def chart(self) -> Json:
        return captioned(paired_bars(self.bins), "Distribution shift", self.description)


def distribution_shift(
    before: Iterable[Any] | Mapping[Any, float],
    after: Iterable[Any] | Mapping[Any, float],
    *,
    min_distance: float = 0.1,
    alpha: float = 0.001,
) -> Shift:
    """Compare two columns of numbers or of categories, or two `{category: count}` mappings.

    On enough rows any difference is beyond chance, so it must also be `min_distance` large.
    Missing numbers are left out; a missing category is a category.
    """
    probability(alpha, "alpha")
    old, new = (
        side if isinstance(side, Mapping) else as_series(side, what)
        for side, what in ((before, "before"), (after, "after"))
    )
    quantiles: dict[str, tuple[float, float]] = {}
    kinds = [side.dtype if isinstance(side, pl.Series) else pl.String for side in (old, new)]
    # A column of nothing but NULLs has no type of its own, and takes the other's.
    if all(kind.is_numeric() or kind == pl.Null for kind in kinds):
        a, b = _finite(old), _finite(new)
        if len(a) and len(b):
            quantiles = {
                f"p{100 * q:.0f}": (float(np.quantile(a, q)), float(np.quantile(b, q)))
                for q in QUANTILES
            }
        found = _of_numbers(a, b) if quantiles else None
    else:
        found = _of_categories(_counts(old, "before"), _counts(new, "after"))
    distance, p_value, rows = found or (0.0, 1.0, [])
    schema = {"bin": pl.String, "before": pl.Float64, "after": pl.Float64}
    return Shift(
        shifted=p_value < alpha and distance >= min_distance,
        distance=distance,
        p_value=p_value,
        bins=pl.DataFrame(rows, schema, orient="row"),
        quantiles=quantiles,
    )


Found = tuple[float, float, list[tuple[str | None, float, float]]]


def _finite(column: Any) -> np.ndarray:
    values = column.cast(pl.Float64).to_numpy()
    return np.sort(values[np.isfinite(values)])


def _of_numbers(old: np.ndarray, new: np.ndarray) -> Found:
    from scipy.special import kolmogorov

    def below(edges: np.ndarray) -> list[np.ndarray]:
        return [np.searchsorted(side, edges, side="right") / len(side) for side in (old, new)]

    pooled = np.concatenate([old, new])
    distance = float(np.abs(np.subtract(*below(pooled))).max())
    p_value = float(kolmogorov(distance * np.sqrt(len(old) * len(new) / len(pooled))))
    edges = np.unique(np.quantile(pooled, np.linspace(0.125, 1, 8), method="inverted_cdf"))
    names = [f"up to {number(edges[0])}"]
    names += [f"over {number(low)} to {number(high)}" for low, high in pairwise(edges)]
    shares = (np.diff(side, prepend=0).tolist() for side in below(edges))
    return distance, p_value, list(zip(names, *shares, strict=True))


def _counts(side: Any, what: str) -> dict[str | None, float]:
    return weights_of(
        side if isinstance(side, Mapping) else side.rename("bin").value_counts(), what
    )


def _of_categories(old: dict[str | None, float], new: dict[str | None, float]) -> Found | None:
    from scipy.special import chdtrc

    names = sorted(old | new, key=str)
    counts = np.array([[side.get(name, 0.0) for name in names] for side in (old, new)])
    totals = counts.sum(axis=1, keepdims=True)
    if not totals.all():
        return None
    # Rare categories are pooled: apart, they differ by chance, and void the test.
    common = counts.sum(axis=0) * totals.min() / totals.sum() >= 5
    table = np.column_stack([counts[:, common], counts[:, ~common].sum(axis=1)])
    table = table[:, table.any(axis=0)]
    expected = totals * table.sum(axis=0) / totals.sum()
    statistic = (np.maximum(np.abs(table - expected) - 0.5, 0) ** 2 / expected).sum()
    p_value = float(chdtrc(table.shape[1] - 1, statistic)) if table.shape[1] > 1 else 1.0
    distance = float(np.abs(np.diff(table / totals, axis=0)).sum() / 2)
    rows = zip(names, *(counts / totals).tolist(), strict=True)
    return (
        distance,
        p_value,
        sorted(rows, key=lambda row: (-round(abs(row[2] - row[1]), 9), -row[2])),
    )

"""Two questions about counts: did a rate change, and is a split what it should be?"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from scoutbench.analysis import charts
from scoutbench.analysis.frames import as_polars
from scoutbench.analysis.results import Result, captioned, label, number, paired_bars, percent
from scoutbench.domain.records import Json
from scoutbench.errors import InvalidError

Interval = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class RateChange(Result):
    before: float
    after: float
    change: float
    """`after - before`, which lies between `low` and `high`. NaN when a window is empty."""
    low: float
    high: float
    ratio: float
    p_value: float
    direction: Literal["up", "down"] | None
    """None unless the exact test and the interval both exclude no change."""
    confidence: float
    proportion: bool
    intervals: tuple[Interval, Interval]
    """Of each rate by itself."""

    @property
    def significant(self) -> bool:
        return self.direction is not None

    @property
    def description(self) -> str:
        if math.isnan(self.change):
            return "One window is empty, so there is no rate to compare."
        show = percent if self.proportion else number
        scale, unit = (100, " points") if self.proportion else (1, "")
        verb = {"up": "rose", "down": "fell", None: "went"}[self.direction]
        return (
            f"The rate {verb} from {show(self.before)} to {show(self.after)} "
            f"({100 * self.confidence:g}% interval of the change: {number(scale * self.low)} to "
            f"{number(scale * self.high)}{unit}){'' if self.direction else ', within noise'}."
        )

    @property
    def chart(self) -> Json:
        windows = zip(("before", "after"), (self.before, self.after), self.intervals, strict=True)
        rows = [
            {"window": name, "rate": rate, "low": low, "high": high}
            for name, rate, (low, high) in windows
            if not math.isnan(rate)
        ]
        axis = {"title": "rate", "tickCount": 6, "format": "~%" if self.proportion else ",~r"}
        x = {"type": "quantitative", "axis": axis}
        dot = {"type": "circle", "size": 90, "opacity": 1, "tooltip": True}
        spec = {
            "width": charts.WIDTH - 160,
            "height": {"step": 28},
            "data": {"values": rows},
            "encoding": {"y": {"field": "window", "sort": None, "title": None}},
            "layer": [
                {"mark": "rule", "encoding": {"x": {"field": "low", **x}, "x2": {"field": "high"}}},
                {"mark": dot, "encoding": {"x": {"field": "rate", **x}}},
            ],
        }
        return captioned(charts.themed(spec), "Rate change", self.description)


def rate_change(
    before: tuple[float, float],
    after: tuple[float, float],
    *,
    confidence: float = 0.99,
    proportion: bool = True,
) -> RateChange:
    """Compare two rates, each given as `(count, total)`.

    A proportion counts some of the total, as errors of calls. With `proportion=False` the total is
    any exposure, as errors in so many hours. Counted things must be independent: when one person
    can cause many, count people.
    """
    tail = (1 - probability(confidence, "confidence")) / 2
    (k0, n0), (k1, n1) = _pair(before, "before", proportion), _pair(after, "after", proportion)
    old, new = (k / n if n else math.nan for k, n in ((k0, n0), (k1, n1)))
    (l0, h0), (l1, h1) = intervals = (
        _score_interval(k0, n0, tail, proportion),
        _score_interval(k1, n1, tail, proportion),
    )
    # Newcombe's interval, which holds at zero counts where the textbook one collapses.
    low = new - old - math.hypot(new - l1, h0 - old)
    high = new - old + math.hypot(h1 - new, old - l0)
    p_value = 1.0
    if n0 and n1:
        test = fisher_tail if proportion else _poisson_tail
        p_value = min(1.0, 2 * min(test(k1, n1, k0, n0), test(k0, n0, k1, n1)))
    clear = p_value < 2 * tail and (low > 0 or high < 0)
    return RateChange(
        before=old,
        after=new,
        change=new - old,
        low=low,
        high=high,
        ratio=new / old if old else math.inf if new > 0 else math.nan,
        p_value=p_value,
        direction=("up" if new > old else "down") if clear else None,
        confidence=confidence,
        proportion=proportion,
        intervals=intervals,
    )


def fisher_tail(count: float, total: float, other: float, other_total: float) -> float:
    """The chance of `count` or more in `total` if both groups had the same proportion."""
    from scipy.stats import hypergeom

    k, n, j, m = (round(value) for value in (count, total, other, other_total))
    return float(hypergeom.sf(k - 1, n + m, k + j, n))


def _poisson_tail(count: float, exposure: float, other: float, other_exposure: float) -> float:
    from scipy.special import betainc

    share = exposure / (exposure + other_exposure)
    return float(betainc(count, other + 1, share)) if count else 1.0


def _score_interval(count: float, total: float, tail: float, proportion: bool) -> Interval:
    from scipy.special import ndtri

    if not total:
        return math.nan, math.nan
    z = -float(ndtri(tail))
    half = z * math.sqrt(count * (1 - count / total if proportion else 1) + z * z / 4)
    middle, size = count + z * z / 2, total + z * z * proportion
    return max(0.0, (middle - half) / size), (middle + half) / size


def _pair(pair: Any, what: str, proportion: bool) -> tuple[float, float]:
    try:
        count, total = (float(0 if part is None else part) for part in pair)
    except (TypeError, ValueError):
        raise InvalidError(f"`{what}` must be (count, total), not {pair!r}.") from None
    if not (0 <= count < math.inf and 0 <= total < math.inf):
        raise InvalidError(f"`{what}` is {pair!r}; both must be finite and not negative.")
    if proportion and count > total:
        raise InvalidError(
            f"`{what}` counts {count:g} of {total:g}. Give (count, total), or pass "
            "proportion=False if the total is a time or another exposure."
        )
    return count, total


def probability(value: float, what: str) -> float:
    if not (isinstance(value, int | float) and 0 < value < 1):
        raise InvalidError(f"`{what}` is {value!r}; it must lie between 0 and 1.")
    return value


@dataclass(frozen=True, kw_only=True)
class SampleRatio(Result):
    mismatch: bool
    p_value: float
    variants: pl.DataFrame
    """variant, count, share, expected: the furthest from its expected share first."""

    @property
    def description(self) -> str:
        total = self.variants["count"].sum()
        if not total:
            return "Nobody has been assigned yet."
        name, _, share, expected = self.variants.row(0)
        return (
            f"The split is {'off' if self.mismatch else 'as expected'}: {label(name)} has "
            f"{percent(share)} of {total:,.0f} against {percent(expected)} "
            f"(p = {self.p_value:.2g})."
        )

    @property
    def chart(self) -> Json:
        rows = self.variants.select("variant", "expected", observed="share")
        return captioned(paired_bars(rows), "Sample ratio", self.description)


def sample_ratio(
    counts: Mapping[Any, float] | pl.DataFrame,
    expected: Mapping[Any, float] | pl.DataFrame | None = None,
    *,
    alpha: float = 0.001,
) -> SampleRatio:
    """Test how many people each variant got against the intended split, an even one by default.

    Both are `{variant: number}` or a frame of those two columns. `expected` may be in any unit. A
    variant that is missing from either has zero there.
    """
    probability(alpha, "alpha")
    seen = weights_of(counts, "counts")
    wanted = dict.fromkeys(seen, 1.0) if expected is None else weights_of(expected, "expected")
    if expected is not None and not sum(wanted.values()):
        raise InvalidError("`expected` gives no variant a share.")
    names = list(wanted | seen)
    observed = np.array([seen.get(name, 0.0) for name in names])
    shares = np.array([wanted.get(name, 0.0) for name in names]) / (sum(wanted.values()) or 1)
    p_value = _fit(observed, shares)
    variants = pl.DataFrame(
        {
            "variant": pl.Series(names, dtype=pl.String),
            "count": observed,
            "share": observed / (observed.sum() or 1),
            "expected": shares,
        }
    ).sort((pl.col("share") - pl.col("expected")).abs(), descending=True, maintain_order=True)
    return SampleRatio(mismatch=p_value < alpha, p_value=p_value, variants=variants)


def _fit(observed: Any, shares: Any) -> float:
    from scipy.special import chdtrc

    if observed[shares == 0].any():
        return 0.0
    observed, shares = observed[shares > 0], shares[shares > 0]
    total = observed.sum()
    if len(shares) < 2 or not total:
        return 1.0
    expected = total * shares
    if expected.min() >= 20:
        return float(chdtrc(len(shares) - 1, ((observed - expected) ** 2 / expected).sum()))
    # Chi-squared cries wolf on small counts: test each variant exactly, and pay for the number.
    tails = (
        _poisson_tail(*pair)
        for k, share in zip(observed, shares, strict=True)
        for pair in ((k, share, total - k, 1 - share), (total - k, 1 - share, k, share))
    )
    return min(1.0, 2 * min(tails) * (len(shares) if len(shares) > 2 else 1))


def weights_of(given: Any, what: str) -> dict[str | None, float]:
    weights: dict[str | None, float] = {}
    try:
        for name, weight in as_polars(given).rows() if hasattr(given, "columns") else given.items():
            key = None if name is None else str(name)
            weights[key] = weights.get(key, 0) + float(weight or 0)
    except (AttributeError, TypeError, ValueError):
        raise InvalidError(
            f"`{what}` must be {{variant: number}}, or a frame of those two columns."
        ) from None
    if not all(0 <= weight < math.inf for weight in weights.values()):
        raise InvalidError(f"The numbers in `{what}` must be finite and not negative.")
    return weights

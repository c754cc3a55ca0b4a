"""Statistics of the points before each point, along the last axis of an array.

What a position gets depends on that position and on earlier values, never on the array's length.
That is what keeps old verdicts fixed when rows are appended.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

SAMPLE = 127
"""Points that stand for a longer window. Prime, so that they do not fall in step with a season."""
LONGEST_PAUSE = 32
"""Most points between two refreshes of a quantile."""


def shifted(values: Floats, by: int = 1) -> Floats:
    """The value `by` positions earlier, and zero before the start."""
    out = np.zeros_like(values)
    out[..., by:] = values[..., :-by]
    return out


def total(values: Floats, window: int) -> Floats:
    """The sum of the `window` points before each."""
    running = shifted(np.cumsum(values, axis=-1))
    return running - shifted(running, window)


def mean(values: Floats, window: int) -> Floats:
    """The mean of the `window` points before each."""
    return total(values, window) / np.clip(np.arange(values.shape[-1]), 1, window)


def always(holds: Bools) -> Bools:
    """Whether it has held at every point so far, this one included."""
    return np.logical_and.accumulate(holds, axis=-1)


def quantiles(values: Floats, levels: Sequence[float], window: int) -> Floats:
    """Quantiles of the `window` points before each, stacked on a new first axis.

    Sorting a window at every point would cost more than all the rest, so they are refreshed
    often while the series is young and then every `LONGEST_PAUSE` points.
    """
    picks, sizes, repeats = _samples(values.shape[-1], window)
    padded = np.concatenate([values, np.full((*values.shape[:-1], 1), np.inf)], axis=-1)
    ordered = padded.take(picks, axis=-1)
    ordered.sort(axis=-1)
    ranks = np.rint(np.multiply.outer(levels, sizes - 1)).astype(np.int64)
    found = np.moveaxis(ordered[..., np.arange(len(sizes)), ranks], -2, 0)
    return np.repeat(found, repeats, axis=-1)


@lru_cache(maxsize=8)
def _samples(length: int, window: int) -> tuple[Ints, Ints, Ints]:
    """For each refresh: the positions it reads (-1 pads), how many, and the points it serves."""
    refreshes = [0]
    while (after := refreshes[-1] + min(1 + refreshes[-1] // 8, LONGEST_PAUSE)) < length:
        refreshes.append(after)
    at = np.array(refreshes)
    spans = np.clip(at, 1, window)
    sizes = np.minimum(spans, SAMPLE)
    steps = np.arange(sizes[-1])
    picks = np.maximum(at - 1, 0)[:, None] - steps * spans[:, None] // sizes[:, None]
    return np.where(steps < sizes[:, None], picks, -1), sizes, np.diff(at, append=length)

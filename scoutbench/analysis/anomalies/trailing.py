"""Statistics of the points before each point, along the last axis of an array.

What a position gets depends on that position and on earlier values, never on the array's length.
That is what keeps old verdicts fixed when rows are appended.
"""

from functools import lru_cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Reals = NDArray[np.floating]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Array = TypeVar("Array", Floats, Ints)

CHUNK = 24
SAMPLE = 127
"""Points that stand for a longer window. Prime, so that they do not fall in step with a season."""


def shifted(values: Array, by: int = 1) -> Array:
    """The value `by` positions earlier, and zero before the start."""
    out = np.empty_like(values)
    out[..., :by] = 0
    out[..., by:] = values[..., :-by]
    return out


def total(values: Floats, window: int) -> Floats:
    """The sum of the `window` points before each."""
    running = shifted(values.cumsum(axis=-1))
    running[..., window:] -= running[..., :-window].copy()
    return running


def mean(values: Floats, window: int) -> Floats:
    """The mean of the `window` points before each. The first point stands for its own."""
    out: Floats = total(values, window) / np.arange(values.shape[-1]).clip(1, window)
    out[..., 0] = values[..., 0]
    return out


def highest(values: Floats) -> Floats:
    """The highest of the values before each."""
    return shifted(np.maximum.accumulate(values, axis=-1))


def always(holds: Bools) -> Bools:
    """Whether it has held at every point so far, this one included."""
    return np.logical_and.accumulate(holds, axis=-1)


class Chunks:
    """A series' positions, cut into pieces that grow from one point to `CHUNK`.

    Sorting a window at every point would cost more than all the rest, so order statistics have
    one value for each chunk, taken from the chunks before it.
    """

    def __init__(self, length: int) -> None:
        self.starts = _starts(length)
        self.sizes = np.diff(self.starts, append=length)

    def spread(self, by_chunk: Floats) -> Floats:
        """A value for each chunk, as a value for each point."""
        return by_chunk.repeat(self.sizes, axis=-1)

    def extremes(self, values: Floats) -> Floats:
        """How far each chunk went above zero, then how far below."""
        highest = np.maximum.reduceat(values, self.starts, axis=-1)
        lowest = np.minimum.reduceat(values, self.starts, axis=-1)
        return np.maximum([highest, -lowest], 0)

    def quantiles(self, values: Reals, levels: tuple[float, ...], window: int) -> list[Floats]:
        """For each level, its quantile of the `window` points before each chunk."""
        return _quantiles(values, len(self.starts), levels, window, chunked=True)


def quantile(values: Floats, level: float, window: int) -> Floats:
    """A quantile of the `window` values before each."""
    return _quantiles(values, values.shape[-1], (level,), window, chunked=False)[0]


def _quantiles(
    values: Reals, count: int, levels: tuple[float, ...], window: int, *, chunked: bool
) -> list[Floats]:
    # Rounded up, so that series of many lengths share a few tables.
    picks, sizes = _samples(1 << count.bit_length(), window, chunked=chunked)
    sizes = sizes[:count]
    padded = np.concatenate([values, np.full_like(values[..., :1], np.inf)], axis=-1)
    ordered = padded.take(picks[:count, : sizes[-1]], axis=-1)
    ordered.sort(axis=-1)
    each = np.arange(count)
    ranks = (np.rint(level * (sizes - 1)).astype(int) for level in levels)
    return [ordered[..., each, rank].astype(float, copy=False) for rank in ranks]


@lru_cache(maxsize=16)
def _samples(count: int, window: int, *, chunked: bool) -> tuple[Ints, Ints]:
    """For the first `count` chunks or points: the positions each reads (-1 pads), and how many."""
    at = _starts(count * CHUNK)[:count] if chunked else np.arange(count)
    spans = np.clip(at, 1, window)
    sizes = np.minimum(spans, SAMPLE)
    steps = np.arange(sizes[-1])
    picks = np.maximum(at - 1, 0)[:, None] - steps * spans[:, None] // sizes[:, None]
    return np.where(steps < sizes[:, None], picks, -1), sizes


def _starts(length: int) -> Ints:
    growing = [0]
    while (size := 1 + growing[-1] // 8) < CHUNK:
        growing.append(growing[-1] + size)
    starts = np.concatenate([growing, np.arange(growing[-1] + CHUNK, length, CHUNK)])
    return np.extract(starts < length, starts)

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

CHUNK = 24
SAMPLE = 127
"""Points that stand for a longer window. Prime, so that they do not fall in step with a season."""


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
    """The mean of the `window` points before each. The first point stands for its own."""
    out = total(values, window) / np.clip(np.arange(values.shape[-1]), 1, window)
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
        starts = [0]
        while (after := starts[-1] + min(1 + starts[-1] // 8, CHUNK)) < length:
            starts.append(after)
        self.starts = np.array(starts)
        self._sizes = np.diff(self.starts, append=length)

    def spread(self, by_chunk: Floats) -> Floats:
        """A value for each chunk, as a value for each point."""
        return np.repeat(by_chunk, self._sizes, axis=-1)

    def extremes(self, values: Floats) -> Floats:
        """How far each chunk went above zero, then how far below."""
        highest = np.maximum.reduceat(values, self.starts, axis=-1)
        return np.array([highest, -np.minimum.reduceat(values, self.starts, axis=-1)])


def quantiles(values: Floats, at: Ints, levels: Sequence[float], window: int) -> Floats:
    """Quantiles of the `window` values before each position of `at`, on a new first axis."""
    picks, sizes = _samples(at.tobytes(), window)
    padded = np.concatenate([values, np.full((*values.shape[:-1], 1), np.inf)], axis=-1)
    ordered = padded.take(picks, axis=-1)
    ordered.sort(axis=-1)
    ranks = np.rint(np.multiply.outer(levels, sizes - 1)).astype(np.int64)
    return np.moveaxis(ordered[..., np.arange(len(sizes)), ranks], -2, 0)


@lru_cache(maxsize=8)
def _samples(positions: bytes, window: int) -> tuple[Ints, Ints]:
    """For each position: the earlier positions that it reads (-1 pads), and how many."""
    at = np.frombuffer(positions, np.int64)
    spans = np.clip(at, 1, window)
    sizes = np.minimum(spans, SAMPLE)
    steps = np.arange(sizes[-1])
    picks = np.maximum(at - 1, 0)[:, None] - steps * spans[:, None] // sizes[:, None]
    return np.where(steps < sizes[:, None], picks, -1), sizes

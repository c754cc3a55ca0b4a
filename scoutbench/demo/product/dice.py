"""The random draws of one chunk, and how planted things bend them."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from scoutbench.demo.product.shape import Array, Mix, Shape
from scoutbench.demo.product.truth import Planted


@dataclass(frozen=True, kw_only=True)
class Dice:
    """Works on frames with `t` (epoch seconds) and columns named after properties."""

    seed: int
    rng: np.random.Generator
    shape: Shape
    planted: Sequence[Planted]
    span: tuple[float, float] = (0, 0)
    """The times at which the chunk's sessions start."""

    def fixed(self, ids: Array | pl.Series, salt: str) -> Array:
        """Uniform numbers that depend only on the id, so a user is the same in every chunk."""
        x = np.asarray(ids).astype(np.uint64) + np.uint64(
            zlib.crc32(f"{self.seed} {salt}".encode()) << 32
        )
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64
            x = (x ^ (x >> np.uint64(shift))) * np.uint64(factor)
        uniform: Array = ((x >> np.uint64(12)) + 0.5) / 2.0**52
        return uniform

    def wobble(self, times: Array | pl.Series, salt: str, spread: float) -> Array:
        """A factor near 1 that changes daily, with heavier tails than a normal's."""
        days = (np.asarray(times) / 86400 + self.fixed(np.zeros(1), salt)).astype(np.int64)
        uniform = self.fixed(days, salt)
        factor: Array = (uniform / (1 - uniform)) ** (0.55 * spread)
        return factor

    def level(self, name: str, salt: str, spread: float) -> float:
        """A lasting factor within `spread` of 1, such as how slow one page is."""
        return float(1 + spread * (2 * self.fixed(np.zeros(1), f"{salt} {name}")[0] - 1))

    def choose(self, mix: Mix, uniform: Array) -> pl.Series:
        edges = np.cumsum(list(mix.values()))
        return pl.Series(list(mix)).gather(np.searchsorted(edges, uniform * edges[-1]))

    def among(self, values: Sequence[str], count: int) -> pl.Series:
        return pl.Series(values).gather(self.rng.integers(len(values), size=count))

    def keep(self, frame: pl.DataFrame, chance: Array | float) -> pl.DataFrame:
        return frame.filter(self.rng.random(len(frame)) < chance)

    def repeat(self, frame: pl.DataFrame, counts: Array, gap: float) -> pl.DataFrame:
        """Each row `counts` times, moving on in time by about `gap` seconds a step."""
        rows = np.repeat(np.arange(len(frame)), counts)
        elapsed = np.cumsum(np.append(0, self.rng.lognormal(np.log(gap), 0.9, len(rows))))
        before = elapsed[np.cumsum(counts) - counts]
        return frame[rows].with_columns(pl.col("t") + pl.Series(elapsed[1:] - before[rows]))

    def later(self, frame: pl.DataFrame, gap: float) -> pl.DataFrame:
        delays = self.rng.lognormal(np.log(gap), 0.9, len(frame))
        return frame.with_columns(pl.col("t") + pl.Series(delays))

    def hits(self, frame: pl.DataFrame, *kinds: str) -> Iterator[tuple[Planted, Array]]:
        """Each planted thing of these kinds, with the rows in its window and segment."""
        for one in self.planted:
            if one.kind in kinds:
                inside = pl.col("t").is_between(one.start.timestamp(), one.end.timestamp(), "left")
                for name in one.segment.keys() & frame.columns:
                    inside &= pl.col(name).eq_missing(one.segment[name])
                yield one, frame.select(inside).to_series().to_numpy()

    def scale(self, frame: pl.DataFrame, *kinds: str, entity: str | None = None) -> Array:
        """For each row, the size of what is planted on it, else 1."""
        factor = np.ones(len(frame))
        for one, inside in self.hits(frame, *kinds):
            if entity in (None, one.entity):
                factor[inside] *= one.size
        return factor

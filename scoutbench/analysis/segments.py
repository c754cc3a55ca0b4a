"""The search behind `drivers`: which few segments hold a change that the rest does not share.

A *leaf* is one combination of all the dimensions; a *segment* fixes up to three of them.
"""

from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from scoutbench.errors import InvalidError

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Verdict = Literal["driver", "broad", "offsetting"]

MAX_CELLS = 30_000_000
MAX_SEGMENTS = 5
DEPTH_COST = 0.8
"""What each further dimension multiplies a score by."""
SIZE_POWER = 0.25
"""How much size still counts once a segment is on the shortlist."""
LEVEL_POWER = 0.5
"""How much more say a busy leaf has in agreement: 0 is none, 1 is in proportion."""
SHORTLIST = 0.03
"""The part of the best score for size that a segment needs to be considered."""
MINOR = 0.25
"""A segment that moves less than this part of the first one's move is a runner-up."""
FALSE_DRIVERS = 0.1
"""Lenient, because the caller already knows that something changed."""
FALSE_OFFSETS = 0.005
"""Strict, because moves that cancel are just what noise looks like."""


class Lattice:
    """Every segment that has rows, numbered, with the leaves that belong to it."""

    def __init__(self, codes: NDArray[np.int64], depth: int) -> None:
        """`codes` has a row for each dimension and a column for each leaf, counted from 0."""
        dimensions, leaves = codes.shape
        depths = range(1, min(depth, dimensions) + 1)
        cuts = sum(comb(dimensions, size) for size in depths)
        if cuts * max(leaves, 1000) > MAX_CELLS:
            raise InvalidError(
                f"{leaves:,} combinations of values under {cuts:,} sets of dimensions are too many "
                "to search. Leave out dimensions that identify single rows, or lower `depth`."
            )
        self.cuts = [cut for size in depths for cut in combinations(range(dimensions), size)]
        self.ids = np.empty((cuts, leaves), np.int32)
        rows = {cut: row for row, cut in enumerate(self.cuts)}
        widths, starts = codes.max(axis=1) + 1, [0]
        for row, cut in enumerate(self.cuts):
            ids = codes[cut[-1]]
            if len(cut) > 1:
                parent = rows[cut[:-1]]
                keys = (self.ids[parent].astype(np.int64) - starts[parent]) * widths[cut[-1]] + ids
                ids = np.unique(keys, return_inverse=True)[1]
            self.ids[row] = ids + starts[-1]
            starts.append(starts[-1] + int(ids.max()) + 1)
        self.starts = starts
        self.cut_of = np.repeat(np.arange(cuts), np.diff(starts))
        self.depth = np.array([len(cut) for cut in self.cuts])[self.cut_of]

    def totals(self, values: Floats) -> Floats:
        """The sum of a leaf's value in each segment."""
        rows = zip(self.ids, self.starts, strict=False)
        return np.concatenate([np.bincount(ids - start, values) for ids, start in rows])

    def leaves(self, segment: int) -> Mask:
        inside: Mask = self.ids[self.cut_of[segment]] == segment
        return inside


@dataclass(frozen=True, kw_only=True)
class Change:
    """One number a leaf. `moves` add up to the whole change; each of the shares adds up to 1."""

    moves: Floats
    sizes: Floats
    levels: Floats
    """Shares of the value itself: how a change that multiplied everything would fall."""
    observed: Floats
    expected: Floats
    """The value that the leaf would have had without any change."""
    noise: float
    """The variance that counting alone gives the whole change; 0 for values that aren't counts."""


@dataclass(frozen=True)
class Pick:
    segment: int
    leaves: Mask
    """Without the leaves of earlier picks, so that no move is counted twice."""
    move: float


def scores(lattice: Lattice, change: Change, rest: Mask) -> Floats:
    """How well each segment explains what `rest` did.

    Size draws up a shortlist: a large move, out of proportion to the segment. Agreement decides
    it: the leaves inside moved, relative to their own level, and those outside did not. That
    finds the edge of an incident, where size alone finds its busiest corner.
    """
    moves = change.moves * rest
    move, surprise = _split(lattice, moves / (np.abs(moves).sum() or 1), change.sizes * rest)
    size = move**2 * surprise
    level = np.abs(change.observed) + np.abs(change.expected)
    weights = level**LEVEL_POWER * rest
    relative = weights * (change.observed - change.expected) / np.maximum(level, 1e-300)
    _, agreement = _split(lattice, relative / (np.abs(relative).sum() or 1), weights)
    size /= size.max() or 1
    score = (agreement + 1e-9) * size**SIZE_POWER * DEPTH_COST**lattice.depth
    ranked: Floats = np.where(size >= SHORTLIST, score, score * 1e-12)
    return ranked


def _split(lattice: Lattice, moves: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Each segment's move, and the sum of squares explained by setting it apart from the others."""
    move, size = lattice.totals(moves), lattice.totals(sizes / (sizes.sum() or 1))
    excess, spread = move - moves.sum() * size, size * (1 - size)
    apart = (spread > 1e-12) & (excess * move > 0) & (np.abs(excess) > 1e-9)
    return move, np.where(apart, excess**2 / np.maximum(spread, 1e-12), 0)


def explain(lattice: Lattice, change: Change) -> tuple[Verdict, list[Pick]]:
    picks = _greedy(lattice, change)
    while picks and not _beyond_noise(picks, change, FALSE_DRIVERS / len(lattice.depth)):
        picks.pop()
    if not picks:
        return "broad", []
    rest = outside(picks)
    moves = np.array([*(pick.move for pick in picks), change.moves[rest].sum()])
    up, down = moves[moves > 0].sum(), -moves[moves < 0].sum()
    if min(up, down) >= max(up, down) / 2:
        if not _beyond_noise(picks, change, FALSE_OFFSETS / len(lattice.depth)):
            return "broad", []
        return "offsetting", picks + _counterpart(lattice, change, picks)
    picks = _along(lattice, change, picks, up - down)
    return ("driver", picks) if picks and _rest_holds(picks, change) else ("broad", [])


def _along(lattice: Lattice, change: Change, picks: list[Pick], direction: float) -> list[Pick]:
    """The picks that moved in `direction`. They get back the leaves that the others had taken."""
    kept, rest = [], np.ones(len(change.moves), bool)
    for pick in picks:
        leaves = lattice.leaves(pick.segment) & rest
        move = float(change.moves[leaves].sum())
        if move * direction > 0:
            kept.append(Pick(pick.segment, leaves, move))
            rest = rest & ~leaves
    return kept


def outside(picks: list[Pick]) -> Mask:
    rest: Mask = ~np.any([pick.leaves for pick in picks], axis=0)
    return rest


def _greedy(lattice: Lattice, change: Change) -> list[Pick]:
    picks: list[Pick] = []
    rest = np.ones(len(change.moves), bool)
    while len(picks) < MAX_SEGMENTS:
        score = scores(lattice, change, rest)
        best = int(score.argmax())
        leaves = lattice.leaves(best) & rest
        move = float(change.moves[leaves].sum())
        if not score[best] or (picks and abs(move) < MINOR * abs(picks[0].move)):
            break
        picks.append(Pick(best, leaves, move))
        rest = rest & ~leaves
    return picks


def _beyond_noise(picks: list[Pick], change: Change, chance: float) -> bool:
    """Whether each pick differs from the rest by more than noise does with that `chance`.

    Two yardsticks must agree: counting noise, and how the rest's own leaves scatter.
    """
    from scipy.special import ndtri, stdtrit

    rest = outside(picks)
    moves, sizes = change.moves[rest], change.sizes[rest]
    size, tail = sizes.sum(), chance / 2
    pace, leaves = moves.sum() / size, size**2 / (sizes**2).sum()
    scatter = ((moves - pace * sizes) ** 2).sum() / (size * max(1 - 1 / leaves, 0.5))
    # Four degrees of freedom are lent, or no table of three rows could ever have a driver.
    bar = max(change.noise * ndtri(tail) ** 2, scatter * stdtrit(leaves + 3, tail) ** 2)
    own = ((pick.move, change.sizes[pick.leaves].sum()) for pick in picks)
    return all((move / part - pace) ** 2 > bar * (1 / part + 1 / size) for move, part in own)


def _rest_holds(picks: list[Pick], change: Change) -> bool:
    """Whether the rest moved at under half the pace of the whole, added or multiplied."""
    rest = outside(picks)
    # Enough segments explain anything, so the more there are, the more must be left over.
    if change.sizes[rest].sum() < (0, 0.15, 0.5)[min(len(picks), 3) - 1]:
        return False
    left = change.moves[rest].sum() / change.moves.sum()
    return bool(left <= min(change.sizes[rest].sum(), change.levels[rest].sum()) / 2 + 1e-9)


def _counterpart(lattice: Lattice, change: Change, picks: list[Pick]) -> list[Pick]:
    """The other side of an offset when it is all that remains, which the search cannot split."""
    rest = outside(picks)
    move = float(change.moves[rest].sum())
    if abs(move) < MINOR * abs(picks[0].move):
        return []
    inside = rest.astype(np.float64)
    exact = (lattice.totals(inside) == rest.sum()) & (lattice.totals(1 - inside) == 0)
    return [Pick(int(exact.argmax()), rest, move)] if exact.any() else []

"""How the change in a sum or a ratio divides among leaves, so that the parts add up."""

import numpy as np

from scoutbench.analysis.segments import Change, Floats, Mask
from scoutbench.errors import InvalidError


class Sum:
    def __init__(self, old: Floats, new: Floats, scale: float) -> None:
        """`scale` is the length of the second window over that of the first."""
        self.old, self.new = old * scale, new
        self.before, self.after = float(self.old.sum()), float(new.sum())
        self.noise = self.before * scale + self.after if _are_counts(old, new) else 0.0

    def levels(self, leaves: Mask) -> tuple[float | None, float | None]:
        return float(self.old[leaves].sum()), float(self.new[leaves].sum())

    def change(self) -> Change:
        sizes = _shares(self.old, self.new)
        return Change(
            moves=self.new - self.old,
            sizes=sizes,
            levels=sizes,
            observed=self.new,
            expected=self.old,
            noise=self.noise,
        )


class Ratio:
    """A leaf's move is how much more it lifts the ratio above the old whole than it used to.

    So a leaf at the usual rate moves nothing however it grows, and an unchanged leaf moves
    nothing when its neighbour floods.
    """

    def __init__(
        self, old: Floats, old_per: Floats, new: Floats, new_per: Floats, scale: float
    ) -> None:
        if not (old_per.sum() and new_per.sum()):
            raise InvalidError(
                "`per` adds up to zero in one window, so it has no ratio to compare."
            )
        self.old, self.old_per, self.new, self.new_per = old, old_per, new, new_per
        self.before = float(old.sum() / old_per.sum())
        self.after = float(new.sum() / new_per.sum())
        self.growth = self._usual_growth(scale)

    def levels(self, leaves: Mask) -> tuple[float | None, float | None]:
        def ratio(values: Floats, per: Floats) -> float | None:
            return float(values[leaves].sum() / total) if (total := per[leaves].sum()) else None

        return ratio(self.old, self.old_per), ratio(self.new, self.new_per)

    def change(self) -> Change:
        old_total, new_total = self.old_per.sum(), self.new_per.sum()
        lift = self.new - self.before * self.new_per
        old_lift = self.old - self.before * self.old_per
        moves = (lift - self.growth * old_lift) / new_total
        # Rounding must not look like a move when nothing moved.
        moves[np.abs(moves) < 1e-12 * np.abs(self.new) / new_total] = 0
        noise = 0.0
        if _are_counts(self.old, self.new):
            proportion = (self.old <= self.old_per).all() and (self.new <= self.new_per).all()
            for level, total in ((self.before, old_total), (self.after, new_total)):
                noise += level * (1 - level if proportion else 1) / total
        return Change(
            moves=moves,
            sizes=_shares(self.old_per / old_total, self.new_per / new_total),
            levels=_shares(self.old / old_total, self.new / new_total),
            observed=self.new,
            expected=self.new - moves * new_total,
            noise=noise,
        )

    def mixes(self, answer: list[Mask]) -> Floats:
        """The part of each leaf's move that its volume alone, at its old rate, would have made.

        A new leaf has no old rate and borrows its segment's; a segment that is new is all mix.
        """
        borrowed = np.full(len(self.old), self.before)
        for leaves in answer:
            old, new = self.levels(leaves)
            borrowed[leaves] = (new or 0) if old is None else old
        rates = np.divide(self.old, self.old_per, out=borrowed, where=self.old_per > 0)
        gained = self.new_per - self.growth * self.old_per
        mixes: Floats = gained * (rates - self.before) / self.new_per.sum()
        return mixes

    def _usual_growth(self, scale: float) -> float:
        """How the volume of an unaffected leaf changed. Any value keeps the sum rules."""
        total = self.old_per.sum()
        large = self.old_per >= total / 200
        weights = self.old_per[large]
        if weights.sum() < total / 2:
            return float(self.new_per.sum() / total)
        low, middle, high = np.quantile(
            self.new_per[large] / weights, [0.1, 0.5, 0.9], weights=weights, method="inverted_cdf"
        )
        return scale if 0.9 * low <= scale <= 1.1 * high else float(middle)


def _are_counts(*columns: Floats) -> bool:
    return all(((column >= 0) & (column % 1 == 0)).all() for column in columns)


def _shares(old: Floats, new: Floats) -> Floats:
    """Each leaf's share, averaged over the windows.

    A window that is empty next to the other says nothing about sizes, and counts as even.
    """
    old, new = np.abs(old), np.abs(new)
    even = ((old.sum() + new.sum()) or 1) / 1000 / len(old)
    shares: Floats = ((old + even) / (old + even).sum() + (new + even) / (new + even).sum()) / 2
    return shares

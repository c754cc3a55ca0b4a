"""How far two graders agree."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from scoutbench.domain.records import Json


@dataclass(frozen=True)
class Agreement:
    confusion: Counter[tuple[Hashable, Hashable]]
    """How often the first grader said one thing and the second the other."""

    @classmethod
    def of(cls, first: Iterable[Hashable], second: Iterable[Hashable]) -> "Agreement":
        return cls(Counter(zip(first, second, strict=True)))

    @property
    def items(self) -> int:
        return self.confusion.total()

    @property
    def accuracy(self) -> float | None:
        same = sum(count for (first, second), count in self.confusion.items() if first == second)
        return same / self.items if self.items else None

    @property
    def kappa(self) -> float | None:
        """Cohen's: 0 is what chance gives. None if both only ever gave one and the same answer."""
        firsts, seconds = Counter[Hashable](), Counter[Hashable]()
        for (first, second), count in self.confusion.items():
            firsts[first] += count
            seconds[second] += count
        by_chance = sum(count * seconds[answer] for answer, count in firsts.items())
        if self.accuracy is None or by_chance == self.items**2:
            return None
        chance = by_chance / self.items**2
        return (self.accuracy - chance) / (1 - chance)

    def to_json_value(self) -> Json:
        cells = [{"first": a, "second": b, "count": n} for (a, b), n in self.confusion.items()]
        return {
            "items": self.items,
            "accuracy": self.accuracy,
            "kappa": self.kappa,
            "confusion": cells,
        }

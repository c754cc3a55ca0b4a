"""Whether another enabled scout already covers what a scout reads."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from scoutbench.domain.records import Json
from scoutbench.errors import ScoutbenchError
from scoutbench.fleet.coverage import Coverage, coverage
from scoutbench.lint.fit import Fit, words_of
from scoutbench.lint.flaw import IGNORE, Flaw, warning
from scoutbench.replay.plan import Scout
from scoutbench.replay.service import Backtests
from scoutbench.services.scouts import Scouts
from scoutbench.skills import MANIFEST
from scoutbench.workspace import Workspace

_ADVICE = f"Adapt that one, or if both are meant, add `{IGNORE}: overlap` under metadata."


@dataclass
class Rivals:
    workspace: Workspace

    def check(self, fit: Fit) -> Iterator[Flaw]:
        """Scouts with the same code differ by their parameters, so those decide between them."""
        scout, config = fit.scout, fit.scout.config
        # One that judges, measures or reads code asks another question of the same events.
        unlike = fit.reaches_out or config.repositories or config.structured_output_schema
        reads = set() if unlike else fit.reads
        wider: list[tuple[int, str]] = []
        for other in (other for other in self._enabled if other.name != scout.name):
            name = other.config.short_name
            if scout.skill.notebook and scout.skill.notebook == other.skill.notebook:
                if _subject(scout) == _subject(other):
                    yield warning("overlap", MANIFEST, f"{name} watches the same. {_ADVICE}")
                    return
            elif reads and reads <= (its := {item.name for item in self._coverage.of(other.name)}):
                words = words_of(other)
                wider += [(len(its), name)] if all(key in words for key in fit.properties) else []
        if wider:
            message = f"{min(wider)[1]} already reads {', '.join(sorted(reads))}. {_ADVICE}"
            yield warning("overlap", MANIFEST, message)

    @cached_property
    def _coverage(self) -> Coverage:
        return coverage(self.workspace)

    @cached_property
    def _enabled(self) -> list[Scout]:
        found = []
        for config in (config for config in Scouts(self.workspace).list() if config.enabled):
            with suppress(ScoutbenchError):  # a scout that cannot run covers nothing
                scout = Backtests(self.workspace).scout(config.name)
                scout.skill.check_parameters(scout.parameters)
                found.append(scout)
        return found


def _subject(scout: Scout) -> Json:
    """What it watches: its parameters, less the numbers that only say how closely."""
    return {k: v for k, v in scout.parameters.items() if not isinstance(v, int | float)}

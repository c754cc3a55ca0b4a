"""What each variant did in a trial, cut down to what the comparison needs."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from scoutbench.replay import Backtest
from scoutbench.replay.scoring import Catch, catch
from scoutbench.trials.cases import Case, cases_of
from scoutbench.trials.grades import Grade

Slot = tuple[datetime, int, str]
"""A time, a repeat, and a probe's id if there was one."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One run."""

    now: datetime
    repeat: int
    probe: str | None
    """The id of the probe that it ran under."""
    item: str
    """Names its case."""
    status: str
    reports: int

    @property
    def slot(self) -> Slot:
        """Equal for the runs of different variants that saw the same data."""
        return self.now, self.repeat, self.probe or ""


@dataclass(kw_only=True)
class Tally:
    """One variant, over all its repeats."""

    entries: list[Entry] = field(default_factory=list)
    """Every run on the real history, and those under a probe that reported or failed."""
    catches: list[Catch] = field(default_factory=list)
    masked: list[str] = field(default_factory=list)
    """The probes that fell where it flagged the real history anyway."""
    others: list[datetime] = field(default_factory=list)
    """When each report that matches no incident was filed."""
    flagged: list[datetime] = field(default_factory=list)
    """The quiet slots that a report's window covers."""
    runs: int = 0
    seconds: float = 0.0
    cost_usd: float = 0.0
    caveats: list[str] = field(default_factory=list)

    def add(self, whole: Backtest, stretches: Iterable[Backtest], repeat: int) -> Iterator[Case]:
        """Count one repeat, and give the cases of its entries."""
        self.catches += whole.catches
        self.others += [report.created_at for report in whole.other_reports]
        windows = {flag.report_id: (flag.onset, flag.until) for flag in whole.flags}
        self.flagged += sorted(_covered(whole, windows.values()) & set(quiet_slots(whole)))
        self.caveats += [note for note in whole.caveats if note not in self.caveats]
        yield from self._enter(whole, repeat, None)
        for stretch in stretches:
            [probe] = stretch.replay.incidents
            # A variant that flags that time anyway has not noticed the probe.
            anyway = catch(probe, (flag for flag in whole.flags if flag.at <= stretch.examined[1]))
            self.catches.append(catch(probe, () if anyway.caught else stretch.flags))
            self.masked += [probe.id] * anyway.caught
            yield from self._enter(stretch, repeat, probe.id)

    def _enter(self, backtest: Backtest, repeat: int, probe: str | None) -> Iterator[Case]:
        self.runs += len(backtest.runs)
        self.seconds += sum(run.seconds for run in backtest.runs)
        self.cost_usd += backtest.cost_usd
        for case in cases_of(backtest):
            if probe is None or case.reports or case.status == "failed":
                self.entries.append(
                    Entry(
                        now=case.now,
                        repeat=repeat,
                        probe=probe,
                        item=case.item,
                        status=case.status,
                        reports=len(case.reports),
                    )
                )
                yield case


@dataclass(frozen=True, kw_only=True)
class Results:
    tallies: dict[str, Tally]
    slots: list[datetime]
    quiet: list[datetime]
    """The slots whose time holds no known incident."""
    weeks: float
    rules: dict[str, dict[str, Grade]]
    """The rules' grades, by criterion and item."""


def quiet_slots(backtest: Backtest) -> list[datetime]:
    busy = _covered(backtest, ((known.start, known.end) for known in backtest.replay.incidents))
    return [tick.now for tick in backtest.replay.ticks if tick.now not in busy]


def _covered(backtest: Backtest, windows: Iterable[tuple[datetime, datetime]]) -> set[datetime]:
    """The slots whose time, which runs from the slot before, overlaps one of the windows."""
    times: Sequence[datetime] = [tick.now for tick in backtest.replay.ticks]
    return {
        now
        for start, end in windows
        if end > backtest.replay.first_since
        for now in times[bisect_right(times, start) : bisect_left(times, end) + 1]
    }

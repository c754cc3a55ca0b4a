"""The one way that replays are run, be they a backtest, a sweep's points or a trial's variants."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from threading import Event
from typing import TypedDict

from scoutbench.cluster import Pool, Workers, connect
from scoutbench.domain.records import Listing
from scoutbench.domain.runs import Outcome
from scoutbench.replay.backtest import Backtest
from scoutbench.replay.plan import Replay
from scoutbench.replay.player import Player, Step, at_once, in_turn
from scoutbench.store.store import Rows

# A replay advances in stints. Between two it reports progress and can be cancelled, and a dead
# cluster worker costs one stint. On a cluster its ledger travels each time, so they are longer.
LOCAL_STINT_SECONDS = 0.1
CLUSTER_STINT_SECONDS = 3.0


class Options(TypedDict, total=False):
    """How to run replays. None of it changes their results."""

    cluster: str | None
    workers: int | None
    progress: Callable[[int, int], object] | None
    cancel: Event | None


def run_replays(
    replays: Sequence[Replay],
    *,
    saved: Iterable[Outcome] = (),
    on_outcome: Callable[[Replay, Outcome], object] | None = None,
    progress: Callable[[int, int], object] | None = None,
    cancel: Event | None = None,
    cluster: str | None = None,
    workers: int | None = None,
) -> list[Backtest]:
    """Run replays on all cores, or on the Dask cluster at `cluster`. Results are in their order.

    `on_outcome` gets each new outcome, and `progress` the slots done and their total, both on the
    calling thread. Outcomes passed back as `saved` are not run again. After `cancel` is set or
    Ctrl-C is pressed, the results so far are returned, with `stopped` set.
    """
    if not replays:
        return []
    for replay in replays:
        replay.require_budget()
    known = {outcome.ticket.id: outcome for outcome in saved}
    tracks = [_Track(replay, known, on_outcome) for replay in replays]
    total = sum(replay.slots for replay in replays)

    def carry_on() -> bool:
        if progress:
            progress(sum(track.slots_done for track in tracks), total)
        return not (cancel and cancel.is_set())

    seconds = LOCAL_STINT_SECONDS if cluster is None else CLUSTER_STINT_SECONDS
    with suppress(KeyboardInterrupt), connect(cluster, replays[0].world.root, workers) as pool:
        if len(replays) == 1 and len(replays[0].scouts) > 1:
            _spread_scouts(tracks[0], pool, carry_on)
        else:
            _spread_replays(tracks, pool, seconds, carry_on)
    return [track.close() for track in tracks]


@dataclass
class _Track:
    """The coordinator's record of one replay."""

    replay: Replay
    saved: dict[str, Outcome]
    on_outcome: Callable[[Replay, Outcome], object] | None
    player: Player | None = None
    steps: list[Step] = field(default_factory=list)
    ledgers: dict[datetime, Rows] = field(default_factory=dict)
    slots_done: int = 0
    result: Backtest | None = None

    def open(self) -> Player:
        self.player = Player(self.replay, self.saved)
        return self.player

    def collect(self, player: Player) -> None:
        self.player, self.slots_done = player, player.slots_done
        steps = player.take_steps()
        self.steps += steps
        self.ledgers |= player.take_ledgers()
        for step in steps:
            if self.on_outcome and not step.resumed:
                self.on_outcome(self.replay, step.outcome)

    def close(self) -> Backtest:
        """The result. Making it frees the ledger, of which a sweep would otherwise hold many."""
        if self.result is None:
            player = self.player or self.open()
            self.collect(player)
            runs = Listing(step.run for step in self.steps)
            ended = "budget" if player.out_of_budget else None
            self.result = Backtest(
                replay=self.replay,
                outcomes=[step.outcome for step in self.steps],
                runs=runs,
                filed=player.reports(runs),
                ledgers=self.ledgers,
                ticks_done=player.position,
                stopped=ended if player.finished else "interrupted",
            )
            self.player = None
        return self.result


def _spread_scouts(track: _Track, pool: Pool, carry_on: Callable[[], bool]) -> None:
    """Scouts that share a ledger: it stays here, and each tick's runs go out together."""
    player = track.open()
    while carry_on() and not player.finished:
        track.collect(player.play(partial(at_once, pool), 0))


def _spread_replays(
    tracks: list[_Track], pool: Pool, seconds: float, carry_on: Callable[[], bool]
) -> None:
    waiting = deque(tracks)
    running: dict[Future[Player], _Track] = {}
    paid = any(track.replay.budget_usd for track in tracks)
    # A model's runs are too dear to lose with a stint, so each of its ticks is one.
    seconds, going = 0 if paid else seconds, carry_on()
    # A cancel drops the stints in hand, unless they are being paid for.
    while (going and (running or waiting)) or (running and paid):
        while going and waiting and len(running) < pool.width:
            track = waiting.popleft()
            running[pool.submit(_stint, track.player or track.open(), seconds)] = track
        for future in wait(running, timeout=0.2, return_when=FIRST_COMPLETED).done:
            track, player = running.pop(future), future.result()
            track.collect(player)
            if player.finished:
                track.close()
            else:
                waiting.appendleft(track)
        going = carry_on()


def _stint(workers: Workers, player: Player, seconds: float) -> Player:
    return player.play(partial(in_turn, workers), seconds)

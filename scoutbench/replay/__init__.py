"""Replaying scouts on history: backtests, sweeps, planted changes and test cases."""

from scoutbench.replay.backtest import Backtest
from scoutbench.replay.incidents import Incident
from scoutbench.replay.plan import Replay, Scout
from scoutbench.replay.spread import run_replays

__all__ = ["Backtest", "Incident", "Replay", "Scout", "run_replays"]

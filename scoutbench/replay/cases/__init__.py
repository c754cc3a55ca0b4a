"""Fire and stay-quiet cases, kept in a scout's folder as `cases.yaml`."""

from scoutbench.replay.cases.judging import CaseResult
from scoutbench.replay.cases.running import run_cases
from scoutbench.replay.cases.spec import CASES

__all__ = ["CASES", "CaseResult", "run_cases"]

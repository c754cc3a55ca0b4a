"""What a scout's model is likely to cost, before a backtest or trial spends it."""

import re
from collections.abc import Iterable
from statistics import mean

from scoutbench.agent.meter import Tokens, count_tokens, price
from scoutbench.agent.settings import ModelSettings
from scoutbench.domain.config import Config
from scoutbench.domain.runs import RunResult
from scoutbench.errors import ScoutbenchError
from scoutbench.settings import Settings
from scoutbench.skills import NOTEBOOK, Skill

# A guess at a run that has never happened: the harness prompt and tools, and a short look around.
HARNESS_TOKENS = 6_000
REQUESTS = 8
RESULT_TOKENS = 1_000
REPLY_TOKENS = 400
_ASKING = re.compile(rb"\.(investigate|judge|delegate)\(")


def asks_model(skill: Skill) -> bool:
    """Whether a model runs it, or its notebook has a call that would ask one."""
    return NOTEBOOK not in skill.files or bool(_ASKING.search(skill.files[NOTEBOOK]))


def likely_cost(
    settings: Settings, config: Config, skill: Skill, past: Iterable[RunResult] = ()
) -> float | None:
    """Dollars for one run: the mean of `past` runs on the same model, else a guess from the
    prompt's size. None where the model or its price is unknown, or a hybrid has never run."""
    past = list(past)
    if skill.notebook is not None:  # a hybrid's quiet runs are free, and count
        costs = [run.usage.get("cost_usd") or 0.0 for run in past]
        configured = config.model or settings.sections.get("model", {}).get("name")
        return mean(costs) if costs else None if configured and asks_model(skill) else 0.0
    try:
        endpoint = settings.section("model", ModelSettings).endpoint(config.model)
        prompt = HARNESS_TOKENS + count_tokens(skill.body)
        grown = (prompt + step * (RESULT_TOKENS + REPLY_TOKENS) for step in range(REQUESTS))
        prices = [price(endpoint, Tokens(tokens, REPLY_TOKENS)) for tokens in grown]
    except ScoutbenchError:
        return None
    if None in prices:
        return None
    same = [run.usage.get("cost_usd") for run in past if run.usage.get("model") == endpoint.name]
    return float(mean(paid) if (paid := list(filter(None, same))) else sum(filter(None, prices)))

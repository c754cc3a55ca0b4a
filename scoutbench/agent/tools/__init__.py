"""A model's tools: thin calls of `Run` methods, which hold every rule. Docstrings are prompts."""

from scoutbench.agent.tool import Tool
from scoutbench.agent.tools.data import Data
from scoutbench.agent.tools.desk import Desk
from scoutbench.agent.tools.outside import Outside
from scoutbench.agent.tools.state import State
from scoutbench.agent.tools.toolkit import Toolkit
from scoutbench.agent.tools.writes import Writes

__all__ = ["Desk", "tools_for"]


def tools_for(desk: Desk, *, writing: bool) -> list[Tool]:
    """What the scout's skill and config allow. Without `writing`, no tool changes anything."""
    tools = [*Data(desk).tools(), *Toolkit(desk).tools(), *State(desk).tools()]
    tools += Outside(desk).tools(writing=writing)
    return [*tools, *Writes(desk).tools()] if writing else tools

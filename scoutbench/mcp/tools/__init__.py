"""The tools, by name."""

from dataclasses import dataclass
from typing import Any

from scoutbench.agent.tool import Tool
from scoutbench.domain.records import Json, to_json
from scoutbench.errors import InvalidError, NotFoundError, ScoutbenchError, suggest
from scoutbench.mcp.desk import Desk
from scoutbench.mcp.tools.backtests import Backtests
from scoutbench.mcp.tools.data import Data
from scoutbench.mcp.tools.inbox import Inbox
from scoutbench.mcp.tools.runs import Runs
from scoutbench.mcp.tools.scouts import Scouts
from scoutbench.mcp.tools.session import Session
from scoutbench.mcp.tools.steering import Steering
from scoutbench.mcp.tools.trials import Trials

MAX_ARGUMENTS = 1_000_000

_BOXES = (Session, Data, Scouts, Runs, Inbox, Steering, Backtests, Trials)


@dataclass(frozen=True)
class Offer:
    name: str
    scope: str | None
    tool: Tool


class Tools:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        offers = (
            Offer(name.replace("_", "-"), vars(method).get("scope"), Tool.of(getattr(box, name)))
            for box in (kind(desk) for kind in _BOXES)
            for name, method in vars(type(box)).items()
            if not name.startswith("_")
        )
        self.offers = {offer.name: offer for offer in offers}

    def granted(self) -> list[Offer]:
        held = {None, *self._desk.grants.scopes}
        return [offer for offer in self.offers.values() if offer.scope in held]

    def call(self, name: str, arguments: Json) -> Any:
        if (offer := self.offers.get(name)) is None:
            raise NotFoundError(f"There is no tool {name!r}.{suggest(name, self.offers)}")
        if offer.scope:
            self._desk.grants.require(offer.scope, name)
        if len(to_json(arguments)) > MAX_ARGUMENTS:
            raise InvalidError(f"The arguments are over {MAX_ARGUMENTS:,} characters. Send less.")
        try:
            result = offer.tool.call(arguments)
        except ScoutbenchError as error:
            self._desk.observe(name, ok=False, note=str(error))
            raise
        self._desk.observe(name, ok=True, note=arguments["query"] if name == "execute-sql" else "")
        return result

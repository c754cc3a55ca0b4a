"""The `[distill]` section of the settings."""

from dataclasses import dataclass

from scoutbench.errors import InvalidError, RefusedError
from scoutbench.settings import FILE_NAME
from scoutbench.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Switches:
    observe: bool = False
    draft_on_request: bool = False
    draft_automatically: bool = False

    def __post_init__(self) -> None:
        if self.draft_automatically and not self.observe:
            raise InvalidError("draft_automatically works from observations. Set observe = true.")

    @classmethod
    def of(cls, workspace: Workspace) -> "Switches":
        return workspace.settings.section("distill", cls)

    def require(self, name: str) -> None:
        if not getattr(self, name):
            raise RefusedError(f"This is off. Set {name} = true under [distill] in {FILE_NAME}.")

"""Which scope a change needs, judged by what it changes and not by the tool that asks."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from scoutbench.errors import RefusedError
from scoutbench.mcp.scopes import CODE, SCOPES, SKILL
from scoutbench.replay.cases.spec import CASES, read_cases
from scoutbench.skills import MANIFEST, Skill

REACH = (
    "mcp_gateway_server_ids",
    "network_access",
    "output_destinations",
    "repositories",
    "write_scopes",
)
"""The settings that say what a scout may touch. Through them a client could widen its own reach."""

_REFERENCE = re.compile(r"references(/\w[\w.-]*)+\.md")


@dataclass(frozen=True)
class Grants:
    scopes: frozenset[str]

    def require(self, scope: str, what: str) -> None:
        if scope not in self.scopes:
            raise RefusedError(
                f"{what} needs the scope {scope} ({SCOPES[scope]}). Nothing was done. The user "
                f"can grant it by restarting this server with --allow {scope}."
            )

    def require_edit(self, old: Skill | None, new: Skill) -> None:
        """Words need one scope. Any other file may be run or imported, and so needs another."""
        before = old.files if old else {}
        for path in sorted(before.keys() | new.files.keys()):
            if before.get(path) == new.files.get(path):
                continue
            words = path in (MANIFEST, CASES) or _REFERENCE.fullmatch(path)
            self.require(SKILL if words else CODE, f"Changing {path}")
        if old and _powers(old) != _powers(new):
            self.require(CODE, f"Changing the frontmatter of {MANIFEST}")
        if new.files.get(CASES) not in (None, before.get(CASES)):
            for case in read_cases(new):
                check_settings(case.settings)


def check_settings(names: Iterable[str]) -> None:
    for name in names:
        if (setting := name.partition(".")[0]) in REACH:
            raise RefusedError(
                f"{setting} decides what a scout may reach, so no client can set it. "
                f"Ask the user to run: scoutbench config NAME {setting}=VALUE"
            )


def _powers(skill: Skill) -> dict[str, object]:
    return {key: value for key, value in skill.frontmatter.items() if key != "description"}

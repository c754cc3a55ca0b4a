"""Pull requests, through the user's own `gh`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scoutbench.errors import RefusedError
from scoutbench.outside.clones import git_environment
from scoutbench.outside.programs import run_program

GH_SECONDS = 120
_PASSED = ("SUCCESS", "NEUTRAL", "SKIPPED")
_PENDING = ("", "PENDING", "EXPECTED")


@dataclass(frozen=True, kw_only=True)
class PullRequest:
    state: str
    """OPEN, MERGED or CLOSED."""
    failing: list[str]
    pending: list[str]
    """Its checks, by name."""


@dataclass(frozen=True)
class GitHub:
    repository: Path

    def open(self, branch: str, base: str, title: str, body: str) -> str:
        """The address of the branch's open pull request, which is made if there is none."""
        if known := self._json("list", f"--head={branch}", "--state=open", "--json=url"):
            return str(known[0]["url"])
        words = (f"--head={branch}", f"--base={base}", f"--title={title}", f"--body={body}")
        addresses = [word for word in self._pr("create", *words).split() if "://" in word]
        if not addresses:
            raise RefusedError("gh pr create gave no address. Look for the pull request yourself.")
        return addresses[-1]

    def view(self, address: str) -> PullRequest:
        found = self._json("view", address, "--json=state,statusCheckRollup")
        # A check run has a name and a conclusion; a commit status has a context and a state.
        checks = [
            (one.get("name") or one.get("context"), one.get("conclusion") or one.get("state") or "")
            for one in found.get("statusCheckRollup") or []
        ]
        return PullRequest(
            state=found["state"],
            failing=[name for name, result in checks if result not in (*_PASSED, *_PENDING)],
            pending=[name for name, result in checks if result in _PENDING],
        )

    def merge(self, address: str, head: str, method: str) -> None:
        """Only if it still ends at `head`, the commit that was checked and approved."""
        self._pr("merge", address, f"--{method}", f"--match-head-commit={head}")

    def _json(self, *arguments: str) -> Any:
        try:
            return json.loads(self._pr(*arguments))
        except ValueError:
            raise RefusedError(
                f"gh pr {arguments[0]} did not answer in JSON. Upgrade gh."
            ) from None

    def _pr(self, *arguments: str) -> str:
        done = run_program(
            ["gh", "pr", *arguments],
            seconds=GH_SECONDS,
            environment=git_environment() | {"GH_PROMPT_DISABLED": "1", "NO_COLOR": "1"},
            folder=self.repository,
        )
        if done.exit_code:
            raise RefusedError(f"gh pr {arguments[0]} failed: {done.complaint}.")
        return done.output

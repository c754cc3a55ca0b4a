"""The environment in which git will not push. No repository's settings or hooks are changed."""

import os
from pathlib import Path

from scoutbench.store import write_atomically
from scoutbench.tasks.repository import Checkout

_SCHEME = "scout-tasks-never-push"
_NOWHERE = f"{_SCHEME}://"
_HOOK = "#!/bin/sh\necho 'A scout task never pushes. Its deliverable is its report.' >&2\nexit 1\n"


def no_push_variables(hooks: Path, repository: Checkout | None) -> dict[str, str]:
    """Every push address leads nowhere, and a hook refuses any that a user's own rule diverts."""
    write_atomically(hooks / "pre-push", _HOOK)
    (hooks / "pre-push").chmod(0o755)
    settings = [
        ("core.hooksPath", str(hooks)),
        (f"protocol.{_SCHEME}.allow", "never"),
        (f"url.{_NOWHERE}.pushInsteadOf", ""),
    ]
    for remote in repository.must("remote").split() if repository else ():
        assert repository is not None
        # git ignores pushInsteadOf for a remote with a pushurl, and a second pushurl only adds.
        own = repository.ask("config", "--get-all", f"remote.{remote}.pushurl")
        if own:
            settings += [(f"url.{_NOWHERE}.insteadOf", url) for url in own.splitlines()]
        else:
            settings.append((f"remote.{remote}.pushurl", _NOWHERE))
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings, first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables

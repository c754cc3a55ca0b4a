"""The skills that teach an assistant to use scoutbench. They are not scouts."""

from dataclasses import dataclass
from pathlib import Path

from scoutbench import shipped
from scoutbench.domain.records import Listing
from scoutbench.skills import MANIFEST, Skill, read_skill
from scoutbench.store import write_atomically


@dataclass(frozen=True, kw_only=True)
class Installed:
    name: str
    path: Path
    state: str
    """added, current, replaced, or kept where it differs from the shipped one."""


def guides() -> dict[str, Skill]:
    return {name: read_skill(shipped.SKILLS / name) for name in shipped.GUIDES}


def install(folder: Path, *, replace: bool = False) -> Listing[Installed]:
    """Copy the guides into an assistant's folder of skills. A copy that differs may hold edits."""
    results: Listing[Installed] = Listing()
    for name, guide in guides().items():
        target, state = folder / name, "added"
        if (target / MANIFEST).exists():
            same = all(_holds(target / path, content) for path, content in guide.files.items())
            state = "current" if same else "replaced" if replace else "kept"
        if state in ("added", "replaced"):
            for path, content in guide.files.items():
                write_atomically(target / path, content)
        results.append(Installed(name=name, path=target, state=state))
    return results


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content

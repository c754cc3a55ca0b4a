"""Where the notebooks and skills that come with scoutbench are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_IN_WHEEL = _PACKAGE / "shipped_files"
_ROOT = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parent

NOTEBOOKS = _ROOT / "notebooks"
PATTERNS = NOTEBOOKS / "patterns"
SKILLS = _ROOT / "skills"
GUIDES = ("authoring-scouts", "exploring-scouts", "working-with-scouts")
"""The folders of `SKILLS` that are for a coding assistant, and are never scouts."""
STARTER = NOTEBOOKS / "harness" / "starter"
"""The skill that a new scout starts from when no pattern is named."""
AGENT_NOTEBOOK = NOTEBOOKS / "harness" / "agent.ipynb"
"""Runs every scout that has no notebook of its own."""

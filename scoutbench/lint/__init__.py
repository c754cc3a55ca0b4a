"""Holding a scout to the bar: its SKILL.md, its notebook, and their fit to the workspace."""

from scoutbench.lint.files import lint_folder, lint_skill
from scoutbench.lint.flaw import RULES, Flaw
from scoutbench.lint.service import lint

__all__ = ["RULES", "Flaw", "lint", "lint_folder", "lint_skill"]

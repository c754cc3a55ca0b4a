"""Skill folders: SKILL.md, scout.ipynb and references."""

from scoutbench.skills.folder import read_skill, write_skill
from scoutbench.skills.skill import MANIFEST, NOTEBOOK, Skill

__all__ = ["MANIFEST", "NOTEBOOK", "Skill", "read_skill", "write_skill"]

"""The canonical scouts in a workspace: seeding them, keeping them current, and what they cover."""

from scoutbench.fleet.coverage import Coverage, Covered
from scoutbench.fleet.service import Copy, Fleet

__all__ = ["Copy", "Coverage", "Covered", "Fleet"]

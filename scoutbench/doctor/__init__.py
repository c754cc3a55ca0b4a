"""Checking an installation and a workspace, either of which may be broken.

So each check imports what it needs itself, and one that crashes is a failure like any other.
"""

from scoutbench.doctor.checkup import Checkup, Diagnosis
from scoutbench.doctor.rounds import examine

__all__ = ["Checkup", "Diagnosis", "examine"]

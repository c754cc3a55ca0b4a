"""Executing notebooks, each in a supervised process of its own.

    caller ── template            imports everything once, and forks on request
                 └─ keeper        runs papermill, enforces the limits, writes the notebook
                      └─ runner   an IPython shell that runs the cells (or a real kernel)

The keeper runs no notebook code, so it is there to say how a run ended whatever the cells did.
Where there is no fork, a warden spawns each keeper in the template's place.
Importing this package loads neither papermill nor IPython.
"""

from scoutbench.running.engine.job import Execution, Job, Session
from scoutbench.running.engine.launcher import warm
from scoutbench.running.engine.worker import Worker, execute

__all__ = ["Execution", "Job", "Session", "Worker", "execute", "warm"]

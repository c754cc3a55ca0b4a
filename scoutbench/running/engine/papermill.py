"""The engine that `papermill --engine scoutbench` finds.

papermill loads this module while it is itself being imported, in every program that uses it.
So nothing of papermill is imported at the top, and the class has `Engine`'s methods, not its base.
"""

from functools import partial
from pathlib import Path
from typing import Any

from scoutbench.running.engine import Job, Worker


class WarmEngine:
    @classmethod
    def execute_notebook(
        cls, nb: Any, kernel_name: str, *, execution_timeout: float | None = None, **options: Any
    ) -> Any:
        """Run `nb` in a fork of the template. `execution_timeout` bounds the whole run."""
        from scoutbench.running.engine.recorder import Recorder, record

        job = Job(notebook=nb, cwd=Path.cwd(), deadline_seconds=execution_timeout or None)
        with Worker(reuse=False) as worker:
            # papermill has injected the parameters, and will mark a failure and save.
            record(nb, partial(Recorder.play, events=worker.events(job)), **options)
        return nb

    @classmethod
    def nb_kernel_name(cls, nb: Any, name: str | None = None) -> str:
        return "python3"

    @classmethod
    def nb_language(cls, nb: Any, language: str | None = None) -> str:
        return "python"

"""The engine's part inside a real kernel. The keeper calls these between the cells."""

import sys
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from scoutbench.running.engine import processes
from scoutbench.running.engine.attendance import Attendance, Line, accept_stop
from scoutbench.running.engine.imports import import_jsonschema
from scoutbench.running.engine.spawning import inherited
from scoutbench.running.engine.surroundings import use_path


class Guest:
    def __init__(self, handle: int) -> None:
        processes.die_with_parent()
        import_jsonschema()
        connection = inherited(handle)
        setting = connection.recv()
        use_path(setting)
        self._line = Line(connection)
        self._shell = InteractiveShell.instance()
        self._shell.user_ns.update(exit=sys.exit, quit=sys.exit)
        vars(self._shell)["scoutbench"] = self
        self._shell.events.register("post_run_cell", self._note)
        accept_stop(self._shell)
        self._raised: BaseException | None = None
        self._attendance = Attendance()
        self._line.send(self._attendance.start(setting.session, self._line))

    def review(self, count: int, may_raise: bool) -> None:
        """Say whether the run goes on after the cell numbered `count`."""
        self._line.send(self._attendance.review(self._raised, count, may_raise))

    def conclude(self) -> None:
        ending = self._attendance.conclude()
        # The kernel is killed next, which would flush no file that the cells left open.
        self._shell.reset()
        self._line.send(ending)

    def _note(self, result: Any) -> None:
        self._raised = result.error_before_exec or result.error_in_exec

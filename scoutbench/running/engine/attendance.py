"""A job's session, attended inside the notebook's process: the warm shell's or a real kernel's."""

import os
import pickle
import threading
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from scoutbench.running.engine.job import Session
from scoutbench.running.engine.stop import Stop
from scoutbench.running.engine.wire import Ending, Question, describe, unpack_answer


class Line:
    """The connection to the keeper, shared by all of a notebook's threads."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        # Reentrant, because a finalizer or a signal handler may print in the middle of a send.
        self._sending = threading.RLock()
        self._asking = threading.Lock()
        self._pid = os.getpid()

    @property
    def forked(self) -> bool:
        """Whether this is a fork that the notebook made, which must stay off the line."""
        return os.getpid() != self._pid

    def send(self, message: object) -> None:
        if not self.forked:
            with self._sending:
                self._connection.send(message)

    def ask(self, question: Any) -> Any:
        if self.forked:
            raise RuntimeError("Only the notebook's own process can use the run, not a fork of it.")
        with self._asking:
            self.send(Question(pickle.dumps(question)))
            return unpack_answer(self._connection.recv())


class Attendance:
    def __init__(self) -> None:
        self._session: Session | None = None
        self._error: BaseException | None = None
        self._count: int | None = None

    def start(self, packed: bytes, line: Line) -> bool:
        """Start the session, and say whether the cells are to run."""
        try:
            self._session = pickle.loads(packed)
            if self._session is not None:
                self._session.start(line.ask)
        except BaseException as error:
            self._error = error
        return self._error is None

    def review(self, error: BaseException | None, count: int, may_raise: bool) -> bool:
        """Say whether the run goes on, after the cell numbered `count` raised `error`."""
        if not may_raise or isinstance(error, Stop | SystemExit):
            self._error, self._count = error, count
        return self._error is None

    def conclude(self) -> Ending:
        error, count, self._error = self._error, self._count, None
        if error is None or isinstance(error, Stop):
            try:
                result = None if self._session is None else self._session.finish()
                return Ending("finished", None, pickle.dumps(result))
            except BaseException as late:
                error, count = late, None
        place = f" (cell {count})" if count else ""
        if isinstance(error, SystemExit):
            code = "" if error.code is None else repr(error.code)
            ending = Ending("exited", f"The notebook called sys.exit({code}){place}.")
        else:
            ending = Ending("error", describe(error) + place)
        # The cell's error is the one to report, whatever becomes of the session.
        with suppress(Exception):
            if self._session is not None:
                return ending._replace(result=pickle.dumps(self._session.fail(error)))
        return ending


def accept_stop(shell: Any) -> None:
    """Have an IPython shell show nothing for `Stop`, and no advice on how to exit."""
    warnings.filterwarnings("ignore", "To exit: use")
    shell.set_custom_exc((Stop,), lambda *_, **__: [])

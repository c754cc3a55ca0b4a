"""A local record of work that started and ended, which needs no database and harms no work.

Writers `append` a line each. The patrol takes them out with `drain`.
Importing this package loads the standard library only.
"""

from scoutbench.journal.events import ABORTED, Event, end, start
from scoutbench.journal.files import Drained, append, drain

__all__ = ["ABORTED", "Drained", "Event", "append", "drain", "end", "start"]

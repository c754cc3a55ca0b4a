"""`sb.current_run()`."""

from scoutbench.domain.clock import TimeLike
from scoutbench.running.run import Run
from scoutbench.running.session import RunSession


def current_run(*, now: TimeLike | None = None) -> Run:
    """The run that is executing this notebook, or a preview when it is opened by hand.

    `now` sets a preview's clock. A real run ignores it.
    """
    if RunSession.active is not None:
        return RunSession.active
    from scoutbench.running.preview import start_preview

    return start_preview(now)

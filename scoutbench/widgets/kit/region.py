"""A stretch of a panel that is filled by work, which may be slow, fail or be overtaken."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from threading import Event, RLock, Thread
from typing import Any, TypeVar

import ipywidgets as w

from scoutbench.errors import describe_error
from scoutbench.render import html
from scoutbench.widgets.kit.layout import Html, Widget, column, descendants, row, show, static_html

Result = TypeVar("Result")
_BAR_STEPS = 200


class Job:
    """What background work is handed: pass on `progress` and `cancel`, or call `check`."""

    def __init__(self, on_progress: Callable[["Job", float], None]) -> None:
        self.cancel = Event()
        self.finished = Event()
        self._on_progress = on_progress

    def progress(self, done: float, total: float) -> None:
        self._on_progress(self, done / total if total else 0.0)

    def check(self) -> None:
        """End the work here if it was cancelled."""
        if self.cancel.is_set():
            raise CancelledError


class Region(w.VBox):
    """Content under a progress bar and a place for a message.

    While work runs the content is dimmed; after a failure it stays, marked as stale.
    """

    def __init__(self, *children: Widget | str, live: bool, lock: RLock) -> None:
        self._live, self._lock = live, lock
        self.job: Job | None = None
        self._outdated: Job | None = None
        self._partial = False
        self.error: str | None = None
        self.message, self.content = Html(), column(*children).add_class("sb-content")
        self._doing, self._bar = Html(), w.IntProgress(max=_BAR_STEPS)
        self._stop = stop = w.Button(description="Cancel")
        stop.on_click(lambda _: self.cancel())
        self._busy = show(row(self._doing, self._bar, stop).add_class("sb-progress"), False)
        super().__init__([self._busy, self.message, self.content])
        self.add_class("sb-column").add_class("sb-region")

    def set(self, *children: Widget | str) -> None:
        """Replace the content."""
        holder = column(*children)
        self.content.children = holder.children
        holder.close()

    def replace(self, *children: Widget | str) -> None:
        """As `set`, and close the widgets that leave, which the browser would otherwise keep."""
        before = set(descendants(self.content))
        self.set(*children)
        for widget in before - set(descendants(self.content)):
            widget.close()

    def clear(self) -> None:
        """Drop the content, the message and any work."""
        with self._lock:
            if self.job:
                self.job.cancel.set()
                self.job = None
                self._working(False)
            self.error = None
            self.message.set()
            self.content.remove_class("sb-stale")
            self.set()

    def outdate(self) -> None:
        """Mark the content, and that of work under way, as stale until new work replaces it."""
        self._outdated = self.job
        self.content.add_class("sb-stale")

    def empty(self, text: str) -> None:
        """Say that there is nothing to show, and what to do next."""
        self.set(html.empty(text))

    def say(self, text: str, colour: str = "good") -> None:
        self.message.set(html.notice(text, colour))

    def attempt(self, action: Callable[..., Any], *arguments: Any, stale: bool = True) -> None:
        """Do something quick. An error shows here; `stale` says that it outdates the content."""
        with self._lock:
            self.error = None
            self.message.set()
            if stale:
                self.content.remove_class("sb-stale")
            try:
                action(*arguments)
            except Exception as error:
                self.fail(error, stale=stale)

    def fail(self, error: Exception, *, stale: bool = True) -> None:
        self.error = describe_error(error)
        self.message.set(html.notice(self.error, "bad"))
        if stale:
            self.content.add_class("sb-stale")

    def start(
        self,
        doing: str,
        work: Callable[[Job], Result],
        then: Callable[[Result], Any],
        *,
        partial: bool = False,
        final: bool = False,
    ) -> Job:
        """Run `work` off the interface's thread, and hand its result to `then`.

        Only the latest work counts: starting again cancels the last. With `partial`, work that
        is cancelled still hands over what it returns. `final` work saves something, so it offers
        no way to cancel. With no browser, this waits for the work.
        """
        with self._lock:
            if self.job:
                self.job.cancel.set()
            self.job = job = Job(self._advance)
            self._partial = partial
            self._doing.set(html.paragraph(f"{doing}…", muted=True))
            self._bar.value = 0
            show(self._stop, not final)
            self._working(True)
        if self._live:
            Thread(target=self._work, args=(job, work, then), daemon=True).start()
        else:
            self._work(job, work, then)
        return job

    def cancel(self) -> None:
        with self._lock:
            if self.job is None:
                return
            self.job.cancel.set()
            if self._partial:
                self._doing.set(html.paragraph("Stopping…", muted=True))
            else:
                self._cancelled()

    def static(self) -> str:
        return static_html(self.message) + static_html(self.content)

    def _work(self, job: Job, work: Callable[[Job], Result], then: Callable[[Result], Any]) -> None:
        try:
            result = work(job)
        except CancelledError:
            self._finish(job, self._cancelled)
        except Exception as error:
            self._finish(job, self.fail, error)
        else:
            self._finish(job, self.attempt, then, result)
        finally:
            job.finished.set()

    def _finish(self, job: Job, action: Callable[..., None], *arguments: Any) -> None:
        with self._lock:
            if job is self.job:
                self.job = None
                action(*arguments)
                if job is self._outdated:
                    self.outdate()
                self._working(self.job is not None)  # `then` may have started more work

    def _cancelled(self) -> None:
        self.job = None
        self._working(False)
        self.say("Cancelled.", "plain")
        self.content.add_class("sb-stale")

    def _advance(self, job: Job, share: float) -> None:
        if job is self.job:
            self._bar.value = round(share * _BAR_STEPS)
            self._bar.add_class("sb-measured")

    def _working(self, busy: bool) -> None:
        self._bar.remove_class("sb-measured")
        show(self._busy, busy)
        (self.add_class if busy else self.remove_class)("sb-working")

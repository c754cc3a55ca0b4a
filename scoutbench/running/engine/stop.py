"""Ending a notebook early, on purpose."""


class Stop(BaseException):
    """Raised in a cell, ends the run as finished: no traceback, and later cells are skipped.

    It is no `Exception`, so that a notebook's own `except Exception` lets it through.
    """

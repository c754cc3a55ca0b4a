"""A uniform sample that comes out the same on every run and every machine."""

import hashlib
import json
from collections.abc import Iterable

import numpy as np
import polars as pl

from scoutbench.analysis.frames import Frame, as_table, column_names
from scoutbench.domain.records import plain
from scoutbench.errors import InvalidError


def sample(
    frame: Frame,
    n: int | None = None,
    *,
    fraction: float | None = None,
    key: str | Iterable[str] | None = None,
    seed: str | int = 0,
) -> pl.DataFrame:
    """The rows of `n` keys, or of about `fraction` of them, in the frame's order.

    A key's place in the draw depends on its value and `seed` alone, so row order doesn't matter,
    and a larger sample contains a smaller one. Rows that share a key come together. Without `key`
    each row is drawn by itself, by its content.
    """
    names = column_names(key)
    table = as_table(frame, *names)
    if (n is None) == (fraction is None):
        raise InvalidError("sample takes either `n` or `fraction`.")
    if n is not None and not (isinstance(n, int | np.integer) and n >= 0):
        raise InvalidError(f"`n` is {n!r}; give a number of rows, or a share as `fraction=`.")
    if fraction is not None and not 0 <= fraction <= 1:
        raise InvalidError(f"`fraction` is {fraction!r}; it must lie between 0 and 1.")
    if table.is_empty():
        return table
    keys = table.select(names or sorted(table.columns))
    keys = keys.with_columns(pl.selectors.datetime(time_zone="*").dt.convert_time_zone("UTC"))
    rows = [json.dumps(plain(row)) for row in keys.iter_rows()]
    if not names:
        texts = pl.DataFrame({"row": rows})
        repeat = pl.int_range(pl.len()).over("row")
        rows = texts.select(pl.format("{}{}", "row", repeat)).to_series().to_list()
    tickets = draw(rows, seed)
    if fraction is not None:
        return table.filter(tickets < fraction)
    return table.filter(np.isin(tickets, np.unique(tickets)[:n]))


def draw(texts: Iterable[str], seed: str | int) -> np.ndarray:
    """A number in [0, 1) for each text. polars' own hash may change between its releases."""
    digests = (hashlib.blake2b(f"{seed}\0{text}".encode(), digest_size=8) for text in texts)
    bits = np.frombuffer(b"".join(digest.digest() for digest in digests), ">u8")
    tickets: np.ndarray = (bits >> 11) / 2.0**53
    return tickets

"""Taking in what users hand to the toolkit: polars or pandas, checked by column name."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from scoutbench.errors import InvalidError, suggest

Frame = Any
"""A polars or pandas frame, an Arrow table, a list of row dicts or a dict of columns."""


def as_polars(frame: Frame) -> pl.DataFrame:
    """`frame` as a polars frame. A pandas index that has a name becomes a column."""
    if isinstance(frame, pl.DataFrame):
        return frame
    if isinstance(frame, pl.LazyFrame):
        return frame.collect()
    try:
        if type(frame).__module__.startswith("pandas") and hasattr(frame, "columns"):
            levels = [name for name in frame.index.names if name and name not in frame.columns]
            return pl.from_pandas(frame.reset_index(levels) if levels else frame)
        if isinstance(frame, list | tuple) and all(isinstance(row, Mapping) for row in frame):
            return pl.DataFrame(frame, infer_schema_length=None)
        if isinstance(frame, Mapping) or hasattr(frame, "column_names"):
            return pl.DataFrame(frame, strict=False)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InvalidError(f"That cannot be read as a frame: {error}") from error
    raise InvalidError(
        f"Expected a polars or pandas frame, or a list of dicts, not {type(frame).__name__}."
    )


def as_table(frame: Frame, *names: str | None, what: str = "The frame") -> pl.DataFrame:
    """`as_polars`, then `require_columns`. An empty list of rows has whichever are asked for."""
    table = as_polars(frame)
    if not table.width:
        return pl.DataFrame(schema=dict.fromkeys(filter(None, names), pl.Null))
    require_columns(table, *names, what=what)
    return table


def require_columns(frame: pl.DataFrame, *names: str | None, what: str = "The frame") -> None:
    """Refuse a name that is not a column, with the near match. None is skipped."""
    for name in names:
        if name is not None and name not in frame.schema:
            raise InvalidError(f"{what} has no column {name!r}.{suggest(str(name), frame.columns)}")


def require_numbers(frame: pl.DataFrame, *names: str | None, what: str = "The frame") -> None:
    """As `require_columns`, and each must hold numbers or booleans."""
    require_columns(frame, *names, what=what)
    for name in filter(None, names):
        kind = frame.schema[name]
        if not (kind.is_numeric() or kind in (pl.Boolean, pl.Null)):
            raise InvalidError(f"Column {name!r} holds {kind}, not numbers. Cast it first.")


def column_names(names: str | Iterable[str] | None) -> list[str]:
    """One name, several or none, as a list without repeats."""
    return [names] if isinstance(names, str) else list(dict.fromkeys(names or ()))


def as_series(values: Iterable[Any], what: str) -> pl.Series:
    """A list, an array, a polars or pandas series or a frame of one column, as a polars series."""
    if isinstance(values, pl.Series):
        return values
    if hasattr(values, "columns"):
        frame = as_polars(values)
        if frame.width != 1:
            raise InvalidError(f"{what} must be one column; pick one of {frame.columns}.")
        return frame.to_series()
    if type(values).__module__.startswith("pandas"):
        return pl.Series(pl.from_pandas(values))
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InvalidError(f"{what} must be a list or a column, not {type(values).__name__}.")
    items: Any = values if hasattr(values, "__array__") else list(values)
    try:
        return pl.Series(items, strict=False)
    except UnicodeEncodeError:  # half a surrogate pair, as cut JSON and undecodable bytes leave
        repaired = [v.encode(errors="replace").decode() if isinstance(v, str) else v for v in items]
        return pl.Series(repaired, strict=False)


def as_texts(values: Iterable[Any], what: str) -> pl.Series:
    """As `as_series`, holding text. What is missing becomes ""."""
    try:
        return as_series(values, what).cast(pl.String).fill_null("")
    except pl.exceptions.PolarsError as error:
        raise InvalidError(f"{what} must be texts: {error}") from error


def require_times(frame: pl.DataFrame, name: str) -> pl.Expr:
    """The column `name` as UTC times. Times without a zone, and dates, are taken to be in UTC."""
    require_columns(frame, name)
    kind = frame.schema[name]
    if not isinstance(kind, pl.Datetime | pl.Date | pl.Null):
        raise InvalidError(f"Column {name!r} holds {kind}, not times. Cast it first.")
    return pl.col(name).cast(pl.Datetime("us", "UTC"))


def amounts_of(table: pl.DataFrame, name: str | None) -> pl.Series:
    """The column `name` as amounts that can be shared out; without a name, one for each row."""
    if name is None:
        return pl.ones(len(table), pl.Int64, eager=True)
    require_numbers(table, name)
    whole = table.schema[name].is_integer()
    amounts = table[name].cast(pl.Int64) if whole else table[name].cast(pl.Float64).fill_nan(None)
    if (amounts < 0).any():
        raise InvalidError(f"Column {name!r} has negative values, which are not amounts.")
    return amounts


def require_free(names: Iterable[str], taken: Iterable[str]) -> None:
    """Refuse columns that a result would overwrite with its own."""
    if clash := sorted(set(names).intersection(taken)):
        raise InvalidError(f"The result has its own column {clash[0]!r}; rename yours.")

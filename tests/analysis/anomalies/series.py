"""Small made-up series for the tests of `anomalies` and `episodes`."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from scoutbench.analysis import anomalies

MONDAY = datetime(2026, 1, 5, tzinfo=ZoneInfo("UTC"))
WEEK = 168


def frame(values: Any, every: str = "1h", start: datetime = MONDAY, **columns: Any) -> pl.DataFrame:

    count, unit = int(every.rstrip("mhdwo")), every.lstrip("0123456789")
    offsets = pl.Series([f"{count * step}{unit}" for step in range(len(values))], dtype=pl.String)
    times = pl.Series([start]).gather([0] * len(values)).dt.offset_by(offsets)
    return pl.DataFrame({"timestamp": times, "value": values, **columns})


def shape(hours: int) -> np.ndarray:
    """A daily wave around 1 from a Monday's midnight, with quieter weekends."""
    at = np.arange(hours)
    return (1 - 0.5 * np.cos(2 * np.pi * at / 24)) * np.where(at % WEEK >= 120, 0.6, 1)


def counts(rates: Any, noise: float = 0.05, seed: int = 0) -> np.ndarray:
    rng = np.random.default_rng(seed)
    return rng.poisson(rates * rng.lognormal(0, noise, np.shape(rates))).astype(float)


def gauge(points: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).normal(100, 3, points)


def flags(data: pl.DataFrame, **options: Any) -> list[int]:
    return anomalies(data, **options)["anomaly"].arg_true().to_list()

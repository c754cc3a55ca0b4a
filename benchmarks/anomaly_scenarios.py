"""How often `anomalies` catches made-up incidents, and how often it alerts without one.

    python benchmarks/anomaly_scenarios.py [--seed N]

Each figure covers 50 series that start on a Monday, each with a daily and weekly shape of its own.
"""

import argparse
from collections.abc import Callable

import numpy as np
import polars as pl

from scoutbench.analysis.anomalies import anomalies
from scoutbench.analysis.episodes import episodes

SERIES = 50
WEEK = 168
Noise = Callable[[np.ndarray], np.ndarray]
CHANGES = {
    "Zero": lambda length: np.zeros(length),
    "Half": lambda length: np.full(length, 0.5),
    "Double": lambda length: np.full(length, 2.0),
    "Shift of -30%": lambda length: np.full(8 * length, 0.7),
    "Shift of +30%": lambda length: np.full(8 * length, 1.3),
}
DRIFTS = {"Drift to half": 0.5, "Drift to double": 2.0}


def noises(rng: np.random.Generator) -> dict[str, tuple[int, Noise]]:
    """Kinds of series: the hours in a bucket, and what turns a shape around 1 into values."""

    def counts(level: float, noise: float) -> Noise:
        return lambda shape: rng.poisson(level * shape * rng.lognormal(0, noise, shape.shape))

    def sessions(level: float) -> Noise:
        def events(shape: np.ndarray) -> np.ndarray:
            visits = rng.poisson(level * shape)
            return (visits + rng.negative_binomial(np.maximum(visits, 1), 1 / 6)) * (visits > 0)

        return events

    return {
        "500 an hour, 5% noise": (1, counts(500, 0.05)),
        "500 an hour, 15% noise": (1, counts(500, 0.15)),
        "50 an hour": (1, counts(50, 0)),
        "Events of 50 sessions an hour": (1, sessions(50)),
        "Events of 5 sessions an hour": (1, sessions(5)),
        "Hourly, lognormal(0, 1)": (1, lambda shape: rng.lognormal(0, 1, shape.shape) * shape),
        "2,000 a day, 3% noise": (24, counts(2000, 0.03)),
        "2,000 a day, 8% noise": (24, counts(2000, 0.08)),
    }


def seasons(rng: np.random.Generator, hours: int, points: int) -> np.ndarray:
    at = hours * np.arange(points)
    swing, weekend = rng.uniform(0.3, 0.8, (SERIES, 1)), rng.uniform(0.5, 1, (SERIES, 1))
    daily = 1 - swing * np.cos(2 * np.pi * at / 24) if hours < 24 else 1
    return daily * np.where(at % WEEK >= 120, weekend, 1)


def score(values: np.ndarray, hours: int) -> pl.DataFrame:
    points = values.shape[1]
    times = np.datetime64("2026-01-05", "us") + np.arange(points) * np.timedelta64(hours, "h")
    columns = {
        "series": np.repeat(np.arange(SERIES), points),
        "timestamp": np.tile(times, SERIES),
        "value": values.ravel(),
    }
    return anomalies(columns, by="series")


def caught(rng: np.random.Generator, hours: int, noise: Noise, change: np.ndarray) -> float:
    """The share of series flagged during a change that starts at 11:00 on the fifth Wednesday."""
    onset = (4 * WEEK + 59) // hours
    shape = seasons(rng, hours, onset + len(change))
    shape[:, onset:] *= change
    flags = score(noise(shape), hours)["anomaly"].to_numpy().reshape(SERIES, -1)
    return flags[:, onset:].any(axis=1).mean()


def false_episodes(rng: np.random.Generator, hours: int, noise: Noise) -> float:
    """For each series, in its first eight weeks."""
    scored = score(noise(seasons(rng, hours, 8 * WEEK // hours)), hours)
    return sum(len(episodes(one)) for one in scored.partition_by("series")) / SERIES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=100)
    rng = np.random.default_rng(parser.parse_args().seed)
    columns = ["Series", *CHANGES, *DRIFTS, "False episodes"]
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for name, (hours, noise) in noises(rng).items():
        changes = [change(max(6 // hours, 1)) for change in CHANGES.values()]
        changes += [np.linspace(1, end, 3 * WEEK // hours) for end in DRIFTS.values()]
        shares = [f"{caught(rng, hours, noise, change):.0%}" for change in changes]
        print("|", " | ".join([name, *shares, f"{false_episodes(rng, hours, noise):.2f}"]), "|")


if __name__ == "__main__":
    main()

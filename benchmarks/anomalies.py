"""Accuracy, false alerts and speed of `anomalies` at its default settings.

    python benchmarks/anomalies.py DATA_FOLDER

The folder holds `kpi/series.parquet`, `nab/series.parquet` and `flights/flights.parquet`.
The speed comparison needs `pip install detectkit`.
"""

import argparse
import time
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from scoutbench.analysis.anomalies import anomalies
from scoutbench.analysis.episodes import episodes

ALERT_POINTS = 24
WEEK = 168


def judged(data: pl.DataFrame, sensitivity: float = 1) -> list[pl.DataFrame]:
    named = sorted(data.partition_by("series", as_dict=True).items())
    return [anomalies(one, sensitivity=sensitivity) for _, one in named]


def probation(length: int) -> int:
    return min(int(0.15 * length), 750)


def alerts(flagged: np.ndarray) -> list[int]:
    """The flagged positions that open an alert, which absorbs the flags that follow it."""
    opened: list[int] = []
    for position in flagged.tolist():
        if not opened or position - opened[-1] > ALERT_POINTS:
            opened.append(position)
    return opened


def runs(positions: np.ndarray, step: int) -> list[tuple[int, int]]:
    pieces = np.split(positions, np.flatnonzero(np.diff(positions) > step) + 1)
    return [(piece[0], piece[-1]) for piece in pieces if len(piece)]


def tally(scored: pl.DataFrame) -> tuple[int, int, int, int]:
    """One series' alerts, true alerts, incidents and caught incidents."""
    counted = scored.slice(probation(scored.height))
    flagged = np.flatnonzero(counted["anomaly"].to_numpy())
    incidents = runs(np.flatnonzero(counted["label"].to_numpy()), 3)
    hits = [flagged[(flagged >= first - 2) & (flagged <= last + 2)] for first, last in incidents]
    opened = alerts(flagged)
    true = {alert for hit in hits for alert in np.searchsorted(opened, hit, side="right")}
    return len(opened), len(true), len(incidents), sum(len(hit) > 0 for hit in hits)


def incident_f1(tallies: np.ndarray) -> tuple[float, float, float]:
    """F1, precision and recall, pooled over the series."""
    raised, true, incidents, caught = tallies.sum(axis=0)
    precision, recall = true / max(raised, 1), caught / incidents
    return 2 * precision * recall / max(precision + recall, 1e-9), precision, recall


def kpi_figures(series: list[pl.DataFrame]) -> str:
    tallies = np.array([*map(tally, series)])
    draws = np.random.default_rng(0).choice(tallies, (2000, len(tallies)))
    low, high = np.quantile([incident_f1(draw)[0] for draw in draws], [0.05, 0.95])
    figures = "{:.2f} (precision {:.2f}, recall {:.2f})".format(*incident_f1(tallies))
    return f"{figures}, 90% interval {low:.2f} to {high:.2f}"


def nab_score(series: list[pl.DataFrame], threshold: float) -> float:
    """The standard profile, with one detection for each alert."""

    def sigmoid(y: float) -> float:
        return -1.0 if y > 3 else 2 / (1 + np.exp(5 * y)) - 1

    earned, count = 0.0, 0
    for one in series:
        windows = runs(np.flatnonzero(one["in_window"].to_numpy()), 1)
        flagged = np.flatnonzero(one["score"].to_numpy() > threshold)
        best = dict.fromkeys(windows, -1.0)
        for row in alerts(flagged[flagged >= probation(one.height)]):
            begun = [window for window in windows if window[0] <= row]
            if not begun:
                earned -= 0.11
                continue
            left, right = window = begun[-1]
            if row <= right:
                early = sigmoid(-(right - row + 1) / (right - left + 1)) / sigmoid(-1)
                best[window] = max(best[window], early)
            else:
                earned += 0.11 * sigmoid((row - right) / (right - left))
        earned += sum(best.values())
        count += len(windows)
    return 100 * (earned + count) / (2 * count)


def stable_segments(seed: int, segments: int = 500, weeks: int = 8) -> pl.DataFrame:
    """Hourly counts of 0.3 to 3,000 with daily and weekly seasons, half of them overdispersed."""
    rng = np.random.default_rng(seed)
    hours = np.arange(weeks * WEEK)

    def each(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, (segments, 1))

    daily = 1 + each(0.2, 0.8) * np.sin(2 * np.pi * (hours / 24 + each(0, 1)))
    weekly = np.where(hours % WEEK >= 120, each(0.4, 1.1), 1)
    rate = 10 ** each(-0.5, 3.5) * daily * weekly * (1 + each(0, 0.03)) ** (hours / WEEK)
    shape = np.where(each(0, 1) < 0.5, 1e9, each(0.05, 0.3) ** -2)
    counts = rng.poisson(rate * rng.gamma(shape, 1 / shape, rate.shape))
    monday = datetime(2026, 1, 5, tzinfo=UTC)
    times = pl.Series([monday + timedelta(hours=int(hour)) for hour in hours])
    return pl.DataFrame(
        {
            "series": np.repeat(np.arange(segments), len(hours)),
            "timestamp": pl.concat([times] * segments),
            "value": counts.ravel(),
        }
    )


def false_alerts(seed: int) -> np.ndarray:
    """Alerts in each week of the stable segments, scored together."""
    flags = anomalies(stable_segments(seed), by="series")["anomaly"].to_numpy().reshape(500, -1)
    opened = [position for row in flags for position in alerts(np.flatnonzero(row))]
    return np.bincount(np.array(opened, int) // WEEK, minlength=flags.shape[1] // WEEK)


def cancellations(flights: pl.DataFrame, zone: str, by: list[str]) -> str:
    """The year's episodes in daily cancellations, and whether 8 February is flagged."""
    days = flights.with_columns(timestamp=pl.col("time_hour").dt.convert_time_zone(zone).dt.date())
    keys = [*by, "timestamp"]
    grid = days.select("timestamp").unique()
    if by:
        grid = grid.join(days.select(by).unique(), how="cross")
    counts = days.group_by(keys).agg(value=pl.col("dep_time").is_null().sum())
    scored = anomalies(grid.join(counts, on=keys, how="left").fill_null(0), by=by)
    caught = scored.filter(timestamp=date(2013, 2, 8))["anomaly"].any()
    return f"{len(episodes(scored))} episodes, blizzard {'flagged' if caught else 'missed'}"


def cpu_seconds(work: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def speeds(kpi: pl.DataFrame) -> tuple[float, float]:
    """Points a second for `anomalies` and for detectkit's MAD, one call a series."""
    from detectkit.detectors.statistical.mad import MADDetector

    series = kpi.partition_by("series")
    arrays = [{name: one[name].to_numpy() for name in ("timestamp", "value")} for one in series]
    ours = cpu_seconds(lambda: [anomalies(one) for one in series], 3)
    theirs = cpu_seconds(lambda: [MADDetector().detect(one) for one in arrays], 1)
    return kpi.height / ours, kpi.height / theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds kpi/, nab/ and flights/")
    parser.add_argument("--no-peer", action="store_true", help="skip the comparison of speed")
    parser.add_argument("--seeds", type=int, default=5, help="sets of 500 stable segments")
    options = parser.parse_args()
    kpi = pl.read_parquet(options.data / "kpi/series.parquet")
    nab = judged(pl.read_parquet(options.data / "nab/series.parquet").sort("series", "i"))

    print("| Measure | Result |\n|---|---|")
    for sensitivity in (1, 0.8, 1.25):
        figures = kpi_figures(judged(kpi, sensitivity))
        print(f"| Incident F1, sensitivity {sensitivity} | {figures} |")
    threshold = max(np.arange(1, 4, 0.05), key=lambda one: nab_score(nab, one))
    for one in (threshold, 1):
        print(f"| NAB score, threshold {one:.2f} | {nab_score(nab, one):.1f} |")
    weekly = np.mean([false_alerts(seed) for seed in range(100, 100 + options.seeds)], axis=0)
    print(
        f"| False alerts on 500 segments, weeks 1 to 8 | {', '.join(f'{n:.1f}' for n in weekly)} |"
    )
    flights = pl.read_parquet(options.data / "flights/flights.parquet")
    for by in ([], ["origin"], ["carrier"], ["origin", "carrier"]):
        for zone in ("America/New_York", "UTC"):
            cut = " and ".join(by) or "total"
            print(f"| Cancellations, {cut}, {zone} | {cancellations(flights, zone, by)} |")
    for segments in (1, 20, 500):
        frame = stable_segments(0, segments, weeks=5)
        seconds = cpu_seconds(lambda frame=frame: anomalies(frame, by="series"), 5)
        print(f"| One call on {segments} × 840 points | {1000 * seconds:.1f} ms |")
    if not options.no_peer:
        ours, theirs = speeds(kpi)
        print(f"| Points a second | {ours:,.0f}: {ours / theirs:.0f} × detectkit's {theirs:,.0f} |")


if __name__ == "__main__":
    main()

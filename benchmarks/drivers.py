"""Segment F1 of `sb.drivers`: python benchmarks/drivers.py FOLDER [--held-out]

The folder holds leaves.parquet and causes.json, of real incidents. Generated products with planted
causes check that the same defaults serve sums, falls, several causes and changes without a cause.
--held-out chooses the search's constants on half the incidents and scores the other half.
"""

import json
import sys
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

import scoutbench as sb

Case = tuple[pl.DataFrame, pl.DataFrame, dict, list[dict]]
WIDTHS = {"plan": 3, "browser": 5, "country": 12, "page": 20}
GRID = {
    "DEPTH_COST": (0.8, 0.87, 0.93),
    "SIZE_POWER": (0.06, 0.125, 0.25),
    "LEVEL_POWER": (0.35, 0.5, 0.7),
    "MINOR": (0.15, 0.25, 0.4),
}


def real(folder: Path) -> Iterator[Case]:
    leaves = pl.read_parquet(folder / "leaves.parquet").partition_by("case", "period", as_dict=True)
    for name, cause in json.loads((folder / "causes.json").read_text()).items():
        options = {"dimensions": cause["dimensions"], "value": "stalled", "per": "viewers"}
        yield leaves[name, "before"], leaves[name, "after"], options, cause["segments"]


def planted(causes: int, count: int = 80) -> Iterator[Case]:
    """Sums and ratios, rises and falls. With no cause, everything moves by half."""
    grid = dict(zip(WIDTHS, np.indices(tuple(WIDTHS.values())).reshape(4, -1), strict=True))
    for seed in range(count):
        random = np.random.default_rng([causes, seed])
        shares = np.prod([random.dirichlet([1] * n)[grid[d]] for d, n in WIDTHS.items()], axis=0)
        rates = 0.08 * np.prod([random.lognormal(0, 0.2, n)[grid[d]] for d, n in WIDTHS.items()], 0)
        rise, ratio = seed % 2, seed // 2 % 2
        effect = np.full(len(shares), 1.0 if causes else 1.5 if rise else 0.5)
        segments = []
        while len(segments) < causes:
            names = random.choice(list(WIDTHS), random.integers(1, 4), replace=False).tolist()
            segment = {name: int(random.integers(WIDTHS[name])) for name in names}
            inside = np.all([grid[name] == value for name, value in segment.items()], axis=0)
            if 0.05 < shares[inside].sum() < 0.2 and (effect[inside] == 1).all():
                effect[inside] = 3 if rise else 0.2
                segments.append(segment)
        windows = []
        for visits, rate in ((400_000, rates), (100_000, rates * effect)):
            per = random.poisson(visits * shares * random.lognormal(0, 0.05, len(shares)))
            columns = {**grid, "visits": per, "orders": random.binomial(per, rate.clip(0, 1))}
            windows.append(pl.DataFrame(columns).filter(pl.col("visits") > 0))
        options = {"value": "orders", "per": "visits" if ratio else None, "lengths": (4, 1)}
        yield *windows, {"dimensions": list(WIDTHS), **options}, segments


def tally(cases: list[Case]) -> np.ndarray:
    """A row for each case: twice the hits, segments named and true, and seconds."""
    rows = []
    for before, after, options, true in cases:
        started = time.perf_counter()
        found = sb.drivers(before, after, **options).segments
        hits = sum(segment in true for segment in found)
        rows.append((2 * hits, len(found) + len(true), time.perf_counter() - started))
    return np.array(rows)


def held_out(cases: list[Case], splits: int = 500) -> list[float]:
    """For each random split, the F1 on one half of the constants that did best on the other."""
    tallies = []
    for values in product(*GRID.values()):
        with patch.multiple("scoutbench.analysis.segments", **dict(zip(GRID, values, strict=True))):
            tallies.append(tally(cases))
    hits, named, _ = np.array(tallies).T
    scores = []
    for seed in range(splits):
        halves = np.array_split(np.random.default_rng(seed).permutation(len(cases)), 2)
        tuned, aside = (hits[half].sum(axis=0) / named[half].sum(axis=0) for half in halves)
        scores.append(aside[tuned.argmax()])
    return scores


def main(folder: Path, hold_out: bool) -> None:
    sets = {
        "real incidents": list(real(folder)),
        "planted: one cause": list(planted(1)),
        "planted: two causes": list(planted(2)),
        "planted: broad": list(planted(0)),
    }
    print("| Cases | Count | F1 | Exactly right | Median ms |\n|---|---|---|---|---|")
    for title, cases in sets.items():
        hits, named, seconds = tally(cases).T
        f1 = f"{hits.sum() / named.sum():.2f}" if cases[0][3] else ""
        exact, millis = np.mean(hits == named), 1000 * np.median(seconds)
        print(f"| {title} | {len(cases)} | {f1} | {exact:.0%} | {millis:.0f} |")
    if hold_out:
        scores = held_out(sets["real incidents"])
        print(f"\nHeld-out F1: {np.mean(scores):.2f}, standard deviation {np.std(scores):.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--held-out" in sys.argv)

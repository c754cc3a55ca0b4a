"""Trials: their speed, how often they crown a false winner, and the graders' arithmetic.

python benchmarks/trials.py speed [--flights flights.parquet] [--variants 10] [--days 90]
python benchmarks/trials.py simulate [--trials 400]
python benchmarks/trials.py judges FOLDER    (LLMBar: judge_verdicts.parquet, published_stats.csv)
"""

import argparse
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit
from scipy.stats import binomtest

import scoutbench as sb
from scoutbench.trials.agreement import Agreement
from scoutbench.trials.intervals import Paired
from scoutbench.trials.variants import BASELINE
from scoutbench.trials.verdict import CAUGHT, OTHER, RUBRIC, Contest, Decision, Entrant, Measure

START = datetime(2013, 2, 1, 6, tzinfo=UTC)
WORLDS = {
    "90 days, 40 incidents": {},
    "14 days, 5 incidents": {"days": 14, "incidents": 5},
    "364 days, 200 incidents": {"days": 364, "incidents": 200},
    "90 days, luck lasts 3 days": {"spell": 3},
}


def made_flights(days: int) -> pl.DataFrame:
    """About 900 a day, of which a share that varies from day to day is cancelled."""
    random, count = np.random.default_rng(0), 900 * (days + 31)
    seconds = np.sort(random.integers(0, (days + 31) * 86_400, count))
    cancelled = random.random(count) < random.lognormal(-4.5, 0.6, days + 31)[seconds // 86_400]
    return pl.DataFrame(
        {
            "second": seconds,
            "origin": random.choice(["EWR", "JFK", "LGA"], count),
            "carrier": random.choice(list("ABCDEFGHIJKLMNOP"), count),
            "dep_time": pl.Series(np.where(cancelled, np.nan, 1.0)).fill_nan(None),
        }
    ).with_columns(time_hour=datetime(2013, 1, 1, tzinfo=UTC) + pl.duration(seconds="second"))


def speed(flights: Path | None, variants: int, days: int, probes: int | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        bench = sb.init(folder, fleet=False)
        bench.load(flights or made_flights(days), table="flights", time="time_hour")
        watched = {
            "table": "flights",
            "bucket": "1d",
            "measure": "count(*) filter (dep_time is null)",
            "dimensions": ["origin", "carrier"],
        }
        bench.scouts.create("cancellations", source="anomaly", parameters=watched)
        bench.rubrics.adopt("cancellations")
        values = np.geomspace(0.3, 3, variants).round(2).tolist()
        began = time.perf_counter()
        trial = bench.trials.run(
            "cancellations",
            [{"parameters": {"sensitivity": value}} for value in values],
            start=START,
            end=START + timedelta(days),
            every="1d",
            probes=probes,
        )
        print(trial)
        seconds, runs = time.perf_counter() - began, trial.row.slots
        print(f"{runs:,} runs, graded and compared, in {seconds:.1f} s.")


def simulated(
    seed: int,
    *,
    variants: int = 10,
    days: int = 90,
    incidents: int = 40,
    spell: int = 1,
    better: Measure | None = None,
    gain: float = 0.0,
    deterministic: bool = False,
) -> Decision:
    """A trial of a baseline and equal variants, of which the first may be `gain` better.

    Days and incidents are hard or easy for all, and each variant then has its own luck, which
    lasts `spell` days. `deterministic` scouts, like notebooks, share their luck as well.
    """
    random = np.random.default_rng(seed)
    labels = [BASELINE, *map(str, range(1, variants + 1))]

    def luck(count: int, lasting: int = 1) -> np.ndarray:
        drawn = random.random((1 if deterministic else len(labels), count // lasting + 1))
        return np.broadcast_to(drawn.repeat(lasting, axis=1)[:, :count], (len(labels), count))

    def chances(base: np.ndarray, measure: Measure, mean: float) -> np.ndarray:
        """The first variant gets right such a share of what would go wrong as makes `gain`."""
        each = np.tile(base, (len(labels), 1))
        each[1] += (1 - base) * gain / (1 - mean) * (measure is better)
        return each

    caught = luck(incidents) < chances(expit(random.normal(-0.55, 1.5, incidents)), CAUGHT, 0.4)
    # One verdict on every run, and five more on the third of the days that have a report.
    applies = np.vstack([np.ones(days), *[random.random(days) < 1 / 3] * 5])
    passing = chances(random.beta(7, 3, days), RUBRIC, 0.7)
    passed = sum((luck(days, spell) < passing) * row for row in applies)
    others = (luck(days, spell) < random.beta(1, 13, days)).astype(int)
    weeks = np.arange(0, days, 7)
    sums = {
        CAUGHT: (caught.astype(int), np.ones(incidents)),
        RUBRIC: (passed, applies.sum(axis=0)),
        OTHER: (others, np.full(days, 1 / 7)),
    }
    flagged = np.add.reduceat(others, weeks, axis=1), np.add.reduceat(np.ones(days), weeks)

    def paired(measure: Measure, one: str, other: str) -> Paired:
        values, sizes = sums.get(measure, flagged)
        gains = values[labels.index(one)] - values[labels.index(other)]
        return Paired.of(zip(gains.tolist(), sizes.tolist(), strict=True))

    entrants = {
        label: Entrant(behaviour=label, caught=int(hits.sum()), reported=days // 3)
        for label, hits in zip(labels, caught, strict=True)
    }
    return Contest(entrants=entrants, paired=paired).decide()


def simulate(trials: int) -> None:
    print(f"False winners among a baseline and ten equal variants, in {trials} trials each:")
    for name, world in WORLDS.items():
        count = sum(simulated(seed, **world).winner is not None for seed in range(trials))
        most = binomtest(count, trials).proportion_ci().high
        print(f"  {name:28} {count / trials:5.1%} (at most {most:.1%})")
    print("The gain, in points, that wins 80% of the time, over 90 days and 40 incidents:")
    for measure, most in ((CAUGHT, 60), (RUBRIC, 30)):
        for deterministic in (True, False):
            for variants in (1, 10):
                world = {"better": measure, "deterministic": deterministic, "variants": variants}
                points = smallest_found(max(trials // 8, 20), most, world)
                kind = "notebooks" if deterministic else "scouts that vary"
                print(f"  {measure.name:7} {kind:17} {variants:2} variants  {points}")


def smallest_found(trials: int, most: int, world: dict) -> str:
    """By bisection, on the same seeds at each step."""
    low, high = 0, most + 1
    while high - low > 1:
        middle = (low + high) // 2
        wins = sum(
            simulated(seed, gain=middle / 100, **world).winner == "1" for seed in range(trials)
        )
        low, high = (low, middle) if wins >= 0.8 * trials else (middle, high)
    return str(high) if high <= most else f"over {most}"


def judges(folder: Path) -> None:
    keys = ["subset", "judge", "strategy"]
    verdicts = pl.read_parquet(folder / "judge_verdicts.parquet").partition_by(keys, as_dict=True)
    gaps = []
    for row in pl.read_csv(folder / "published_stats.csv").iter_rows(named=True):
        own = verdicts[tuple(row[key] for key in keys)]
        first, swapped, truth = (
            own[name].cast(pl.String).to_list() for name in ("winner", "winner_swapped", "label")
        )
        accuracy = Agreement.of(first + swapped, truth + truth).accuracy
        steady = Agreement.of(first, swapped).accuracy
        gap = max(
            abs(100 * accuracy - row["accuracy_pct"]), abs(100 * steady - row["agreement_pct"])
        )
        gaps.append(gap)
        if gap > 1e-6:
            print("  differs:", *(row[key] for key in keys), f"by {gap:.2f} points")
    print(
        f"{sum(gap <= 1e-6 for gap in gaps)} of {len(gaps)} published rows are reproduced exactly."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.set_defaults(run=lambda: speed(None, 10, 90, None))
    commands = parser.add_subparsers()
    for command in (speed, simulate, judges):
        commands.add_parser(command.__name__).set_defaults(run=command)
    commands.choices["speed"].add_argument("--flights", type=Path)
    commands.choices["speed"].add_argument("--variants", type=int, default=10)
    commands.choices["speed"].add_argument("--days", type=int, default=90)
    commands.choices["speed"].add_argument("--probes", type=int)
    commands.choices["simulate"].add_argument("--trials", type=int, default=400)
    commands.choices["judges"].add_argument("folder", type=Path)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)

"""The canonical fleet, at its defaults, on generated products with planted incidents and decoys.

    python benchmarks/fleet.py [--products 8] [--seed 2000] [--verbose]
    python benchmarks/fleet.py --tick 5000000

The first replays a week of daily ticks on each product, and scores the reports. Seeds below 2000
were used while the scouts were written. The second times one tick of the whole fleet.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

import scoutbench as sb
from scoutbench.demo.play import furnish
from scoutbench.demo.product import Product, generate
from scoutbench.demo.product.truth import DECOYS, FLEET_KINDS, Planted
from scoutbench.domain.config import PREFIX
from scoutbench.domain.reports import Finding
from scoutbench.replay import Backtest

END = datetime(2026, 5, 4, tzinfo=UTC)
DAY = timedelta(days=1)
TICKS = 7
SLACK = timedelta(hours=12)
NAMED = {
    "$exception": r"\$exception",
    "$ai_generation": r"\$ai_",
    "$feature_flag_called": r"\$feature_flag",
    "$rageclick": r"\$pathname|\$session_id",
    "$dead_click": r"\$pathname|\$session_id",
    "$pageview": r"\$pathname|\$referring_domain|\$browser|\$geoip",
    "$web_vitals": r"\$web_vitals|\$pathname",
    "survey sent": r"\$survey",
    "$csp_violation": r"\$csp",
}


@dataclass
class Score:
    weeks: float = 0
    planted: Counter[str] = field(default_factory=Counter)
    caught: Counter[str] = field(default_factory=Counter)
    reported: int = 0
    """Incidents with any report, in time or not."""
    reports: int = 0
    false: int = 0
    failures: int = 0

    def add(self, played: Backtest, incidents: list[Planted], verbose: bool) -> None:
        """A report is true if a finding in it matches an incident, and counts for the first."""
        owner: dict[str, int] = {}
        caught = set()
        for run, outcome in zip(played.runs, played.outcomes, strict=True):
            findings = [one for one in outcome.effects.reports if isinstance(one, Finding)]
            scout = run.scout.removeprefix(PREFIX)
            for finding, filed in zip(findings, run.findings, strict=False):
                near = [(n, one) for n, one in enumerate(incidents) if overlaps(finding, one)]
                named = [n for n, one in near if names(finding, scout, one)]
                caught |= {n for n in named if run.now <= due(incidents[n], played)}
                for n in named or [n for n, one in near if scout in one.related]:
                    owner.setdefault(filed["report_id"], n)
        true = [report for report in played.reports if report.id in owner]
        self.weeks += len({run.now for run in played.runs}) / 7
        self.planted.update(one.kind for one in incidents)
        self.caught.update(incidents[n].kind for n in caught)
        self.reported += len({*caught, *(owner[report.id] for report in true)})
        self.reports += len(true)
        self.false += len(played.reports) - len(true)
        self.failures += len(played.failures)
        lines = [f"failed: {run.scout}: {run.error}" for run in played.failures]
        missed = (one for n, one in enumerate(incidents) if n not in caught)
        lines += [f"missed: {one.kind}, {one.description}" for one in missed]
        for report in played.reports:
            kind = incidents[owner[report.id]].kind if report.id in owner else "FALSE"
            lines.append(f"{kind}: {report.title}")
        if verbose:
            print("".join(f"  {line}\n" for line in sorted(lines)), end="", flush=True)

    def __str__(self) -> str:
        caught, planted = self.caught.total(), self.planted.total()
        missed = ", ".join(f"{kind} {n}" for kind, n in (self.planted - self.caught).items())
        return (
            f"caught within two days: {caught} of {planted} ({caught / max(planted, 1):.0%}); "
            f"missed: {missed or 'none'}\n"
            f"false reports: {self.false} in {self.weeks:.0f} weeks "
            f"({self.false / self.weeks:.2f} a week)\n"
            f"reports for each incident: {self.reports / max(self.reported, 1):.2f}\n"
            f"failed runs: {self.failures}"
        )


def due(incident: Planted, played: Backtest) -> datetime:
    """A flag that has always been stale can be seen no sooner than the first tick."""
    return max(incident.start, played.replay.start) + 2 * DAY


def overlaps(finding: Finding, incident: Planted) -> bool:
    until = finding.until or incident.end
    return (finding.onset or until) <= incident.end + SLACK and until >= incident.start


def names(finding: Finding, scout: str, incident: Planted) -> bool:
    """Whether the finding names the incident's entity, or a log line's longest fixed words."""
    if scout not in (incident.scout, *incident.related):
        return False
    if incident.kind == "survey_theme":  # a theme has no fixed name
        return finding.key.startswith("theme:")
    words = max(re.split(r"\S*\{\}\S*", incident.entity), key=len).strip()
    return words in f"{finding.key} {finding.title} {finding.segments}"


class Bare(Product):
    """Each event has only the properties that its scout names, and every value is text."""

    def chunks(self) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        for events, logs in super().chunks():
            pairs = events.select("event", "properties").rows()
            yield events.with_columns(properties=pl.Series([bare(*pair) for pair in pairs])), logs


def bare(event: str, properties: str) -> str:
    kept = re.compile(NAMED.get(event, r"\$browser|\$geoip|amount"))
    pairs = ((k, v) for k, v in json.loads(properties).items() if kept.match(k))
    return json.dumps({k: v if k == "amount" else str(v) for k, v in pairs})  # a metric sums it


def draw(seed: int) -> tuple[Product, datetime]:
    """Every third product is bare. It has no incident or decoy that only a source gives away."""
    rng, is_bare = np.random.default_rng(seed), seed % 3 == 0
    days, daily = int(rng.integers(15, 43)), round(10 ** rng.uniform(3.2, 4.5))
    unseen = {"source_dark", "bad_release", "localhost_burst", "staging_burst"} if is_bare else ()
    kinds = [kind for kind in FLEET_KINDS if kind != "flag_stale" or days > 30 + TICKS]
    end = END + timedelta(hours=int(rng.integers(24 * 7)))
    product = generate(
        seed=seed,
        end=end,
        days=days,
        size=days * daily,
        incidents=rng.choice([k for k in kinds if k not in unseen], 8, replace=False).tolist(),
        decoys=[kind for kind in DECOYS if kind not in unseen],
        incident_days=TICKS - 1,
    )
    shape = f"{product.shape.audience}, {product.shape.zone}{', bare' * is_bare}"
    print(f"seed {seed}: {days} days of {daily:,} events, {shape}", flush=True)
    return Bare(**vars(product)) if is_bare else product, end


def accuracy(seeds: Iterable[int], verbose: bool) -> Score:
    score = Score()
    for product, end in map(draw, seeds):
        with tempfile.TemporaryDirectory() as folder:
            bench = sb.init(folder, timezone=product.shape.zone.key, now=end)
            furnish(bench.workspace, product)
            played = bench.backtest(None, end - (TICKS - 1) * DAY, end + DAY, every="1d")
        score.add(played, product.incidents, verbose)
    return score


def tick(size: int) -> None:
    """The second day's tick, as cron would start it."""
    with tempfile.TemporaryDirectory() as folder:
        bench = sb.init(folder, now=END - DAY)
        furnish(bench.workspace, generate(seed=1000, end=END, size=size, zone="UTC"))
        command = [str(Path(sys.executable).with_name("scoutbench")), "-C", folder, "--now"]
        for now in (END - DAY, END):
            started = time.perf_counter()
            subprocess.run([*command, now.isoformat(), "tick"], check=True, capture_output=True)
            print(f"tick at {now:%Y-%m-%d}: {time.perf_counter() - started:.1f} s")
        for run in sb.open(folder, now=END).runs.list(limit=14):
            print(f"  {run.scout.removeprefix(PREFIX):20}{run.status:8}{run.seconds:5.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--products", type=int, default=8)
    parser.add_argument("--seed", type=int, default=2000, help="of the first product")
    parser.add_argument("--verbose", action="store_true", help="list every report and miss")
    parser.add_argument("--tick", type=int, metavar="EVENTS", help="time a tick over so many")
    options = parser.parse_args()
    if options.tick:
        tick(options.tick)
    else:
        print(accuracy(range(options.seed, options.seed + options.products), options.verbose))


if __name__ == "__main__":
    main()

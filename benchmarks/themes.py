"""How well `sb.themes` groups tickets and finds a new topic: python benchmarks/themes.py FOLDER

The folder holds queries.parquet, with `text` and `category`. Add --embed for the default model.
Every other category, in alphabetical order, was set aside while tuning.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import scoutbench as sb
from scoutbench.analysis.vectors import embedded

ROUNDS, TOPICS = 40, 12
BEFORE, RECENT, PLANTED = 600, 150, 15


def adjusted_rand(true: list[str], found: list[str | None]) -> float:
    """A text without a theme is a group of its own."""
    rows = pl.DataFrame({"true": true, "found": [x or str(i) for i, x in enumerate(found)]})

    def pairs(*names: str) -> float:
        sizes = rows.group_by(names).len()["len"]
        return (sizes * (sizes - 1)).sum() / 2

    chance = pairs("true") * pairs("found") / (len(rows) * (len(rows) - 1) / 2)
    return (pairs("true", "found") - chance) / ((pairs("true") + pairs("found")) / 2 - chance)


def measure(tickets: pl.DataFrame, **options) -> tuple[float, float, float]:
    """Agreement with the categories, planted topics found, and quiet rounds with an alarm."""
    categories = tickets["category"].unique().sort().to_list()
    rounds = []
    for seed in range(ROUNDS):
        new, *usual = np.random.default_rng(seed).permutation(categories)[: TOPICS + 1].tolist()
        pool = tickets.sample(fraction=1, shuffle=True, seed=seed)
        background = pool.filter(pl.col("category").is_in(usual))
        before, quiet = background[:BEFORE], background[BEFORE : BEFORE + RECENT]
        recent = pl.concat([pool.filter(category=new)[:PLANTED], quiet])
        result = sb.themes(recent, before, **options)
        found = any(result.labels[:PLANTED].count(t.label) > t.count / 2 for t in result.emerging)
        calm = sb.themes(quiet, before, **options)
        agreement = adjusted_rand(quiet["category"].to_list(), calm.labels)
        rounds.append((agreement, found, bool(calm.emerging)))
    return tuple(np.mean(rounds, axis=0))


def main(folder: Path, embed: bool) -> None:
    tickets = pl.read_parquet(folder / "queries.parquet")
    methods = {"words": False}
    if embed:
        texts = sb.mask(tickets["text"]).str.strip_chars().to_list()
        known = dict(zip(texts, embedded(texts, True), strict=True))
        methods["embeddings"] = lambda batch: [known[text] for text in batch]
    tuned = pl.col("category").rank("dense") % 2 == 1
    print("| Method | Categories | Adjusted Rand | New topic found | Quiet rounds with an alarm |")
    print("|---|---|---|---|---|")
    for method, option in methods.items():
        for title, part in (("tuned on", tuned), ("set aside", ~tuned)):
            agreement, found, alarms = measure(tickets.filter(part), embed=option)
            print(f"| {method} | {title} | {agreement:.2f} | {found:.0%} | {alarms:.0%} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--embed" in sys.argv)

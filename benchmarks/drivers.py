"""Segment F1 of `sb.drivers` on real incidents: python benchmarks/drivers.py FOLDER

The folder holds leaves.parquet and causes.json. Every third case was set aside while tuning.
"""

import json
import sys
import time
from pathlib import Path
from statistics import median

import polars as pl

import scoutbench as sb


def main(folder: Path) -> None:
    leaves = pl.read_parquet(folder / "leaves.parquet").partition_by("case", "period", as_dict=True)
    cases = []
    for name, cause in json.loads((folder / "causes.json").read_text()).items():
        windows = leaves[name, "before"], leaves[name, "after"]
        started = time.perf_counter()
        found = sb.drivers(*windows, cause["dimensions"], value="stalled", per="viewers").segments
        seconds = time.perf_counter() - started
        hits = sum(segment in cause["segments"] for segment in found)
        cases.append((hits, len(found), len(cause["segments"]), seconds))

    print("| Cases | Count | F1 | Precision | Recall | Median ms |\n|---|---|---|---|---|---|")
    tuned = [case for index, case in enumerate(cases) if index % 3 != 2]
    for title, part in (("all", cases), ("tuned on", tuned), ("set aside", cases[2::3])):
        hits, found, true, _ = map(sum, zip(*part, strict=True))
        print(
            f"| {title} | {len(part)} | {2 * hits / (found + true):.2f} | {hits / found:.2f} "
            f"| {hits / true:.2f} | {1000 * median(case[3] for case in part):.0f} |"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))

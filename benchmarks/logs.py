"""Grouping accuracy and speed of `sb.log_templates`, beside drain3.

    python benchmarks/logs.py FOLDER [--lines 1000000] [--drain PYTHON]

The folder holds lines.parquet, with `system`, `content` and `event_id`. drain3 pins old packages,
so it runs in an environment of its own: `--drain` names that environment's interpreter.

Beside the real logs stand generated ones: the logging statements in the source of installed
packages, filled with random values. A line's true group is the statement that wrote it.
"""

import argparse
import ast
import json
import random
import re
import subprocess
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import mean

import polars as pl

import scoutbench as sb

DRAIN = r"""
import json, sys, time
from drain3 import TemplateMiner
from drain3.masking import MaskingInstruction
from drain3.template_miner_config import TemplateMinerConfig

config = TemplateMinerConfig()
masks = (r"\b\d{1,3}(\.\d{1,3}){3}(:\d+)?\b", r"\b0x[0-9a-fA-F]+\b", r"(?<![A-Za-z0-9])-?\d+\b")
config.masking_instructions = [MaskingInstruction(mask, "*") for mask in masks]
lines, miner = json.load(sys.stdin), TemplateMiner(config=config)
wall, cpu = time.perf_counter(), time.process_time()
groups = [miner.add_log_message(line)["cluster_id"] for line in lines]
json.dump([groups, time.perf_counter() - wall, time.process_time() - cpu], sys.stdout)
"""

TUNED_ON = ("distributed", "tornado", "ipykernel", "huggingface_hub")
SET_ASIDE = ("jupyter_server", "jupyter_client", "nbconvert", "apprise", "slack_sdk", "fsspec")
WORDS = "alice bob carol dave erin frank orders billing search mailer gateway cache main default"
REASONS = ("Connection refused", "timed out", "Permission denied", "No such file or directory")

Grouped = tuple[list, float, float]
"""Each line's group, then wall and CPU seconds."""


def ours(lines: list[str]) -> Grouped:
    wall, cpu = time.perf_counter(), time.process_time()
    groups = sb.log_templates(lines)
    return groups, time.perf_counter() - wall, time.process_time() - cpu


def drain(python: str, lines: list[str]) -> Grouped:
    output = subprocess.check_output([python, "-c", DRAIN], input=json.dumps(lines), text=True)
    return json.loads(output)


def accuracy(true: pl.Series, found: list) -> float:
    """The share of lines whose group holds exactly the lines of their true group."""
    both = pl.len().over("true", "found")
    right = (both == pl.len().over("true")) & (both == pl.len().over("found"))
    return pl.DataFrame({"true": true, "found": found}).select(right.mean()).item()


def statements(package: str) -> list[str]:
    """The package's log formats of two words or more, with a NUL for each value."""
    found = {}
    for file in sorted(Path(find_spec(package).origin).parent.rglob("*.py")):
        for call in ast.walk(ast.parse(file.read_bytes())):
            level = isinstance(call, ast.Call) and call.args and getattr(call.func, "attr", "")
            if level in ("debug", "info", "warning", "error", "exception", "critical"):
                parts = getattr(call.args[0], "values", call.args[:1])
                text = "".join(str(p.value) if isinstance(p, ast.Constant) else "\0" for p in parts)
                text = re.sub(r"%(?:\(\w+\))?[\d.\-]*[a-z]", "\0", text)
                if len(re.findall("[A-Za-z]+", text)) >= 2:
                    found[text] = None
    return list(found)


def generated(package: str) -> pl.DataFrame:
    """2,000 lines from 60 statements, a few of them common. Each place holds one kind of value."""
    rng, words = random.Random(package), WORDS.split()
    kinds = [
        lambda: str(rng.randrange(5000)),
        lambda: str(rng.randrange(20)),
        lambda: f"{rng.random() * 100:.2f}",
        lambda: f"{rng.getrandbits(32):08x}",
        lambda: f"tcp://10.0.{rng.randrange(9)}.{rng.randrange(255)}:{rng.randrange(9999)}",
        lambda: f"/srv/{rng.choice(words)}/{rng.choice(words)}.json",
        lambda: f"{rng.choice(words)}-{rng.randrange(99)}",
        lambda: f"{rng.choice(words)}_{rng.choice(words)}",
        lambda: rng.choice(words),
        lambda: rng.choice(words[:3]),
        lambda: str(rng.sample(words, rng.randint(1, 3))),
        lambda: rng.choice(REASONS),
    ]
    texts = statements(package)
    texts = rng.sample(texts, min(60, len(texts)))
    fillers = {text: rng.choices(kinds, k=text.count("\0")) for text in texts}
    drawn = rng.choices(texts, [rank**-1.2 for rank in range(1, len(texts) + 1)], k=2000)
    lines = [
        text.replace("%", "%%").replace("\0", "%s") % tuple(fill() for fill in fillers[text])
        for text in drawn
    ]
    return pl.DataFrame({"system": package, "content": lines, "event_id": drawn})


def stretched(lines: list[str], count: int) -> list[str]:
    """Lines drawn at random, each with fresh numbers, so that remembering lines gains little.

    Digits inside words stay: drain3's masks miss those, and its groups would grow without end.
    """
    generator = random.Random(0)
    forms = [re.split(r"(?<![A-Za-z0-9])(\d+)\b", line) for line in lines]

    def fresh(digits: str) -> str:
        return f"{generator.randrange(10 ** len(digits)):0{len(digits)}}"

    return [
        "".join([fresh(part) if place % 2 else part for place, part in enumerate(form)])
        for form in generator.choices(forms, k=count)
    ]


def main(folder: Path, count: int, python: str | None) -> None:
    table = pl.read_parquet(folder / "lines.parquet")
    methods = {"log_templates": ours}
    if python:
        methods["drain3"] = lambda lines: drain(python, lines)
    sets = {
        "real": table,
        "generated, tuned on": pl.concat(map(generated, TUNED_ON)),
        "generated, set aside": pl.concat(map(generated, SET_ASIDE)),
    }
    print(f"| Logs | {' | '.join(methods)} |\n|---|{'---|' * len(methods)}")
    for title, systems in sets.items():
        scores = {}
        for (system,), rows in systems.group_by("system", maintain_order=True):
            groups = (run(rows["content"].to_list())[0] for run in methods.values())
            scores[system] = [accuracy(rows["event_id"], found) for found in groups]
        scores[f"**{title}**"] = [mean(column) for column in zip(*scores.values(), strict=True)]
        for system, row in scores.items():
            print(f"| {system} | {' | '.join(f'{score:.3f}' for score in row)} |")
    if not count:
        return
    lines = stretched(table["content"].to_list(), count)
    print(f"\n{count:,} lines, {len(set(lines)):,} of them distinct")
    times = {name: run(lines)[1:] for name, run in methods.items()}
    for name, (wall, cpu) in times.items():
        print(f"{name}: {wall:.1f} s, {cpu:.1f} s of CPU, {count / wall:,.0f} lines a second")
    if python:
        wall, cpu = (theirs / own for own, theirs in zip(*times.values(), strict=True))
        print(f"{wall:.1f} times as fast as drain3, {cpu:.1f} times by CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--lines", type=int, default=1_000_000, help="0 skips the timing")
    parser.add_argument("--drain", metavar="PYTHON")
    options = parser.parse_args()
    main(options.folder, options.lines, options.drain)

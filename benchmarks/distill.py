"""How often the distillation policy agrees with model-labelled traces that it was not tuned on.

    python benchmarks/distill.py [FILE]

A line of the file is `decision | steps | answer | feedback`. Steps and feedback are parted by `;`,
and a step is `tool` or `tool: note`, with `!` in front if it failed.
"""

import sys
from collections import Counter
from pathlib import Path

from scoutbench.distill.policy import judge
from scoutbench.distill.trace import Step, Trace

DECISIONS = ("block", "observe", "allow")


def read(line: str) -> tuple[str, Trace]:
    label, calls, answer, feedback = (part.strip() for part in line.split("|"))
    parts = (call.strip().partition(": ") for call in calls.split(";"))
    steps = (Step(tool=tool.lstrip("!"), ok=tool[0] != "!", note=note) for tool, _, note in parts)
    said = filter(None, map(str.strip, feedback.split(";")))
    return label, Trace(steps=tuple(steps), answer=answer, feedback=tuple(said))


def main(path: Path) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for line in path.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            label, trace = read(line)
            verdict = judge(trace)
            counts[label, verdict.decision] += 1
            if verdict.decision != label:
                print(f"{verdict.decision:8}{line}")
    print(f"\n{'label':8}{''.join(f'{name:>9}' for name in DECISIONS)}")
    for label in DECISIONS:
        print(f"{label:8}{''.join(f'{counts[label, name]:9}' for name in DECISIONS)}")
    print(f"Agreed on {sum(counts[name, name] for name in DECISIONS)} of {counts.total()}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("distill_traces.txt"))

"""A page's performance in one throttled load, by Lighthouse."""

import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from scoutbench.domain.records import Json, Record
from scoutbench.outside.network import ReachError
from scoutbench.outside.programs import run_program

MAX_AUDITS = 5
SECONDS = 120
LABEL = "Lab evidence: one throttled, signed-out load. It is not what users experienced."
_METRICS = {
    "first-contentful-paint": "fcp_ms",
    "largest-contentful-paint": "lcp_ms",
    "total-blocking-time": "tbt_ms",
    "speed-index": "speed_index_ms",
    "cumulative-layout-shift": "cls",
}
# Lighthouse 13 replaced the second of these with the first.
_LCP_AUDITS = ("lcp-breakdown-insight", "largest-contentful-paint-element")
_PASSED_ON = ("PATH", "HOME", "TMPDIR", "CHROME_PATH", "SYSTEMROOT")


@dataclass(frozen=True, kw_only=True)
class Audit(Record):
    label: str = LABEL
    url: str
    score: float | None
    """From 0 to 100."""
    metrics: dict[str, float]
    lcp_element: str | None
    lcp_phases_ms: dict[str, float]
    savings: list[Json]
    """What to fix, with the milliseconds that it may save, largest first."""

    @property
    def evidence(self) -> Json:
        """A piece of evidence for `run.report`."""
        return {"text": f"{self.label} {self.url}", "rows": [{"score": self.score, **self.metrics}]}


def available() -> bool:
    return shutil.which("lighthouse") is not None


def audit(url: str) -> Audit:
    options = ["--output=json", "--quiet", "--only-categories=performance"]
    options += ["--no-enable-error-reporting", "--chrome-flags=--headless"]
    done = run_program(
        [shutil.which("lighthouse") or "lighthouse", url, *options],
        seconds=SECONDS,
        environment={name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        max_bytes=50_000_000,
    )
    try:
        report = json.loads(done.output)
    except ValueError:
        raise ReachError(f"Lighthouse could not audit {url}: {done.complaint}.") from None
    if error := report.get("runtimeError"):
        raise ReachError(f"Lighthouse could not audit {url}: {error.get('message')}")
    return _read(report)


def _read(report: Json) -> Audit:
    audits = report["audits"]
    score = report["categories"]["performance"]["score"]
    lcp = [item for name in _LCP_AUDITS for item in _objects(audits.get(name))]
    phases = {item["label"]: item["duration"] for item in lcp if "subpart" in item}
    phases = phases or {item["phase"]: item["timing"] for item in lcp if "timing" in item}
    savings = [
        {"fix": entry["title"], "ms": saved}
        for entry in audits.values()
        if (saved := _saved(entry))
    ]
    return Audit(
        url=report["finalDisplayedUrl"],
        score=None if score is None else round(score * 100),
        metrics={
            short: round(audits[name]["numericValue"], 3)
            for name, short in _METRICS.items()
            if audits.get(name, {}).get("numericValue") is not None
        },
        lcp_element=next((item["snippet"] for item in lcp if "snippet" in item), None),
        lcp_phases_ms={name: round(ms) for name, ms in phases.items()},
        savings=sorted(savings, key=lambda saving: -saving["ms"])[:10],
    )


def _saved(entry: Json) -> int:
    by_metric = entry.get("metricSavings") or {}
    return round(max((ms or 0 for name, ms in by_metric.items() if name != "CLS"), default=0))


def _objects(node: Any) -> Iterator[Json]:
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    for member in node if isinstance(node, list) else ():
        yield from _objects(member)

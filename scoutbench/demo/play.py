"""Filling a workspace with the synthetic product, and playing its last days."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from scoutbench.demo.product import Product, generate
from scoutbench.domain.clock import Clock, TimeLike
from scoutbench.errors import RefusedError
from scoutbench.fleet import Fleet
from scoutbench.schedule.scheduler import Scheduler
from scoutbench.services.data import Data
from scoutbench.services.objects import Metrics, Objects
from scoutbench.services.setup import copy_notebooks
from scoutbench.tables.loading import load
from scoutbench.workspace import Workspace

LABEL = "SYNTHETIC.md"
DAYS_PLAYED = 3
EVENTS = 300_000
CALM_DAYS = 7
"""Rows reach this far past the clock, which hides them until their time: the demo stays fresh."""

_INCIDENTS = ("error_new", "conversion_drop", "ai_latency", "rage_clicks", "log_new", "csp_domain")


def furnish(workspace: Workspace, product: Product) -> None:
    """Load a product's tables, metrics and annotations."""
    for events, logs in product.chunks():
        load(workspace, events)
        load(workspace, logs, table="logs", time="timestamp", append=True)
    for name, metric in product.metrics.items():
        Metrics(workspace).save(name, **vars(metric))
    for annotation in product.annotations:
        Objects(workspace, "annotation").save(annotation.text, **vars(annotation))


def demo(path: Path, clock: TimeLike | None, progress: Callable[[float, float], None]) -> Workspace:
    """Make the demo at `path`, unless it is there already."""
    workspace = Workspace.create(path, now=clock)
    label, now = workspace.root / LABEL, workspace.now()
    if label.exists():
        return workspace
    if Data(workspace).reader().catalog.tables:
        raise RefusedError(f"{workspace.root} holds data already. Give the demo a new folder.")
    copy_notebooks(workspace)
    product = generate(
        end=now,
        zone=workspace.zone.key,
        audience="consumer",
        incidents=_INCIDENTS,
        size=EVENTS,
        incident_days=DAYS_PLAYED + 0.5,
        calm_days=CALM_DAYS,
    )
    furnish(workspace, product)
    label.write_text(_truth(product), encoding="utf-8")
    Fleet(_at(workspace, now - timedelta(days=DAYS_PLAYED))).sync()
    for day in range(1, DAYS_PLAYED + 1):
        progress(day, DAYS_PLAYED + 1)
        Scheduler(_at(workspace, now - timedelta(days=DAYS_PLAYED - day))).tick()
    return workspace


def _at(workspace: Workspace, moment: datetime) -> Workspace:
    return replace(workspace, clock=Clock(moment))


def _truth(product: Product) -> str:
    lines = ["# Synthetic data", "", "Every row in this workspace is generated. None is real."]
    for title, planted in (("Planted incidents", product.incidents), ("Decoys", product.decoys)):
        lines += ["", f"## {title}", ""]
        lines += [f"- From {one.start:%Y-%m-%d %H:%M} UTC, {one.description}" for one in planted]
    return "\n".join(lines) + "\n"

"""How fast the lab's slider redraws and a large inbox opens, in JupyterLab under Chromium.

    python benchmarks/widgets.py [--events 5000000] [--reports 10000]

The slider is timed from the key press to the frame that shows the new chart, and the inbox from
running its cell to the frame that shows its rows. The CPU time of the kernel and of the page
is given too, since it holds on a busy machine.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import duckdb
from common import add_reports

import scoutbench as sb
from scoutbench import widgets

sys.path.insert(0, str(Path(__file__).parent.parent))  # for the tests' browser driver
from tests.browser import driver
from tests.helpers import NOW

SLIDER_MS, INBOX_MS = 150, 1000
STEPS = 15
DRAFT = {"bucket": "1h", "dimensions": ["browser"]}

_EVENTS = """
select timestamptz '{now}' - to_microseconds((hash(i) % (140 * 86400e6)::ubigint)::bigint)
        as timestamp,
    'event ' || i % 20 as event, 'user ' || hash(i, 1) % 50000 as distinct_id,
    ['Chrome', 'Safari', 'Firefox', 'Edge', 'Opera'][1 + (hash(i, 2) % 5)::int] as browser
from range({events}) as rows(i)
"""
_SLIDE = """handle => new Promise(done => {
    const start = performance.now();
    const painted = () => requestAnimationFrame(() => done(performance.now() - start));
    document.addEventListener("sb-drawn", painted, { once: true });
    handle.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
})"""
_OPEN = """() => new Promise(done => {
    const start = performance.now(), book = jupyterapp.shell.currentWidget;
    book.content.activeCellIndex = 1;
    const before = book.node.querySelector(".sb-pager");
    jupyterapp.commands.execute("notebook:run-cell");
    const look = () => requestAnimationFrame(() => {
        const pager = book.node.querySelector(".sb-pager");
        pager && pager !== before ? done(performance.now() - start) : look();
    });
    look();
})"""


def furnish(folder: Path, events: int, reports: int) -> sb.Workbench:
    bench = sb.init(folder / "workspace", fleet=False, now=NOW)
    rows = _EVENTS.format(now=NOW.isoformat(), events=events)
    duckdb.sql(rows).write_parquet(str(folder / "events.parquet"))
    bench.load(folder / "events.parquet", append=True)
    add_reports(bench, reports, [f"scout-{number}" for number in range(14)])
    return bench


def cpu_ms(action: Callable[[], object]) -> float:
    start = time.process_time()
    action()
    return 1000 * (time.process_time() - start)


def in_kernel(bench: sb.Workbench) -> None:
    slider = widgets.Lab(bench, parameters=DRAFT).form.controls["sensitivity"]
    steps = [cpu_ms(lambda: setattr(slider, "value", slider.value + 0.05)) for _ in range(STEPS)]
    say("slider, CPU in the kernel", steps, SLIDER_MS)
    say(
        "inbox, CPU in the kernel",
        [cpu_ms(lambda: widgets.Inbox(bench)) for _ in range(5)],
        INBOX_MS,
    )


def in_browser(bench: sb.Workbench, folder: Path) -> None:
    opening = (
        "import scoutbench as sb\nfrom scoutbench.widgets import Inbox, Lab\n"
        f"bench = sb.open(now={NOW.isoformat()!r})"
    )
    with driver.chromium() as browser, driver.jupyterlab(browser, folder, folder) as lab:
        book = lab.run(bench.workspace, opening, f"Lab(bench, parameters={DRAFT})", name="slider")
        book.locator(".sb-plot svg").wait_for()
        handle = book.get_by_role("slider").element_handle()
        on_page(lab.page, "slider", lambda: handle.evaluate(_SLIDE), STEPS, SLIDER_MS)
        lab.run(bench.workspace, opening, "Inbox(bench)").locator(".sb-pager").wait_for()
        on_page(lab.page, "inbox", lambda: lab.page.evaluate(_OPEN), 5, INBOX_MS)


def on_page(page: Any, what: str, act: Callable[[], float], repeats: int, target: float) -> None:
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(1000 * m["value"] for m in metrics if m["name"] == "TaskDuration")

    elapsed, used = [], []
    for _ in range(repeats):
        before = busy()
        elapsed.append(act())
        used.append(busy() - before)
    say(f"{what}, CPU in the page", used, target)
    say(f"{what}, from end to end", elapsed, target)


def say(what: str, times: list[float], target: float) -> None:
    typical = median(times)
    print(
        f"{what:28} median {typical:5.0f} ms ({min(times):.0f} to {max(times):.0f}), "
        f"{typical / target:.2f} of the {target:,} ms target",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=5_000_000)
    parser.add_argument("--reports", type=int, default=10_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        bench = furnish(Path(name), options.events, options.reports)
        print(f"{options.events:,} events, hourly, split 5 ways; {options.reports:,} reports")
        in_kernel(bench)
        if reason := driver.why_not():
            print(reason)
        else:
            in_browser(bench, Path(name))


if __name__ == "__main__":
    main()

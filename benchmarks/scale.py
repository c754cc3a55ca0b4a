"""The main features through every face, at a usual size and at ten times that.

    python benchmarks/scale.py [--only runs reports] [--cpu] [--keep FOLDER]

One thing grows at a time. A cell gives the milliseconds at the usual size, those at ten times it,
and their ratio. A command is a new process each time. Python, the widgets (their kernel side) and
MCP (a client of a server in this process) are warm, as in a session. Quick calls are the best of
three. `--cpu` counts the CPU time of every process instead, which holds on a busy machine.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import duckdb
from anyio.from_thread import start_blocking_portal
from common import HOUR, add_light_scout, add_past_runs, add_reports, cpu_seconds
from mcp import Client

import scoutbench as sb
from scoutbench import widgets
from scoutbench.domain.memory import new_entry
from scoutbench.domain.records import to_json
from scoutbench.mcp.desk import Desk
from scoutbench.mcp.scopes import SCOPES
from scoutbench.mcp.server import make_server

NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)
FACES = ("Python", "CLI", "widget", "MCP")
QUICK_SECONDS = 0.5
QUERY = (
    "select properties.segment, count(*) from events "
    "where timestamp >= now() - interval 7 day group by all order by all"
)
WATCHED = {"dimensions": ["properties.segment"]}
REPORT = f"{0:012x}"

# What grows: its usual size, and the features that it could slow.
GROWTH = {
    "events": (300_000, "load, sql, profile, watch, drivers, light run, anomaly run"),
    "properties": (30, "load, sql, profile, schema, light run"),
    "segments": (20, "watch, drivers, anomaly run"),
    "scouts": (10, "idle tick, scouts, health, light run"),
    "runs": (10_000, "idle tick, runs, health, light run, backtest"),
    "reports": (1_000, "idle tick, inbox, report, health, light run, backtest"),
    "memory": (1_000, "memory, light run, backtest"),
    "slots": (24, "backtest"),
    "variants": (1, "trial, trial's result"),
}
USUAL = {name: size for name, (size, _) in GROWTH.items()}

# Ten weeks. Each event has a segment, and three of the other properties.
_EVENTS = """
select md5(i::varchar) as uuid,
    $now - to_microseconds((hash(i) % (70 * 86400e6)::ubigint)::bigint) as timestamp,
    if(i % 20 = 0, '$exception', 'event ' || i % 20) as event,
    'user ' || hash(i, 1) % 50000 as distinct_id,
    json_object(
        'segment', 's' || hash(i, 2) % $segments,
        'text ' || hash(i, 3) % ($properties // 3), 'value ' || hash(i, 4) % 8,
        'number ' || hash(i, 5) % ($properties // 3), hash(i, 6) % 1000,
        'flag ' || hash(i, 7) % ($properties // 3), i % 2 = 0
    ) as properties
from range($events) as rows(i)
"""


def furnish(folder, size):
    folder.mkdir(parents=True)
    values = {name: size[name] for name in ("events", "segments", "properties")}
    rows = duckdb.sql(_EVENTS, params=values | {"now": NOW})
    rows.write_parquet(str(folder / "events.parquet"))
    bench = sb.init(folder / "workspace", fleet=False, now=NOW)
    bench.load(folder / "events.parquet")
    names = ["light", *(f"other-{number}" for number in range(size["scouts"] - 2))]
    for name in names:
        add_light_scout(bench, name)
    bench.scouts.create("anomaly", source="anomaly", parameters=WATCHED)
    bench.rubrics.adopt("light")
    bench.tick()
    add_past_runs(bench, size["runs"])
    add_reports(bench, size["reports"], names)
    keys = (f"pattern:{names[n % len(names)]}:{n}" for n in range(size["memory"]))
    with bench.workspace.store.transaction() as db:
        db.insert(*(new_entry(key, "As usual. " * 20, "light", NOW, None) for key in keys))


@dataclass
class Faces:
    """Each method makes a call that can be timed, and that fails if the face reports an error."""

    bench: sb.Workbench
    call_tool: object

    def command(self, *arguments):
        program = Path(sys.executable).with_name("scoutbench")
        line = [program, "-C", self.bench.workspace.root, "--now", NOW.isoformat(), *arguments]
        return partial(subprocess.run, line, check=True, capture_output=True)

    def panel(self, kind, **options):
        def show():
            panel = getattr(widgets, kind)(self.bench, **options)
            assert not panel.body.error, panel.body.error

        return show

    def tool(self, tool, /, **arguments):
        def call():
            result = self.call_tool(tool, arguments)
            assert not result.is_error, result.content[0].text

        return call


@contextmanager
def opened(folder, size):
    if not folder.exists():
        furnish(folder, size)
    bench = sb.open(folder / "workspace", now=NOW)
    desk = Desk(bench.workspace, SCOPES)
    client = Client(make_server(desk, wait_seconds=600))
    with (
        closing(desk.jobs),
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(client),
    ):
        yield features(Faces(bench, partial(portal.call, client.call_tool)), folder, size)


def features(faces, folder, size):
    """For each feature, its call through each of FACES; None where that face lacks it."""
    bench, command, panel, tool = faces.bench, faces.command, faces.panel, faces.tool
    past = {"start": (NOW - size["slots"] * HOUR).isoformat(), "end": NOW.isoformat()}
    period = ("--from", past["start"], "--to", past["end"])
    variants = [{"label": f"v{n}", "parameters": {"limit": n + 9}} for n in range(size["variants"])]
    (folder / "variants.json").write_text(to_json(variants))

    def load():
        with tempfile.TemporaryDirectory(dir=folder) as root:
            sb.init(root, fleet=False, now=NOW).load(folder / "events.parquet")

    def runs_of(name):
        def run():
            assert (result := bench.scouts.run(name)).status == "ok", result

        return run, command("run", name), None, tool("scout-run", name=name)

    def on_trial(make):
        return lambda: make(bench.trials.list()[0].id)()

    return {
        "load": (load, None, None, None),
        "sql": (
            partial(bench.sql, QUERY),
            command("sql", QUERY),
            None,
            tool("execute-sql", query=QUERY),
        ),
        "profile": (bench.profile, command("profile"), panel("Start"), tool("data-profile")),
        "schema": (
            partial(bench.schema, "event 1"),
            command("schema", "event 1"),
            panel("Explore"),
            tool("data-schema", name="event 1"),
        ),
        "watch": (
            lambda: bench.watch(**WATCHED).episodes,
            None,
            panel("Lab", parameters=WATCHED),
            None,
        ),
        "drivers": (partial(bench.drivers, **WATCHED), None, None, tool("data-drivers", **WATCHED)),
        "light run": runs_of("light"),
        "anomaly run": runs_of("anomaly"),
        "idle tick": (bench.tick, command("tick"), None, None),
        "scouts": (bench.scouts.list, command("scouts"), None, tool("scout-config-list")),
        "health": (bench.health, command("health"), panel("Fleet"), tool("scout-health")),
        "runs": (
            bench.runs.list,
            command("runs"),
            panel("Fleet", scout="light"),
            tool("scout-run-list"),
        ),
        "inbox": (bench.inbox.headlines, command("inbox"), panel("Inbox"), tool("inbox-list")),
        "report": (
            partial(bench.inbox.open, REPORT),
            command("show", REPORT),
            panel("Inbox", report=REPORT),
            tool("inbox-get", id=REPORT),
        ),
        "memory": (
            partial(bench.memory.search, "light:99"),
            command("memory", "search", "light:99"),
            None,
            tool("scout-memory-search", words="light:99"),
        ),
        "backtest": (
            partial(bench.backtest, "light", **past),
            command("backtest", "light", *period),
            None,
            tool("scout-backtest", name="light", **past),
        ),
        "trial": (
            partial(bench.trials.run, "light", variants, probes=0, **past),
            command(
                *("trial", "run", "light", "--probes", "0", *period),
                *("--variants", folder / "variants.json"),
            ),
            None,
            tool("scout-trial-start", name="light", variants=variants, probes=0, **past),
        ),
        "trial's result": (
            on_trial(lambda trial: lambda: bench.trials.get(trial).sentence),
            on_trial(lambda trial: command("trial", "show", trial)),
            on_trial(lambda trial: panel("Trials", trial=trial)),
            on_trial(lambda trial: tool("scout-trial-get", id=trial)),
        ),
    }


def milliseconds(call, clock):
    times = []
    while len(times) < 3 and sum(times) < QUICK_SECONDS:
        began = clock()
        call()
        times.append(clock() - began)
    return max(min(times) * 1000, 1)


def measure(folder, names, clock):
    print(f"{'':16}{''.join(f'{face:>20}' for face in FACES)}")
    at_usual = {}
    with ExitStack() as stack:
        usual = stack.enter_context(opened(folder / "usual", USUAL))
        for name in names:
            size, timed = GROWTH[name]
            print(f"{name}: {size:,} and {size * 10:,}")
            with opened(folder / name, USUAL | {name: size * 10}) as large:
                for feature in timed.split(", "):
                    if feature not in at_usual:
                        usual[feature][0]()  # what it imports is no part of the time
                        at_usual[feature] = [f and milliseconds(f, clock) for f in usual[feature]]
                    at_large = [call and milliseconds(call, clock) for call in large[feature]]
                    cells = (
                        f"{before:8.0f}{after:6.0f}{after / before:5.1f}x" if before else ""
                        for before, after in zip(at_usual[feature], at_large, strict=True)
                    )
                    print(f"  {feature:14}{''.join(f'{c:20}' for c in cells)}".rstrip(), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=GROWTH, default=list(GROWTH))
    parser.add_argument("--cpu", action="store_true", help="count CPU time, not elapsed time")
    parser.add_argument("--keep", type=Path, help="keep the workspaces here, or reuse them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        clock = cpu_seconds if options.cpu else time.perf_counter
        measure(options.keep or Path(scratch), options.only, clock)


if __name__ == "__main__":
    main()

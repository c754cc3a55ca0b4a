"""The processes of the soak, and their killer: `python -m tests.schedule.soak WORKSPACE KILLS`.

It imports everything and uses nothing, so each victim is a cheap fork. A victim prints a line for
each write that it was told had been saved. One in fifty runs the real notebook; the others build
the same outcome themselves, which spares starting an engine for every kill.
"""

import os
import random
import signal
import sys
import time
import traceback
from contextlib import suppress
from datetime import timedelta
from importlib import import_module

import duckdb
import psutil

import scoutbench as sb
from scoutbench.domain.effects import Effects, Output
from scoutbench.domain.memory import Entry
from scoutbench.domain.records import new_id
from scoutbench.domain.runs import Outcome, Ticket
from scoutbench.domain.validation import adapter
from scoutbench.errors import BusyError
from scoutbench.schedule.tick import Tick
from scoutbench.store import store
from scoutbench.workspace import Workspace
from tests.helpers import NOW, finding

NOTEBOOK = """
count = int(run.recall(f"pattern:count:{run.scout}") or 0) + 1
run.report(key=str(count), title="Problem", summary="It broke.", evidence=["Seen."])
run.record([{"count": count}])
run.remember(f"pattern:count:{run.scout}", str(count))
"""
CPU_SECONDS = (0.03, 0.17)
"""How much work a victim gets done: from barely connected to a tick or two."""
STARTED = time.monotonic()


def scripted(request, _notebook):
    """What NOTEBOOK gives."""
    ticket, key = request.ticket, f"pattern:count:{request.ticket.scout}"
    count = int(request.memory[key].content) + 1 if key in request.memory else 1
    now, run = ticket.now, {"run_id": ticket.id, "scout": ticket.scout, "subject": None}
    entry = Entry(key=key, content=str(count), author="a", created_at=now, updated_at=now)
    effects = Effects(
        reports=[finding(str(count), until=now)],
        records=[Output(id=new_id(), payload={"count": count}, created_at=now, **run)],
        memory={key: entry},
    )
    return Outcome(ticket=ticket, status="ok", effects=effects)


def acknowledge(kind, identity):
    os.write(1, f"{kind} {identity}\n".encode())


def tick(bench, executor=scripted):
    bench.workspace.clock.fixed = NOW + timedelta(hours=5 * (time.monotonic() - STARTED))
    tick = Tick(
        workspace=bench.workspace, executor=executor, on_run=lambda run: acknowledge("run", run.id)
    )
    for trouble in tick.run().troubles.values():
        assert "is open in" in trouble, trouble


def real_tick(bench):
    tick(bench, None)


def write(bench):
    acknowledge("note", bench.notes.add("A note.", audience="pipeline:report-research").id)
    time.sleep(0.2)


def intrude(bench):
    """Somebody's own DuckDB client, which takes none of our locks."""
    time.sleep(random.uniform(0, 0.8))
    path, read_only = bench.workspace.store.path, random.random() < 0.5
    with suppress(duckdb.IOException), duckdb.connect(path, read_only=read_only) as connection:
        connection.sql("select count(*) from runs").fetchall()
        time.sleep(0.05)


def start(role, root):
    """A process that plays `role` for ever, and the CPU time at which it is to be killed."""
    if pid := os.fork():
        # Waiting for a notebook costs its supervisor next to no CPU time.
        allowance = random.uniform(*CPU_SECONDS) + 0.2 * (role is real_tick)
        return role, psutil.Process(pid), allowance
    try:
        bench = sb.Workbench(Workspace.find(root, NOW))
        while os.getppid() == KILLER:
            with suppress(BusyError):
                role(bench)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def kill(process):
    process.send_signal(signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL


def main(root, kills):
    for module in ("running.live", "schedule.due", "schedule.posture", "patrol.work"):
        import_module(f"scoutbench.{module}")
    for model in (Outcome, Ticket):
        adapter(model)
    store.FOREIGN_WAIT_SECONDS = 0  # so that a short intrusion sends outcomes to the spool
    victims = [start(role, root) for role in (tick, tick, write, intrude)]
    try:
        while kills:
            time.sleep(0.01)
            for place, (role, process, allowance) in enumerate(victims):
                assert process.status() != psutil.STATUS_ZOMBIE, f"{role.__name__} has crashed"
                if kills and sum(process.cpu_times()[:2]) >= allowance:
                    kill(process)
                    kills -= 1
                    ticker = real_tick if kills % 50 == 25 else tick
                    victims[place] = start(ticker if role in (tick, real_tick) else role, root)
    finally:
        for _, process, _ in victims:
            with suppress(psutil.NoSuchProcess):
                process.kill()
                process.wait()


if __name__ == "__main__":
    KILLER = os.getpid()
    main(sys.argv[1], int(sys.argv[2]))

import os
import queue
import signal
import subprocess
import sys
import threading
import time

from scoutbench.settings import FILE_NAME
from tests.helpers import HOUR, NOW, make_scout, set_clock
from tests.receivers import SlackServer

WAITS = """
import pathlib, time
pathlib.Path("started").touch()
while not pathlib.Path("release").exists():
    time.sleep(0.02)
"""
REPORTS = "run.report(key=str(run.now), title='Broken', summary='It is.', evidence=['Seen.'])"


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_signal_lets_the_run_in_hand_finish(bench):
    make_scout(bench, "s", WAITS)
    folder, root = bench.workspace.skills / "s", bench.workspace.root
    command = [sys.executable, "-m", "scoutbench", "-C", root, "--now", str(NOW), "serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, process_group=0) as server:
        try:
            until((folder / "started").exists)
            os.killpg(server.pid, signal.SIGINT)  # as Ctrl-C does, to its whole group
        finally:
            (folder / "release").touch()
        output, _ = server.communicate(timeout=120)
    assert server.returncode == 0
    assert "s: ok." in output
    assert bench.health().scheduler.state == "stopped"


def test_slots_and_delivery_go_on_beside_a_long_run_and_a_spoilt_settings_file(bench, monkeypatch):
    stop, ticks = threading.Event(), queue.Queue()
    with SlackServer() as slack:
        bench = slack.connect(bench, monkeypatch)
        make_scout(bench, "long", WAITS)
        options = {"every": 0.2, "on_tick": ticks.put}
        server = threading.Thread(target=bench.scheduler.serve, args=[stop], kwargs=options)
        server.start()
        try:
            until((bench.workspace.skills / "long" / "started").exists)
            make_scout(bench, "s", REPORTS, run_interval_minutes=60, output_destinations="slack")
            until(lambda: len(slack.posts) == 1)
            (bench.workspace.root / FILE_NAME).write_text("timezone = ")
            set_clock(bench, NOW + HOUR)
            until(lambda: len(bench.runs.list()) == 2)
            until(lambda: "settings" in ticks.get(timeout=120).troubles)
        finally:
            (bench.workspace.skills / "long" / "release").touch()
            stop.set()
            server.join()
    assert [(r.scout, r.status) for r in bench.runs.list()] == [
        ("s", "ok"),
        ("long", "ok"),
        ("s", "ok"),
    ]

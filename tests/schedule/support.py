"""Ticks whose runs are scripted, for rules that take many runs to show."""

from scoutbench.domain.effects import Effects
from scoutbench.domain.runs import Outcome
from scoutbench.schedule.tick import Tick
from scoutbench.settings import FILE_NAME
from scoutbench.workbench import open as open_bench
from tests.helpers import set_clock


def quiet(request, _notebook=None):
    return Outcome(ticket=request.ticket, status="ok")


def failing(request, _notebook=None):
    return Outcome(ticket=request.ticket, status="failed", summary="It broke.")


def doing(**effects):
    return lambda request, _: Outcome(
        ticket=request.ticket, status="ok", effects=Effects(**effects)
    )


def tick(bench, now=None, executor=quiet):
    if now:
        set_clock(bench, now)
    result = Tick(workspace=bench.workspace, executor=executor).run()
    assert result.troubles == {}
    return result


def with_settings(bench, toml):
    with (bench.workspace.root / FILE_NAME).open("a") as file:
        file.write(f"\n{toml}\n")
    return open_bench(bench.workspace.root, now=bench.workspace.clock.fixed)

"""Scouts that a scripted model runs."""

import json
import re
from dataclasses import replace
from functools import partial

from scoutbench.ledger.commit import commit
from scoutbench.ledger.request import current_request
from scoutbench.running.engine.stop import Stop
from scoutbench.running.session import RunSession
from scoutbench.running.supervisor import _answer
from scoutbench.skills import Skill
from tests.helpers import HOUR, NOW, events
from tests.models import call

BODY = "Watch `$exception` events.\n\n  Keep   this spacing, and {these} <b>marks</b>."
COUNT = "select count(*) as errors from events where event = '$exception'"
FINISH = call("finish", summary="Looked.")


def load_errors(bench):
    """37 exceptions in the last two hours."""
    bench.load(events((NOW - HOUR - n * HOUR / 60 for n in range(37)), "$exception"))
    return bench


def manifest(name, body=BODY, tools="emit_report edit_report"):
    return (
        f"---\nname: {name}\ndescription: Watches errors.\nallowed-tools: {tools}\n---\n\n{body}\n"
    )


def model_scout(bench, name="errors", *, tools="emit_report edit_report", files=None, **settings):
    skill = Skill.of(name, {"SKILL.md": manifest(name, tools=tools), **(files or {})})
    return bench.scouts.create(name, source=skill, settings=settings)


def report(**changes):
    usual = {"key": "errors", "title": "37 exceptions", "summary": "Checkout is failing."}
    return call(
        "emit_report", **usual | {"evidence": [{"text": "Seen.", "result": "r1"}]} | changes
    )


def play(bench, name="errors", work=lambda run: run.delegate(), ticket=None, **request):
    """Run and commit in this process, where the model's client is already imported."""
    workspace, scouts = bench.workspace, bench.scouts
    usual = current_request(workspace, scouts.get(name), scouts.skill(name), "manual")
    ticket = replace(usual.ticket, **{"dry_run": False} | (ticket or {}))
    session = RunSession(replace(usual, ticket=ticket, **request))
    session.start(partial(_answer, workspace.store, session))
    try:
        work(RunSession.active)
    except Stop:
        outcome = session.finish()
    except AssertionError:
        session.finish()
        raise
    except Exception as error:
        outcome = replace(session.fail(error), error=str(error))
    else:
        outcome = session.finish()
    return commit(workspace.store, outcome, workspace.root)


def data(result):
    """What a tool's result holds between its tags."""
    result = json.loads(result)["error"] if result.startswith("{") else result
    return json.loads(
        re.fullmatch(r'<untrusted source="\w+">\n(.*)\n</untrusted>', result, re.S)[1]
    )


def results(server):
    return server.asked[-1].results

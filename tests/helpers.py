"""Small scouts and small tables for tests."""

from datetime import UTC, datetime, timedelta
from textwrap import dedent

import polars as pl

from scoutbench.domain.effects import Effects
from scoutbench.domain.records import new_id
from scoutbench.domain.reports import Finding
from scoutbench.domain.runs import Outcome, Ticket
from scoutbench.ledger.commit import commit
from scoutbench.skills import Skill
from scoutbench.skills.notebook import dump_notebook, new_notebook

NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def skill(*cells, parameters=None, frontmatter=""):
    """A skill whose notebook has `sb` and `run` ready before these cells."""
    head = [("code", dedent(parameters), ["parameters"])] if parameters else []
    sources = ["import scoutbench as sb\nrun = sb.current_run()", *cells]
    notebook = new_notebook([*head, *(("code", dedent(source), []) for source in sources)])
    manifest = f"---\nname: test\ndescription: A test scout.\n{frontmatter}\n---\n\nWatch.\n"
    return Skill.of("test", {"SKILL.md": manifest, "scout.ipynb": dump_notebook(notebook)})


def make_scout(bench, name, *cells, parameters=None, frontmatter="", **settings):
    source = skill(*cells, parameters=parameters, frontmatter=frontmatter)
    return bench.scouts.create(name, source=source, settings=settings)


def set_clock(bench, now):
    bench.workspace.clock.fixed = bench.workspace.time(now)


def events(times, event="$pageview", **columns):
    """One event at each time, each from another person."""
    times = list(times)
    users = [f"u{index}" for index in range(len(times))]
    return pl.DataFrame(
        {"timestamp": times, "event": [event] * len(times), "distinct_id": users, **columns}
    )


def finding(key="k", **fields):
    defaults = {"title": f"Problem {key}", "summary": "It broke.", "evidence": [{"text": "Seen."}]}
    return Finding(key=key, **defaults | fields)


def commit_run(bench, *reports, scout="s", now=None, status="ok", effects=None, **ticket):
    """Commit the outcome of a run that made these findings, without executing a notebook."""
    now = now or bench.workspace.now()
    dated = [
        Finding(**vars(r) | {"until": r.until or now}) if isinstance(r, Finding) else r
        for r in reports
    ]
    ticket = {"id": new_id(), "since": now - DAY, "triggered_by": "manual", **ticket}
    outcome = Outcome(
        ticket=Ticket(scout=scout, now=now, **ticket),
        status=status,
        effects=effects or Effects(reports=dated),
    )
    return commit(bench.workspace.store, outcome, bench.workspace.root)

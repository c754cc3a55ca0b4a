"""What the speed benchmarks share: a light scout, a long past, and the cost of every process."""

import time
from contextlib import suppress
from datetime import timedelta

import psutil

from scoutbench.domain.reports import Report
from scoutbench.skills import Skill
from scoutbench.skills.notebook import dump_notebook, new_notebook

HOUR = timedelta(hours=1)
_LIGHT = [
    "limit = 500",
    "import scoutbench as sb\nrun = sb.current_run()",
    'counts = run.sql("select event, count(*) as n from events where timestamp >= $since'
    ' group by 1 order by 1")\ncounts',
    'errors = counts.filter(event="$exception")["n"].sum()\nprint(errors, "errors")',
    'run.remember("pattern:errors:last", str(errors))',
    'if errors > limit:\n    run.report(key="errors", title="Errors", summary="Many.",'
    " evidence=[run.evidence(counts)])",
]


def add_light_scout(bench, name="light", minutes=60):
    """One query, one memory entry, and a report if there are more errors than `limit`."""
    cells = [("code", cell, [] if n else ["parameters"]) for n, cell in enumerate(_LIGHT)]
    manifest = "---\nname: light\ndescription: Counts errors.\n---\n\nCount errors.\n"
    files = {"SKILL.md": manifest, "scout.ipynb": dump_notebook(new_notebook(cells))}
    settings = {"run_interval_minutes": minutes}
    return bench.scouts.create(name, source=Skill.of("light", files), settings=settings)


def add_past_runs(bench, count):
    """Copies of a run that has been made, one for each minute before it."""
    with bench.workspace.store.transaction() as db:
        db.execute(
            "insert into runs select run.* replace (md5(n::varchar)[:12] as id, null as notebook, "
            'run."now" - to_minutes($1 - n) as "now") from (from runs limit 1) run, range($1) t(n)',
            count,
        )


def add_reports(bench, count, scouts):
    """Open reports, one for each hour before now."""
    now = bench.workspace.now()
    reports = (
        Report(
            id=f"{number:012x}",
            key=str(number),
            scout=scouts[number % len(scouts)],
            status="ready",
            priority=f"P{number % 4}",
            title=f"Checkout errors in segment {number} rose to 120, against 14 expected",
            summary="It left its usual range. " * 20,
            evidence=[{"text": "Seen.", "rows": [{"observed": 120, "expected": 14}] * 20}],
            **dict.fromkeys(("created_at", "updated_at", "last_seen_at"), now - number * HOUR),
        )
        for number in range(count)
    )
    with bench.workspace.store.transaction() as db:
        db.insert(*reports)
        db.execute(
            "insert into problems by name "
            "select scout, key, id as report_id, priority, segments from reports"
        )


def total(read):
    """A figure summed over this process and all below it."""
    figures, me = [], psutil.Process()
    for process in (me, *me.children(recursive=True)):
        with suppress(psutil.Error):
            figures.append(read(process))
    return sum(figures)


def cpu_seconds():
    # The system counts in hundredths of a second, which is too coarse for this process's own calls.
    own = sum(psutil.Process().cpu_times()[:2])
    return total(lambda process: sum(process.cpu_times()[:4])) - own + time.process_time()

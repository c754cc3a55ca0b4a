"""Write a small workspace with something of every kind in it, for a new database format.

    python -m tests.stored.make

Run it once, when the format is released. A zip that exists is never written again.
"""

import json
import tempfile
import zipfile
from pathlib import Path

import scoutbench as sb
from scoutbench.domain.records import plain
from scoutbench.store.migrate import MIGRATIONS, steps
from tests.helpers import DAY, HOUR, NOW, events, make_scout, set_clock

CONTENTS = "contents.json"

SETTINGS = """
timezone = "Europe/Berlin"

[destinations.hook]
type = "webhook"
url_env = "STORED_HOOK_URL"
secret_env = "STORED_HOOK_SECRET"

[distill]
observe = true
draft_on_request = true

[sources.incoming]
kind = "drop"
path = "incoming"
table = "orders"
time = "placed"
"""

SCOUT = """
rows = run.sql("select properties.plan, count(*) as n from events group by all order by 1")
for plan, n in rows.rows():
    if n >= least:
        run.report(key=plan, title=f"{n} on {plan}", summary="Größe", evidence=[rows], magnitude=n)
run.remember("pattern:plans:seen", str(len(rows)))
run.record([{"plans": len(rows)}], subject="all")
"""

TRACE = {
    "intent": "Publish the release notes",
    "steps": [{"tool": "list_pull_requests", "ok": True}, {"tool": "post_message", "ok": True}],
    "answer": "Published.",
    "feedback": ["like"],
}


def contents(bench):
    """Every row of the state and of the data, by table."""
    with bench.workspace.store.read() as db:
        names = [row["name"] for row in db.rows("show tables")]
        state = {name: db.rows(f"from {name}") for name in names if name != "migrations"}
    # Not through `bench.sql`, whose queries this workspace observes.
    data = {
        name: bench.data.reader().sql(f"from {name}").to_dicts() for name in ("events", "orders")
    }
    return plain(state | data)


def furnish(root):
    sb.init(root, fleet=False)
    (root / "scoutbench.toml").write_text(SETTINGS)
    (root / "incoming").mkdir()
    (root / "incoming/orders.csv").write_text("placed,total\n2026-02-20 10:00,12.5\n")
    bench = sb.open(root, now=NOW - DAY)
    bench.load(events([NOW - n * 6 * HOUR for n in range(1, 21)], plan=["pro", "free"] * 10))
    schema = {"type": "object"}
    make_scout(bench, "plans", SCOUT, parameters="least = 1", structured_output_schema=schema)
    bench.scouts.configure("plans", output_destinations="hook", tags=["billing"])
    bench.workflows.add("deploy", scout="plans", note="Deploy {event.properties.id}")
    bench.tick()
    bench.workflows.trigger("deploy", {"id": 7}, key="once")

    set_clock(bench, NOW)
    kept, noise = sorted(bench.inbox.list(), key=lambda report: report.key)
    bench.inbox.dismiss(noise.id, "Expected.")
    bench.inbox.rate(kept.id, "useful")
    bench.checks.add(kept.id, "It stops", query="select count(*) from events", lte=0)
    bench.notes.add("Staging is noise.", mute_segment={"$host": "staging"})
    bench.incidents.add("Outage", NOW - 3 * DAY, NOW - 2 * DAY)
    bench.metrics.save("volume", definition="All events.", measure="count(*)")
    bench.views.save("pro", sql="from events where properties.plan = 'pro'")
    bench.annotations.save("release", at=NOW - DAY, text="Release 2")
    bench.recipes.save("total", definition="Events.", query="select count(*) as value from events")
    bench.distill.save(TRACE)
    task = bench.tasks.new("scout", "Why so many?", report=kept.id, anyway=True)
    bench.tasks.declare(task.id, {"price": "Raise it?"})
    bench.rubrics.adopt("plans")
    variants = [{"label": "strict", "parameters": {"least": 100}}]
    trial = bench.trials.run("plans", variants, id="first", start=NOW - 2 * DAY, end=NOW)
    bench.trials.score(
        trial, trial.queue(*bench.rubrics.get("plans").criteria)[0], "memory", "pass"
    )
    return bench


def main():
    target = Path(__file__).with_name(f"format-{max(steps(MIGRATIONS))}.zip")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        rows = contents(furnish(root))
        with zipfile.ZipFile(target, "x", zipfile.ZIP_LZMA) as archive:
            archive.writestr(CONTENTS, json.dumps(rows))
            for path in sorted(root.rglob("*")):
                if path.parent.name != "notebooks" and path.is_file():
                    archive.write(path, path.relative_to(root))
    print(f"Wrote {target}. Empty tables: {[name for name in rows if not rows[name]]}")


if __name__ == "__main__":
    main()

import json
from datetime import timedelta

import pytest

from scoutbench.running.hourly.production import production
from scoutbench.running.owners import reviewers
from tests.helpers import commit_run, events, finding

RULES = """
# Later rules win.
*            @everyone
*.py         @python  # a comment
/docs/*      @writers
billing/     @pay @finance
/web/**/cart @shop
/vendor/
"""


@pytest.mark.parametrize(
    ("path", "owners"),
    [
        ("src/app.py", ["@python"]),
        ("docs/a.md", ["@writers"]),
        ("services/billing/run.py:12", ["@pay", "@finance"]),
        ("https://shop.example/web/a/b/cart/view.js?v=2", ["@shop"]),
        ("/cart/items", ["@shop"]),
        ("billing", ["@pay", "@finance"]),
        ("other/file.txt", ["@everyone"]),
        ("vendor/lib.py", []),
    ],
)
def test_codeowners_gives_the_owners_of_a_file_a_page_or_a_service(tmp_path, path, owners):
    (tmp_path / "CODEOWNERS").write_text(RULES, encoding="utf-8-sig", newline="\r\n")
    assert [one["name"] for one in reviewers({}.get, "s", "e", [path], [tmp_path])] == owners


def test_memory_of_the_entity_comes_before_codeowners_and_of_the_scout_after(tmp_path):
    (tmp_path / "CODEOWNERS").write_text("*.py @python")
    memory = {"reviewer:logs:api": "ops, sre", "reviewer:logs": "on-call"}

    def names(entity, path):
        return [one["name"] for one in reviewers(memory.get, "logs", entity, [path], [tmp_path])]

    assert names("api", "a.py") == ["ops", "sre"]
    assert names("db", "a.py") == ["@python"]
    assert names("db", "a.js") == ["on-call"]


def test_development_traffic_is_left_out_and_lookalikes_are_not(bench):
    real = ["app.acme.com", "acme.dev", "devtools.acme.com", "backstage.io", "app.acme.test", None]
    ours = ["localhost:3000", "127.0.0.1", "Staging.acme.com", "app-dev.acme.com", "a.qa2.acme.io"]
    rows = [{"$host": host} for host in real + ours]
    rows += [{"$current_url": "http://localhost:8000/a"}, {"environment": "staging"}]
    bench.load(events(["2026-03-01T10:00Z"] * len(rows), properties=list(map(json.dumps, rows))))
    reader = bench.data.reader()
    condition = production(reader, reader.catalog.tables["events"], bench.workspace.settings)
    kept = bench.sql(f"select properties.$host from events where {condition}").to_series()
    assert sorted(kept, key=str) == sorted(real, key=str)


@pytest.mark.parametrize(("hours_apart", "reports"), [(3, 1), (30, 2)])
def test_a_cause_is_shared_only_by_findings_that_begin_together(bench, hours_apart, reports):
    now = bench.workspace.now()
    for scout, hours in (("a", 1), ("b", 1 + hours_apart)):
        onset = now - timedelta(hours=hours)
        found = finding(cause="segment:x", cause_within=12, onset=onset, until=now)
        commit_run(bench, found, scout=scout)
    assert len(bench.inbox.list()) == reports

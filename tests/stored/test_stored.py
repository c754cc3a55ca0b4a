"""A workspace of each released format opens whole, and goes on working."""

import json
import zipfile
from pathlib import Path

import pytest

import scoutbench as sb
from scoutbench.store.migrate import MIGRATIONS, steps
from tests.helpers import DAY, NOW, set_clock
from tests.stored.make import CONTENTS, contents


@pytest.fixture(params=steps(MIGRATIONS))
def stored(request, tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name(f"format-{request.param}.zip")) as archive:
        archive.extractall(tmp_path)
    return sb.open(tmp_path, now=NOW)


def test_every_row_is_there(stored, tmp_path):
    """A migration that renames a table or a column must say so here."""
    found = contents(stored)
    for table, rows in json.loads((tmp_path / CONTENTS).read_text()).items():
        columns = rows[0] if rows else ()
        kept = [{column: row[column] for column in columns} for row in found[table]]
        assert sorted(kept, key=repr) == sorted(rows, key=repr), table


def test_it_has_every_table_and_column_of_a_new_workspace(stored, bench):
    """This fails when a released migration is edited, in place of adding the next."""
    query = (
        "select table_name, column_name, data_type from duckdb_columns() "
        "where database_name = current_database() and not internal order by all"
    )
    with stored.workspace.store.read() as old, bench.workspace.store.read() as new:
        assert old.rows(query) == new.rows(query) != []


def test_what_it_holds_can_be_read_and_its_scout_goes_on(stored):
    [report] = stored.inbox.list(scout="plans")
    dossier = stored.inbox.get(report.id)
    assert "Größe" in dossier.page()
    assert Path(dossier.notebook).is_file()
    assert [check.claim for check in dossier.checks] == ["It stops"]
    assert [v.label for v in stored.trials.get("first").variants] == ["baseline", "strict"]
    assert [decision.key for decision in stored.tasks.decisions()] == ["price"]
    assert len(stored.distill.drafts()) == len(stored.recipes.list()) == 1
    assert stored.sql("select count(*) from pro").item() == 10

    set_clock(stored, NOW + DAY)
    run, triggered = stored.tick()
    assert triggered.note == "Deploy 7"
    assert (run.status, run.since) == ("ok", NOW - DAY)
    assert {f["key"]: f["state"] for f in run.findings} == {"free": "covered", "pro": "noise"}

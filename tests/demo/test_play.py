from scoutbench.demo import play
from tests.helpers import events


def test_the_demo_shows_the_fleets_reports_and_is_made_once(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(play, "DAYS_PLAYED", 1)
    monkeypatch.setattr(play, "EVENTS", 80_000)
    folder = tmp_path / "demo"

    first = cli("demo", folder).out

    assert "its 14 scouts filed" in first
    assert "New error" in first
    assert "a new error in" in (folder / play.LABEL).read_text()
    assert cli("demo", folder).out == first


def test_the_demo_refuses_a_workspace_that_holds_data(cli, bench):
    bench.load(events(["2026-03-01T10:00Z"]))
    assert "holds data already" in cli("demo", bench.workspace.root, code=1).err

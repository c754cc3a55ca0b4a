"""What holds for every pattern."""

import re

import polars as pl
import pytest

import scoutbench as sb
from scoutbench import shipped
from scoutbench.authoring.patterns import patterns
from scoutbench.outside import sandbox
from scoutbench.replay.cases import run_cases
from scoutbench.replay.cases.spec import read_cases
from scoutbench.replay.spread import run_replays
from scoutbench.skills import read_skill, write_skill
from tests.helpers import HOUR, NOW, events, skill

FOLDERS = sorted(path.parent for path in shipped.PATTERNS.glob("*/SKILL.md"))
OWN = [pattern.name for pattern in patterns() if (shipped.PATTERNS / pattern.name).is_dir()]


def test_the_list_has_22_and_each_can_start_a_scout(cli, bench):
    listed = cli("patterns", "--json").json
    assert len({pattern["title"] for pattern in listed}) == len(listed) == 22
    for pattern in listed:
        assert pattern["name"] in bench.scouts.templates()
        assert pattern["use_when"]
        assert all(parameter["help"] for parameter in pattern["parameters"]), pattern["name"]
    assert {folder.name for folder in FOLDERS} - set(OWN) == {"sql-series"}


def test_one_pattern_is_explained_and_a_wrong_name_gets_a_hint(cli):
    assert re.search(r"min_firings +3 +fewer in a day", cli("patterns", "triage").out)
    assert "Did you mean 'triage'?" in cli("patterns", "triag", code=1).err


def test_a_workspace_adds_patterns_of_its_own(cli, workspace):
    write_skill(workspace.root / "notebooks/patterns/ours", skill(parameters="n = 1  # how many"))
    assert "ours: Your own\n  A test scout.\n  Parameters: n" in cli("patterns").out


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_pattern_is_short_and_has_both_kinds_of_case(folder):
    pattern = read_skill(folder)
    code = [cell["source"] for cell in pattern.notebook["cells"] if cell["cell_type"] == "code"]
    assert len("\n".join(code).splitlines()) <= 60
    assert {case.expect.reports == 0 for case in read_cases(pattern)} == {True, False}


def test_every_case_passes_and_every_explore_query_runs_on_its_data(tmp_path):
    folders = [f for f in FOLDERS if f.name != "external-tool" or sandbox.available()]
    results = run_cases(folders, keep=tmp_path)
    assert [(r.scout, r.case, r.detail) for r in results if r.status != "passed"] == []
    for folder in folders:
        bench = sb.open(next(tmp_path.glob(f"*/{folder.name}-*")), now="2024-06-05T12:00")
        for query in read_skill(folder).explore_queries:
            bench.sql(query, guarded=True)


def test_without_what_it_needs_a_pattern_says_what_to_set(bench):
    def ends():
        replays = [bench.backtests.plan(bench.backtests.draft(name, name)) for name in OWN]
        return [backtest.runs[0] for backtest in run_replays(replays)]

    for run in ends():
        assert run.status in ("noop", "blocked"), run.summary
        assert re.search("(?i)set |check |--note|no other scout", run.summary), run.summary

    times = [NOW - HOUR * (1 + number) for number in range(5)]
    for table in ("invoices", "issues", "alerts", "accounts", "backlog"):
        bench.load(pl.DataFrame({"timestamp": times, "x": 1}), table=table, time="timestamp")
    names = ("search", "feedback", "signed_up", "$ai_generation", "$feature_flag_called")
    bench.load(pl.concat(events(times, name) for name in names))
    runs = {run.scout: run for run in ends()}
    assert [run.summary for run in runs.values() if run.status == "failed"] == []
    assert runs["zero-results"].status == "blocked"
    assert "Set the parameter `term`" in runs["zero-results"].summary

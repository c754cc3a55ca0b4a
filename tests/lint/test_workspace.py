import shutil

import pytest

import scoutbench as sb
from scoutbench import shipped
from scoutbench.skills import read_skill, write_skill
from tests.helpers import HOUR, NOW, events
from tests.lint.test_files import GOOD, TOKEN, with_code
from tests.models import ModelServer, add_section
from tests.outside.site import Site

SIGNUPS = "event = 'signup' and properties.plan = 'pro'"


def load(bench):
    times = [NOW - number * HOUR for number in range(1, 30)]
    bench.load(events(times, "signup", properties=['{"plan": "pro"}'] * len(times)))
    bench.load(events(times, "$exception", properties=['{"kind": "a"}'] * len(times)))


def querying(sql):
    return with_code(f"import scoutbench as sb\nrun = sb.current_run()\nrun.sql({sql!r})")


def counting(condition):
    return querying(f"select count(*) from events where {condition}")


def exploring(sql):
    body = GOOD.body.replace("## Memory", f"```sql\n{sql}\n```\n\n## Memory")
    return GOOD.with_body(body).with_files({"scout.ipynb": None})


SCOUTS = {
    "fine": (counting(SIGNUPS), []),
    "misspelt": (counting("event = 'sigup'"), ["error event: Did you mean 'signup'?"]),
    "one-of": (counting("event in ('signup', 'login')"), ["warning event: 'login'"]),
    "excluding": (counting("event != 'login' and properties.plan is null"), []),
    "no-property": (counting("properties.plam = 'pro'"), ["error property: mean 'plan'?"]),
    "elsewhere": (
        counting("event = 'signup' and properties.kind = 'a'"),
        ["warning property: kind"],
    ),
    "fallback": (counting("coalesce(properties.tier, properties.plan) = 'pro'"), []),
    "records": (counting("event = '$scout_structured_output' and properties.output_x = 1"), []),
    "no-table": (querying("select 1 from orders"), ["error query: orders"]),
    "crashes": (with_code("1 / 0"), ["error run: ZeroDivisionError"]),
    "by-model": (exploring("select 1 from events where timestamp >= $since"), []),
    "bad-sql": (exploring("select nope from events"), ["error query: nope"]),
    "reads-files": (exploring("from read_text('scoutbench.toml')"), ["error query: read_text"]),
    "bad-event": (exploring("from events where event = 'login'"), ["error event: 'login'"]),
}


@pytest.fixture(scope="module")
def flaws(tmp_path_factory):
    bench = sb.init(tmp_path_factory.mktemp("lint"), fleet=False, now=NOW)
    load(bench)
    for name, (skill, _) in SCOUTS.items():
        bench.scouts.create(name, source=skill, settings={"enabled": False})
    found = bench.lint()
    assert not bench.runs.list()
    return found


@pytest.mark.parametrize("name", SCOUTS)
def test_what_a_scout_names_is_checked_against_the_data(flaws, name):
    own, expected = [flaw for flaw in flaws if flaw.scout == name], SCOUTS[name][1]
    assert [f"{f.severity} {f.rule}" for f in own] == [e.partition(":")[0] for e in expected], own
    assert all(e.partition(": ")[2] in f.message for e, f in zip(expected, own, strict=True)), own


def test_the_fleet_passes_where_its_surfaces_are_absent_and_covers_its_own_ground(bench):
    load(bench)
    bench.fleet.sync()
    for name, where in (("errors", "event = '$exception'"), ("pro", SIGNUPS)):
        bench.scouts.create(name, source="anomaly", parameters={"where": where})
    [flaw] = bench.lint()
    assert (flaw.scout, flaw.rule) == ("errors", "overlap")
    assert "error-tracking already reads $exception" in flaw.message


def test_scouts_of_one_pattern_overlap_only_when_they_watch_the_same(bench, cli):
    load(bench)
    for name, more in (("a", {}), ("b", {"sensitivity": 2}), ("c", {"measure": "uniq(uuid)"})):
        bench.scouts.create(name, source="anomaly", parameters={"where": SIGNUPS, **more})
    assert [(f["scout"], f["rule"]) for f in cli("lint", "b", "c", "--json").json] == [
        ("b", "overlap")
    ]
    assert "Errors: 0. Warnings: 1." in cli("lint", "b", "--strict", code=1).out


def test_lint_asks_no_model_and_fetches_nothing(bench):
    with ModelServer() as server, Site() as site:
        bench = add_section(server.connect(bench), "network", private=[site.authority])
        head = "import scoutbench as sb\nrun = sb.current_run()\n"
        bench.scouts.create("asks", source=with_code(f"{head}run.investigate('Why?')"))
        bench.scouts.create("gets", source=with_code(f"{head}run.fetch({site.url!r})"))
        assert bench.lint() == []
        assert (server.asked, site.calls) == ([], [])


def test_the_command_checks_configs_stray_folders_and_paths(bench, cli, tmp_path):
    bench.scouts.create("leaky", parameters={"event": TOKEN})
    bench.scouts.create("gone")
    shutil.rmtree(bench.workspace.skills / "gone")
    write_skill(bench.workspace.skills / "stray", read_skill(shipped.STARTER))
    write_skill(bench.workspace.skills / "guide", GOOD.with_files({"scout.ipynb": None}))
    output = cli("lint", "--static", "--json", code=1)
    assert [(flaw["scout"], flaw["rule"]) for flaw in output.json] == [
        ("gone", "frontmatter"),
        ("leaky", "secret"),
        ("stray", "frontmatter"),
    ]
    assert TOKEN not in output.out
    assert cli("lint", "triage", shipped.STARTER).out == "Nothing to fix.\n"
    assert "Did you mean 'leaky'?" in cli("lint", "leaki", code=1).err
    assert "There is no folder" in cli("lint", tmp_path / "nothing", code=1).err

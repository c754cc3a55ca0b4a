import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from scoutbench.errors import InvalidError, RefusedError
from scoutbench.trials.plan import draft
from scoutbench.trials.variants import read_variants
from tests.helpers import DAY, make_scout, set_clock, skill
from tests.models import COST, ModelServer, call
from tests.trials.support import (
    CELL,
    FIRST,
    MONTH,
    PARAMETERS,
    RUSH,
    SLOTS,
    WEEK,
    figures,
    live_state,
    variants,
)

MUTE = variants(mute={"advice": None})
HOSTILE = "<script>alert(1)</script>"


def test_the_keener_variant_wins_on_probes_and_neither_silence_nor_noise_does(shop, cli, tmp_path):
    shop.scouts.configure("orders", enabled=False, emit=False, parameters={"limit": 390})
    listed = variants(**{HOSTILE: {"limit": 115}}, silent={"limit": 9999}, loud={"limit": 0})
    (path := tmp_path / "v.json").write_text(json.dumps(listed))
    before, page = live_state(shop), tmp_path / "trial.html"

    span = "--from", MONTH["start"], "--to", MONTH["end"], "--every", "1d"
    found = cli("trial", "run", "orders", "--variants", path, *span, "--html", page, "--json").json

    assert (found["outcome"], found["winner"]) == ("winner", HOSTILE), found["sentence"]
    baseline, keen, silent, loud = found["variants"]
    assert baseline["label"] == "baseline"
    assert keen["caught"] > 15 > baseline["caught"] > silent["caught"] == 0
    assert loud["caught"] == 1, "what it flags anyway is no catch of a probe"
    assert loud["other_per_week"] == pytest.approx(27 / 4)
    assert "for “loud”" in " ".join(found["caveats"])
    assert silent["score"] == 1
    assert silent["differences"]["rubric"]["estimate"] == 0
    assert silent["criteria"]["evidence"]["not_applicable"] == 28
    assert live_state(shop) == before
    assert "<script" not in page.read_text()
    assert "<svg" in page.read_text()
    assert f"trial apply {found['id']}" in cli("trial", "show", found["id"]).out
    assert "+parameters.limit = 115" in cli("trial", "apply", found["id"]).out


def test_variants_that_are_the_baseline_tie(shop):
    trial = shop.trials.run("orders", variants(same={"limit": 200.0}, also={}), **WEEK)
    assert (trial.outcome, trial.winner) == ("tie", None)
    with pytest.raises(RefusedError, match="Name the variant"):
        shop.trials.apply(trial.id)


def test_a_trial_of_the_present_starts_from_the_live_memory(shop):
    set_clock(shop, RUSH + DAY)
    shop.memory.remember("pattern:orders:seed", "the seed")
    before = live_state(shop)

    trial = shop.trials.run("orders", MUTE, repeats=8)
    once = shop.trials.once("orders", {"parameters": {"limit": 1}})

    first = trial.case(trial.slots("baseline", "mute")[0].first.item)
    assert first.memory == {"pattern:orders:last": "400 after the seed"}
    assert first.summary.startswith("experiment")
    assert trial.winner == "baseline"
    assert "over 8 repeats" in trial.sentence
    assert trial.variants[1].criteria["actionability"].counts.failed == 8
    assert len(once.reports) == 1
    assert live_state(shop) == before


def test_setup_names_what_stands_in_the_way(shop):
    make_scout(shop, "bare", "pass")
    assert "rubric adopt bare" in shop.trials.setup("bare", [{}], **WEEK).blockers[0]
    with pytest.raises(RefusedError, match="rubric adopt bare"):
        shop.trials.run("bare", [{}], **WEEK)
    with pytest.raises(InvalidError, match="'typo'.*limit"):
        shop.trials.run("orders", variants(typo={"limt": 1}), **WEEK)
    with pytest.raises(InvalidError, match="'odd'.*provider:NAME"):
        shop.trials.run("orders", [{"label": "odd", "model": "small"}], **WEEK)
    with pytest.raises(InvalidError, match="limit is 200,000"):
        shop.trials.run("orders", MUTE, **MONTH | {"every": "5m", "repeats": 50})
    ready = shop.trials.setup("orders", MUTE, **MONTH, probes=5, repeats=3)
    assert (ready.ready, ready.runs, ready.incidents, ready.cost_usd) == (True, 198, 6, 0)
    assert not shop.trials.list()


@pytest.mark.parametrize(
    ("watched", "terms", "lever"),
    [
        ({}, {}, (None, None)),
        ({"measure": "avg(amount)"}, {}, (None, "amount")),
        (
            {"measure": "count(*) filter (where amount > 7)", "per": "count(*)"},
            {},
            ("amount > 7", None),
        ),
        ({}, {"plants": [{"kind": "spike", "where": "amount < 3"}]}, ("amount < 3", None)),
    ],
)
def test_probes_move_what_the_scout_watches(shop, watched, terms, lever):
    parameters = {"table": "orders", "bucket": "1d", "direction": "up", **watched}
    shop.scouts.create("watcher", source="anomaly", parameters=parameters)
    probes = draft(
        shop.workspace, "watcher", read_variants([{}]), MONTH | terms | {"probes": 6}
    ).plan.probes
    assert {(probe.where and probe.where.strip(), probe.column) for probe in probes} == {lever}
    assert len({probe.size for probe in probes}) == len({probe.start for probe in probes}) == 6
    assert all(abs(probe.start - RUSH) > DAY for probe in probes)


def test_apply_writes_all_that_was_tested_unless_the_scout_has_moved_on(shop, tmp_path):
    notebook = skill("# reworked", CELL, parameters=PARAMETERS).files["scout.ipynb"]
    (path := tmp_path / "new.ipynb").write_bytes(notebook)
    changes = {"skill_body": "Look harder.\n", "model": "openai:small", "reasoning_effort": "low"}
    variant = {"label": "all", "parameters": {"limit": 150}, "notebook": path, **changes}
    trial = shop.trials.run("orders", [variant, *MUTE], **WEEK | {"end": FIRST + 2 * DAY})
    path.unlink()
    assert trial.variants[1].differences["rubric"].low < -0.9, "one day shows next to nothing"

    config, saved = shop.trials.apply(trial.id, "all"), shop.scouts.skill("orders")

    assert (config.parameters, config.model, config.reasoning_effort) == (
        {"limit": 150},
        "openai:small",
        "low",
    )
    assert (saved.files["scout.ipynb"], saved.body.strip()) == (notebook, "Look harder.")
    with pytest.raises(RefusedError, match="has changed since"):
        shop.trials.apply(trial.id, "mute")
    assert shop.trials.get(trial.id).row.applied == "all"
    shop.versions.rollback("orders", trial.plan.version)
    assert shop.trials.apply(trial.id, "mute").model is None


def logging_scout(shop, log, *cells):
    """It notes each run in a file."""
    note = f"with open({str(log)!r}, 'a') as log: print(run.id, file=log)"
    shop.scouts.save("orders", skill(note, *cells, CELL, parameters=PARAMETERS))


def test_it_resumes_on_frozen_data_without_repeating_a_run(shop, tmp_path):
    logging_scout(shop, log := tmp_path / "log")
    whole = shop.trials.run("orders", MUTE, **WEEK | {"probes": 2})
    log.unlink()
    cancel = Event()

    def stop_early(done, _total):
        if done:
            cancel.set()

    options = {"progress": stop_early, "cancel": cancel, "workers": 1}
    stopped = shop.trials.run("orders", MUTE, id="t", **WEEK | {"probes": 2}, **options)
    assert (stopped.status, stopped.outcome) == ("interrupted", "inconclusive")
    assert "trial resume t" in stopped.sentence
    kept = [outcome.ticket.id for outcome in stopped.folder.outcomes()]
    with (stopped.folder.path / "outcomes.jsonl").open("a") as torn:
        torn.write('\n{"ticket": {"id"')
    shop.load(shop.sql("select * replace (number + 9999 as number) from orders"), table="orders")
    shop.scouts.configure("orders", parameters={"limit": 1})
    shop.rubrics.set("orders", "actionability", enabled=False)

    assert figures(shop.trials.resume("t")) == figures(whole)
    assert kept
    assert all(log.read_text().count(run_id) == 1 for run_id in kept)


def test_two_starts_under_one_id_run_once(shop, tmp_path):
    logging_scout(shop, log := tmp_path / "log")
    with ThreadPoolExecutor() as threads:
        first, second = threads.map(lambda _: shop.trials.run("orders", MUTE, id="t", **WEEK), "ab")
    assert figures(first) == figures(second)
    assert len(log.read_text().split()) == 12
    with pytest.raises(RefusedError, match="other variants"):
        shop.trials.run("orders", variants(other={"limit": 1}), id="t", **WEEK)
    shop.trials.remove("t")
    assert not shop.trials.list()
    assert not first.folder.path.exists()


def test_a_trial_whose_process_was_killed_shows_as_interrupted(shop):
    script = (
        "import os, sys, scoutbench as sb\n"
        "sb.open(sys.argv[1], now='2026-02-05').trials.run("
        "'orders', [{}], id='t', progress=lambda *_: os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", script, shop.workspace.root]).returncode == 9
    assert [row.status for row in shop.trials.list()] == ["interrupted"]
    assert shop.trials.resume("t").status == "done"


def test_a_person_scores_each_distinct_case_once_and_agreement_shows(shop):
    shop.rubrics.set("orders", "useful", pass_condition="It helps.", grader="person")
    shop.rubrics.set("orders", "buggy", pass_condition="-", python="def grade(case): 1 / 0")
    trial = shop.trials.run("orders", [*MUTE, *variants(alike={"limit": 201})], **WEEK)
    items = trial.queue(trial.plan.rubric.criterion("useful"))
    assert len(items) == 2
    assert (trial.variants[0].score, trial.variants[0].coverage) == (1, 11 / 13)
    assert "ZeroDivisionError" in " ".join(trial.caveats)

    for item in items:
        verdict = "pass" if trial.case(item).reports[0].next_step else "fail"
        shop.trials.score(trial.id, item, "useful", "unknown")
        shop.trials.score(trial.id, item, "useful", verdict, "On second thoughts.")
        shop.trials.score(trial.id, item, "actionability", verdict)

    trial = shop.trials.get(trial.id)
    assert [s.criteria["useful"].counts.score for s in trial.variants] == [1, 0, 1]
    [agreed] = trial.comparison.agreements
    assert (agreed["graders"], agreed["agreement"].kappa) == (("rule", "person"), 1)


def test_a_model_grades_within_the_budget_and_its_agreement_with_a_person_shows(shop, cli):
    pytest.importorskip("pydantic_ai")
    shop.rubrics.set("orders", "sound", pass_condition="Sound.", grader="model", scope="runs")
    assert "A model grades" in shop.trials.setup("orders", MUTE, **WEEK).blockers[0]
    with ModelServer() as server:
        shop = server.connect(shop)
        server.policy = lambda _: call(
            "answer", reason="Yes.", quotes=["experiment"], verdict="pass"
        )
        with pytest.raises(RefusedError, match="budget"):
            shop.trials.run("orders", MUTE, **WEEK)

        trial = shop.trials.run("orders", MUTE, budget_usd=3.5 * COST, **WEEK)
        assert (trial.status, trial.cost_usd) == ("budget", pytest.approx(3 * COST))
        trial = shop.trials.resume(trial.id, budget_usd=5)
        assert (trial.status, trial.variants[1].criteria["sound"].counts.passed) == ("done", 6)
        assert len(server.asked) == 7
        assert not any("mute" in asked.prompt for asked in server.asked)

        items = trial.queue(trial.plan.rubric.criterion("sound"))
        for item, verdict in zip(items, ("pass", "fail"), strict=False):
            shop.trials.score(trial, item, "sound", verdict)
        shown = cli("trial", "show", trial.id).out
        assert "the person and the model agree on 50% of 2 cases" in shown

        server.replies += [
            call("answer", reason="It advises.", quotes=["Look at the queue."], verdict=side)
            for side in "AB"
        ]
        asking = "trial", "prefer", trial.id, "mute", "actionability", "--budget-usd", 1
        found = cli(*asking, "--json").json
        assert [verdict["preferred"] for verdict in found["verdicts"]] == ["baseline"]
        assert found["lead"]["estimate"] == -1 < 0 < found["lead"]["high"]
        assert "“mute” in 0 and the baseline in 1" in cli(*asking).out


def test_a_cluster_gives_the_same_result(shop):
    distributed = pytest.importorskip("distributed")
    terms = {**SLOTS, "end": FIRST + 8 * DAY, "probes": 2}
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**loopback, n_workers=1, threads_per_worker=2) as cluster:
        there = shop.trials.run("orders", MUTE, cluster=cluster.scheduler_address, **terms)
    assert figures(there) == figures(shop.trials.run("orders", MUTE, **terms))

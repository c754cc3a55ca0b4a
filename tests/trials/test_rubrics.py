import json
from dataclasses import replace

import pytest

from scoutbench.domain.reports import Report
from scoutbench.errors import InvalidError, RefusedError
from scoutbench.trials import Case, Criterion
from scoutbench.trials.cases import Earlier
from scoutbench.trials.rubric import DEFAULT_IDS, DEFAULTS
from scoutbench.trials.rules import rule_of
from tests.helpers import DAY, NOW, commit_run, finding

OWN = {"title": "Worth it", "pass_condition": "It is worth a look.", "grader": "person"}


@pytest.fixture
def rubrics(bench):
    bench.scouts.create("s", source="anomaly")
    return bench.rubrics


def test_a_stale_save_is_refused(rubrics):
    saved = rubrics.save("s", [*DEFAULTS, OWN], revision=0)
    assert (saved.revision, saved.criteria[-1].id) == (1, "worth-it")
    with pytest.raises(RefusedError, match="at revision 1"):
        rubrics.save("s", DEFAULTS, revision=0)
    assert rubrics.get("s") == saved


@pytest.mark.parametrize(
    ("criteria", "message"),
    [
        (DEFAULTS[1:], "disabled, but not removed"),
        ([*DEFAULTS, OWN, OWN], "Two criteria"),
        ([*DEFAULTS, *({**OWN, "id": f"c{n}"} for n in range(25))], "up to 30"),
        ([*DEFAULTS, {**OWN, "grader": "rule"}], "has no rule"),
        ([*DEFAULTS, {**OWN, "sql": "delete from reports"}], "The rule of worth-it"),
        ([*DEFAULTS, {**OWN, "python": "x = 1"}], "def grade"),
        ([*DEFAULTS, {**OWN, "enable": False}], "Did you mean 'enabled'"),
    ],
)
def test_a_rubric_that_cannot_work_is_refused(rubrics, criteria, message):
    with pytest.raises(InvalidError, match=message):
        rubrics.save("s", criteria, revision=0)


def test_generating_saves_nothing_and_adopting_again_keeps_the_authors_edits(bench, rubrics):
    run = commit_run(bench, finding(title="Bots again"))
    bench.inbox.dismiss(run.findings[0]["report_id"], "Known.")
    found = {criterion.id: criterion for criterion in rubrics.generate("s").criteria}
    assert "still filling" in found["not-disqualified"].pass_condition
    assert "Bots again" in found["not-known-noise"].pass_condition
    assert rubrics.get("s").revision == 0

    assert [c.id for c in rubrics.adopt("s").criteria] == [*DEFAULT_IDS, *found]
    rubrics.remove("s", "on-topic")
    edited = rubrics.set("s", "clarity", enabled=False)
    assert rubrics.adopt("s").criteria == edited.criteria


def test_a_rubric_is_edited_as_a_file(rubrics, cli, tmp_path):
    shown = cli("rubric", "adopt", "s", "--json").json
    shown["criteria"].append(OWN)
    (path := tmp_path / "rubric.json").write_text(json.dumps(shown))
    assert "worth-it" in cli("rubric", "save", "s", path).out
    assert "based on 1" in cli("rubric", "save", "s", path, code=1).err
    assert rubrics.get("s").source.version == shown["source"]["version"]


GOOD = Report(
    id="r",
    scout="s",
    key="k",
    status="ready",
    title="Errors in v2.3.1 rose to 1,204, against 15.3 expected",
    summary="After Deploy 2.6, at 09:30 on Fri 8 Feb 2013, for 2 days: 1.2k, 85% on cdn 7.",
    evidence=[{"text": "", "rows": [{"observed": 1204, "expected": 15.27}]}],
    segments=[{"cdn": "7"}],
    entity="errors",
    next_step="Roll back.",
    magnitude=10,
    onset=NOW - DAY,
    until=NOW,
    **dict.fromkeys(("created_at", "updated_at", "last_seen_at"), NOW),
)
QUERY = {"sql": "select 1", "rows": 1, "tables": [], "error": None}


def case(report=GOOD, before=None, **fields):
    earlier = [Earlier.of(replace(GOOD, id="old", **before))] if before is not None else []
    usual = {"now": NOW, "since": NOW - DAY, "status": "ok", "summary": "", "queries": [QUERY]}
    return Case(**{**usual, "reports": [report], "earlier": earlier, **fields})


LAST_WEEK = {"title": "Another", "onset": NOW - 8 * DAY, "until": NOW - 7 * DAY}


@pytest.mark.parametrize(
    ("criterion", "faulty", "reason"),
    [
        ("evidence", case(replace(GOOD, summary="It hit 1,205 users.")), "lacks 1,205"),
        ("evidence", case(replace(GOOD, summary="Against 15.4.")), "lacks 15.4"),
        ("clarity", case(replace(GOOD, summary="1,204 of {total}.")), "{total}"),
        ("clarity", case(replace(GOOD, summary="Something is off.")), "no figure"),
        ("actionability", case(replace(GOOD, next_step=None)), "next step"),
        ("priority", case(replace(GOOD, priority="P0")), "no reason"),
        ("priority", case(before={**LAST_WEEK, "priority": "P3", "magnitude": 99}), "larger"),
        ("instructions", case(status="failed", reports=[]), "failed"),
        ("instructions", case(queries=[]), "without querying"),
        ("memory", case(before={"title": "Reworded"}), "already flagged"),
        ("memory", case(before={**LAST_WEEK, "title": GOOD.title}), "same title"),
    ],
)
def test_each_default_fails_its_own_fault_and_no_other_does(criterion, faulty, reason):
    grades = {default.id: rule_of(default, "UTC")(faulty) for default in DEFAULTS}
    assert [name for name, grade in grades.items() if grade.verdict == "fail"] == [criterion]
    assert reason in grades[criterion].reason


def test_a_good_report_passes_all_six():
    grades = [rule_of(default, "UTC")(case(before=LAST_WEEK)) for default in DEFAULTS]
    assert [grade.verdict for grade in grades] == ["pass"] * 6, grades


@pytest.mark.parametrize(
    ("rule", "verdict", "reason"),
    [
        ({"sql": "select segments->>'$[0].cdn' = '7' as verdict from reports"}, "pass", ""),
        (
            {"sql": "select x as verdict, 'b' as reason from (values (true), (false)) t(x)"},
            "fail",
            "b",
        ),
        (
            {"sql": "select true as verdict from queries, run where error is not null"},
            "not_applicable",
            "",
        ),
        ({"sql": "select nope as verdict from earlier, memory"}, "unknown", "crashed"),
        ({"sql": "select 1"}, "unknown", "named verdict"),
        ({"python": "def grade(case): return False, case.reports.pop().key"}, "fail", "k"),
        ({"python": "def grade(case): return 1 / 0"}, "unknown", "ZeroDivisionError"),
        ({"python": "def grade(case): raise SystemExit"}, "unknown", "exit"),
        ({"python": "def grade(case): return 'good'"}, "unknown", "must be one of"),
    ],
)
def test_a_rule_gives_a_verdict_and_its_crash_is_unknown(rule, verdict, reason):
    graded = case()
    grade = rule_of(Criterion(id="x", title="x", pass_condition="x", **rule), "UTC")(graded)
    assert (grade.verdict, grade.crashed) == (verdict, verdict == "unknown")
    assert reason in grade.reason
    assert graded == case()

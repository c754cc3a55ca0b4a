import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from benchmarks.trials import simulated
from scoutbench.trials.agreement import Agreement
from scoutbench.trials.intervals import Paired
from scoutbench.trials.verdict import CAUGHT, FLAGGED, OTHER, RUBRIC, Contest, Entrant


def units(won=0, lost=0, level=0, size=1):
    return Paired.of([(1, size)] * won + [(-1, size)] * lost + [(0, size)] * level)


@given(st.integers(0, 14), st.integers(0, 6), st.integers(1, 30))
def test_on_wins_and_losses_the_interval_is_the_exact_sign_test(won, lost, level):
    exact = binomtest(won, won + lost, alternative="greater").pvalue if won + lost else 1
    paired = units(won, lost, level)
    assert paired.lower(min(1.2 * exact + 0.001, 0.99)) > 0 or exact > 0.8
    assert paired.lower(max(0.8 * exact - 0.001, 0)) <= 0 or exact < 0.002


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(3, 5)), min_size=1, max_size=20))
def test_an_interval_holds_its_estimate_and_narrows_with_more_data(found):
    few, many = Paired.of(found).interval(0.025), Paired.of(found * 9).interval(0.025)
    assert few.low - 1e-6 < few.estimate < few.high + 1e-6
    assert many.high - many.low < few.high - few.low


def test_equal_variants_seldom_give_a_winner_and_a_large_gain_usually_does():
    assert sum(simulated(seed, days=42).winner is not None for seed in range(60)) <= 3
    better = {"better": CAUGHT, "gain": 0.5, "deterministic": True, "variants": 3}
    assert sum(simulated(seed, **better).winner == "1" for seed in range(10)) >= 8


def decide(differences, *, mine=None, theirs=None, **options):
    level = {RUBRIC: units(level=90, size=3), OTHER: units(level=90, size=1 / 7)}
    known = level | {FLAGGED: units(level=13, size=7)} | differences

    def paired(measure, one, _other):
        found = known.get(measure, Paired.of(()))
        return found if one == "new" else -found

    usual = {"caught": 20 * (CAUGHT in differences), "reported": 20}
    entrants = {
        "baseline": Entrant(**{"behaviour": "a", **usual, **(theirs or {})}),
        "new": Entrant(**{"behaviour": "b", **usual, **(mine or {})}),
    }
    return Contest(entrants=entrants, paired=paired, **options).decide()


MORE = {CAUGHT: units(won=15, level=25)}
NOISY = {OTHER: units(won=45, level=45, size=1 / 7)}
QUIET = {OTHER: units(lost=40, level=50, size=1 / 7)}
NEATER = {RUBRIC: units(won=30, level=60, size=3)}


@pytest.mark.parametrize(
    ("differences", "options", "outcome", "winner", "words"),
    [
        (MORE, {}, "winner", "new", "catches 38 points more"),
        ({CAUGHT: -MORE[CAUGHT]}, {}, "winner", "baseline", "The baseline wins"),
        ({CAUGHT: units(won=3)}, {}, "inconclusive", None, "About 9 incidents, in place of 3"),
        (MORE | NOISY, {}, "inconclusive", None, "trade-off"),
        (MORE | NOISY, {"tolerance": 6}, "winner", "new", "files 3.5 more other reports"),
        (MORE | {FLAGGED: Paired.of([(7, 7)] * 13)}, {}, "inconclusive", None, "flags 100 points"),
        (MORE, {"mine": {"failures": 2}}, "inconclusive", None, "2 runs of it failed"),
        (MORE, {"mine": {"behaviour": "a"}}, "tie", None, "the same scout"),
        (QUIET, {"mine": {"reported": 0}}, "inconclusive", None, "No incident is known"),
        (QUIET | {CAUGHT: units(level=2)}, {}, "inconclusive", None, "may be that it catches"),
        (QUIET | {CAUGHT: units(level=40)}, {}, "winner", "new", "fewer other reports"),
        (NEATER, {}, "winner", "new", "higher on the rubric"),
        (NEATER, {"mine": {"reported": 5}}, "inconclusive", None, "saying less"),
        ({CAUGHT: units(level=40)}, {}, "tie", None, "too small to matter"),
        ({CAUGHT: units(level=3)}, {}, "inconclusive", None, "did about as well"),
        ({}, {"mine": {"reported": 0}, "theirs": {"reported": 0}}, "inconclusive", None, "nothing"),
    ],
)
def test_the_outcome_and_its_reason(differences, options, outcome, winner, words):
    decision = decide(differences, **options)
    assert (decision.outcome, decision.winner) == (outcome, winner), decision.sentence
    assert words in decision.sentence


def test_kappa_discounts_the_agreement_that_chance_gives():
    first = ["pass"] * 25 + ["fail"] * 25
    second = ["pass"] * 20 + ["fail"] * 5 + ["pass"] * 10 + ["fail"] * 15
    found = Agreement.of(first, second)
    assert (found.accuracy, found.kappa) == (0.7, pytest.approx(0.4))
    assert found.confusion["fail", "pass"] == 10
    assert Agreement.of(["pass"], ["pass"]).kappa is None

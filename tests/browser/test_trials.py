from tests.browser.driver import expect
from tests.trials.support import WEEK, open_shop, variants


def test_a_person_scores_blind_then_reads_the_evidence_and_applies(lab, bench):
    shop = open_shop(bench)
    shop.rubrics.set(
        "orders", "useful", title="Useful", pass_condition="It helps.", grader="person"
    )
    trial = shop.trials.run("orders", variants(reworded={"advice": "Add a till."}), **WEEK)
    cell = f"from scoutbench import widgets\nwidgets.Trials(trial='{trial.id}')"
    book = lab.run(bench.workspace, cell).locator(".sb-panel")
    expect(book.locator(".sb-plot svg")).to_be_visible()

    book.get_by_role("tab", name="Score").click()
    for number in (1, 2):
        expect(book.get_by_text(f"Case {number}.")).to_be_visible()
        report = book.locator(".widget-tab-contents > :visible")
        item = trial.queue(trial.plan.rubric.criterion("useful"))[number - 1]
        advice = trial.case(item).reports[0].next_step
        expect(report).to_contain_text(advice)
        expect(report).not_to_contain_text("reworded")
        book.get_by_role("button", name="Pass" if "till" in advice else "Fail").click()
        expect(book.get_by_text(f"{number} of 2 scored")).to_be_visible()
        assert len(shop.trials.get(trial.id).saved) == number

    book.get_by_role("tab", name="Criteria").click()
    book.get_by_role("cell", name="Useful", exact=True).click()
    book.get_by_label("Verdicts of").select_option(label="baseline")
    book.get_by_role("cell", name="Fail", exact=True).click()
    expect(book.get_by_text("Look at the queue.").locator("visible=true")).to_be_visible()

    book.get_by_role("tab", name="Apply").click()
    book.get_by_role("button", name="Apply").click()
    expect(book.get_by_text("Applied reworded.")).to_be_visible()
    assert shop.scouts.get("orders").parameters == {"advice": "Add a till."}

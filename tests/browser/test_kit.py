from tests.browser.driver import expect

PANEL = """
import polars as pl
from datetime import datetime
from scoutbench.analysis.charts import from_wall_millis, series_chart
from scoutbench.render import html
from scoutbench.widgets import kit

HOSTILE = "<img src=x onerror='window.hacked=1'> $a$ $b$"
days = [datetime(2026, 3, day) for day in range(1, 21)]
frame = pl.DataFrame({"timestamp": days, "value": range(20), "anomaly": [d.day == 5 for d in days]})

class Demo(kit.Panel):
    def __init__(self):
        super().__init__()
        said = kit.Html()
        day = lambda millis: from_wall_millis(millis, self.zone).day
        chart = kit.Chart(
            series_chart(frame, title=HOSTILE),
            on_click=lambda row: said.set(f"clicked {day(row['time'])}"),
            on_brush=lambda a, b: said.set(f"brushed {day(a) < day(b)}"),
        )
        rows = [{"n": n, "text": HOSTILE} for n in range(25)]
        table = kit.Table(rows, on_select=lambda row: said.set(f"chose {row['n']}"))
        self.results = self.region(chart, table)
        def wait(job):
            job.progress(1, 2)
            job.cancel.wait()
        self.body.set(
            kit.row(
                self.button("Wait", lambda: self.results.start("Waiting", wait, print)),
                self.button("Break", lambda: self.results.start("Dividing", lambda _: 1 / 0, id)),
            ),
            self.results,
            said,
        )
Demo()
"""


def test_the_kit_answers_the_mouse_and_keyboard_while_work_runs(lab, workspace):
    book = lab.run(workspace, PANEL).locator(".sb-panel")
    book.locator(".flags_marks path").click()
    expect(book.get_by_text("clicked 5")).to_be_visible()
    lab.drag(book.locator(".sb-plot svg"), 0.3, 0.6)
    expect(book.get_by_text("brushed True")).to_be_visible()

    book.get_by_role("button", name="Wait").click()
    expect(book.get_by_text("Waiting…")).to_be_visible()
    book.get_by_role("button", name="Next").click()
    book.get_by_role("cell", name="12", exact=True).click()
    expect(book.get_by_text("chose 12")).to_be_visible()
    lab.page.keyboard.press("ArrowDown")
    expect(book.get_by_text("chose 13")).to_be_visible()
    book.get_by_role("button", name="Cancel").click()
    expect(book.get_by_text("Cancelled.")).to_be_visible()

    book.get_by_role("button", name="Break").click()
    expect(book.get_by_role("alert")).to_contain_text("ZeroDivisionError")
    expect(book.locator(".sb-stale")).to_be_visible()
    expect(book.locator("tbody tr").first).to_contain_text("'window.hacked=1'> $a$ $b$")
    assert lab.page.evaluate("window.hacked") is None

import subprocess
import sys
import time
from contextlib import contextmanager

import scoutbench as sb
from scoutbench.domain.clock import Clock
from tests.browser.driver import expect
from tests.helpers import DAY
from tests.widgets.support import HOSTILE, orders


@contextmanager
def scheduler(bench):
    command = ["-m", "scoutbench", "-C", bench.workspace.root, "serve", "--every", "2s"]
    process = subprocess.Popen([sys.executable, *command])
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def test_from_a_csv_to_a_dismissed_report_while_a_scheduler_ticks(lab, tmp_path):
    # The scheduler needs a clock that moves, so this zone is one in which it is about noon.
    now = Clock.wall()
    bench = sb.init(tmp_path / "ws", timezone=f"Etc/GMT{now.hour - 12:+d}", fleet=False)
    today = now.astimezone(bench.workspace.zone).replace(hour=0, minute=0, second=0, microsecond=0)
    orders(spike=today - DAY).write_csv(tmp_path / "orders.csv")
    bench.load(tmp_path / "orders.csv", table="orders", time="placed")
    notebooks = bench.workspace.root / "notebooks"

    with scheduler(bench) as ticking:
        panel = lab.open(notebooks / "lab.ipynb").locator(".sb-panel")
        panel.locator(".sb-chips select").select_option("region")
        expect(panel.get_by_role("cell", name=HOSTILE)).to_be_visible()
        slider = panel.get_by_role("slider")
        slider.press("Home")
        expect(panel.get_by_text("would have filed no reports")).to_be_visible()
        expect(panel.locator(".candidates_marks path")).to_have_count(0)
        for _ in range(10):
            slider.press("ArrowRight")
        expect(panel.locator(".widget-readout")).to_have_text("0.50")
        panel.locator(".candidates_marks path").click(force=True)  # a flag lies on the ring
        expect(panel.get_by_text(f"driven by region = {HOSTILE}")).to_be_visible()

        panel.get_by_label("Name", exact=True).fill("surge")
        panel.get_by_role("button", name="Save as scout").click()
        expect(panel.get_by_text("Saved surge.")).to_be_visible()
        for _ in range(600):  # a scout never overlaps itself, so the scheduler goes first
            if bench.runs.list():
                break
            time.sleep(0.5)
        panel.get_by_role("button", name="Run it now").click()
        expect(panel.get_by_text("The run ended as ok")).to_be_visible()
        parameters = bench.scouts.get("surge").parameters
        assert (parameters["sensitivity"], parameters["dimensions"]) == (0.5, ["region"])

        panel = lab.open(notebooks / "inbox.ipynb").locator(".sb-panel")
        panel.get_by_role("cell", name="surge rose").click()
        expect(panel.locator(".flags_marks path").first).to_be_visible()
        panel.get_by_label("Reason, comment or note").fill("A planned sale.")
        panel.get_by_role("button", name="Dismiss").click()
        expect(panel.get_by_text("Nothing needs a look")).to_be_visible()
        panel.get_by_role("link", name="Open the executed notebook").click()
        expect(lab.page.get_by_role("heading", name="Anomaly")).to_be_visible()
        assert ticking.poll() is None

    [report] = bench.inbox.list(status="all")
    assert (report.status, bool(report.opened_at)) == ("dismissed", True)
    assert [run.triggered_by for run in bench.runs.list()] == ["manual", "schedule"]

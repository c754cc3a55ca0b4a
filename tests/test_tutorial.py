"""The README's tutorial, as it is written, on the real flights of 2013."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import scoutbench as sb

README = Path(__file__).parent.parent / "README.md"


def test_the_blizzard_is_one_report_and_an_ordinary_day_is_quiet(tmp_path):
    tutorial = README.read_text().partition("## Tutorial")[2].partition("\n## ")[0]
    script = "".join(re.findall(r"(?<!not run -->\n)```sh\n(.*?)```", tutorial, re.DOTALL))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)

    bench = sb.open(tmp_path / "airport")
    runs = sorted(bench.runs.list(), key=lambda run: run.now)
    assert [run.status for run in runs] == ["ok"] * 3
    assert [[f["state"] for f in run.findings] for run in runs] == [[], ["new"], ["changed"]]
    [listed] = bench.inbox.list(status="all")
    report = bench.inbox.get(listed.id)
    assert re.search(r"rose to 472, against [\d.]+ expected", report.title)
    assert "broad" in report.summary
    assert "472" in json.dumps(report.charts)

"""Page audits, with a stand-in for Lighthouse."""

import json
import shutil

import pytest

from scoutbench.errors import RefusedError
from scoutbench.outside.network import ReachError
from tests.agent.support import FINISH, data, play, report, results
from tests.models import add_section, call
from tests.outside.site import Site

PHASES = {"type": "table", "items": [{"subpart": "ttfb", "label": "First byte", "duration": 900.2}]}
AUDITS = {
    "largest-contentful-paint": {"title": "LCP", "numericValue": 4200.0},
    "lcp-breakdown-insight": {"details": {"items": [PHASES, {"snippet": "<img id=hero>"}]}},
    "image-delivery-insight": {"title": "Shrink images", "metricSavings": {"LCP": 1500}},
}


@pytest.fixture
def lighthouse(tmp_path, monkeypatch, site):
    """Sets what the stand-in prints. It logs its first argument and what it sees of a secret."""
    program, printed = tmp_path / "lighthouse", tmp_path / "printed"
    log = f'echo "$1$MODEL_KEY" >> {tmp_path}/audited'
    program.write_text(f"#!/bin/sh\n{log}\nexec {shutil.which('cat')} {printed}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("MODEL_KEY", "loopback-key")

    def prints(**changes):
        usual = {"audits": AUDITS, "categories": {"performance": {"score": 0.41}}}
        printed.write_text(json.dumps({"finalDisplayedUrl": site.url, **usual, **changes}))

    prints()
    return prints


@pytest.fixture
def listed(errors, site):
    return add_section(errors, "network", allow=[], private=[site.authority])


def test_five_audits_a_run_are_cited_as_lab_evidence(listed, server, site, lighthouse, tmp_path):
    cited = report(title="LCP is 4.2s in the lab")
    server.replies += [[call("audit_page", url=site.url)] * 6, [cited, FINISH]]
    play(listed)
    found = data(results(server)[0])
    assert (found["score"], found["metrics"]) == (41, {"lcp_ms": 4200})
    assert (found["lcp_element"], found["lcp_phases_ms"]) == ("<img id=hero>", {"First byte": 900})
    assert found["savings"] == [{"fix": "Shrink images", "ms": 1500}]
    assert "may audit 5 pages" in results(server)[5]
    assert (tmp_path / "audited").read_text().split() == [f"{site.url}/"] * 5
    assert "Lab evidence" in listed.inbox.list()[0].evidence[0]["text"]


def test_only_listed_pages_are_audited_even_with_full_access(listed, site, lighthouse, tmp_path):
    listed.scouts.configure("errors", network_access="full")

    def notebook(run):
        with pytest.raises(RefusedError, match="allow-list"):
            run.audit(f"{site.url}/away")
        assert not (tmp_path / "audited").exists()
        lighthouse(finalDisplayedUrl=unlisted.url)
        with pytest.raises(RefusedError, match="allow-list"):
            run.audit(site.url)
        lighthouse(runtimeError={"message": "No paint."})
        with pytest.raises(ReachError, match="No paint"):
            run.audit(site.url)

    with Site() as unlisted:
        site.redirect("/away", unlisted.url)
        assert play(listed, work=notebook).status == "ok"
    assert not unlisted.calls


def test_without_lighthouse_there_is_no_audit(listed, server, site, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    server.replies += [FINISH]
    play(listed)
    assert "audit_page" not in server.asked[0].tools
    assert "needs Lighthouse" in play(listed, work=lambda run: run.audit(site.url)).summary

"""One JupyterLab on loopback and one Chromium, shared by every browser test."""

import pytest

from tests.browser.driver import chromium, jupyterlab, why_not


@pytest.fixture(scope="session")
def _session(tmp_path_factory):
    if reason := why_not():
        pytest.skip(reason)
    root, home = tmp_path_factory.getbasetemp(), tmp_path_factory.mktemp("jupyter")
    with chromium() as browser, jupyterlab(browser, root, home) as lab:
        yield lab


@pytest.fixture
def lab(_session):
    """JupyterLab, serving every test's `tmp_path`. A test fails if the page left loopback."""
    yield _session
    _session.close_all()
    outside, _session.outside[:] = list(_session.outside), []
    assert not outside

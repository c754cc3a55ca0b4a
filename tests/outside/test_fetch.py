import gzip
from threading import Event

import pytest

from scoutbench.outside.fetch import MAX_BYTES, fetch
from scoutbench.outside.network import Network, ReachError
from tests.agent.support import FINISH, data, play, report, results
from tests.models import add_section, call
from tests.outside.site import Site
from tests.receivers import Answer

HTML, GZIP = {"Content-Type": "text/html"}, {"Content-Encoding": "gzip"}


def get(site, answer):
    site.pages["/"] = answer
    return fetch(site.url, Network(private=[site.authority]), "trusted")


def test_a_page_is_unpacked_decoded_and_made_readable(site):
    page = "<script>x()</script><h1>Caf\xe9</h1><p>Is <b>down</b>.</p>"
    latin = dict.fromkeys(HTML, "text/html; charset=latin-1")
    found = get(site, Answer(200, gzip.compress(page.encode("latin-1")), latin | GZIP))
    assert (found.ok, found.text, found.readable) == (True, page, "Café\nIs down.")


def test_an_error_status_is_a_page(site):
    found = get(site, Answer(503, {"up": False}))
    assert (found.ok, found.status, found.json()) == (False, 503, {"up": False})


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Answer(302, "", {"Location": "/"}), "redirects more than"),
        (Answer(302, "", {"Location": "file:///x"}), "not a web URL"),
        (Answer(200, bytes(MAX_BYTES + 1)), "larger than"),
        (Answer(200, gzip.compress(bytes(MAX_BYTES + 1)), GZIP), "larger than"),
        (Answer(200, "plain", GZIP), "not the gzip"),
        (Answer(200, "half", {"Content-Length": 8}), "cut off"),
    ],
)
def test_a_bad_answer_is_explained(site, answer, message):
    with pytest.raises(ReachError, match=message):
        get(site, answer)


def test_a_silent_server_meets_the_deadline(site, monkeypatch):
    monkeypatch.setattr("scoutbench.outside.fetch.TIMEOUT_SECONDS", 0.1)
    released = Event()
    site.fault = lambda _: released.wait(60) and None
    with pytest.raises(ReachError, match="did not answer within"):
        get(site, Answer())
    released.set()


def test_headers_do_not_follow_a_redirect_to_another_origin(site):
    with Site() as other:
        site.redirect("/", f"{other.url}/new")
        network = Network(private=[site.authority, other.authority])
        page = fetch(site.url, network, "trusted", {"Authorization": "Bearer t"})
    assert page.url == f"{other.url}/new"
    assert ["authorization" in one.calls[0].headers for one in (site, other)] == [True, False]


def test_a_model_reads_a_page_in_parts_and_may_cite_its_figures(errors, server, site):
    bench = add_section(errors, "network", allow=[], private=[site.authority])
    site.pages["/"] = Answer(200, f"<p>37 regions are down.</p>{'word ' * 2_000}End", HTML)
    server.replies += [
        call("fetch", url=site.url),
        lambda asked: call("fetch", url=site.url, offset=data(asked.results[0])["next_offset"]),
        [report(evidence=["The status page."]), FINISH],
    ]
    assert "Filed 1 report." in play(bench).summary
    assert data(results(server)[1])["text"].endswith("End")


def test_a_notebook_that_fetches_an_unlisted_host_is_blocked(errors, site):
    run = play(errors, work=lambda run: run.fetch(site.url))
    assert (run.status, site.calls) == ("blocked", [])
    assert "[network]" in run.summary

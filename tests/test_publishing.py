import re

from tests.helpers import commit_run, finding, make_scout
from tests.widgets.support import HOSTILE


def test_the_site_is_whole_offline_and_counts_as_no_reading(bench, cli, tmp_path):
    make_scout(bench, "s")
    commit_run(bench, finding("a", title=HOSTILE), finding("b"))
    assert cli("export", tmp_path / "site", "--json").json["reports"] == 2
    pages = list((tmp_path / "site").rglob("*.html"))
    assert len(pages) == 4
    for page in pages:
        content = page.read_text()
        assert not re.search("<img|<script", content)
        assert all((page.parent / to).is_file() for to in re.findall('href="(.*?)"', content))
    assert "No scheduler has run yet" in (tmp_path / "site/health.html").read_text()
    assert not any(report.opened_at for report in bench.inbox.list())


def test_exporting_again_drops_the_pages_that_left_and_says_what_is_past_the_limit(bench, cli):
    commit_run(bench, finding("a"), finding("b"), finding("c"))
    cli("export")
    bench.inbox.dismiss(bench.inbox.list()[0].id, "Noise.")
    assert "1 more" in cli("export", "--limit", 1).out
    pages = (bench.workspace.data / "site/reports").iterdir()
    assert [page.stem for page in pages] == [bench.inbox.list()[0].id]


def test_a_folder_of_other_files_is_left_alone(cli, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert "holds other files" in cli("export", tmp_path, code=1).err
    assert (tmp_path / "index.html").read_text() == "mine"

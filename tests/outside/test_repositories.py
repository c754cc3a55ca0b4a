import subprocess

import pytest

from scoutbench.errors import InvalidError
from scoutbench.outside import sandbox
from scoutbench.outside.clones import clone
from scoutbench.outside.repository import Repository
from tests.agent.support import FINISH, data, play, results
from tests.models import add_section, call

sandboxed = pytest.mark.skipif(not sandbox.available(), reason="needs bubblewrap")


def commit(folder, author, subject, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    who = "-c", f"user.name={author}", "-c", f"user.email={author}@shop.test"
    for command in (["init", "-q"], ["add", "."], [*who, "commit", "-qm", subject]):
        subprocess.run(["git", "-C", folder, *command], check=True)


@pytest.fixture
def shop(tmp_path):
    folder = tmp_path / "acme" / "shop"
    (tmp_path / "private.txt").write_text("swordfish")
    commit(folder, "ana", "Start", {"src/pay.py": "import os\nTIMEOUT = 30\n", "é x.md": "Hi\n"})
    (folder / "link").symlink_to(tmp_path / "private.txt")
    commit(folder, "bo", "Hurry", {"src/pay.py": "import os\nTIMEOUT = 3\n"})
    (folder / ".env").write_text("swordfish")
    return folder


@pytest.fixture
def repository(shop, workspace):
    folder = clone(str(shop), workspace.data / "repositories", refresh=True)
    return Repository("shop", folder, workspace.zone, workspace.root)


def test_it_is_searched_read_logged_and_blamed(repository):
    assert repository.files() == ["link", "src/pay.py", "é x.md"]
    assert repository.files("*.py") == ["src/pay.py"]
    [match] = repository.search("TIMEOUT = [0-9]", regex=True)
    assert (match.path, match.line, match.text) == ("src/pay.py", 2, "TIMEOUT = 3")
    assert not repository.search("--help")
    assert repository.read("src/pay.py", 2) == "TIMEOUT = 3\n"
    assert [(c.author, c.subject) for c in repository.log("src")] == [
        ("bo", "Hurry"),
        ("ana", "Start"),
    ]
    assert [c.paths for c in repository.log(touching="Hi")] == [["é x.md"]]
    assert [line.author for line in repository.blame("src/pay.py")] == ["ana", "bo"]


def test_only_what_is_committed_can_be_read(repository, tmp_path):
    assert repository.read("link") == str(tmp_path / "private.txt")
    for path in (".env", "../../private.txt", str(tmp_path / "private.txt"), "a\0b"):
        with pytest.raises(InvalidError):
            repository.read(path)
    with pytest.raises(InvalidError):
        repository.blame(f"--contents={tmp_path}/private.txt")


def test_repositories_are_checked_when_set(errors, shop, tmp_path):
    bench = add_section(errors, "network", repository_host=tmp_path.as_uri())
    for given, message in [
        (["acme/none"], "cannot be read"),
        (["--upload-pack=x"], "not a folder"),
        (["file://me:token@/x"], "credentials"),
        ([f"acme/r{n}" for n in range(11)], "limit is 10"),
    ]:
        with pytest.raises(InvalidError, match=message):
            bench.scouts.configure("errors", repositories=given)
    assert bench.scouts.configure("errors", repositories=["acme/shop"]).repositories


def test_each_live_run_sees_new_commits(errors, shop):
    def latest(run):
        run.close(run.repository("shop").log()[0].subject)

    assert play(errors, work=latest).status == "blocked"
    errors.scouts.configure("errors", repositories=[str(shop)])
    assert play(errors, work=latest).summary == "Hurry"
    commit(shop, "ana", "Relax", {"src/pay.py": "TIMEOUT = 30\n"})
    assert play(errors, work=latest).summary == "Relax"


def test_a_model_reads_it_and_has_no_shell_without_bubblewrap(errors, server, shop, monkeypatch):
    monkeypatch.setattr(sandbox, "available", lambda: False)
    errors.scouts.configure("errors", repositories=[str(shop)])
    reads = [
        call("repo_files", path="src"),
        call("repo_search", pattern="TIMEOUT"),
        call("repo_read", path="src/pay.py"),
        call("repo_log", since="2020-01-01"),
        call("repo_blame", path="src/pay.py", start=2, end=2),
    ]
    server.replies += [reads, FINISH]
    play(errors)
    files, found, text, log, blame = map(data, results(server))
    assert (files, found["lines"], text) == (["src/pay.py"], 1, "1 import os\n2 TIMEOUT = 3")
    assert (log[0]["subject"], blame[0]["author"]) == ("Hurry", "bo")
    assert "shell" not in server.asked[0].tools


@sandboxed
def test_a_model_runs_the_repositorys_own_checks(errors, server, shop):
    errors.scouts.configure("errors", repositories=[str(shop)])
    check = "cd src && python -c 'import pay; print(pay.TIMEOUT); assert pay.TIMEOUT > 9'"
    server.replies += [call("shell", command=check), FINISH]
    play(errors)
    done = data(results(server)[0])
    assert (done["exit_code"], done["output"]) == (1, "3\n")
    assert "AssertionError" in done["errors"]


@sandboxed
def test_the_shell_has_no_network_no_secrets_and_only_scratch(repository, site, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "swordfish")
    settings = repository.workspace / "scoutbench.toml"
    assert "swordfish" not in repository.shell("env; cat link .env /proc/*/environ").output
    for command in (
        f"cat {settings}",
        "touch /repository/new",
        "touch /new",
        f"python -c 'import socket; socket.create_connection((\"127.0.0.1\", {site.port}))'",
    ):
        assert repository.shell(command).exit_code == 1, command
    assert repository.shell("rm -r src && touch new").exit_code == 0
    assert repository.shell("ls -d src new").output == "src\n"


@sandboxed
def test_the_shell_is_bounded_in_time_and_output(repository):
    assert repository.shell("sleep 600", seconds=0.2).stopped == "time"
    assert repository.shell("yes").stopped == "output"

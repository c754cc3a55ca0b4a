import fcntl
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoutbench import journal


def drained(root):
    with journal.drain(root) as batch:
        return batch


def names(batch):
    return [event.name for event in batch.events]


def python(code, root, **options):
    head = "import os, sys, pathlib\nfrom scoutbench import journal\n"
    head += "root = pathlib.Path(sys.argv[1])\n"
    return subprocess.Popen([sys.executable, "-c", head + code, root], **options)


@given(st.lists(st.sampled_from(["write", "write", "tear", "drain", "die"]), max_size=25))
def test_every_line_is_committed_once_in_order_under_one_id(steps):
    with tempfile.TemporaryDirectory() as folder:
        root, written, committed, ids = Path(folder), [], [], {}
        for step in ["write", *steps, "drain"]:
            if step == "write":
                written.append(f"work-{len(written)}")
                assert journal.append(root, journal.start(written[-1]))
            elif step == "tear":
                with (root / "data/journal/current.jsonl").open("ab") as file:
                    file.write(b'\n{"kind": "sta')
            else:
                try:
                    with journal.drain(root) as batch:
                        for event in batch.events:
                            assert ids.setdefault(event.name, event.id) == event.id
                        if step == "die":
                            raise InterruptedError
                        committed += names(batch)
                except InterruptedError:
                    pass
        assert committed == written
        assert len(set(ids.values())) == len(written)


@given(st.text(st.characters(), max_size=50), st.integers(-255, 255))
def test_any_detail_comes_back_as_one_event(detail, code):
    event = journal.end("backup", "7", exit_code=code, detail=detail)
    with tempfile.TemporaryDirectory() as folder:
        journal.append(Path(folder), event)
        [found] = drained(Path(folder)).events
    assert found._replace(id="", detail="") == event._replace(detail="")
    assert found.detail == detail.encode(errors="replace").decode()


def test_writers_racing_a_drainer_lose_and_repeat_nothing(tmp_path):
    code = "for n in range(1500): assert journal.append(root, journal.start(str(n)))"
    writers = [python(code.replace("str(n)", f"str(n), '{w}'"), tmp_path) for w in range(3)]
    seen = []
    while any(writer.poll() is None for writer in writers):
        seen += drained(tmp_path).events
    seen += drained(tmp_path).events
    for session in "012":
        assert [int(e.name) for e in seen if e.session == session] == list(range(1500))


def test_a_killed_drainer_loses_nothing(tmp_path):
    journal.append(tmp_path, journal.start("first"))
    assert python("with journal.drain(root): os.kill(os.getpid(), 9)", tmp_path).wait() == -9
    journal.append(tmp_path, journal.start("second"))
    assert names(drained(tmp_path)) == ["first", "second"]
    assert names(drained(tmp_path)) == []


def test_a_second_drainer_gets_nothing(tmp_path):
    journal.append(tmp_path, journal.start("first"))
    with journal.drain(tmp_path):
        journal.append(tmp_path, journal.start("second"))
        assert names(drained(tmp_path)) == []
    assert names(drained(tmp_path)) == ["second"]


def test_a_stuck_writer_delays_its_file_and_loses_no_line(tmp_path):
    journal.append(tmp_path, journal.start("first"))
    with (tmp_path / "data/journal/current.jsonl").open("ab") as stuck:
        fcntl.flock(stuck, fcntl.LOCK_SH)
        assert names(drained(tmp_path)) == []
        journal.append(tmp_path, journal.start("third"))
        stuck.write(journal.start("second").line())
    assert names(drained(tmp_path)) == ["first", "second", "third"]


@pytest.mark.parametrize(
    "line",
    [
        b"\0\0\0",
        b"\xff",
        b"[]",
        b"{}",
        journal.end("x", status="fine").line(),
        journal.start("x", pid="1").line(),
        journal.start("x", detail=["a"]).line(),
        journal.start("x", deadline_seconds=float("nan")).line(),
    ],
    ids=range(8),
)
def test_a_spoilt_line_is_counted_and_passed_over(tmp_path, line):
    journal.append(tmp_path, journal.start("before"))
    with (tmp_path / "data/journal/current.jsonl").open("ab") as file:
        file.write(line)
    journal.append(tmp_path, journal.start("after"))
    batch = drained(tmp_path)
    assert (names(batch), batch.unreadable) == (["before", "after"], 1)


def test_trouble_is_never_raised_into_the_work(tmp_path):
    (tmp_path / "data").write_text("not a folder")
    assert not journal.append(tmp_path, journal.start("work"))
    assert not journal.append(tmp_path / "missing", journal.start("work"))
    assert not (tmp_path / "missing").exists()


def test_a_process_is_gone_only_when_that_is_known(tmp_path):
    with python("sys.stdin.read()", tmp_path, stdin=subprocess.PIPE) as work:
        event = journal.start("work", pid=work.pid)
        assert not event.process_is_gone()
        before_the_pid_was_reused = event.wall.replace(year=2001, day=1)
        assert event._replace(wall=before_the_pid_was_reused).process_is_gone()
    assert event.process_is_gone()
    assert not event._replace(host="elsewhere").process_is_gone()
    assert not event._replace(pid=None).process_is_gone()

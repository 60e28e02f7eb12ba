import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

import rltui
from rltui import userdata
from rltui.live import Watcher
from rltui.runs.snapshot import Options
from tests.helpers import append, one_run, shown, until, write


def table(first=1.0, rows=5):
    return "step,reward\n" + "".join(f"{100 * n},{first + n}\n" for n in range(1, rows + 1))


@pytest.fixture
def run(tmp_path):
    return one_run(tmp_path / "runs/a", {"progress.csv": table()})


@pytest.fixture
def record_store(own_home):
    return own_home / "data/rltui/runs"


def again(run):
    (found,) = rltui.load(run.path)
    return found


def test_annotations_show_on_the_run(run):
    userdata.remember(run, note="warm start", title="mine", hidden=True, total=2000)
    userdata.retag(run, add=["a", "b"])
    userdata.retag(run, remove=["a"])
    found = again(run)
    assert (found.note, found.title, found.hidden, found.tags) == ("warm start", "mine", True, ("b",))
    assert (found.total, found.total_source) == (2000, "typed with T")
    userdata.remember(run, note=None, total=None, hidden=False)
    found = again(run)
    assert (found.note, found.title, found.hidden, found.total) == (None, "mine", False, None)


def test_a_typed_total_counts_in_commands(run, capsys):
    userdata.remember(run, total=2000)
    assert shown(capsys, "ls", "--json", run.path)[0]["progress"]["total"] == 2000


def test_it_is_found_however_the_run_is_reached(run, tmp_path):
    userdata.remember(run, note="here")
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/link").symlink_to(tmp_path / "runs/a")
    for path in ("runs", "runs/a/progress.csv", "elsewhere", "elsewhere/link"):
        assert [one.note for one in rltui.load(tmp_path / path)] == ["here"]


def test_it_stays_with_a_log_that_gets_a_sibling(tmp_path):
    userdata.remember(one_run(tmp_path, {"a.csv": table()}), note="first")
    write(tmp_path, {"b.csv": table()})
    assert [one.note for one in rltui.load(tmp_path)] == ["first", None]


def test_it_outlasts_growth_and_a_new_column_but_not_a_new_training(run, tmp_path):
    userdata.remember(run, note="old")
    log = tmp_path / "runs/a/progress.csv"
    append(log, "600,9\n")
    assert again(run).note == "old"
    log.write_text(table(rows=7).replace("\n", ",1\n").replace("reward,1", "reward,loss"))
    assert again(run).note == "old"
    log.write_text(table(first=3, rows=9))
    assert again(run).note is None


def test_a_copy_is_another_run(run, tmp_path):
    userdata.retag(run, add=["x"])
    shutil.copytree(tmp_path / "runs/a", tmp_path / "runs/b")
    assert [one.tags for one in rltui.load(tmp_path)] == [("x",), ()]


def test_events_are_kept_in_the_order_of_writing(run):
    for time in (2, 1, 3):
        userdata.add_event(run, {"event": "crashed", "time": time})
    assert [event["time"] for event in again(run).record.events] == [2, 1, 3]


def test_it_is_private_and_holds_no_secret(run, record_store):
    secret = "hf_" + "a" * 34
    userdata.remember(run, note=f"used {secret}", seen={"api_key": "hunter2"})
    userdata.add_event(run, {"message": secret})
    for path in (record_store, *record_store.rglob("*")):
        assert not path.stat().st_mode & 0o077
        assert path.is_dir() or not (secret in path.read_text() or "hunter2" in path.read_text())


WRITER = """
import sys, rltui, rltui.userdata
(run,) = rltui.load(sys.argv[1])
for n in range(int(sys.argv[3])):
    rltui.userdata.retag(run, add=[f"{sys.argv[2]}-{n}"])
    print(n, flush=True)
"""


def writer(run, name, count):
    return subprocess.Popen([sys.executable, "-c", WRITER, run.path, name, str(count)], stdout=subprocess.PIPE)


def test_eight_writers_and_a_kill_lose_nothing(run):
    writers, killed = [writer(run, str(name), 10) for name in range(7)], writer(run, "k", 10**6)
    for _ in range(5):
        killed.stdout.readline()
    killed.send_signal(signal.SIGKILL)
    for one in (*writers, killed):
        one.communicate()
    found = again(run)
    assert set(found.tags) >= {f"{name}-{n}" for name in range(7) for n in range(10)} | {f"k-{n}" for n in range(5)}
    assert not found.warnings


@pytest.mark.parametrize("damage", [b"", b'{"version": 1, "val', b"[]", b'{"version": 1, "tags": 3}', b"\xff\0"])
def test_damage_is_set_aside_and_reported(run, record_store, damage):
    userdata.remember(run, note="lost")
    (entry,) = record_store.glob("*/*.json")
    userdata.retag(run, add=["kept"])
    entry.write_bytes(damage)
    for _ in range(2):
        found = again(run)
        assert found.tags == ("kept",) and "set aside" in found.warnings[0]
        userdata.remember(run, title="more")
    assert [path.read_bytes() for path in record_store.glob("*/*.damaged")] == [damage]


def test_a_newer_entry_is_left_alone(run, record_store):
    userdata.remember(run, note="new")
    (entry,) = record_store.glob("*/*.json")
    entry.write_text('{"version": 3}')
    assert "newer rltui" in again(run).warnings[0] and entry.exists()


def test_nowhere_to_write_is_a_clear_error(run, own_home):
    (own_home / "data").write_text("")
    with pytest.raises(userdata.RecordError, match="cannot keep it in"):
        userdata.remember(run, note="x")
    assert again(run).note is None


def test_a_watcher_sees_what_another_rltui_writes(run, tmp_path):
    write(tmp_path, {"runs/b/progress.csv": table()})
    seen = []
    watcher = Watcher([str(tmp_path)], Options(), seen.append)
    watcher.start()
    try:
        before = until(lambda: seen and seen[-1].loaded == 1 and seen[-1].runs)
        writer(run, "far", 1).communicate()
        until(lambda: seen[-1].runs[0].tags == ("far-0",))
        assert seen[-1].runs[1] is before[1]
    finally:
        watcher.stop()


def test_a_total_in_a_released_view_moves_to_the_record_once(run, tmp_path, own_home):
    view = {"version": 1, "filter": "", "totals": {os.path.realpath(run.path): 5000.0}}
    write(own_home, {"state/rltui/views/0123456789abcdef0123.json": json.dumps(view), "state/rltui/views/x.json": "{"})
    assert again(run).total == 5000
    assert again(run).record.values == {"total": 5000}
    userdata.remember(run, total=None)
    assert again(run).total is None
    assert one_run(tmp_path / "runs/a", {"progress.csv": table(first=7)}).total is None

"""Files are written whole, replace only rltui's own, and are not read back."""

import errno
import json
import os
import subprocess
import sys
import threading

import pytest

from tests.cli.test_media import RUN
from tests.helpers import append, write
from tests.media_logs import EVENTS, events, rewards, text

LOG = "step,reward\n" + "".join(f"{step},{step / 10}\n" for step in range(10, 200, 10))
WRITERS = [("export", "out.csv"), ("export", "out.jsonl"), ("plot", "out.svg")]


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"runs/a/progress.csv": LOG, "runs/b/progress.csv": LOG}))


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize(("command", "name"), WRITERS)
def test_only_an_empty_file_or_an_unchanged_one_of_rltui_is_replaced(call, tmp_path, command, name):
    path = tmp_path / name
    path.touch(mode=0o640)
    call(command, "runs/a", "-o", name)
    first = path.read_text()
    call(command, "runs", "-o", name)
    assert ("" != first != path.read_text(), path.stat().st_mode & 0o777) == (True, 0o640)
    path.write_text(edited := path.read_text().replace("reward", "Reward"))
    assert "--force" in call(command, "runs/a", "-o", name, status=2).err
    assert (path.read_text(), names(tmp_path)) == (edited, [name, "runs"])
    call(command, "runs/a", "-o", name, "--force")
    assert "Reward" not in path.read_text()


def test_a_file_of_another_run_is_kept_also_behind_a_link(call, tmp_path):
    (tmp_path / "link.csv").symlink_to("runs/b/progress.csv")
    for name in ("runs/b/progress.csv", "link.csv"):
        call("export", "runs/a", "-o", name, status=2)
    assert (tmp_path / "link.csv").read_text() == LOG
    call("export", "runs/a", "-o", "link.csv", "--force")
    assert (tmp_path / "link.csv").is_symlink()
    assert (tmp_path / "runs/b/progress.csv").read_text().startswith("run,metric")


def test_a_file_with_the_same_bytes_needs_no_force(call, tmp_path):
    (tmp_path / "out.csv").write_text(call("export", "runs").out)
    call("export", "runs", "-o", "out.csv")


@pytest.mark.parametrize(("error", "status"), [(OSError(errno.ENOSPC, "No space left"), 2), (KeyboardInterrupt, 130)])
def test_a_failed_export_leaves_the_earlier_one(call, tmp_path, monkeypatch, error, status):
    def write_points(runs, file, **options):
        file.write("run,")
        raise error

    call("export", "runs", "-o", "out.csv")
    earlier = (tmp_path / "out.csv").read_text()
    monkeypatch.setattr("rltui.present.export.write_points", write_points)
    call("export", "runs", "-o", "out.csv", status=status)
    assert ((tmp_path / "out.csv").read_text(), names(tmp_path)) == (earlier, ["out.csv", "runs"])


def test_a_pipe_is_written_to(call, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    got = []
    reader = threading.Thread(target=lambda: got.append(pipe.read_text()), daemon=True)
    reader.start()
    call("export", "runs", "-o", "pipe")
    reader.join(60)
    assert (got, pipe.is_fifo()) == ([call("export", "runs").out], True)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_standard_output_by_name_reaches_the_file_that_the_caller_opened(call, tmp_path, name):
    with (tmp_path / "caught").open("w+") as caught:
        subprocess.run([sys.executable, "-m", "rltui", "export", "runs", "-o", name], stdout=caught, check=True)
        assert caught.read() == call("export", "runs").out


def test_exported_media_replace_their_own_but_not_an_edited_item(call, tmp_path):
    item = tmp_path / "out/a/notes/00000010.txt"
    for note in ("first", "second"):
        write(tmp_path, {f"runs/a/{EVENTS}": events(*rewards(10), (10, text("notes", note)))})
        call("export", "runs", "--media", "out")
        assert item.read_text() == note
    append(item, ", with my remark")
    assert "--force" in call("export", "runs", "--media", "out", status=2).err
    assert item.read_text() == "second, with my remark"
    call("export", "runs", "--media", "out", "--force")
    assert item.read_text() == "second"


@pytest.mark.parametrize("name", ["runs/a/points.csv", "runs/all.jsonl", "runs/c/metrics.jsonl", "runs/points.txt"])
def test_an_export_is_not_read_back(call, tmp_path, name):
    before = call("export", "runs").out
    (tmp_path / "runs/c").mkdir()
    call("export", "runs", "-o", name)
    assert call("export", "runs").out == before
    assert [run["name"] for run in json.loads(call("ls", "--json", "runs").out)] == ["a", "b"]


def test_exported_media_are_not_read_back(call, tmp_path):
    printed = "".join(f"step={step} reward={step / 10}\n" for step in range(10, 200, 10))
    write(tmp_path / "runs", RUN | {f"b/{EVENTS}": events(*rewards(10), (10, text("console", printed)))})

    def listed():
        return [(run["name"], run["media"]) for run in json.loads(call("show", "--json", "runs").out)]

    before = listed()
    call("export", "runs", "--media", "runs/media")
    assert listed() == before


@pytest.mark.parametrize("command", ["ls", "annotate"])
def test_a_file_with_the_name_of_a_command_does_not_disable_it(call, tmp_path, command):
    usual = call(command, "runs")
    (tmp_path / command).write_text("#!/bin/sh\n")
    assert call(command, "runs") == usual

"""`rltui alert` and `wait --until-found` on real files, with a command and a server of our own."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from rltui.alerts import delivery, dispatch
from rltui.cli import alert
from rltui.cli.main import main
from rltui.settings import settings_path
from tests.formats.specimens import sb3_table
from tests.helpers import append, write

TOKEN = "hf_" + "a" * 34
LOG = sb3_table(100, 1.0) + sb3_table(200, 2.0)
RECORD = 'echo "$RLTUI_EVENT|$RLTUI_RUN|$RLTUI_PATH|$RLTUI_MESSAGE" >> told'


@pytest.fixture(autouse=True)
def quick(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(alert, "_TICK", 0.02)
    monkeypatch.setattr(delivery, "PAUSES", (0.01, 0.01))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


def crashed(reason):
    return f'{LOG}Traceback (most recent call last):\n  File "t.py", line 1, in <module>\nRuntimeError: {reason}\n'


def watch(capsys, *flags):
    """One pass over runs that have all ended."""
    status = main(["alert", "runs", "--until-ended", *flags])
    out, err = capsys.readouterr()
    return status, [json.loads(line) for line in out.splitlines()], err


def test_only_what_happened_since_the_first_start_is_told_and_once(tmp_path, capsys):
    write(tmp_path, {"runs/old/train.log": crashed("long ago")})
    assert watch(capsys, "--exec", RECORD)[:2] == (1, [])
    write(tmp_path, {"runs/$(touch owned)/train.log": crashed(f"`touch owned` {TOKEN}")})
    status, (line,), _ = watch(capsys, "--exec", RECORD)
    assert list(line) == ["event", "run", "path", "message", "time"]
    assert (status, line["event"], line["run"]) == (1, "crashed", "$(touch owned)")
    assert TOKEN not in line["message"]
    assert watch(capsys, "--exec", RECORD)[1] == []
    assert (tmp_path / "told").read_text() == f"crashed|$(touch owned)|runs/$(touch owned)|{line['message']}\n"
    assert not (tmp_path / "owned").exists()


def test_a_sweep_that_dies_at_once_is_one_message(tmp_path, capsys):
    write(tmp_path, {"runs/old/train.log": crashed("long ago")})
    settings_path().write_text(f"[alerts]\nexec = '{RECORD}'\non = ['crashed']\n")
    watch(capsys)
    write(tmp_path, {f"runs/sweep/{n}/train.log": crashed("no device") for n in range(8)})
    assert len(watch(capsys)[1]) == 8
    assert (tmp_path / "told").read_text() == "crashed|8 runs|runs/sweep|sweep/0 and 7 more: RuntimeError: no device\n"


def test_what_could_not_be_delivered_is_reported_and_left_for_the_next_start(tmp_path, capsys):
    command = f"test -e up && {RECORD}"
    write(tmp_path, {"runs/old/train.log": crashed("long ago")})
    watch(capsys, "--exec", command)
    write(tmp_path, {"runs/new/train.log": crashed("x")})
    assert "the command failed for new (crashed): exit status 1; trying again" in watch(capsys, "--exec", command)[2]
    (tmp_path / "up").touch()
    assert watch(capsys, "--exec", command)[1] == []  # the line was printed the first time
    assert (tmp_path / "told").read_text().count("crashed|new") == 1


def test_a_command_that_hangs_is_ended_and_holds_up_no_other(tmp_path, capsys, monkeypatch):
    flags = "--exec", "sleep 600", "--exec", "true"
    write(tmp_path, {"runs/old/train.log": crashed("long ago")})
    watch(capsys, *flags)
    monkeypatch.setattr(delivery, "COMMAND_SECONDS", 0.2)
    write(tmp_path, {"runs/new/train.log": crashed("x")})
    _, lines, said = watch(capsys, *flags)
    assert [line["run"] for line in lines] == ["new"]
    assert "it took more than 0.2 s; it is left for the next start" in said


@contextmanager
def server(statuses):
    got = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            got.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(statuses[len(got) - 1])
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield f"json://user:s3cret@127.0.0.1:{http.server_port}/", got
        http.shutdown()


def test_a_notification_is_tried_again(tmp_path, capsys, own_home):
    write(tmp_path, {"runs/old/train.log": crashed("long ago")})
    with server([500, 200]) as (url, got):
        watch(capsys, "--notify", url)
        write(tmp_path, {"runs/new/train.log": crashed("@everyone")})
        said = watch(capsys, "--notify", url)[2]
    assert [(one["title"], one["type"]) for one in got] == [("new: crashed", "failure")] * 2
    assert "@everyone" not in got[0]["message"]
    assert "json:// failed" in said
    assert "s3cret" not in said + "".join(path.read_text() for path in own_home.rglob("*.json"))


@pytest.mark.parametrize("flags", [["--on", "exploded"], ["--notify", "nothing://s3cret"], ["--filter", "lr>>1"]])
def test_a_wrong_call(flags, capsys):
    assert main(["alert", *flags]) == 2
    assert "s3cret" not in capsys.readouterr().err


@pytest.mark.parametrize("words", [["alert", "--until-ended"], ["wait", "--until-found"]])
def test_it_may_start_before_the_first_run(words, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(dispatch, "QUIET_SECONDS", 0)
    status = []
    thread = threading.Thread(target=lambda: status.append(main([*words, "runs", "--total", "300"])), daemon=True)
    thread.start()
    while words[0] == "alert" and thread.is_alive() and "watching 0 runs" not in capsys.readouterr().err:
        time.sleep(0.01)
    write(tmp_path, {"runs/a/train.log": LOG})
    append(tmp_path / "runs/a/train.log", sb3_table(300, 3.0))
    thread.join(60)
    assert status == [0]
    assert ('"finished"' in capsys.readouterr().out) == (words[0] == "alert")


def test_no_run_within_the_timeout():
    assert main(["wait", "--until-found", "--timeout", "0", "runs"]) == 124


def test_a_secret_that_only_its_name_gives_away_is_neither_sent_nor_kept(tmp_path, capsys, own_home):
    write(tmp_path, {"runs/old/train.log": crashed("long ago")})
    watch(capsys, "--exec", RECORD)
    write(tmp_path, {"runs/new/train.log": crashed("Command ['sync', '--api-key', 'hunter2'] failed")})
    (line,) = watch(capsys, "--exec", RECORD)[1]
    assert line["message"] == "RuntimeError: Command ['sync', '--api-key', '********'] failed"
    assert "hunter2" not in "".join(path.read_text() for path in [tmp_path / "told", *own_home.rglob("*.json")])

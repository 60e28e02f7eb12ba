"""No alert is lost, however `alert` ends and starts again."""

import hashlib
import json
import os
import signal
import subprocess
import sys

import apprise.plugins.custom_json
import pytest

import rltui
from rltui import userdata
from rltui.alerts.delivery import LONGEST
from tests.cli.test_alert import LOG, RECORD, crashed, quick, server, watch  # noqa: F401
from tests.helpers import append, until, write

TRACEBACK = crashed("x").removeprefix(LOG)


@pytest.fixture(autouse=True)
def old_crash(tmp_path):
    write(tmp_path, {"runs/old/train.log": crashed("long ago")})


def told(tmp_path):
    path = tmp_path / "told"
    return [line.split("|")[1] for line in path.read_text().splitlines()] if path.exists() else []


def start(*flags):
    command = [sys.executable, "-m", "rltui", "alert", "runs", *flags]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL])
def test_a_message_outlasts_rltui_and_its_run(tmp_path, capsys, ending):
    flags = "--exec", f"test -e up && {RECORD}"
    watch(capsys, *flags)
    write(tmp_path, {"runs/new/train.log": crashed("x")})
    with start(*flags) as first:
        assert any("trying again" in line for line in first.stderr)
        first.send_signal(ending)
        if first.poll() is None and signal.getsignal(ending) == signal.SIG_IGN:  # the tests run under nohup
            first.kill()
    (tmp_path / "runs/new/train.log").unlink()
    (tmp_path / "up").touch()
    for _ in range(2):
        watch(capsys, *flags)
        assert told(tmp_path) == ["new"]


def test_a_command_that_outlives_rltui_is_not_run_again(tmp_path, capsys, own_home):
    flags = "--exec", f"{RECORD}; until test -e go; do sleep 0.05; done"
    watch(capsys, *flags)
    write(tmp_path, {"runs/new/train.log": crashed("x")})
    with start(*flags) as first:
        until(lambda: told(tmp_path) and len(list(own_home.rglob("runs/*/*.json"))) >= 3)
        first.kill()
    watch(capsys, *flags)
    (tmp_path / "go").touch()
    until(lambda: not list(own_home.rglob("outbox/*.json")))
    watch(capsys, *flags)
    assert told(tmp_path) == ["new"]


@pytest.mark.parametrize(
    "second",
    [
        ["more", "--exec", RECORD],
        [".", "--exec", RECORD],
        ["--exec", RECORD, "--on", "crashed,stalled"],
        ["--exec", f"true; {RECORD}"],
        ["--exec", RECORD, "--exec", "true"],
    ],
)
def test_what_happened_between_two_starts_is_sent_whatever_the_flags(tmp_path, capsys, second):
    watch(capsys, "--exec", RECORD)
    write(tmp_path, {"runs/told/train.log": crashed("x")})
    watch(capsys, "--exec", RECORD)
    write(tmp_path, {"runs/new/train.log": crashed("x"), "more/unwatched/train.log": crashed("x")})
    assert [os.path.basename(line["run"]) for line in watch(capsys, *second)[1]] == ["new"]
    assert list(map(os.path.basename, told(tmp_path))) == ["told", "new"]


def test_what_was_not_asked_for_when_it_happened_is_not_sent_later(tmp_path, capsys):
    watch(capsys, "--exec", RECORD, "--on", "finished")
    write(tmp_path, {"runs/new/train.log": crashed("x")})
    watch(capsys, "--exec", RECORD, "--on", "finished")
    watch(capsys, "--exec", RECORD)
    assert told(tmp_path) == []


def test_a_place_gets_what_only_another_was_told_in_the_meantime(tmp_path, capsys):
    watch(capsys, "--exec", RECORD)
    write(tmp_path, {"runs/new/train.log": crashed("x")})
    watch(capsys, "--exec", "true")
    watch(capsys, "--exec", RECORD, "--on", "crashed")
    assert told(tmp_path) == ["new"]


def test_a_mended_command_gets_what_the_broken_one_did_not(tmp_path, capsys):
    watch(capsys, "--exec", "false")
    write(tmp_path, {"runs/new/train.log": crashed("x")})
    watch(capsys, "--exec", "false")
    watch(capsys, "--exec", RECORD)
    assert told(tmp_path) == ["new"]


@pytest.mark.parametrize(
    ("log", "later", "again"),
    [
        (crashed("x") * 2, 5, True),  # from the start, to the same step
        (crashed("x") + "Resuming from the checkpoint\n" + TRACEBACK, 100, True),  # before any new point
        (crashed("y"), 5, True),  # over the old log
        (crashed("x"), 100, False),  # only touched
        (crashed("x") + TRACEBACK, 5, False),  # a second worker
        (crashed("x") + "The job used 3 GB\n", 100, False),
    ],
    ids=["restarted", "resumed", "rewritten", "touched", "worker", "epilogue"],
)
def test_a_relaunch_that_dies_at_the_same_step_is_told(tmp_path, capsys, log, later, again):
    watch(capsys, "--exec", RECORD)
    path = write(tmp_path, {"runs/new/train.log": crashed("x")}) / "runs/new/train.log"
    died = path.stat().st_mtime - 200
    os.utime(path, (died, died))
    watch(capsys, "--exec", RECORD)
    path.write_text(log)
    os.utime(path, (died + later, died + later))
    for _ in range(2):
        watch(capsys, "--exec", RECORD)
        assert [name.removesuffix("/launch 2") for name in told(tmp_path)] == ["new"] * (1 + again)


@pytest.mark.parametrize("limit", [160, 2000])
def test_a_message_keeps_within_the_limit_and_counts_what_it_leaves_out(tmp_path, capsys, monkeypatch, limit):
    monkeypatch.setattr(apprise.plugins.custom_json.NotifyJSON, "body_maxlen", limit)
    with server([200]) as (url, got):
        flags = "--notify", url, "--exec", 'printf %s "$RLTUI_MESSAGE" > told'
        watch(capsys, *flags)
        write(tmp_path, {f"runs/{n}/train.log": crashed(f"file {n} is missing" + " and so on" * 25) for n in range(10)})
        watch(capsys, *flags)
    (sent,) = got
    *listed, rest = sent["message"].splitlines()
    assert len(sent["title"]) + 2 + len(sent["message"]) <= limit
    assert rest == f"and {10 - len(listed)} more"
    assert LONGEST / 2 < len((tmp_path / "told").read_text()) <= LONGEST


def test_a_damaged_message_is_set_aside(tmp_path, capsys, own_home):
    watch(capsys, "--exec", "false")
    write(tmp_path, {"runs/new/train.log": crashed("x")})
    watch(capsys, "--exec", "false")
    (letter,) = own_home.rglob("outbox/*.json")
    append(letter, "}")
    assert "set aside" in watch(capsys, "--exec", "false")[2]
    assert len(list(letter.parent.glob("*.damaged"))) == 1


def test_version_1_of_the_ledger_opens_with_what_it_left_undelivered(tmp_path, capsys, own_home):

    def digest(*parts):
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:20]

    write(tmp_path, {f"runs/{name}/train.log": crashed("x") for name in ("sent", "undelivered", "new")})
    runs, place = {run.name: run for run in rltui.load("runs")}, digest(RECORD)
    event = {"event": "crashed", "message": "", "time": 1.0, "kind": "", "done": 200.0, "total": 0.0, "noticed": 2.0}
    event["mtime"] = runs["new"].origins[0].mtime
    name = digest([str((tmp_path / "runs").resolve())], place, ["crashed", "finished", "stalled", "stopped", "warning"])
    ledger = json.dumps({"version": 1, "began": 2.0, "whole": True, "runs": {runs["old"].key: {"events": [event]}}})
    write(own_home, {f"data/rltui/watches/{name}.json": ledger})
    for run, more in [("sent", {}), ("undelivered", {}), ("undelivered", {"undelivered": True})]:
        userdata.add_event(runs[run], {"to": place, **event, **more})
    watch(capsys, "--exec", RECORD)
    assert sorted(told(tmp_path)) == ["new", "undelivered"]
    assert (own_home / f"data/rltui/watches/{name}.json").read_text() == ledger

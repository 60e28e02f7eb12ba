"""`wait` and `alert --until-ended` over a log to which a script was launched several times."""

import json

import pytest

from rltui.cli import wait
from tests.formats.specimens import TRACEBACK, sb3_table
from tests.helpers import append, write

CRASH = TRACEBACK + "OSError: full\n"


def launch(points, ending="", **settings):
    config = {"seed": 1, "lr": 0.1, "total_timesteps": 4000} | settings
    header = f"Namespace({', '.join(f'{key}={value!r}' for key, value in config.items())})\n"
    return header + "".join(sb3_table(100 * n, n) for n in range(1, points + 1)) + ending


@pytest.mark.parametrize("command", [["wait", "--timeout", "60"], ["alert", "--until-ended"]], ids=["wait", "alert"])
@pytest.mark.parametrize(
    ("log", "status"),
    [
        (launch(9, CRASH) + launch(40), 0),
        (launch(9) + launch(12, CRASH) + launch(40), 0),
        (launch(9, CRASH, run_id="a1") + launch(40, run_id="b2"), 0),
        (launch(40) + launch(9, CRASH), 1),
        (launch(9, CRASH) + launch(40, seed=2), 1),
        (launch(9, CRASH) + launch(40, lr=0.2), 1),
        (launch(9) + launch(40, seed=2), 3),
        (launch(9, CRASH) + launch(40, seed=2) + launch(40), 0),
    ],
    ids=["mended", "twice", "new id", "latest", "other seed", "other setting", "cut short", "not the next"],
)
def test_only_a_replaced_launch_is_passed_over(command, log, status, tmp_path, call):
    write(tmp_path, {"nohup.out": log})
    call(*command, tmp_path, status=status)


def test_a_launch_in_another_file_replaces_none(tmp_path, call):
    write(tmp_path, {"a/train.log": launch(9, CRASH), "b/train.log": launch(40)})
    call("wait", tmp_path, "--total", 4000, "--timeout", 60, status=1)


def test_a_false_start_is_named_by_wait_and_listed_in_the_json(tmp_path, call):
    write(tmp_path, {"nohup.out": launch(2, CRASH) + launch(40)})
    assert "passed over" in call("wait", tmp_path, "--timeout", 60).err
    assert [run["status"] for run in json.loads(call("ls", "--json", tmp_path).out)] == ["crashed", "finished"]


def test_a_filter_follows_its_run_into_a_relaunch(tmp_path, call, monkeypatch):
    write(tmp_path, {"nohup.out": launch(9)})
    relaunch, wait_for_next = [launch(40)], wait.Following.next

    def relaunched(following, seconds):
        if relaunch:
            append(tmp_path / "nohup.out", relaunch.pop())
        return wait_for_next(following, seconds)

    monkeypatch.setattr(wait.Following, "next", relaunched)
    call("wait", tmp_path, "--filter", "status=running", "--timeout", 60)

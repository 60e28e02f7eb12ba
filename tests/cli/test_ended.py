"""What a tracker's closing mark is worth, and the status `ended`."""

import json
from dataclasses import replace

import pytest

from benchmarks.encoding import block_log, exit_record, field, history_record, run_record, whole
from rltui.analysis.report import assess
from rltui.cli.main import main
from rltui.model import End, Writer
from rltui.ui.shell.messages import News
from tests.alerts.test_dispatch import Watcher, training
from tests.formats import stores
from tests.formats.specimens import TRACEBACK
from tests.helpers import one_run, shown, write
from tests.making import changed

RECORDS = [(100 * n, {"train/reward": n / 2}) for n in range(1, 11)]


def wandb(records, config):
    rows = [history_record(row, {"global_step": step, **values}) for row, (step, values) in enumerate(records)]
    return {"run-ab12.wandb": block_log([run_record("ab12", stores.T0, config), *rows, exit_record(0)])}


CLOSED = {
    "wandb": wandb,
    "sacred": lambda records, config: stores.sacred(records, config, status="COMPLETED"),
    "mlflow": lambda records, config: stores.mlruns(records, config, status=3),
    "swanlab": lambda records, config: stores.swanlab(records, config, field(11, whole(1, 1))),
}
WITH_NO_BUDGET = {"wandb": "finished", "sacred": "finished", "mlflow": "ended", "swanlab": "ended"}


def verdict(call, folder):
    """The status, once `wait` is seen to agree with it."""
    (run,) = json.loads(call("ls", "--json", folder).out)
    call("wait", folder, "--timeout", 60, status={"finished": 0, "crashed": 1}.get(run["status"], 3))
    return run["status"]


@pytest.mark.parametrize("tracker", CLOSED)
@pytest.mark.parametrize(("total", "state"), [(1000, "finished"), (9000, "stopped")])
def test_a_known_budget_decides_what_a_closed_log_means(call, tmp_path, tracker, total, state):
    assert verdict(call, write(tmp_path, CLOSED[tracker](RECORDS, {"total_timesteps": total}))) == state


@pytest.mark.parametrize("tracker", CLOSED)
def test_with_no_budget_only_an_exit_code_counts(call, tmp_path, tracker):
    assert verdict(call, write(tmp_path, CLOSED[tracker](RECORDS, {"lr": 0.1}))) == WITH_NO_BUDGET[tracker]


@pytest.mark.parametrize("tracker", CLOSED)
@pytest.mark.parametrize("records", [[], [(0, {"val/score": 0.2})]], ids=["no point", "an opening evaluation"])
@pytest.mark.parametrize(("config", "state"), [({"total_timesteps": 900}, "stopped"), ({"lr": 0.1}, "ended")])
def test_a_log_that_is_closed_before_any_step_is_no_success(call, tmp_path, tracker, records, config, state):
    assert verdict(call, write(tmp_path, CLOSED[tracker](records, config))) == state


def test_a_traceback_outranks_exit_code_zero(call, tmp_path):
    files = wandb(RECORDS, {"total_timesteps": 1000}) | {"files/output.log": TRACEBACK + "KeyError: 3\n"}
    assert verdict(call, write(tmp_path, files)) == "crashed"


@pytest.mark.parametrize(
    ("seen", "total", "state"),
    [
        ({"writer": Writer(7, "running")}, None, "running"),
        ({"writer": Writer(7, "exited", exit_code=0)}, None, "finished"),
        ({"writer": Writer(7, "exited")}, None, "ended"),
        ({"writer": Writer(7, "exited", exit_code=1)}, None, "crashed"),
        ({"writer": Writer(7, "exited", exit_code=1)}, 1000, "crashed"),
        ({"writer": Writer(7, "exited", exit_code=0)}, 9000, "stopped"),
    ],
)
def test_the_process_settles_what_a_tracker_leaves_open(tmp_path, seen, total, state):
    run = changed(one_run(tmp_path, CLOSED["mlflow"](RECORDS, {})), total=total, **seen)
    assert assess(run, run.active_at + 5).status.state == state


def test_a_framework_that_closes_its_log_after_ctrl_c_is_not_cleared_by_its_exit_code():
    run = training(50, end=End("closed", "the Zoo saved the model"), writer=Writer(7, "exited", exit_code=0))
    assert assess(run, run.active_at + 5).status.state == "ended"


def test_ended_runs_are_filtered_and_noted_in_a_ranking(capsys, tmp_path):
    write(tmp_path / "open", CLOSED["mlflow"](RECORDS, {"lr": 0.1}))
    write(tmp_path / "short", CLOSED["mlflow"](RECORDS, {"lr": 0.2, "total_timesteps": 9000}))
    (run,) = shown(capsys, "ls", "--json", tmp_path, "--filter", "status=ended")
    assert run["name"].startswith("open")
    assert main(["compare", str(tmp_path)]) == 0
    table = capsys.readouterr().out
    assert (table.count("1 not known to have finished"), table.count("1 unfinished")) == (1, 1)


def test_an_ending_gets_a_message():
    run = training(50)
    before, after = (assess(one, run.active_at) for one in (run, replace(run, end=End("closed"))))
    (message,) = News(0).between(before, after, run.active_at, loading=False)
    assert message.title == "□ a ended"


def test_an_ending_is_told_once():
    watcher = Watcher(training(50))
    assert watcher.sees(training(60, end=End("closed"))) == ["ended"]
    assert watcher.sees(training(60, end=End("closed")), after=600) == []


@pytest.mark.parametrize(
    ("told", "total"), [("stopped", None), ("finished", None), ("finished", 1000)], ids=["stopped", "finished", "short"]
)
def test_an_ending_that_was_told_under_a_bolder_name_is_not_told_again(told, total):
    watcher = Watcher(training(50, total=total))
    assert watcher.sees(training(60, total=total, end=End(told))) == [told]
    assert watcher.sees(training(60, total=total, end=End("closed")), after=600) == []

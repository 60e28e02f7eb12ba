"""A script that writes its metrics to a table may print nothing but its traceback."""

import pytest

import rltui
from tests.formats.specimens import TRACEBACK
from tests.helpers import write

TABLE = {"progress.csv": "step,reward\n1,1.5\n2,2.5\n"}
CRASH = TRACEBACK + "KeyError: obs\n"


def status(folder, files):
    (run,) = rltui.load(write(folder, TABLE | files))
    return run.summary()["status"]


@pytest.mark.parametrize("name", ["out.log", "out.txt", "err.log", "console.log", "run.log", "log.txt", "train.log"])
def test_its_traceback_ends_the_run(tmp_path, name):
    assert status(tmp_path, {name: CRASH}) == "crashed"


@pytest.mark.parametrize("name", ["eval.log", "pip.log", "outliers.txt"])
def test_that_of_another_program_does_not(tmp_path, name):
    assert status(tmp_path, {name: CRASH}) != "crashed"


@pytest.mark.parametrize("name", ["log.txt", "train.log"])
def test_a_log_of_its_own_does_not_hide_the_jobs_output(tmp_path, name):
    assert status(tmp_path, {name: "starting\n", "slurm-7.out": CRASH}) == "crashed"

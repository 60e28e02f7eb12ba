"""Forks of rsl_rl, and the lines of rl_games through its versions."""

import re

import pytest

from tests.formats.specimens import lines, rsl_block
from tests.helpers import one_run, points

RATES = "fps step: 9 fps step and policy inference: 8 fps total: 7"
CHANGES = {
    "no ETA": lambda text: re.sub(r" *ETA.*\n", "", text),
    "another ETA": lambda text: text.replace("ETA:", "ETA (min):"),
    "dated lines": lambda text: re.sub(r"(?m)^(?=.)", "[2024-05-01 10:00:00] ", text),
}


@pytest.mark.parametrize("change", CHANGES)
def test_blocks_of_a_fork(change, tmp_path):
    run = one_run(tmp_path, {"train.log": CHANGES[change](rsl_block(0, 1.5) + rsl_block(1, 2.5))})
    assert points(run, "Mean reward") == [(100, 1.5), (200, 2.5)]
    assert (run.track.reached, run.total) == (2, 50)


@pytest.mark.parametrize(
    ("line", "step", "unit"),
    [
        ("fps step: 9.0 fps total: 7.0", 1, "records"),
        (f"{RATES} epoch: 40/50", 40, "epochs"),
        (f"{RATES} epoch: 40/50 frame: 800/1000", 800, "frames"),
    ],
)
def test_the_axis_of_rl_games(line, step, unit, tmp_path):
    run = one_run(tmp_path, {"train.log": lines(line)})
    assert (points(run, "fps total"), run.metrics["fps total"].unit) == ([(step, 7)], unit)


def test_rewards_in_the_names_of_checkpoints(tmp_path):
    saved = "=> saving checkpoint 'runs/a/nn/last_a_ep_{}_rew_{}.pth'".format
    console = lines(f"{RATES} epoch: 1/2 frames: 0", saved(1, "-3.5"), f"{RATES} epoch: 2/2 frames: 64")
    run = one_run(tmp_path, {"train.log": console + lines(saved(2, "_4.25_"), saved(2, "4.25"))})
    assert points(run, run.primary) == [(0, -3.5), (64, 4.25)]

"""Coach's batch RL, and DeepRacer's console."""

from tests.formats.specimens import lines
from tests.helpers import one_run, points


def test_batch_rl_is_drawn_over_epochs(tmp_path):
    rows = (f"{epoch},{epoch}0,0,500,{epoch}.5" for epoch in range(3))
    run = one_run(tmp_path, {"signals.csv": lines("Epoch,Training Iter,In Heatup,Total steps,Loss/Mean", *rows)})
    assert points(run, "Loss/Mean") == [(0, 0.5), (1, 1.5), (2, 2.5)]


def test_deepracers_hyperparameters(tmp_path):
    block = ("Using the following hyper-parameters", "{", '  "lr": 0.001,', '  "loss_type": "huber"', "}")
    episode = "Training> Name=main_level/agent, Worker=0, Episode=1, Total reward=2.5, Steps=30, Training iteration=0"
    run = one_run(tmp_path, {"train.log": lines(*block, '{"other": 1}', episode)})
    assert dict(run.config) == {"lr": 0.001, "loss_type": "huber"}

"""What the lines of a home-made console mean together: step, budget, config and ending."""

import pytest

from tests.formats.specimens import lines
from tests.helpers import one_run, points

TRAINING = lines(*(f"Episode {n}/50 reward: {n}.5" for n in (10, 20, 30)))


def run_of(folder, text):
    return one_run(folder, {"train.log": text})


@pytest.mark.parametrize(
    ("line", "epochs"),
    [
        ("Epoch [{}/4], Step [{}/60], Loss: 0.5", (1, 2)),
        ("Epoch:[{}/4]({}/60), Loss: 0.5", (1, 2)),
        ("[Epoch {}/4] [Batch {}/60] [Loss: 0.5]", (0, 1)),
    ],
)
def test_a_count_within_the_epoch_adds_up(line, epochs, tmp_path):
    run = run_of(tmp_path, lines(*(line.format(epoch, n) for epoch in epochs for n in (20, 40))))
    assert ([step for step, _ in points(run, "Loss")], run.total) == ([20, 40, 80, 100], 240)


def test_a_count_that_runs_on_through_the_epochs_stays(tmp_path):
    run = run_of(tmp_path, lines(*(f"Epoch {1 + n // 30}/4 | Step {n}/120 | loss: 0.5" for n in (10, 20, 40, 70))))
    assert ([step for step, _ in points(run, "loss")], run.total) == ([10, 20, 40, 70], 120)


def test_the_only_epoch_is_not_done_when_it_begins(tmp_path):
    run = run_of(tmp_path, lines(*(f"Epoch 1/1 [{n}/500] loss: 0.5" for n in (10, 20, 30))))
    assert (run.track.reached, run.total) == (30, 500)


def test_nor_is_it_beside_a_better_axis(tmp_path):
    run = run_of(tmp_path, lines(*(f"Epoch 1/1 [{n}/50] global_step={n * 8} loss=0.5" for n in (5, 25))))
    assert (run.track.reached, run.total, points(run, "loss")) == (0.5, 1, [(40, 0.5), (200, 0.5)])


def test_a_mention_of_an_episode_is_no_progress(tmp_path):
    assert run_of(tmp_path, TRAINING + "Keeping the model from episode 10\n").track.reached == 30


def test_a_test_after_the_training_has_its_own_count(tmp_path):
    run = run_of(tmp_path, TRAINING + lines("Testing...", "Episode 1/2 reward: 7", "Episode 2/2 reward: 8"))
    assert (run.track.reached, run.total, len(points(run, "reward"))) == (30, 50, 3)
    assert points(run, "eval/reward") == [(1, 7), (2, 8)]


def test_a_name_twice_on_a_line_takes_its_split(tmp_path):
    run = run_of(tmp_path, lines(*(f"Epoch {n} | Train loss: 1 acc: 2 | Val loss: 3 acc: 4" for n in (1, 2))))
    assert (points(run, "acc"), points(run, "Val acc")) == ([(1, 2), (2, 2)], [(1, 4), (2, 4)])


def test_thousands_and_millions(tmp_path):
    run = run_of(tmp_path, lines("step=500k reward=1", "step=1.5M reward=2"))
    assert points(run, "reward") == [(5e5, 1), (1.5e6, 2)]


def test_keys_that_differ_only_in_a_digit_stay_apart(tmp_path):
    run = run_of(tmp_path, lines(*(f"step={n} q{k}_loss={k}" for n in (1, 2) for k in (1, 2))))
    assert (points(run, "q1_loss"), points(run, "q2_loss")) == ([(1, 1), (2, 1)], [(1, 2), (2, 2)])


def test_a_sum_in_a_models_answer_is_no_metric(tmp_path):
    text = "".join(
        f"step={n} reward=1\nSPS: 5\n" + "so\nx = 5\nbuffer_size: 9\n" * (n in (300, 400)) for n in range(500)
    )
    assert set(run_of(tmp_path, text).metrics) == {"reward", "SPS", "buffer_size"}


@pytest.mark.parametrize(
    "start",
    [
        "Settings:\n  lr: 0.01\n  total_timesteps: 900\n",
        "2025-01-01 10:00:00,123 - INFO - lr = 0.01\n2025-01-01 10:00:00,123 - INFO - total_timesteps = 900\n",
        '{\n  "lr": 0.01,\n  "total_timesteps": 900\n}\n',
        "config: {'lr': 0.01, 'total_timesteps': 900}\n",
        "Args(lr=0.01, total_timesteps=900)\n",
    ],
)
def test_config_at_the_start(start, tmp_path):
    run = run_of(tmp_path, start + lines("step=1 reward=1", "step=2 reward=2"))
    assert (run.config, run.total) == ({"lr": 0.01, "total_timesteps": 900}, 900)


@pytest.mark.parametrize(
    ("last", "outcome"),
    [
        ("2025-01-01 10:00:00,123 - INFO - Training complete. Model saved", "finished"),
        ("2025-01-01 10:00:00,123 - agent - INFO - Training finished", "finished"),
        ("2025-01-01T10:00:00 Training done", "finished"),
        ("INFO:root:Training done", "finished"),
        ("[10:00:00] Finished Training", "finished"),
        ("Finished training epoch 3", None),
        ("Waiting until training is complete", None),
    ],
)
def test_the_last_word(last, outcome, tmp_path):
    end = run_of(tmp_path, TRAINING + last + "\n").end
    assert (end and end.outcome) == outcome

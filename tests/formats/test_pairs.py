"""Home-made lines, as people print them."""

import pytest

from tests.helpers import one_run, points


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("step={n} reward={v}", "reward"),
        ("INFO step={n} reward={v}", "reward"),
        ("INFO:root:Episode {n}\tAverage Score: {v}", "Average Score"),
        ("rank 0 global_step={n} train/loss={v}", "train/loss"),
        ("[12:00:01] [INFO] trainer: iter {n}: loss {v}, time 20.1ms", "loss"),
        ("Epoch [{n}/5000], Loss: {v}", "Loss"),
        ("Episode: {n}, total numsteps: 7, episode steps: 9, reward: {v}", "reward"),
        ("Episode {n} finished after 20 timesteps, reward: {v}", "reward"),
        ("| Step: {n:,} | Return: {v} | FPS: 1,200 |", "Return"),
        ("step: {n}; mean reward = {v} (best 9)", "mean reward"),
        ("{{'step': {n}, 'reward': {v}, 'name': 'x'}}", "reward"),
        ("T: {n} | total_steps: {n} | env=Hop-v1 | return=np.float64({v})", "return"),
        ("\r 10%|#  | {n}/9000 [00:01<00:09, 9.1it/s, loss={v}]", "loss"),
        ("2025-01-01 10:00:00.123 | INFO     | __main__:train:42 - step={n} loss={v}", "loss"),
    ],
)
def test_line(line, name, tmp_path):
    wanted = [(1000, -1.5), (2000, 2.5e-05), (3000, 7.25)]
    run = one_run(tmp_path, {"nohup.out": "".join(line.format(n=n, v=v) + "\n" for n, v in wanted)})
    assert (run.primary, points(run, name)) == (name, wanted)


def test_with_no_step_the_points_are_numbered(tmp_path):
    run = one_run(tmp_path, {"nohup.out": "".join(f"mean reward: {n}.5\n" for n in range(3))})
    assert (points(run, "mean reward"), run.track.unit) == ([(1, 0.5), (2, 1.5), (3, 2.5)], "records")

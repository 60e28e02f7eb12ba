"""Trackers' folders, notebooks, and logs that are written whole or as a file for each metric."""

import json
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rltui
from benchmarks.encoding import block_log, field, whole
from rltui.project import read_once
from rltui.runs.snapshot import Options
from tests.formats import stores
from tests.formats.binary import INJURIES, injured
from tests.formats.specimens import sb3_table
from tests.formats.stores import RUN, T0, notebook, npy, trainer_table
from tests.frameworks.containers import as_events
from tests.helpers import Watching, append, essence, one_run, points, write

RECORDS = [(10 * n, {"train/reward": n / 2, "loss": 1 / n}) for n in (1, 2, 4)]
CONFIG = {"lr": 0.05, "total_timesteps": 80}
CURVE = [(10, 0.5), (20, 1), (40, 2)]
ROWS = [{"step": step, **values} for step, values in RECORDS]
TABLE = [("Step", "Training Loss", "rewards / margins"), (10, "No log", 0.5), (20, 0.6, 1), (40, 0.5, 2)]
# format, files, headline
SPECIMENS = {
    "mlruns": ("mlflow", stores.mlruns(RECORDS, CONFIG), "train/reward"),
    "swanlab": ("swanlab", stores.swanlab(RECORDS, CONFIG), "train/reward"),
    "sacred": ("sacred", stores.sacred(RECORDS, CONFIG), "train/reward"),
    "records": ("json", {"log.json": json.dumps({"config": CONFIG, "history": ROWS})}, "train/reward"),
    "lists": (
        "json",
        {"log.json": json.dumps({**CONFIG, **{key: [r[key] for r in ROWS] for key in ROWS[0]}}, indent=2)},
        "train/reward",
    ),
    "notebook": (
        "notebook",
        {"a.ipynb": notebook(["".join(sb3_table(*point) for point in CURVE)])},
        "rollout/ep_rew_mean",
    ),
    "trainer's table": ("notebook", {"a.ipynb": notebook([trainer_table(TABLE)])}, "rewards / margins"),
    "d3rlpy": (
        "csv",
        {
            "environment.csv": "1,10,0.5\n2,20,1\n4,40,2\n",
            "time_sample_batch.csv": "1,10,0.1\n2,20,0.1\n4,40,0.1\n",
            "q.weight_grad.csv": "epoch,step,min,max,mean,std\n1,10,0,1,0.5,0.1\n2,20,0,1,0.5,0.1\n",
        },
        "environment",
    ),
    "dvclive": (
        "csv",
        {
            "dvclive/plots/metrics/train/reward.tsv": "step\treward\n10\t0.5\n20\t1\n40\t2\n",
            "dvclive/plots/metrics/loss.tsv": f"timestamp\tstep\tloss\n{T0}000\t10\t3\n",
            "dvclive/metrics.json": '{"train": {"reward": 2}, "step": 40}',
        },
        "train/reward",
    ),
}
each_specimen = pytest.mark.parametrize("name", SPECIMENS)


@each_specimen
def test_says_what_was_logged(tmp_path, name):
    format, files, headline = SPECIMENS[name]
    run = one_run(tmp_path, files)
    assert (run.formats, run.primary, points(run, headline), run.warnings) == ((format,), headline, CURVE, ())
    if format not in ("notebook", "csv"):
        assert (run.config, run.total, run.track.reached) == (CONFIG, 80, 40)
    if format in ("mlflow", "swanlab", "sacred"):
        assert run.metrics[headline].time.tolist() == [T0 + 10, T0 + 20, T0 + 40]


@each_specimen
@settings(max_examples=6)
@given(shares=st.lists(st.floats(0, 1), min_size=1, max_size=4))
def test_any_split_into_appends_gives_the_same_run(name, shares):
    files = {file: data if isinstance(data, bytes) else data.encode() for file, data in SPECIMENS[name][1].items()}
    with tempfile.TemporaryDirectory() as temporary:
        watching = Watching(folder := write(Path(temporary), dict.fromkeys(files, b"")))
        for low, high in pairwise([0, *sorted(shares), 1]):
            for file, data in files.items():
                append(folder / file, data[int(low * len(data)) : int(high * len(data))])
            watching.after(2)
        assert list(map(essence, watching.settled())) == list(map(essence, rltui.load(folder)))


@each_specimen
@pytest.mark.parametrize(
    "save", [lambda t: t.replace("\n", "\r\n").encode(), lambda t: t.encode("utf-8-sig"), lambda t: t.encode("utf-16")]
)
def test_however_it_is_saved(tmp_path, name, save):
    files = SPECIMENS[name][1]
    saved = {
        file: data if isinstance(data, bytes) or "/params/" in file else save(data) for file, data in files.items()
    }
    assert essence(one_run(tmp_path / "b", saved)) == essence(one_run(tmp_path / "a", files))


@pytest.mark.parametrize("name", [*SPECIMENS, "npy", "mlflow.db", "trackio"])
@settings(max_examples=15)
@given(injuries=INJURIES)
def test_damage_never_breaks_a_reader(name, injuries):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if name in ("mlflow.db", "trackio"):
            (stores.as_trackio if name == "trackio" else stores.as_mlflow_db)(RECORDS, CONFIG, folder)
        else:
            write(folder, {"rewards.npy": npy(np.arange(9.0))} if name == "npy" else SPECIMENS[name][1])
        for path in filter(Path.is_file, list(folder.rglob("*"))):
            path.write_bytes(injured(path.read_bytes(), injuries))
        snapshot = read_once([temporary], Options())
        said = [*snapshot.problems, *(warning for run in snapshot.runs for warning in run.warnings)]
        assert not [line for line in said if "please report" in line]


@pytest.mark.parametrize("name", ["sacred", "records", "notebook"])
def test_a_document_caught_empty_or_cut_keeps_its_last_reading(tmp_path, name):
    _, files, headline = SPECIMENS[name]
    watching, (file, text) = Watching(write(tmp_path, files)), next(iter(files.items()))
    for length in (0, len(text) // 2, len(text)):
        write(tmp_path, {file: text[:length]})
        assert points(watching.after(1.6)[0], headline) == CURVE


@pytest.mark.parametrize(("status", "outcome"), [(1, None), (3, "closed"), (4, "crashed"), (5, "stopped")])
def test_mlruns_has_the_ending_the_title_and_names_of_any_suffix(tmp_path, status, outcome):
    files = stores.mlruns([(1, {"eval.map": 1})], {"data.model": "gpt"}, status)
    files |= {f"mlruns/1/{RUN}/tags/team": "x", f"mlruns/1/{RUN}/artifacts/log.csv": "step,reward\n1,2\n2,3\n"}
    run = one_run(tmp_path, files | stores.mlruns(RECORDS, {}, stage="deleted", run="f" * 32))
    assert (run.end and run.end.outcome, run.title, run.tags) == (outcome, "bright-otter-12", ("team=x",))
    assert (list(run.metrics), run.config) == (["eval.map"], {"data.model": "gpt"})


def test_swanlabs_ending_title_and_an_unknown_version(tmp_path):
    finish = field(11, whole(1, 2), field(2, 'Traceback (most recent call last):\n  File "a"\nKeyError: 3'))
    run = one_run(tmp_path, stores.swanlab(RECORDS, {}, finish, version=3))
    assert (run.end.reason, run.title, run.tags) == ("KeyError: 3", "calm-swan-1", ("baseline",))
    assert "version 3 of SwanLab's format" in run.warnings[0]


@pytest.mark.parametrize(("success", "outcome"), [(True, "closed"), (False, "crashed")])
def test_swanlabs_older_backups_hold_json(tmp_path, success, outcome):
    def scalar(key, step, value):
        return "Scalar", {"key": key, "step": step, "metric": {"data": value, "create_time": "2026-01-01T00:00:00Z"}}

    records = [("Experiment", {"name": "swan", "tags": None}), scalar("__swanlab__.cpu", 0, 1)]
    records += [scalar("loss", 5, 2), scalar("loss", 9, "INF"), ("Footer", {"success": success})]
    data = block_log([json.dumps({"model_type": kind, "data": data}).encode() for kind, data in records])
    files = {f"run-{name}/backup.swanlab": b":SWL\xd6\xe1\x01" + data[7:] for name in "ab"}
    run, _ = rltui.load(write(tmp_path, files))
    assert (list(run.metrics), points(run, "loss")) == (["loss"], [(5, 2), (9, np.inf)])
    assert (run.title, run.end.outcome, run.warnings) == ("swan", outcome, ())
    assert run.metrics["loss"].time[0] == 1767225600


def test_pymarls_lists_win_over_its_consoles_means(tmp_path):
    info = {
        "return_mean": [{"value": 1.0}, 5.0],
        "return_mean_T": [52, 900],
        "grad_norm": [{"py/reduce": []}],
        "grad_norm_T": [52],
    }
    console = "".join(
        f"Recent Stats | t_env: {t} | Episode: {t}\nreturn_mean: {v}\n" for t, v in ((52, 1.0), (900, 3.0))
    )
    trace = ["Traceback (most recent call last):\n", '  File "a"\n', "KeyError: 3\n"]
    files = stores.sacred([], {}, status="FAILED", fail_trace=trace) | {
        "1/info.json": json.dumps(info),
        "1/cout.txt": console,
    }
    run = one_run(tmp_path, files)
    assert (points(run, "return_mean"), run.end.reason) == ([(52, 1), (900, 5)], "KeyError: 3")
    assert "grad_norm" not in run.metrics and "pickled" in run.warnings[0]


def test_sample_factorys_hidden_event_files_belong_to_the_run(tmp_path):
    files = as_events([(10, {"reward/reward": 1, "len/len": 5})], {"train_for_env_steps": 1e10})
    run = one_run(tmp_path, {f"exp/{'.summary/0/' * ('tfevents' in name)}{name}": data for name, data in files.items()})
    assert (run.name, run.primary, run.total) == ("exp", "reward/reward", None)


def test_pfrls_arguments_and_last_save(tmp_path):
    scores = "steps\tepisodes\telapsed\tmean\tmedian\tstdev\tmax\tmin\n" + f"{10}\t{10}\t{10}\t2\t1\t1\t3\t0\n"
    files = {
        "scores.txt": scores + "20\t15\t30\t4\t3\t1\t5\t0\n",
        "args.txt": '{"steps": 50}',
        "20_finish/model.pt": b"x",
    }
    run = one_run(tmp_path, files | {"environ.txt": "step=1 reward=1\nstep=2 reward=2\nstep=3 reward=3\n"})
    assert (run.primary, run.total, run.end.outcome, run.formats) == ("mean", 50, "finished", ("csv",))


def test_each_cell_that_trains_is_a_run_and_its_error_is_its_ending(tmp_path):
    printed = [f"step={n} reward={n}\n" for n in (1, 2, 3)]
    interrupt = {"output_type": "error", "ename": "KeyboardInterrupt", "evalue": "", "traceback": ["\x1b[31mstop"]}
    other = {**interrupt, "ename": "NameError", "evalue": "x"}
    cells = notebook([printed[0][:8], printed[0][8:], *printed[1:], interrupt], [other], [*printed, other])
    runs = rltui.load(write(tmp_path, {"a.ipynb": cells}))
    assert [(run.name, run.end.reason) for run in runs] == [
        ("a.ipynb/cell 1", "Ctrl-C"),
        ("a.ipynb/cell 3", "NameError: x"),
    ]
    assert (points(runs[0], "reward"), runs[0].end.detail) == ([(1, 1), (2, 2), (3, 3)], "stop")


@pytest.mark.parametrize(
    ("bar", "done", "ended"), [("[ 45/250 00:30 < 41:10,", 45, False), ("[250/250 1:00:00,", 250, True)]
)
def test_the_trainers_bar_gives_the_progress_and_answers_beside_it_are_no_metrics(tmp_path, bar, done, ended):
    run = one_run(
        tmp_path,
        {"a.ipynb": notebook(["step=1 reward=9\nstep=2 reward=9\nstep=3 reward=9\n", trainer_table(TABLE, bar)])},
    )
    assert (run.track.reached, run.total, bool(run.end), "reward" in run.metrics) == (done, 250, ended, False)


def test_a_list_of_another_length_is_not_paired_with_the_axis(tmp_path):
    run = one_run(tmp_path, {"log.json": json.dumps({"episode": [0, 1], "reward": [5, 6], "loss": [3, 2, 1]})})
    assert (points(run, "reward"), points(run, "loss")) == ([(0, 5), (1, 6)], [(1, 3), (2, 2), (3, 1)])
    assert (run.metrics["reward"].unit, run.metrics["loss"].unit) == ("episodes", "records")


def test_histories_side_by_side_are_runs(tmp_path):
    tree = {"env": "x", "ppo": {"lr": 1, "rewards": [1] * 5}, "dqn": {"lr": 2, "rewards": [2] * 6}}
    runs = rltui.load(write(tmp_path / "a", {"all.json": json.dumps(tree)}))
    assert sorted((run.name, run.config, run.track.reached) for run in runs) == [
        ("a/dqn", {"env": "x", "lr": 2}, 6),
        ("a/ppo", {"env": "x", "lr": 1}, 5),
    ]


def test_a_trainings_sections_are_one_run(tmp_path):
    evaluations = [{"step": n, "train/reward": 9} for n in (10, 20)]
    run = one_run(tmp_path, {"log.json": json.dumps({"eval": evaluations, "train": ROWS})})
    assert (points(run, "train/reward"), points(run, "eval/train/reward")) == (CURVE, [(10, 9), (20, 9)])
    assert run.track.reached == 40


def test_numbers_in_quotes_count(tmp_path):
    run = one_run(tmp_path, {"log.json": json.dumps({"rewards": ["1.5", 2, "3", "4", "5"], "tags": list("abcde")})})
    assert (list(run.metrics), points(run, "rewards")[:2]) == (["rewards"], [(1, 1.5), (2, 2)])


def test_dvclives_columns_in_another_order(tmp_path):
    run = one_run(tmp_path, {"plots/metrics/train/loss.tsv": "loss\tstep\n3\t10\n2\t20\n"})
    assert points(run, "train/loss") == [(10, 3), (20, 2)]


def test_a_bare_list_is_named_by_its_file(tmp_path):
    lists = dict.fromkeys(("ppo_rewards.json", "ppo_losses.json", "ids.json"), "[1, 2, 3, 4, 5]")
    run = one_run(tmp_path, lists)
    assert (sorted(run.metrics), points(run, "rewards")[-1]) == (["losses", "rewards"], (5, 5))


def test_arrays_of_one_training_are_one_run_and_numbered_ones_each_their_own(tmp_path):
    names = ("a/rewards", "a/actor_losses", "b/rewards", "b/losses", "b/rewards_2")
    runs = rltui.load(write(tmp_path, {f"{name}.npy": npy(np.array([1, 2, 3], ">i2")) for name in names}))
    assert [sorted(run.metrics) for run in runs] == [["actor_losses", "rewards"], ["losses", "rewards"], ["rewards"]]
    assert points(runs[0], runs[0].primary) == [(1, 1), (2, 2), (3, 3)]


NO_RUNS = {
    "a buffer": {"rewards.npy": npy(np.ones(9)), "actions.npy": npy(np.ones(9))},
    "a pickle": {"rewards.npy": npy(np.array([{}, {}], object))},
    "a matrix": {"rewards.npy": npy(np.ones((3, 9)))},
    "weights": {"layer1.npy": npy(np.ones(9)), "loss_weights.npy": npy(np.ones(9))},
    "detections": {"a.json": json.dumps([{"image_id": n, "score": 0.5, "bbox": [1, 2]} for n in range(9)])},
    "a replay": {"a.json": json.dumps({"rewards": [1] * 9, "actions": [0] * 9})},
    "samples": {"a.json": json.dumps([{"step": n, "prompt": "hi", "reward": 1} for n in range(9)])},
    "results by seed": {"a.json": json.dumps({"ppo": {"seeds": [1, 2, 3, 4, 5], "returns": [1] * 5}})},
    "results": {"a.json": json.dumps([{"error": "x"}, {"steps": 30, "peak_reward": 1}])},
    "a trial of an environment": {"a.ipynb": notebook(["reward: 1.5\ncost: 2\n---\n"] * 6)},
    "counts": {"plot.log": "Number of returns: 12\nNumber of seeds: 3\n---\n" * 20},
    "a recipe": {"a.json": json.dumps([{"step": n, "minutes": 5} for n in range(9)])},
    "a summary": {
        "metrics.json": '{"reward": {"mean": 1}, "loss": [1, 2]}',
        "run.json": "{}",
        "info.json": '{"a": [1]}',
    },
    "a notebook": {"a.ipynb": notebook(["accuracy: 0.9\nloss: 0.1\nDone\n"], [])},
    "a data frame": {"a.ipynb": notebook([{"data": {"text/html": "<table><tr><th>Step</th></tr></table>"}}])},
    "a matrix as CSV": {"a.csv": "1,2,0.5\n2,4,0.1\n3,6,0.2\n"},
}


@pytest.mark.parametrize("name", NO_RUNS)
def test_what_only_looks_like_a_log_is_no_run(tmp_path, name):
    snapshot = read_once([str(write(tmp_path, NO_RUNS[name]))], Options())
    assert (snapshot.runs, snapshot.problems) == ((), ())


def test_a_history_that_stays_cut_is_reported(tmp_path):
    snapshot = read_once([str(write(tmp_path, {"log.json": json.dumps(ROWS)[:-9]}))], Options())
    assert "log.json: not read" in snapshot.problems[0]

"""Which files make up which run, and which make none."""

import io
import json
import os
import time

import numpy as np
import pytest

import rltui
from rltui.analysis.report import assess
from rltui.project import read_once
from rltui.resources import shipped
from rltui.runs.snapshot import Options
from tests.formats.specimens import SPECIMENS, TRACEBACK, batch, joyrl, lines, sb3_table, tune_record, tune_yaml
from tests.helpers import one_run, points, write

CSV = "step,reward\n1,1.5\n2,2.5\n"
SB3_CSV = "time/total_timesteps,rollout/ep_rew_mean\n100,1.23456\n200,2.34567\n"
CONSOLE = sb3_table(100, 1.23) + sb3_table(200, 2.35)
EVENTS = next(shipped("sample_logs").glob("tensorboard/*/events*")).read_bytes()
EVENT_FILE = "events.out.tfevents.1.host"


def names(folder):
    return [run.name for run in rltui.load(folder)]


def npz(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def monitor(start, *rows):
    return f'#{{"t_start": {start}, "env_id": "Hop-v1"}}\nr,l,t\n' + lines(*rows)


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"a/train.log": CONSOLE}, ["a"]),
        (
            {"a/slurm-1.out": CONSOLE, "a/slurm-10.out": CONSOLE, "a/slurm-2.out": CONSOLE},
            [f"a/slurm-{n}.out" for n in (1, 2, 10)],
        ),
        ({f"a/seed_{n}.csv": CSV for n in range(3)}, [f"a/seed_{n}.csv" for n in range(3)]),
        ({"a/train.log": CONSOLE, "a/progress.csv": SB3_CSV, f"a/{EVENT_FILE}": EVENTS}, ["a"]),
        ({"a/train.log": CONSOLE, f"a/tb/PPO_1/{EVENT_FILE}": EVENTS}, ["a"]),
        (
            {"a/monitor.csv": monitor(1e9, "1,1,1"), **{f"a/PPO_{n}/{EVENT_FILE}": EVENTS for n in (1, 2)}},
            ["a", "a/PPO_1", "a/PPO_2"],
        ),
        ({"a/x.log": CONSOLE, f"a/other/{EVENT_FILE}": EVENTS}, ["a", "a/other"]),
        ({"a/x.log": CONSOLE, "a/trace.csv": SPECIMENS["coach csv"].text}, ["a/trace.csv", "a/x.log"]),
        ({"a/train.csv": CSV, "a/eval.csv": CSV}, ["a"]),
        ({"a/train_log.csv": CSV, "a/eval_log.csv": CSV}, ["a"]),
        ({"a/progress.csv": "", "b/progress.txt": "", "b/config.json": '{"seed": 1}'}, ["b"]),
        ({"a/config.yaml": "seed: 1", "a/job.err": TRACEBACK + "OSError: x\n"}, []),
        ({"a/training_results.csv": CSV, "a/testing_results.csv": CSV}, ["a"]),
        ({"a/t.log": tune_yaml("A_0", 100, 1) + tune_yaml("A_1", 100, 2)}, ["a/A_0", "a/A_1"]),
    ],
)
def test_grouping(files, wanted, tmp_path):
    assert names(write(tmp_path, files)) == wanted


def test_a_budget_keeps_its_unit_before_the_first_point(tmp_path):
    state = {"trial_data": [[json.dumps({"trial_id": "ab_0", "stopping_criterion": {"training_iteration": 9}}), ""]]}
    files = {"experiment_state-1.json": json.dumps(state), "t_ab_0/result.json": "", "t_ab_0/params.json": '{"a": 1}'}
    progress = assess(one_run(tmp_path, files), 0).progress
    assert (progress.done, progress.total, progress.unit) == (None, 9, "iterations")


def test_names_and_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(
        write(tmp_path, {"x/a/train.log": CONSOLE, "y/a/train.log": CONSOLE, "y/a/config.yaml": "lr: 1e-4"})
    )
    assert [(run.name, run.path) for run in rltui.load("x")] == [("a", "x/a")]
    assert [(run.name, run.path) for run in rltui.load("x/a/")] == [("a", "x/a")]
    assert [run.name for run in rltui.load("x", "y")] == ["x/a", "y/a"]
    assert len(rltui.load("x", "x/a")) == 1
    (run,) = rltui.load("y/a/train.log")
    assert (run.name, run.path, run.config) == ("train.log", "y/a/train.log", {"lr": 1e-4})


def test_each_metric_comes_once_from_the_most_precise_file(tmp_path):
    run = one_run(tmp_path, {"log.txt": CONSOLE, "nohup.out": CONSOLE, "progress.csv": SB3_CSV})
    assert points(run, "rollout/ep_rew_mean") == [(100, 1.23456), (200, 2.34567)]
    assert points(run, "time/time_elapsed") == [(100, 1), (200, 2)]


def test_a_console_name_gives_way_to_the_event_files(tmp_path):
    run = one_run(tmp_path, {"nohup.out": SPECIMENS["cleanrl"].text, EVENT_FILE: EVENTS})
    assert [name for name in run.metrics if name.endswith(("episodic_return", "SPS")) and "eval" not in name] in (
        ["charts/episodic_return", "charts/SPS"],
        ["charts/SPS", "charts/episodic_return"],
    )


def test_files_of_one_run_keep_their_like_named_metrics_apart(tmp_path):
    run = one_run(tmp_path, {"train_log.csv": CSV, "eval_log.csv": "step,reward\n2,9\n"})
    assert (points(run, "train/reward"), points(run, "eval/reward")) == ([(1, 1.5), (2, 2.5)], [(2, 9)])


def test_a_zoo_folder(tmp_path):
    tag = "!!python/object/apply:collections.OrderedDict\n"
    run = one_run(
        tmp_path,
        {
            "Hop-v1_1/0.monitor.csv": monitor(1e9, "1,10,1", "3,30,9"),
            "Hop-v1_1/1.monitor.csv": monitor(1e9 + 2, "2,20,3"),
            "Hop-v1_1/evaluations.npz": npz(timesteps=[50], results=[[1.0, 2.0]], ep_lengths=[[4, 6]]),
            "Hop-v1_1/Hop-v1/args.yml": tag + "- - - n_timesteps\n    - -1\n",
            "Hop-v1_1/Hop-v1/config.yml": tag + "- - - n_timesteps\n    - 60.0\n",
            "Hop-v1_1/Hop-v1.zip": b"PK",
        },
    )
    assert points(run, "episode_return") == [(10, 1), (30, 2), (60, 3)]
    assert points(run, "eval/mean_reward") == [(50, 1.5)]
    assert (run.total, run.end.outcome) == (60, "closed")


def test_evaluations_are_never_unpickled(tmp_path):
    run = one_run(tmp_path, {"evaluations.npz": npz(timesteps=[1], results=np.array([[{}]], dtype=object))})
    assert not run.metrics
    assert "holds objects" in run.warnings[0]


def test_joyrl_with_a_log_for_each_module(tmp_path):
    def episodes(*numbers):
        return joyrl(*(f"Interactor 0 finished episode {n} with reward {n}.000 in 5 steps" for n in numbers))

    run = one_run(
        tmp_path,
        {
            "t/logs/Trainer/Log_Trainer.txt": joyrl("Start training!", "Finish training!"),
            "t/logs/Interactor/Log_Interactor_0.txt": episodes(0, 3),
            "t/logs/Interactor/Log_Interactor_1.txt": episodes(1, 2),
            "t/results/interactor.csv": "interactor_step,reward,step\n0,0,5\n",
            "t/results/learner.csv": "learner_step,loss\n10,0.5\n",
            "t/config.yaml": "general_cfg:\n  max_episode: 8\n  x: !!python/object/apply:os.system [ls]\n",
        },
    )
    assert points(run, "ep_reward") == [(n, n) for n in range(4)]
    assert (points(run, "loss"), run.track.reached, run.total, run.end.outcome) == ([(10, 0.5)], 4, 8, "finished")
    assert run.config["general_cfg/x"] == "<os.system>"


def test_a_tune_trial_takes_its_budget_from_the_experiment(tmp_path):
    def state(total):
        trial = json.dumps({"trial_id": "ab_00001", "stopping_criterion": {"training_iteration": total}})
        return json.dumps({"trial_data": [[trial, "{}"]]})

    files = {f"experiment_state-2025-0{n}.json": state(n * 10) for n in (1, 2)}
    run = one_run(tmp_path, files | {"PPO_env_ab_00001_1_lr=0.1/result.json": tune_record(1, 1) + tune_record(2, 2)})
    assert (run.track.reached, run.total, run.track.unit) == (2, 20, "iterations")


def test_workers_of_experience_files_interleave(tmp_path):
    def episode(reward, length):
        return batch(
            eps_id=[reward] * length, rewards=[reward] + [0] * (length - 1), dones=[False] * (length - 1) + [True]
        )

    stem = "output-2025-01-01_00-00-00_worker-"
    files = {f"{stem}1_0.json": episode(1, 2), f"{stem}1_1.json": episode(3, 4), f"{stem}2_0.json": episode(2, 3)}
    assert points(one_run(tmp_path, files), "episode_return") == [(2, 1), (5, 2), (9, 3)]


def test_cut_experience_lines_keep_their_whole_columns(tmp_path):
    line = batch(eps_id=[1, 1], dones=[False, True], rewards=[1.0, 2.0])
    run = one_run(tmp_path, {"page.txt": f"A title\n|\n{line[:-6]}\n|\n"})
    assert (list(run.metrics), points(run, "episode_length")) == (["episode_length"], [(2, 2)])
    assert "line 3: cut short" in run.warnings[0]


def test_the_console_carries_on_where_the_last_checkpoint_ends(tmp_path):
    def state(*steps):
        return json.dumps(
            {"global_step": steps[-1], "max_steps": 50, "log_history": [{"reward": 0.51, "step": s} for s in steps]}
        )

    files = {"checkpoint-5/trainer_state.json": state(5), "checkpoint-10/trainer_state.json": state(5, 10)}
    run = one_run(tmp_path, files | {"train.log": SPECIMENS["trl"].text})
    assert (points(run, "reward"), run.track.reached) == ([(5, 0.51), (10, 0.51), (20, 0.6432)], 20)


def test_dreamers_budget_counts_the_action_repeat(tmp_path):
    config = "task: atari_pong\nenv: {atari: {repeat: 4}}\nrun: {steps: 1.0e+3}\nname: ${task}\n"
    text = SPECIMENS["json lines"].text
    run = one_run(tmp_path, {"metrics.jsonl": text, "scores.jsonl": text, "config.yaml": config})
    assert (run.total, len(run.metrics["episode/score"]), run.config["name"]) == (4000, 2, "atari_pong")


def test_a_budget_that_the_run_is_far_past_meant_something_else(tmp_path):
    files = {"config.yaml": "epochs: 4", "log.csv": "epoch,reward\n" + lines(*(f"{n},1" for n in range(1, 20)))}
    assert one_run(tmp_path, files).total is None


def test_a_wandb_folder_without_its_run_file(tmp_path):
    folder = "wandb/run-20250101_100000-ab12"
    files = {"config.yaml": "lr:\n  value: 0.5\n", "output.log": "step=1 reward=1\nstep=2 reward=2\n"}
    run = one_run(tmp_path, {f"{folder}/files/{name}": text for name, text in files.items()})
    assert (run.name, run.config) == (folder, {"lr": 0.5})


def test_total_serves_only_logs_that_state_none(tmp_path):
    write(tmp_path, {"a/log.csv": CSV, "b/log.csv": CSV, "b/config.json": '{"total_timesteps": 7}'})
    assert [run.total for run in rltui.load(tmp_path, total=99)] == [99, 7]


def test_an_old_log_that_was_just_copied_is_as_old_as_its_dates(tmp_path):
    run = one_run(tmp_path, {"log.txt": SPECIMENS["simplelog 2022"].text})
    assert time.localtime(run.active_at)[:6] == (2023, 6, 1, 9, 0, 4)


def test_dates_from_another_zone_do_not_make_a_run_look_old(tmp_path):
    written = time.mktime((2023, 6, 1, 9, 0, 4, 0, 0, -1)) + 8 * 3600
    os.utime(write(tmp_path, {"log.txt": SPECIMENS["simplelog 2022"].text}) / "log.txt", (written, written))
    assert rltui.load(tmp_path)[0].active_at == written


REPOSITORY = {
    "README.md": CONSOLE,
    "train.py": f'"""{CONSOLE}"""',
    "docs/steps.txt": "Step 1: install version 3\nStep 2: run it 2 times\nStep 3: get 1 reward\n",
    "docker.log": lines(*(f"Step {n}/9 : RUN pip install x" for n in range(1, 9))),
    "server.log": lines(*(f"2025-01-01 10:00:0{n} GET /a status=200 step={n} duration=3ms" for n in range(9))),
    "ping.log": lines(*["3 received, packet loss: 0%", "return code: 0"] * 5),
    "app.jsonl": lines(*(json.dumps({"level": "info", "msg": "tick", "step": n, "pid": 3}) for n in range(5))),
    "data/train.csv": "id,age,score\n1,30,0.5\n2,40,0.7\n",
    "data/payments.csv": "step,type,amount\n1,PAYMENT,9.5\n2,TRANSFER,3.5\n3,PAYMENT,1.5\n",
    "data/arm.csv": "timestep,x,y,z\n0,1,2,3\n1,2,3,4\n2,3,4,5\n",
    "data/transitions.csv": "step,obs0,action,reward,done\n0,1,1,1,0\n1,1,1,1,0\n2,1,1,1,1\n",
    "data/rollouts.jsonl": lines(*(json.dumps({"step": n, "prompt": "2+2?", "score": 1}) for n in range(5))),
    "data/series.csv": "episode,title,score\n1,The Pilot,8.1\n2,The Next,8.2\n3,The End,7.0\n",
    "data/boxes.csv": "frame,x1,y1,score\n1,5,5,0.9\n2,6,5,0.8\n3,7,5,0.9\n",
    "data/graph.jsonl": lines(*(json.dumps({"label": f"node{n}", "step": n // 2, "paths": n}) for n in range(6))),
    "results/table.csv": "algo,epochs,reward\nppo,10,1\nsac,10,2\ntd3,10,3\n",
    "results/final.json": '{"epoch": 3, "loss": 0.5}\n',
    "env/pyvenv.cfg": "",
    "env/share/progress.csv": SB3_CSV,
    ".git/logs/train.log": CONSOLE,
    "model.pt": b"\x80\x02" * 100,
    "blob": bytes(range(256)) * 10,
}


def test_a_whole_repository_gives_its_runs_and_nothing_else(tmp_path):
    snapshot = read_once([str(write(tmp_path, REPOSITORY | {"runs/a/train.log": CONSOLE}))], Options(), explain=True)
    assert [run.name for run in snapshot.runs] == ["runs/a"]
    said = {os.path.relpath(v.path, tmp_path): (v.format, v.reason) for v in snapshot.verdicts}
    assert said["runs/a/train.log"] == ("sb3", "runs/a")
    assert [said[name][1] for name in ("train.py", "env", ".git", "server.log", "blob")] == [
        "source code",
        "a virtual environment",
        "hidden",
        "no sign of training in its text",
        "binary data in no known format",
    ]


def test_a_data_set_is_not_read_to_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr("rltui.model.limits.LIKE_NAMED", 50)
    files = {f"labels/{n:04}.txt": "0 0.5 0.5\n" for n in range(300)} | {"labels/train.log": CONSOLE}
    snapshot = read_once([str(write(tmp_path, files))], Options(), explain=True)
    assert len(snapshot.runs) == 1
    assert sum(verdict.reason == "one of a data set" for verdict in snapshot.verdicts) == 250
    (warning,) = snapshot.problems
    assert "labels: none of the first 50 files named like #.txt is a log" in warning


def test_links_are_followed_and_each_real_file_counts_once(tmp_path):
    write(tmp_path, {"runs/z/train.log": CONSOLE, "elsewhere/train.log": CONSOLE})
    for link, target in {"a-latest": "z", "far": "../elsewhere", "loop": ".", "self": "self", "dangling": "no"}.items():
        (tmp_path / "runs" / link).symlink_to(target)
    (tmp_path / "runs" / "copy.log").symlink_to("z/train.log")
    os.mkfifo(tmp_path / "runs" / "pipe.log")
    assert names(tmp_path / "runs") == ["far", "z"]


def test_reading_leaves_the_runs_as_they_were(tmp_path):
    def state():
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in tmp_path.rglob("*")}

    write(tmp_path, {"a/train.log": CONSOLE, "a/progress.csv": SB3_CSV})
    before = state()
    rltui.load(tmp_path)[0].to_frame()
    assert state() == before

"""One training in many pieces, and two in one."""

import os
import shutil
from datetime import datetime, timedelta

import pytest

import rltui
from benchmarks.encoding import event, field, simple, tfrecord, version_event
from rltui.analysis.report import assess
from rltui.cli.main import main
from rltui.resources import shipped
from rltui.runs.trainings import Trainings
from tests.formats.specimens import TRACEBACK, sb3_table
from tests.helpers import Watching, append, one_run, points, shown, write

T0 = 1_750_000_000
REWARD = "rollout/ep_rew_mean"
PREEMPTED = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2025-01-01T10:00:00 DUE TO PREEMPTION ***\n"


def records(first, last, hour=0):
    start = datetime(2025, 1, 1, hour)
    return "".join(
        f"{start + timedelta(minutes=n - first)} global_step={n}00, episodic_return={n}.5\n"
        for n in range(first, last + 1)
    )


def job(first, last, hour=0, end=PREEMPTED, **settings):
    config = {"seed": 1, "env_id": "Hop-v1", "lr": 0.1, "gamma": 0.9, "batch": 8, "total_timesteps": 6000}
    config |= {"resume": f"ckpt/{first}.pt" if first > 1 else None} | settings
    return f"Namespace({', '.join(f'{k}={v!r}' for k, v in config.items())})\n{records(first, last, hour)}{end}"


def events(first, last, start=0, scale=1.0, tags=(REWARD,), lr=None):
    def point(n):
        values = [simple(tag, n * scale) for tag in tags] + ([simple("train/learning_rate", lr)] if lr else [])
        return b"".join(tfrecord(event(T0 + start + n - first, n * 100, value)) for value in values)

    return tfrecord(version_event(T0 + start)) + b"".join(map(point, range(first, last + 1)))


def event_file(pid, start=0, number=0):
    return f"events.out.tfevents.{T0 + start}.box.{pid}.{number}"


def table(numbers, scale=1):
    return f"time/total_timesteps,{REWARD}\n" + "".join(f"{n}00,{n * scale}\n" for n in numbers)


def rows(first, last):
    return "".join(f'{{"step": {n}, "reward": {n}.5}}\n' for n in range(first, last + 1))


def pieces(folder):
    return [[piece.run.name for piece in run.pieces] or [run.name] for run in rltui.load(folder)]


def test_a_job_that_was_resumed_twice_is_one_training(tmp_path, capsys):
    files = {"slurm-9.out": job(1, 22), "slurm-10.out": job(21, 40, 2), "slurm-11.out": job(41, 60, 5, end="")}
    (run,) = shown(capsys, "show", "--json", write(tmp_path, files))
    assert (run["name"], run["status"], run["progress"]["done"]) == ("slurm-9.out", "finished", 6000)
    assert run["metrics"]["episodic_return"]["count"] == 62
    assert run["progress"]["elapsed_seconds"] == (21 + 19 + 19) * 60  # the hours in the queue do not count
    assert "resumed at 4100 steps, the last of 2 restarts" in [one["message"] for one in run["findings"]]
    why = "steps carry on, times do not overlap, settings agree"
    assert [piece["why"] for piece in run["pieces"]] == [None, why, why]
    assert [group["n"] for group in shown(capsys, "compare", "--json", tmp_path)] == [1]


@pytest.mark.parametrize(
    ("later", "joined"),
    [
        (job(21, 40, 2), True),
        (job(15, 40, 2), True),
        (job(21, 40, 2, total_timesteps=9000, log_dir="b"), True),
        (job(21, 21, 2, end=""), True),
        (job(21, 40, 2, seed=2), False),
        (job(21, 40, 2, lr=0.01), False),
        (job(21, 40, 2, env_id="Walk-v1"), False),
        (job(21, 40, 2, pretrained="/models/a.pt"), False),
        (job(21, 40, 0), False),
        (job(1, 40, 2), False),
        (job(30, 40, 2), False),
    ],
    ids=[
        *("straight on", "from a checkpoint", "for longer", "at its first point", "another seed", "another rate"),
        *("another task", "another model", "at the same time", "from scratch", "after a gap in the steps"),
    ],
)
def test_what_counts_as_a_resume(later, joined, tmp_path):
    assert len(rltui.load(write(tmp_path, {"a/train.log": job(1, 20), "b/train.log": later}))) == 2 - joined


def test_each_seed_is_joined_to_its_own_resume(tmp_path):
    files = {f"{seed}a.out": job(1, 20, seed=seed) for seed in (1, 2)}
    files |= {f"{3 - seed}b.out": job(21, 40, 2, seed=seed) for seed in (1, 2)}
    assert pieces(write(tmp_path, files)) == [["1a.out", "2b.out"], ["2a.out", "1b.out"]]


def test_a_launch_that_died_before_its_checkpoint_is_a_piece_too(tmp_path):
    files = {"1.out": job(1, 20), "2.out": job(21, 28, 2), "3.out": job(21, 40, 4)}
    assert pieces(write(tmp_path, files)) == [list(files)]


@pytest.mark.parametrize(
    "files",
    [
        {"1.out": job(1, 20), "2.out": job(1, 20), "3.out": job(21, 40, 2)},
        {"1.out": job(1, 20), "2.out": job(21, 40, 2), "3.out": job(21, 40, 2)},
    ],
    ids=["two that it could carry on", "two that carry it on"],
)
def test_where_the_choice_is_open_all_stay_apart(files, tmp_path):
    assert len(rltui.load(write(tmp_path, files))) == 3


def test_the_task_of_a_job_array_settles_the_choice(tmp_path):
    files = {f"slurm-4000_{task}.out": job(1, 20) for task in (0, 1)} | {"slurm-4100_1.out": job(21, 40, 2)}
    assert pieces(write(tmp_path, files)) == [["slurm-4000_0.out"], ["slurm-4000_1.out", "slurm-4100_1.out"]]


@pytest.mark.parametrize(
    ("folder", "later", "joined"),
    [
        ("PPO_2", events(21, 40, 500, lr=0.1), True),
        ("PPO_2", events(21, 40, 500, lr=0.01), False),
        ("PPO_2", events(21, 40, 500, scale=-1, lr=0.1), False),
        ("PPO_finetune", events(21, 40, 500, lr=0.1), False),
        ("PPO_2", events(21, 40, 500), True),
    ],
    ids=["all fits", "another rate", "another level", "another name", "the steps alone"],
)
def test_a_resume_with_no_config(folder, later, joined, tmp_path):
    files = {f"PPO_1/{event_file(1)}": events(1, 20, lr=0.1), f"{folder}/{event_file(2, 500)}": later}
    assert len(rltui.load(write(tmp_path, files))) == 2 - joined


@pytest.mark.parametrize(("pid", "restarts", "elapsed"), [(2, ["resumed at 2100 steps"], 38), (1, [], 519)])
def test_another_process_that_carries_on_in_the_same_folder_is_a_restart(pid, restarts, elapsed, tmp_path):
    report = assess(one_run(tmp_path, {event_file(1): events(1, 20), event_file(pid, 500): events(21, 40, 500)}), T0)
    assert [one.message for one in report.findings if one.kind == "restart"] == restarts
    assert report.progress.elapsed_seconds == elapsed


def test_the_users_word_overrules_the_evidence(tmp_path):
    write(tmp_path, {"a/train.log": job(1, 20), "b/train.log": job(21, 40, 2), "c/train.log": job(41, 50, 4, lr=1)})
    assert pieces(tmp_path) == [["a", "b"], ["c"]]
    assert main(["annotate", str(tmp_path), "--join", "--tag", "long"]) == 0
    assert (pieces(tmp_path), rltui.load(tmp_path)[0].tags) == ([["a", "b", "c"]], ("long",))
    assert main(["annotate", str(tmp_path / "c"), "--split"]) == 0
    assert pieces(tmp_path) == [["a", "b"], ["c"]]
    assert main(["annotate", str(tmp_path), "--filter", "lr=0.1", "--split"]) == 0
    assert pieces(tmp_path) == [["a"], ["b"], ["c"]]
    assert main(["annotate", str(tmp_path / "b"), str(tmp_path / "a"), "--join"]) == 0
    assert pieces(tmp_path) == [["a", "b"], ["c"]]


def test_one_run_cannot_be_joined(tmp_path, capsys):
    assert main(["annotate", str(write(tmp_path, {"train.log": job(1, 20)})), "--join"]) == 2
    assert "--join needs two runs or more" in capsys.readouterr().err


def test_a_training_stays_itself_while_it_is_resumed(tmp_path):
    watching, trainings = Watching(write(tmp_path, {"a/train.log": job(1, 20)})), Trainings()
    (before,) = trainings.of(watching.runs)
    write(tmp_path, {"b/train.log": job(21, 25, 2, end="")})
    (joined,) = trainings.of(watching.settled())
    assert (joined.key, before.end.reason, joined.end) == (before.key, "preempted", None)
    assert trainings.of(watching.runs)[0] is joined
    append(tmp_path / "b/train.log", records(26, 27, 3))
    (grown,) = trainings.of(watching.settled())
    assert (len(grown.metrics["episodic_return"]), grown.track.reached) == (27, 2700)


@pytest.mark.parametrize(
    ("files", "steps"),
    [
        ({event_file(1): events(1, 40), "progress.csv": table(range(31, 41))}, range(1, 41)),
        ({event_file(1): events(1, 40), "progress.csv": table(range(4, 41))}, range(1, 41)),
        ({event_file(1): events(1, 40), "progress.csv": table(range(1, 21))}, range(1, 41)),
        ({event_file(1): events(1, 40), "progress.csv": table((10, 20, 30, 40))}, range(1, 41)),
        ({event_file(1): events(1, 30), "progress.csv": table(range(31, 41))}, range(1, 41)),
    ],
    ids=["rewritten", "rewritten early", "left behind", "a summary", "taken over"],
)
def test_a_more_precise_file_costs_no_history(files, steps, tmp_path):
    run = one_run(tmp_path, files)
    assert points(run, REWARD) == [(n * 100, n) for n in steps]
    assert run.track.reached == steps[-1] * 100


def test_the_precise_values_stay_within_a_longer_history(tmp_path):
    files = {"train.log": "".join(sb3_table(n * 100, n) for n in range(1, 21)), "progress.csv": table((19, 20), 1.0001)}
    assert one_run(tmp_path, files).metrics[REWARD].value[[0, -1]].tolist() == [1, 20.002]


def test_the_same_records_on_another_axis_are_not_added(tmp_path):
    by_call = f"time/total_timesteps,{REWARD}\n" + "".join(f"{n},{n}\n" for n in range(1, 21))
    assert len(one_run(tmp_path, {event_file(1): events(1, 20), "progress.csv": by_call}).metrics[REWARD]) == 20


@pytest.mark.parametrize(
    "names",
    [
        ("metrics.jsonl.10", "metrics.jsonl.2", "metrics.jsonl"),
        ("mine.jsonl.2025-01-01", "mine.jsonl.2025-01-02", "mine.jsonl"),
    ],
)
def test_a_rotated_log_is_one_history(names, tmp_path):
    run = one_run(tmp_path, dict(zip(names, (rows(1, 50), rows(51, 100), rows(101, 105)), strict=True)))
    assert (points(run, "reward"), run.track.reached) == ([(n, n + 0.5) for n in range(1, 106)], 105)


def test_numbered_logs_that_each_start_over_are_runs(tmp_path):
    files = {f"a/mine.jsonl{suffix}": rows(1, 20) for suffix in ("", ".1", ".2")}
    assert pieces(write(tmp_path, files)) == [["a"], ["a/mine.jsonl.1"], ["a/mine.jsonl.2"]]


def test_two_processes_that_log_into_one_folder_at_once_are_two_runs(tmp_path):
    files = {event_file(11): events(1, 20), event_file(12): events(1, 30, scale=2)}
    files |= {event_file(13, 500): events(31, 35, 500, scale=2)}
    first, second = rltui.load(write(tmp_path / "PPO_1", files).parent)
    assert [(run.name, len(run.metrics[REWARD])) for run in (first, second)] == [
        ("PPO_1/pid11", 20),
        ("PPO_1/pid12", 35),
    ]


@pytest.mark.parametrize(("scale", "crashed"), [(2, "PPO_1/pid12"), (7, "PPO_1/train.log")])
def test_a_log_beside_two_trainings_is_that_of_the_one_it_repeats_or_else_a_run(tmp_path, scale, crashed):
    console = "".join(sb3_table(n * 100, n * scale) for n in range(1, 31)) + TRACEBACK + "KeyError: 3\n"
    files = {event_file(11): events(1, 20), event_file(12): events(1, 30, scale=2), "train.log": console}
    runs = rltui.load(write(tmp_path / "PPO_1", files).parent)
    assert {run.name for run in runs} == {"PPO_1/pid11", "PPO_1/pid12", crashed}
    assert [run.name for run in runs if run.end] == [crashed]


@pytest.mark.parametrize(
    "other",
    [events(1, 20, tags=("eval/reward",)), events(1, 20)],
    ids=["an evaluator", "a rank with the same averages"],
)
def test_a_second_process_that_is_no_second_training(other, tmp_path):
    assert len(rltui.load(write(tmp_path, {event_file(11): events(1, 20), event_file(12): other}))) == 1


def test_what_the_trainer_wrote_into_sub_folders_is_its_own(tmp_path):
    closing = events(0, 0, 99, tags=("final",)) + tfrecord(event(T0, 0, field(1, "_hparams_/session_end_info")))
    files = {
        f"run/{event_file(1)}": events(1, 20),
        f"run/hp/{event_file(1, 99, 2)}": closing,
        f"run/score_eval/hard/{event_file(1, 0, 1)}": events(1, 20, tags=("score",)),
        f"run/score_study/seed1/{event_file(2)}": events(1, 20, tags=("score",)),
    }
    run, other = rltui.load(write(tmp_path, files))
    assert (set(run.metrics), run.track.reached) == ({REWARD, "final", "score"}, 2000)
    assert other.name == "run/score_study/seed1"


def turns(*stretches):
    return [(n, n * scale) for first, last, scale in stretches for n in range(first, last + 1)]


@pytest.mark.parametrize(
    ("logged", "mixed"),
    [
        (turns(*((n, n + 9, scale) for n in (1, 11, 21) for scale in (1, 2))), True),
        (turns(*((n, n, scale) for n in range(1, 21) for scale in (1, 2))), True),
        (turns((1, 50, 1), *(one for n in range(1, 40) for one in ((n, n, 2), (50 + n, 50 + n, 1)))), True),
        (turns(*((n, n, 1) for n in range(1, 21) for _ in range(2))), False),
        (turns((1, 30, 1), (21, 50, 1), (41, 70, 1), (61, 90, 1)), False),
        (turns(*((n + shift, n + shift, 1) for n in range(2, 60, 3) for shift in (1, 0, 2))), False),
    ],
    ids=["by the buffer", "in step", "one far ahead", "two ranks", "resumes", "workers out of order"],
)
def test_two_trainings_in_one_log_are_flagged(logged, mixed, tmp_path):
    run = one_run(tmp_path, {"nohup.out": "".join(sb3_table(n * 100, value) for n, value in logged)})
    assert (run.mixed, any("two trainings" in warning for warning in run.warnings)) == (mixed, mixed)


def test_a_mixed_log_is_not_ranked_until_the_user_says_so(tmp_path, capsys):
    both = "".join(sb3_table(n * 100, n * scale) for n in range(1, 21) for scale in (5, 9))
    write(tmp_path, {"both/nohup.out": both, "one/nohup.out": "".join(sb3_table(n * 100, n) for n in range(1, 21))})

    def ranked():
        return [(group["group"], group["n"]) for group in shown(capsys, "compare", "--json", tmp_path)]

    assert ranked() == [("one", 1), ("both", 0)]
    assert main(["annotate", str(tmp_path / "both"), "--join"]) == 0
    assert ranked() == [("both", 1), ("one", 1)]


@pytest.mark.parametrize(("hours", "seconds"), [(8, 0), (5.75, 0), (3, 70), (-8, 0)])
def test_a_live_log_from_another_time_zone_is_running(hours, seconds, tmp_path):
    last = datetime.now() - timedelta(hours=hours, seconds=seconds)
    text = "".join(f"{last - timedelta(minutes=20 - n):%F %T} step={n}00 reward={n}\n" for n in range(1, 21))
    path = write(tmp_path, {"train.log": text}) / "train.log"
    written = last.timestamp() + hours * 3600 + seconds
    os.utime(path, (written, written))
    assert assess(rltui.load(tmp_path)[0], written + 5).status.state == "running"


@pytest.mark.parametrize("ending", [TRACEBACK + "OSError: x\n", "Training complete\n"])
@pytest.mark.parametrize(("later", "cancelled"), [(5, False), (40, True)])
def test_training_in_another_file_cancels_an_ending(ending, later, cancelled, tmp_path):
    write(tmp_path, {"train.log": "step=100 loss=1\nstep=200 loss=2\n" + ending, event_file(1): events(1, 5)})
    os.utime(tmp_path / "train.log", (T0 + 4 - later, T0 + 4 - later))
    os.utime(tmp_path / event_file(1), (T0 + 4, T0 + 4))
    assert (rltui.load(tmp_path)[0].end is None) == cancelled


@pytest.mark.parametrize(("days_later", "runs"), [(-30, 2), (0, 1), (30, 2)])
def test_a_console_beside_wandb_is_its_run_s_only_if_written_at_the_time(tmp_path, days_later, runs):
    shutil.copytree(shipped("sample_logs") / "wandb/td3_ant/wandb", tmp_path / "wandb")
    [alone] = rltui.load(tmp_path)
    ended = alone.metrics[alone.primary].time[-1]
    for file in tmp_path.rglob("*"):
        os.utime(file, (ended, ended))
    (tmp_path / "nohup.out").write_text("".join(f"step={n}00 score={n}\n" for n in range(1, 30)))
    os.utime(tmp_path / "nohup.out", (ended + days_later * 86400,) * 2)
    found = rltui.load(tmp_path)
    assert len(found) == runs
    assert (set(alone.metrics) in [set(run.metrics) for run in found]) == (runs == 2)


def test_a_fault_in_joining_leaves_the_pieces_and_all_other_runs(tmp_path, monkeypatch):
    write(tmp_path, {"a/train.log": job(1, 20), "b/train.log": job(21, 25, 2, end="")})
    write(tmp_path, {"other/progress.csv": "step,loss\n1,3\n2,2\n3,1\n"})
    monkeypatch.setattr("rltui.runs.trainings.uniting.joined_media", lambda media: 1 / 0)
    runs = {run.name: run for run in Trainings().of(Watching(tmp_path).runs)}
    warned = {name: any("ZeroDivisionError" in line for line in run.warnings) for name, run in runs.items()}
    assert warned == {"a": True, "b": True, "other": False}
    assert all(run.metrics for run in runs.values())


def test_a_fault_in_looking_for_resumes_loses_no_run(tmp_path, monkeypatch):
    write(tmp_path, {"a/train.log": job(1, 20), "b/train.log": job(21, 25, 2, end="")})
    monkeypatch.setattr("rltui.runs.trainings.resumes.may_agree", lambda one, other: 1 / 0)
    runs = Trainings().of(Watching(tmp_path).runs)
    assert [len(run.metrics["episodic_return"]) for run in runs] == [20, 5]
    assert all("ZeroDivisionError" in run.warnings[0] for run in runs)

"""Tables whose rows carry labels, exported charts, and tables aligned by spaces."""

import json

import pytest

import rltui
from rltui.cli.main import main
from tests.formats.specimens import lines
from tests.helpers import Watching, append, essence, one_run, points, write


def as_csv(header, rows):
    return {"log.csv": lines(header, *(",".join(map(str, row)) for row in rows))}


def as_json(header, rows):
    return {"log.jsonl": lines(*(json.dumps(dict(zip(header.split(","), row, strict=True))) for row in rows))}


def as_aligned(header, rows):
    return {"log.txt": as_csv(header, rows)["log.csv"].replace(",", "   ")}


def runs_of(folder, files):
    return {run.name.rpartition("/")[2]: run for run in rltui.load(write(folder, files))}


each_container = pytest.mark.parametrize("container", [as_csv, as_json, as_aligned])
STEPS = (10, 20, 30)


@each_container
@pytest.mark.parametrize("by_name", [False, True])
def test_a_name_and_a_value(container, by_name, tmp_path):
    rows = [(step, name, step * size) for step in STEPS for name, size in (("reward", 2), ("loss", 3))][:-1]
    run = one_run(tmp_path, container("step,tag,value", sorted(rows, key=lambda row: by_name and row[1] == "loss")))
    assert (points(run, "reward"), points(run, "loss")) == ([(10, 20), (20, 40), (30, 60)], [(10, 30), (20, 60)])
    assert (set(run.metrics), run.track.done.tolist()) == ({"reward", "loss"}, sorted(run.track.done.tolist()))
    assert (run.track.reached, run.warnings) == (30, ())


@each_container
def test_a_restart_in_long_form_is_still_one(container, tmp_path):
    rows = [(step, name, 1) for step in (10, 20, 30, 40, 50, 20) for name in ("reward", "loss")]
    assert one_run(tmp_path, container("step,metric,value", rows)).track.reached == 20


@each_container
def test_a_split_column(container, tmp_path):
    run = one_run(
        tmp_path, container("epoch,split,loss", [(n, s, v) for n in (1, 2) for s, v in (("train", 1), ("val", 2))])
    )
    assert (points(run, "loss"), points(run, "val/loss")) == ([(1, 1), (2, 1)], [(1, 2), (2, 2)])


@each_container
@pytest.mark.parametrize("in_turn", [False, True])
def test_seeds_and_algorithms_are_runs(container, in_turn, tmp_path):
    rows = [(algo, seed, step, seed * step) for algo in ("ppo", "sac") for seed in (1, 2) for step in STEPS]
    runs = runs_of(tmp_path, container("algo,seed,step,reward", sorted(rows, key=lambda row: in_turn and row[2])))
    assert sorted(runs) == ["ppo_seed1", "ppo_seed2", "sac_seed1", "sac_seed2"]
    run = runs["sac_seed2"]
    assert (points(run, "reward"), set(run.metrics)) == ([(10, 20), (20, 40), (30, 60)], {"reward"})
    assert (run.config, run.track.reached) == ({"algo": "sac", "seed": 2}, 30)


@each_container
def test_a_second_seed_far_into_the_file(container, tmp_path):
    rows = [(seed, step, seed + 0.123456789) for seed in (1, 2) for step in range(5000)]
    ((name, text),) = container("seed,step,reward", rows).items()
    watching = Watching(write(tmp_path, {name: text[: text.index("\n", len(text) * 9 // 20) + 1]}))
    assert [set(run.metrics) for run in watching.settled()] == [{"seed", "reward"}]
    append(tmp_path / name, text[text.index("\n", len(text) * 9 // 20) + 1 :])
    runs = watching.settled()
    assert [(run.config, list(run.metrics), len(run.metrics["reward"])) for run in runs] == [
        ({"seed": seed}, ["reward"], 5000) for seed in (1, 2)
    ]
    assert list(map(essence, runs)) == list(map(essence, rltui.load(tmp_path)))


@each_container
@pytest.mark.parametrize(
    "rows",
    [
        [(n * 7919 % 1000, n, 1) for n in range(1, 13)],
        [(n * 7919 % 1000, n // 4, 1) for n in range(4, 16)],
        [(n // 4, n, 1) for n in range(12)],
        [(n % 3, n, 1) for n in range(12)],
        [(n // 3000, n, 1) for n in range(9000)],
    ],
    ids=["each reset", "parallel resets", "stages", "in a cycle", "long stages"],
)
def test_a_label_without_steps_of_its_own_is_one_run(container, rows, tmp_path):
    assert len(points(one_run(tmp_path, container("seed,step,reward", rows)), "reward")) == len(rows)


def test_too_many_runs_in_a_file_are_refused(tmp_path):
    runs = runs_of(tmp_path, as_csv("seed,step,reward", [(seed, step, 1) for seed in range(1002) for step in STEPS]))
    assert (len(runs), "limit of 1,000 runs" in runs["seed0"].warnings[0]) == (1000, True)


def test_a_chart_from_wandb_is_a_run_for_each_line(tmp_path):
    names = [f"{run} - train/loss{end}" for run in ("calm-1", "lr - low") for end in ("", "__MIN", "__MAX")]
    rows = [["Step", *names], ["1", "5", "5", "5", "7", "7", "7"], ["2", "4", "4", "4", "", "", ""]]
    runs = runs_of(tmp_path, {"export.csv": lines(*(",".join(f'"{cell}"' for cell in row) for row in rows))})
    found = {
        name: (list(run.metrics), points(run, "train/loss"), run.track.reached, run.title) for name, run in runs.items()
    }
    assert found == {
        "calm-1": (["train/loss"], [(1, 5), (2, 4)], 2, "calm-1"),
        "lr - low": (["train/loss"], [(1, 7)], 1, "lr - low"),
    }


ALIGNED = {
    "printed": "Starting\n  step   reward  loss\n------ -------- ----\n 1,000 1.5 9\nSaved 1 model\n  2000  -2.5   8\n",
    "numpy": "# step reward loss\n1.000e+03 1.500e+00 9.0e+00\n2.000e+03 -2.500e+00 8.0e+00\n",
    "pandas": "   step  reward  loss\n0  1000     1.5     9\n1  2000    -2.5     8\n",
    "markdown": "| step | reward | loss |\n|---|---|---|\n| 1000 | 1.5 | 9 |\n| 2000 | -2.5 | 8 |\n",
    "a header again": "step reward loss\n1000 1.5 9\n\nstep reward loss\n2000 -2.5 -\n",
    "names with spaces": "step  reward  value loss  phase\n1000  1.5 ± 0.1  9  warm\n2000  -2.5 ± 0.2  8  main\n",
}


@pytest.mark.parametrize("name", ["train.log", "log.csv"])
@pytest.mark.parametrize("layout", ALIGNED)
def test_aligned_by_spaces(layout, name, tmp_path):
    run = one_run(tmp_path, {name: ALIGNED[layout]})
    assert (run.formats, points(run, "reward"), run.warnings) == (("csv",), [(1000, 1.5), (2000, -2.5)], ())


def test_an_aligned_table_is_a_console_too(tmp_path):
    run = one_run(tmp_path, {"train.log": "epoch  loss\n1/9  0.5\n2/9  0.4\nKilled\n"})
    assert (run.track.reached, run.total, run.end.outcome) == (2, 9, "crashed")


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.csv", "step,x,y\n1,1,1\n2,2,2\n", "states or positions"),
        ("a.csv", "step,action,reward,done\n1,1,1,0\n2,2,2,1\n", "transitions"),
        ("a.csv", "episode,title,rating\n1,Pilot,7\n2,Next,8\n", "columns of text"),
        ("a.csv", "step,reward\n3,1\n2,2\n1,3\n", "its step does not rise"),
        ("a.csv", "age,height\n1,1\n2,2\n", "nothing in it is named as a step"),
        ("a.csv", "Nothing here.\n", "neither a table of numbers nor JSON lines"),
        ("a.jsonl", '{"step": 1, "prompt": "a", "r": 1}\n{"step": 2, "prompt": "b", "r": 1}\n', "samples"),
        ("a.jsonl", '{"step": 1, "msg": "a", "n": 1}\n{"step": 2, "msg": "b", "n": 1}\n', "messages"),
        ("a.jsonl", '{"step": 1}\n{"step": 2}\n', "no number beside the step"),
        ("a.json", '{"step": 1, "loss": 1}\n', "one JSON object"),
    ],
)
def test_explain_gives_the_true_reason(name, text, reason, tmp_path, capsys):
    assert main(["show", "--explain", "--json", str(write(tmp_path, {name: text}))]) == 1
    assert reason in json.loads(capsys.readouterr().out)[0]["reason"]

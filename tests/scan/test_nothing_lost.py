"""What is read is whole, and what is not read is named."""

import json
import os

import pytest

import rltui
from rltui.cli.main import main
from rltui.formats.base import Format
from rltui.model import limits
from rltui.project import read_once
from rltui.runs.snapshot import Options
from rltui.storage.store import LocalStore
from tests.helpers import Watching, age, one_run, points, write

TABLE = "step,reward\n1,10.5\n2,11.5\n"
HALF_LINES = {
    "progress.csv": TABLE + "3,12",
    "train.log": "step=0 reward=9\nstep=1 reward=10.5\nstep=2 reward=11.5\nstep=3 reward=12",
}
sees_writers = pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="only Linux shows who writes a file")


def last_reward(runs):
    (run,) = runs
    return points(run, "reward")[-1]


@sees_writers
@pytest.mark.parametrize("name", HALF_LINES)
def test_an_unended_line_counts_only_when_its_writer_has_gone(name, tmp_path):
    age(write(tmp_path, {name: HALF_LINES[name]}))  # old enough for the cache, which must not keep it cut
    with (tmp_path / name).open("a"):
        assert last_reward(rltui.load(tmp_path)) == (2, 11.5)
        live = Watching(tmp_path)
        assert last_reward(live.settled()) == (2, 11.5)
    with (tmp_path / name).open():  # a reader holds nothing back
        assert last_reward(rltui.load(tmp_path)) == (3, 12)
        assert last_reward(live.after(11)) == (3, 12)


def test_a_closed_record_counts_at_once(tmp_path):
    write(tmp_path, {"metrics.jsonl": '{"step": 1, "reward": 1}\n{"step": 2, "reward": 2}'})
    with (tmp_path / "metrics.jsonl").open("a"):
        assert last_reward(rltui.load(tmp_path)) == (2, 2)


def test_a_line_that_stops_where_a_buffer_ends_is_left_out_with_a_warning(tmp_path):
    run = one_run(tmp_path, {"progress.csv": TABLE.ljust(4092, "\n") + "3,12"})
    assert last_reward([run]) == (2, 11.5)
    assert "may be half written" in run.warnings[0]


def test_on_another_machine_an_unended_line_counts_once_the_file_is_quiet(tmp_path):
    store = LocalStore()
    store.local = False
    write(tmp_path, {"progress.csv": TABLE + "3,12"})
    os.utime(tmp_path / "progress.csv", (4e9, 4e9))  # stays fresh however slow the test is
    assert last_reward(read_once([str(tmp_path)], Options(), store=store).runs) == (2, 11.5)
    assert last_reward(read_once([str(age(tmp_path))], Options(), store=store).runs) == (3, 12)


def wide_log(name, width):
    rows = [{"step": n, **{f"grad_norm/layer_{i:050}": i for i in range(width)}, "reward": n / 2} for n in range(1, 7)]
    if name.endswith(".csv"):
        return "".join(",".join(map(str, row)) + "\n" for row in [rows[0], *map(dict.values, rows)])
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("name", ["progress.csv", "metrics.jsonl", "log.json", "train.log"])
@pytest.mark.parametrize("width", [600, 1500])
def test_rows_may_be_wider_than_the_start_by_which_a_file_is_recognised(name, width, tmp_path):
    run = one_run(tmp_path, {name: wide_log(name, width)})
    assert len(run.metrics) == width + 1
    assert points(run, "reward") == [(n, n / 2) for n in range(1, 7)]


def test_a_first_row_past_the_limit_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DATA_LINE", 100_000)
    with pytest.warns(UserWarning, match="metrics.jsonl: a first row is longer than the limit"):
        assert rltui.load(write(tmp_path, {"metrics.jsonl": '{"step": 1, "text": "' + "a" * 200_000})) == []


@pytest.mark.parametrize(("steps", "runs"), [((1, 2, 3), 1), ((1, 1, 2, 2), 0)])
def test_a_log_may_carry_text_but_a_dump_of_samples_is_no_log(steps, runs, tmp_path):
    lines = "".join(json.dumps({"step": step, "reward": 1, "example": "word " * 100}) + "\n" for step in steps)
    assert len(rltui.load(write(tmp_path, {"metrics.jsonl": lines}))) == runs


def test_a_run_after_many_false_starts_is_found(tmp_path):
    files = {f"log_{n:03}.txt": "no GPU, giving up\n" for n in range(120)} | {"log_120.txt": HALF_LINES["train.log"]}
    assert last_reward([one_run(tmp_path, files)]) == (3, 12)


def test_a_training_amid_a_models_answers_is_found(tmp_path):
    answers = "".join(f"Let the score of team {n} be x: 5, so we return {n} to the sum.\n" for n in range(300))
    text = answers * 22 + "".join(f"step={n} reward={n}\n{answers}" for n in range(1, 9))
    assert last_reward([one_run(tmp_path, {"train.log": text})]) == (8, 8)


@pytest.mark.parametrize(
    ("header", "row"),
    [("", "| train | F: {0} | R: {0}.5 |"), ("step   reward\n", "{0}      {0}.5"), ("", "Episode {0} reward {0}.5")],
)
def test_a_short_training_is_found_deep_in_other_text(header, row, tmp_path):
    chatter = "The reward of each step is a score: 5\n" * 15_000
    text = chatter + header + "".join(row.format(n) + "\n" for n in range(1, 9)) + chatter
    run = one_run(tmp_path, {"train.log": text})
    assert points(run, run.primary)[-1] == (8, 8.5)


def test_little_of_a_long_text_that_is_no_log_is_studied(tmp_path):
    studied = []
    spy = Format("spy", last_resort=lambda text, overrides: studied.append(len(text)))
    reviews = "".join(f"score: {n % 5}\nA fine thing for {n} people, I think.\n" for n in range(100_000))
    assert not read_once([str(write(tmp_path, {"reviews.txt": reviews}))], Options(formats=(spy,))).runs
    assert 0 < sum(studied) < len(reviews) / 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("config.yaml", "algo:ppo\nlr: 1\n"),
        ("config.yaml", "lr: 1\n\tseed: [2\n"),
        ("config.yaml", "lr=1\nseed=2\n"),
        ("config.yaml", "{lr: 1}\nseed: 2\n"),
        ("config.yaml", "# a comment\n" * 1000 + "lr: [\n"),
        ("config.json", '{"lr": 1,}'),
        ("config.json", '"lr=1"'),
    ],
    ids=range(7),
)
def test_config_that_cannot_be_read_gives_a_warning(name, text, tmp_path):
    (warning,) = one_run(tmp_path, {"progress.csv": TABLE, name: text}).warnings
    assert warning.startswith(f"{name}: not read")


@pytest.mark.parametrize(
    "text", ["lr:\xa01\nseed: 2\n", "lr: 1\n---\nseed: 2\n", "lr: 1\nseed: 2\n" + "#\n" * 5000], ids=range(3)
)
def test_all_of_a_yaml_file_is_read_also_from_the_cache(text, tmp_path):
    age(write(tmp_path, {"progress.csv": TABLE, "config.yaml": text}))
    for _ in range(2):
        assert [dict(run.config) for run in rltui.load(tmp_path)] == [{"lr": 1, "seed": 2}]


def test_load_warns_of_what_belongs_to_no_run(tmp_path):
    write(tmp_path, {"a/progress.csv": TABLE, "b/mlflow.db": b"SQLite format 3\0" + bytes(range(256)) * 40})
    with pytest.warns(UserWarning, match="mlflow.db") as told:
        assert len(rltui.load(tmp_path)) == 1
    assert told[0].filename == __file__


def test_only_a_settings_file_that_was_not_named_may_be_missing(tmp_path, monkeypatch, capsys):
    write(tmp_path, {"progress.csv": TABLE})
    monkeypatch.setenv("RLTUI_SETTINGS", str(tmp_path / "missing.toml"))
    assert main(["ls", str(tmp_path)]) == 2
    assert "missing.toml: No such file" in capsys.readouterr().err
    monkeypatch.delenv("RLTUI_SETTINGS")
    assert main(["ls", str(tmp_path)]) == 0


@pytest.mark.parametrize("name", ["server.log", "slurm-1.out"])
def test_a_log_that_is_not_searched_to_its_end_is_named(name, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CONSOLE_SEARCH", 100_000)
    write(
        tmp_path, dict.fromkeys([name, "novel.txt"], "waiting for the simulator\n" * 10_000 + HALF_LINES["train.log"])
    )
    (problem,) = read_once([str(tmp_path)], Options()).problems
    assert f"{name}: no sign of training in its first" in problem


def test_a_framed_table_is_read_behind_the_label_of_srun(tmp_path):
    table = "{0}\n| rollout/ | |\n|    ep_rew_mean | {1} |\n| time/ | |\n|    total_timesteps | {2} |\n{0}\n"
    lines = "".join(table.format("-" * 30, n / 2, n * 100) for n in (1, 2, 3)).splitlines(keepends=True)
    run = one_run(tmp_path, {"slurm-1.out": "".join(f" 0: {line}" for line in lines)})
    assert points(run, "rollout/ep_rew_mean") == [(100, 0.5), (200, 1), (300, 1.5)]

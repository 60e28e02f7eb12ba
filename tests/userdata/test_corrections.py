"""`annotate --seeds`, `--kind` and `--reset`, and the store behind them."""

import json
import os

import platformdirs
import pytest

import rltui
from rltui.cli.main import main
from rltui.project import Project
from rltui.runs.snapshot import Options
from rltui.userdata import corrections
from tests.helpers import until


def log(folder):
    folder.mkdir(parents=True)
    (folder / "progress.csv").write_text("step,reward\n" + "".join(f"{i * 100},{i}\n" for i in range(1, 30)))
    os.utime(folder / "progress.csv", (1e9, 1e9))


@pytest.fixture
def runs(tmp_path):
    for name in ("ppo/PPO_1", "ppo/PPO_2", "ppo2/PPO_1"):
        log(tmp_path / "runs" / name)
    return tmp_path / "runs"


def annotate(*arguments):
    assert main(["annotate", *map(str, arguments)]) == 0


def sizes(path, capsys):
    capsys.readouterr()
    assert main(["compare", str(path), "--json"]) == 0
    return sorted(len(one["runs"]) for one in json.loads(capsys.readouterr().out))


def kinds(path):
    return [run.kind for run in rltui.load(path)]


def test_seeds_holds_for_later_runs_until_it_is_reset(runs, capsys):
    assert sizes(runs, capsys) == [1, 1, 1]
    annotate(runs / "ppo", "--seeds")
    log(runs / "ppo/PPO_3")
    assert sizes(runs, capsys) == [1, 3]
    annotate(runs / "ppo2", "--reset")
    assert sizes(runs, capsys) == [1, 3]
    annotate(runs, "--reset")
    assert sizes(runs, capsys) == [1, 1, 1, 1]


def test_several_paths_make_one_pool_however_they_are_reached(runs, tmp_path, capsys):
    (tmp_path / "link").symlink_to(runs)
    annotate(tmp_path / "link/ppo/PPO_1", runs / "ppo2", "--seeds")
    assert sizes(runs, capsys) == sizes(tmp_path / "link", capsys) == [1, 2]


def test_a_deeper_path_wins_whichever_came_first(runs, capsys):
    annotate(runs / "ppo/PPO_2", "--kind", "training")
    annotate(runs / "ppo", "--kind", "evaluation")
    assert kinds(runs) == ["evaluation", "training", "training"]
    annotate(runs / "ppo/PPO_2", "--reset")
    assert "still hold" in capsys.readouterr().err
    assert kinds(runs) == ["evaluation", "evaluation", "training"]


def test_naming_a_runs_file_corrects_the_run(runs):
    annotate(runs / "ppo2/PPO_1/progress.csv", "--kind", "evaluation")
    assert kinds(runs) == ["training", "training", "evaluation"]


def test_with_a_filter_it_holds_only_for_the_runs_that_match_now(runs, capsys):
    annotate(runs, "--filter", "PPO_1", "--seeds")
    log(runs / "ppo3/PPO_1")
    assert sizes(runs, capsys) == [1, 1, 2]


def test_an_open_project_follows(runs):
    project = Project([str(runs)], Options())
    try:
        until(lambda: len(project.refresh().runs) == 3)
        annotate(runs, "--seeds")
        until(lambda: all(run.pool for run in project.refresh().runs))
        annotate(runs, "--reset")
        until(lambda: not any(run.pool for run in project.refresh().runs))
    finally:
        project.close()


def test_what_is_damaged_or_unknown_is_reported_and_the_rest_holds(runs, capsys):
    corrections.correct(corrections.under([str(runs)]), {"kind": "evaluation", "total": "many", "colour": 1})
    folder = platformdirs.user_data_path("rltui") / "corrections/changes"
    (folder / f"{9:08d}-{0:020d}-ab.json").write_text("{")
    assert main(["ls", str(runs), "--json"]) == 0
    said = capsys.readouterr()
    assert {one["kind"] for one in json.loads(said.out)} == {"evaluation"}
    assert "is understood" in said.err
    assert "damaged" in said.err

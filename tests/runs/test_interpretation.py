import importlib
import itertools

import pytest

import rltui
from rltui.model import Run
from rltui.model.choice import Overrides
from rltui.model.run import BudgetRank
from rltui.runs.snapshot import Options
from tests.helpers import Watching, append, write

TABLE = "step,reward,loss,wiggle\n" + "".join(f"{100 * n},{n},{1 / n},{n % 3}\n" for n in range(1, 9))
CONFIG = {"config.json": '{"total_timesteps": 5000, "lr": 0.1}'}


def read(folder, files=None, word=None, **options):
    write(folder, {"progress.csv": TABLE, **(files or {})})
    (run,) = Watching(folder, options=Options(overrides=lambda path: word or Overrides(), **options)).settled()
    return run


def choices(run):
    return {name: (one.value, one.basis) for name, one in vars(run.interpretation).items() if name != "doubts"}


def test_each_choice_has_its_basis_and_a_reason(tmp_path):
    run = read(tmp_path)
    found = choices(run)
    assert (found["headline"], found["lower_is_better"]) == (("reward", "inferred"), (False, "inferred"))
    assert (found["unit"][0], found["budget"]) == ("steps", (None, "guess"))
    assert all(getattr(run.interpretation, name).reason for name in found)


def test_a_direction_that_no_name_tells_is_a_guess(tmp_path):
    found = choices(read(tmp_path, headlines=("wig*",)))
    assert (found["headline"], found["lower_is_better"]) == (("wiggle", "user"), (False, "guess"))


def test_the_word_on_a_run_overrules_its_files_and_the_settings(tmp_path):
    word = Overrides(unit="episodes", headline="loss", lower_is_better=False, total=900, kind="evaluation")
    run = read(tmp_path, CONFIG, word, total=7, headlines=("wiggle",), lower_is_better={"*": True})
    assert (run.primary, run.lower_is_better, run.total, run.total_unit) == ("loss", False, 900, "episodes")
    assert (run.metrics["loss"].unit, run.track.reached) == ("episodes", 800)
    assert run.kind == "evaluation"
    assert {basis for _, basis in choices(run).values()} == {"user"}


def test_a_headline_that_the_run_lacks_leaves_the_choice_to_rltui(tmp_path):
    assert choices(read(tmp_path, word=Overrides(headline="elo")))["headline"] == ("reward", "inferred")


def test_the_files_budget_comes_before_the_option(tmp_path):
    assert read(tmp_path / "a", total=7000).total_source == "--total"
    assert read(tmp_path / "b", CONFIG, total=7000).total == 5000


def test_the_highest_budget_holds_in_whatever_order_they_are_known():
    for ranks in itertools.permutations(BudgetRank, 3):
        run = Run("run", "run")
        for rank in ranks:
            run = run.offered(10.0 * rank, rank.name, rank)
        assert (run.total, run.total_source) == (10.0 * max(ranks), max(ranks).name)


def fail_for(monkeypatch, target, is_victim):
    module, _, name = target.rpartition(".")
    real = getattr(importlib.import_module(module), name)

    def faulty(first, *rest):
        if is_victim(first):
            raise ZeroDivisionError("made up")
        return real(first, *rest)

    monkeypatch.setattr(target, faulty)


def has_wiggle(parts):
    return any("wiggle" in part.recording.columns for part in parts)


def faults(runs):
    return {run.name: any("ZeroDivisionError: made up" in line for line in run.warnings) for run in runs}


@pytest.mark.parametrize("stage", ["rltui.runs.root.cut", "rltui.runs.assembly.assemble.active_at"])
def test_a_fault_in_building_one_run_costs_no_other(tmp_path, monkeypatch, stage):
    healthy = TABLE.replace("wiggle", "entropy")
    write(tmp_path, {"a/progress.csv": healthy, "b/progress.csv": TABLE, "c/progress.csv": healthy})
    fail_for(monkeypatch, stage, has_wiggle)
    runs = rltui.load(tmp_path)
    assert faults(runs) == {"a": False, "b": True, "c": False}
    assert [len(run.metrics) for run in runs] == [3, 0, 3]

    watching = Watching(tmp_path)
    monkeypatch.undo()
    append(tmp_path / "b/progress.csv", "900,9,0.1,0\n")
    mended = watching.settled()[1]
    assert (mended.warnings, mended.unreachable, len(mended.metrics["reward"])) == ((), None, 9)


def test_a_fault_in_one_run_of_a_file_costs_no_other_run_of_that_file(tmp_path, monkeypatch):
    rows = (f"{seed},{100 * n},{seed * n}\n" for seed in (1, 2, 3) for n in range(1, 9))
    write(tmp_path, {"results.csv": "seed,step,reward\n" + "".join(rows)})
    fail_for(
        monkeypatch,
        "rltui.runs.assembly.assemble.active_at",
        lambda parts: parts[0].recording.columns["reward"].series().value[0] == 2,
    )
    runs = rltui.load(tmp_path)
    assert list(faults(runs).values()) == [False, True, False]
    assert [run.primary for run in runs] == ["reward", None, "reward"]

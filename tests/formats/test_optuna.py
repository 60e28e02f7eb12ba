"""Optuna's storages, and the tie between a trial and its logs."""

import json
import math
import sqlite3
from contextlib import closing

import pytest

import rltui
from rltui.cli.main import main
from tests.formats.optuna_stores import START, Tried, database, date, journal, operation
from tests.helpers import Watching, age, append, points, shown, write

DRAWN = (0.00123456789, 0.00098765432, 0.00045678912, 0.00031415926)
STUDY = [
    Tried(0, 100, "COMPLETE", {"lr": DRAWN[0], "act": "tanh", "layers": 2}, [5.0], [9.0, 7.0]),
    Tried(100, 200, "COMPLETE", {"lr": DRAWN[1], "act": None}, [3.0], [8.0, 6.0]),
    Tried(200, 300, "PRUNED", {"lr": DRAWN[2]}, [1.0], [math.inf, 1.0]),
    Tried(300, 400, "FAIL", {"lr": DRAWN[3]}),
]


@pytest.fixture(params=["database", "journal"])
def store(request, tmp_path):
    def make(trials, **study):
        if request.param == "database":
            database(tmp_path / "study.db", trials, **study)
        else:
            write(tmp_path, {"study.log": journal(trials, **study)})

    return make


def log(folder, name, began, best=1.0, lasts=50, **config):
    rows = (
        {"step": n * 100, "timestamp": START + began + lasts * (n - 1) / 9, "reward": best * n} for n in range(1, 11)
    )
    write(folder, {f"{name}/metrics.jsonl": "".join(json.dumps(row) + "\n" for row in rows)})
    if config:
        write(folder, {f"{name}/config.json": json.dumps(config)})


def ties(folder):
    return {run.name: run.trial and run.trial.number for run in rltui.load(folder) if "jsonl" in run.formats}


def test_each_trial_is_a_run(store, tmp_path, capsys):
    store([*STUDY, Tried(400, None, "WAITING")], directions=["MINIMIZE"])
    first, second, pruned, _ = runs = rltui.load(tmp_path)
    assert repr(first.config) == repr(STUDY[0].parameters)
    assert second.config["act"] is None
    assert (first.primary, first.lower_is_better, points(first, first.primary)) == ("trial/objective", True, [(2, 5)])
    assert points(pruned, "trial/intermediate") == [(1, math.inf), (2, 1)]
    assert pruned.end.reason == "Optuna's trial 2 was pruned"
    assert len({run.sweep.key for run in runs}) == 1
    listed = shown(capsys, "ls", "--json", tmp_path)
    assert [run["status"] for run in listed] == ["finished", "finished", "stopped", "crashed"]
    assert (listed[0]["sweep"]["name"], listed[0]["sweep"]["started"]) == ("ppo", 4)


@pytest.mark.parametrize(("logs", "metric"), [(False, []), (True, ["--metric", "trial/objective"]), (True, [])])
def test_a_pruned_trial_is_never_ranked(store, tmp_path, capsys, logs, metric):
    store(STUDY[:3], directions=["MINIMIZE"])
    for number in range(3 if logs else 0):
        log(tmp_path, f"trial_{number}", 100 * number + 5, best=number + 1.5, total_timesteps=1000)
    ranked = [group["runs"] for group in shown(capsys, "compare", "--json", tmp_path, *metric) if group["rank"]]
    assert [name[-1] for (name,) in ranked] == ["1", "0"]
    assert [run["status"] for run in shown(capsys, "ls", "--json", tmp_path)] == ["finished", "finished", "stopped"]


@pytest.mark.parametrize(("names", "wanted"), [(None, ["objective_0", "objective_1"]), (["size", "loss"],) * 2])
def test_several_objectives(store, tmp_path, names, wanted):
    store([Tried(0, 9, values=[1.0, -math.inf])], directions=["MINIMIZE", "MAXIMIZE"], metric_names=names)
    (run,) = rltui.load(tmp_path)
    first, second = (f"trial/{name}" for name in wanted)
    assert (run.primary, run.trial.lower_is_better) == (first, {first: True, second: False})
    assert points(run, second) == [(0, -math.inf)]


def test_studies_of_one_store_are_sweeps_of_their_own(tmp_path):
    database(tmp_path / "a.db", STUDY[:1])
    database(tmp_path / "a.db", STUDY[:2], "sac", ["MINIMIZE"])
    again = operation(0, study_name="ppo", directions=[1])  # as `load_if_exists` writes it
    write(tmp_path, {"b.log": journal(STUDY[:1]) + again + journal(STUDY[:2], "sac", ["MINIMIZE"], study=1, first=1)})
    runs = rltui.load(tmp_path)
    wanted = [("ppo/trial_0", False), ("sac/trial_0", True), ("sac/trial_1", True)]
    assert [(run.name.partition("/")[2], run.lower_is_better) for run in runs] == wanted * 2
    assert len({run.sweep.key for run in runs}) == 4


def test_a_database_is_followed(tmp_path):
    def change(sql, *values):
        with closing(sqlite3.connect(tmp_path / "a.db")) as db, db:
            db.execute(sql, values)
        watching.after(5)
        return watching.settled()

    database(tmp_path / "a.db", [STUDY[0], Tried(100, None, "RUNNING", reports=[1.0])])
    watching = Watching(tmp_path)
    done, _ = watching.settled()
    same, running = change("INSERT INTO trial_intermediate_values VALUES (2, 2, 4.0, 'FINITE')")
    assert same is done
    assert (points(running, running.primary), running.end) == ([(1, 1), (2, 4)], None)
    _, pruned = change("UPDATE trials SET state = 'PRUNED', datetime_complete = ? WHERE number = 1", date(200)[:19])
    assert pruned.end.outcome == "stopped"
    assert not change("DELETE FROM studies")


def test_a_journal_is_followed(tmp_path):
    write(tmp_path, {"a.log": journal([STUDY[0], Tried(100, None, "RUNNING", reports=[1.0])])})
    watching = Watching(tmp_path)
    done, _ = watching.settled()
    late = operation(7, trial_id=0, step=9, intermediate_value=0.0)
    append(tmp_path / "a.log", late + operation(7, trial_id=1, step=2, intermediate_value=4.0))
    watching.after(5)
    same, running = watching.settled()
    assert same is done
    assert points(running, running.primary) == [(1, 1), (2, 4)]
    append(tmp_path / "a.log", operation(1, study_id=0))
    watching.after(5)
    assert not watching.settled()


def test_a_killed_trial_does_not_live_on_by_the_others_writes(store, tmp_path, capsys):
    store([Tried(0, None, "RUNNING", reports=[1.0]), STUDY[1], Tried(200, None, "RUNNING", reports=[1.0])])
    assert [run["status"] for run in shown(capsys, "ls", "--json", tmp_path)] == ["inactive", "finished", "running"]


def test_a_remark_in_a_journal_costs_nothing(tmp_path):
    runs = rltui.load(write(tmp_path, {"a.jsonl": "# copied from the cluster\n" + journal(STUDY)}))
    assert [run.config for run in runs] == [trial.parameters for trial in STUDY]


def test_a_lost_creation_gives_no_trial_anothers_values(tmp_path):
    lines = journal(STUDY).splitlines(keepends=True)
    second = [at for at, line in enumerate(lines) if '"op_code":4' in line][1]
    lines[second] = lines[second][:20] + "\n"
    (run,) = rltui.load(write(tmp_path, {"a.log": "".join(lines)}))
    assert f"line {second + 1}: a damaged operation; the rest is not read" in run.warnings[0]


@pytest.mark.parametrize("zone", [0, -5.5 * 3600])
def test_a_trial_is_tied_by_its_number(store, tmp_path, zone, capsys):
    store(STUDY)
    for number in range(3):
        log(tmp_path, f"trial_{number}_1", 100 * number + 5 + zone, best=number + 1)
    log(tmp_path, "old/trial_1_1", -5000, best=9)
    assert ties(tmp_path) == {"old/trial_1_1": None, "trial_0_1": 0, "trial_1_1": 1, "trial_2_1": 2}
    runs = {run.name: run for run in rltui.load(tmp_path)}
    tied = runs["trial_2_1"]
    assert (len(runs), tied.primary, tied.config, tied.end.outcome) == (5, "reward", {"lr": DRAWN[2]}, "stopped")
    main(["show", str(tmp_path)])
    assert "2 of ppo, by the time of its logs and its number in the name" in capsys.readouterr().out


def test_parallel_trials_are_tied_by_their_drawn_values(store, tmp_path):
    store([Tried(0, 100, parameters={"lr": lr}, values=[1.0]) for lr in (*DRAWN[:2], 0.001)])
    for name, lr in (("a", DRAWN[1]), ("b", DRAWN[0]), ("c", 0.001)):
        log(tmp_path, name, 5, best=lr, learning_rate=lr)
    assert ties(tmp_path) == {"a": 1, "b": 0, "c": None}


@pytest.mark.parametrize(("count", "wanted"), [(2, [0, None]), (3, [0, 1, 2])])
def test_numbered_logs_are_tied_once_they_keep_step(store, tmp_path, count, wanted):
    store(STUDY)
    for number in range(count):
        log(tmp_path, f"run_{number + 1}", 100 * number + 5, best=number + 1, **({} if number else {"lr": DRAWN[0]}))
    assert list(ties(tmp_path).values()) == wanted


@pytest.mark.parametrize(
    ("starts", "wanted", "status"),
    [
        ((5, 107, 203), [0, 1, 2], 0),
        ((5, 107), [None] * 2, 3),
        ((5, 170, 203), [None] * 3, 3),
        ((5, 40, 107, 203), [None] * 4, 3),
    ],
)
def test_dated_logs_are_tied_if_one_begins_with_each_trial(store, tmp_path, starts, wanted, status):
    store([Tried(100 * number, 100 * number + 100, "COMPLETE", {"layers": number}, [1.0]) for number in range(3)])
    for began in starts:
        log(tmp_path, f"ppo_{170000 + began}", began, best=began, lasts=20)
    assert list(ties(age(tmp_path)).values()) == wanted
    assert main(["wait", str(tmp_path), "--timeout", "20"]) == status


@pytest.mark.parametrize(
    "other",
    [
        {"name": "baseline"},
        {"name": "seed_0"},
        {"name": "trial_1"},
        {"name": "trial_0", "lasts": 150},
        {"name": "trial_0", "lr": 0.5},
    ],
)
def test_a_log_is_not_tied_by_a_guess(store, tmp_path, other):
    store(STUDY)
    log(tmp_path, began=5, **other)
    assert ties(tmp_path) == {other["name"]: None}


def test_a_log_that_fits_two_studies_is_tied_to_neither(tmp_path):
    database(tmp_path / "a.db", STUDY)
    database(tmp_path / "a.db", STUDY, "sac")
    log(tmp_path, "trial_0", 5)
    assert ties(tmp_path) == {"trial_0": None}

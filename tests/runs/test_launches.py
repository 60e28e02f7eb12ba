"""A return to the start begins a new run, in a file, a folder or a cell; any other return is a resume."""

import json

import pytest

import rltui
from rltui import userdata
from rltui.cli.main import main
from tests.formats.specimens import TRACEBACK, sb3_table
from tests.helpers import Watching, append, essence, points, write
from tests.runs.test_trainings import REWARD, event_file, events, table


def printed(first, last, scale=1, lead=""):
    return "".join(f"{lead}step={n}00 reward={n * scale}\n" for n in range(first, last + 1))


def counted(spans):
    return [(n * 100, n * scale) for scale, (first, last) in enumerate(spans, 1) for n in range(first, last + 1)]


def notebook(text):
    cell = {"cell_type": "code", "outputs": [{"output_type": "stream", "name": "stdout", "text": text}]}
    return json.dumps({"cells": [cell]})


def lines(spans):
    return "".join(f"step={step} reward={value}\n" for step, value in counted(spans))


CONTAINERS = {
    "console": lambda spans: {"train.log": lines(spans)},
    "cell": lambda spans: {"train.ipynb": notebook(lines(spans))},
    "tables": lambda spans: {"train.log": "".join(sb3_table(*point) for point in counted(spans))},
    "csv": lambda spans: {"log.csv": "step,reward\n" + "".join(f"{s},{v}\n" for s, v in counted(spans))},
    "jsonl": lambda spans: {"log.jsonl": "".join(f'{{"step": {s}, "reward": {v}}}\n' for s, v in counted(spans))},
    "event files": lambda spans: {
        event_file(n, 1000 * n): events(*span, 1000 * n, n) for n, span in enumerate(spans, 1)
    },
    "one event file": lambda spans: {
        event_file(1): b"".join(events(*span, 1000 * n, n) for n, span in enumerate(spans, 1))
    },
}


def in_turn(folder):
    return sorted(rltui.load(folder), key=lambda run: run.turn.number if run.turn else 0)


def lengths(folder):
    return [len(run.metrics[run.primary]) for run in in_turn(folder)]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([(1, 300), (1, 200), (1, 250)], [300, 200, 250]),
        ([(1, 30), (21, 50), (1, 40)], [60, 40]),
        ([(1, 3), (1, 40), (1, 1)], [3, 40, 1]),
        ([(1, 30), (21, 50)], [60]),
        ([(50, 60), (50, 70)], [32]),
    ],
    ids=["three", "a resume and a relaunch", "false starts", "a resume", "twice from one checkpoint"],
)
def test_one_rule_holds_in_every_container(container, spans, expected, tmp_path):
    assert lengths(write(tmp_path, CONTAINERS[container](spans))) == expected


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"epoch={e} episode={n} reward={n}\n" for e in (1, 2, 3) for n in range(1, 21)),
        "".join(f"episode={n} total_steps={e * 2000 + n * 100} reward={n}\n" for e in (0, 1) for n in range(1, 21)),
        "".join(f"Stage {stage}/3\n{printed(1, 20)}" for stage in (1, 2, 3)),
        "".join(f"stage={stage} step={n}00 reward={n}\n" for stage in (1, 2) for n in range(1, 21)),
        printed(1, 50) + printed(1, 5) + printed(51, 90),
    ],
    ids=["epochs", "total steps", "a stage's heading", "a stage's number", "a test amid the training"],
)
def test_a_counter_that_carries_on_makes_it_a_resume(text, tmp_path):
    assert len(rltui.load(write(tmp_path, {"train.log": text}))) == 1


def launch(rate, last, end=""):
    head = f"Learning rate: {rate}\nNamespace(seed=1, total_timesteps={last}00)\n"
    return head + printed(1, last - 5 * bool(end)) + end


THREE = launch(0.1, 120) + "Training complete\n" + launch(0.2, 90, TRACEBACK + "KeyError: 3\n") + launch(0.3, 140)


def test_each_launch_has_its_own_name_config_budget_ending_and_text(tmp_path):
    runs = in_turn(write(tmp_path, {"train.log": THREE}) / "train.log")
    assert [run.name for run in runs] == [
        f"train.log/Learning rate={rate} total_timesteps={total}"
        for rate, total in ((0.1, 12000), (0.2, 9000), (0.3, 14000))
    ]
    assert [(run.config["Learning rate"], run.total) for run in runs] == [(0.1, 12000), (0.2, 9000), (0.3, 14000)]
    assert [run.end and run.end.outcome for run in runs] == ["finished", "crashed", None]
    assert [run.log[0] for run in runs] == [f"Learning rate: {rate}" for rate in (0.1, 0.2, 0.3)]
    assert [run.log[-1] for run in runs] == ["Training complete", "KeyError: 3", "step=14000 reward=140"]
    assert [list(run.metrics) for run in runs] == [["reward"]] * 3


def test_a_launch_that_failed_at_its_first_point_is_a_run(tmp_path):
    runs = in_turn(write(tmp_path, {"train.log": printed(1, 1) + TRACEBACK + "KeyError: 3\n" + printed(1, 30)}))
    assert [(len(run.metrics["reward"]), bool(run.end)) for run in runs] == [(1, True), (30, False)]


@pytest.mark.parametrize(
    ("banner", "numbers"), [("Run {n}/3\n", [1, 2, 3]), ("Run {n}/3: wide_{n}x\n", [None] * 3), ("", [None] * 3)]
)
def test_only_what_the_log_numbers_as_such_is_a_repetition(banner, numbers, tmp_path):
    text = "".join(banner.format(n=n) + printed(1, 20, n) for n in (1, 2, 3))
    assert [run.turn.repetition for run in in_turn(write(tmp_path, {"train.log": text}))] == numbers


def test_a_growing_log_keeps_its_names_and_keys_and_ends_as_a_fresh_read(tmp_path):
    path = write(tmp_path, {"train.log": launch(0.1, 120)}) / "train.log"
    watching, rest = Watching(tmp_path), THREE.removeprefix(launch(0.1, 120)).splitlines(keepends=True)
    (whole,), names = watching.settled(), {}
    for start in range(0, len(rest), 7):
        append(path, "".join(rest[start : start + 7]))
        runs = watching.after(200)
        assert all(names.setdefault(run.key, run.name) == run.name for run in runs if run.turn)
    assert (len(names), runs[0].key) == (3, whole.key)
    assert [(essence(run), run.log) for run in runs] == [(essence(run), run.log) for run in in_turn(tmp_path)]
    append(path, printed(141, 142))
    later = watching.after(200)
    assert [new is old for new, old in zip(later, runs, strict=True)] == [True, True, False]


def test_a_rewritten_file_goes_to_the_launch_that_it_repeats(tmp_path):
    files = {event_file(n, 1000 * n): events(1, 20, 1000 * n, n) for n in (1, 2, 3)}
    runs = in_turn(write(tmp_path, files | {"progress.csv": table(range(1, 21), 2), "config.yaml": "lr: 0.5\n"}))
    assert ["sb3" in run.formats for run in runs] == [False, True, False]
    assert [points(run, REWARD)[-1] for run in runs] == [(2000, 20), (2000, 40), (2000, 60)]
    assert [run.config.get("lr") for run in runs] == [None, None, 0.5]


@pytest.mark.parametrize("container", ["console", "csv", "event files"])
def test_split_cuts_at_any_restart_and_join_undoes_it(container, tmp_path):
    write(tmp_path, CONTAINERS[container]([(1, 30), (21, 50), (45, 60)]))
    assert main(["annotate", str(tmp_path), "--split"]) == 0
    assert lengths(tmp_path) == [30, 30, 16]
    assert main(["annotate", str(tmp_path), "--join"]) == 0
    assert lengths(tmp_path) == [76]


@pytest.mark.parametrize("container", ["console", "event files"])
def test_join_undoes_a_cut(container, tmp_path):
    spans = [(1, 20)] * 11
    assert main(["annotate", str(write(tmp_path, CONTAINERS[container](spans))), "--join"]) == 0
    (run,) = rltui.load(tmp_path)
    assert points(run, run.primary) == counted(spans)


@pytest.mark.parametrize("container", ["console", "cell", "csv"])
def test_a_note_from_before_the_cut_stays_with_the_first_launch(container, tmp_path, monkeypatch):
    write(tmp_path, CONTAINERS[container]([(1, 12), (1, 200)]))
    with monkeypatch.context() as patch:
        patch.setattr("rltui.runs.cutting.launches.dealt", lambda parts, any_restart: [])
        (whole,) = rltui.load(tmp_path)
        userdata.remember(whole, note="old")
    assert [(run.note, run.warnings) for run in in_turn(tmp_path)] == [("old", ()), (None, ())]
    userdata.remember(in_turn(tmp_path)[1], note="new")
    assert [run.note for run in in_turn(tmp_path)] == ["old", "new"]


def test_a_relaunch_shows_at_its_first_point(tmp_path):
    assert lengths(write(tmp_path, CONTAINERS["event files"]([(1, 1), (1, 1)]))) == [1, 1]

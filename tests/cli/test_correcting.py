"""`annotate`'s corrections, `rltui.toml`, and following edits to it and to the settings."""

import os
import threading

import platformdirs
import pytest

import rltui
from rltui import sources
from rltui.project import read_once
from rltui.runs.snapshot import Options
from rltui.scan import nearest_file
from rltui.settings import load_settings, settings_path
from rltui.storage.store import LocalStore
from rltui.userdata import corrections, project_file
from tests.helpers import following, until

TEMPLATE = "<{step}> ~ {height}"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (1e9, 1e9))
    return path


def log(folder):
    rows = "".join(f"{i},{7 * i},{i % 5},{i % 3},{i % 4}\n" for i in range(1, 21))
    write(folder / "progress.csv", "step,tick,reward,lap,grip\n" + rows)


def console(path):
    return write(path, "".join(f"<{i * 10}> ~ {i / 2}\n" for i in range(1, 31)))


@pytest.fixture
def runs(tmp_path):
    for name in ("maze/a", "maze/b", "track/a"):
        log(tmp_path / "runs" / name)
    return tmp_path / "runs"


def headlines(runs):
    return [(run.primary, run.lower_is_better) for run in runs]


def test_headline_direction_and_step_hold_for_later_runs(runs, call):
    call("annotate", runs / "maze", "--headline", "lap", "--better", "lower", "--step", "tick")
    log(runs / "maze/c")
    found = rltui.load(runs)
    assert headlines(found) == [("lap", True)] * 3 + [("reward", False)]
    assert [run.metrics["lap"].step[-1] for run in found] == [140, 140, 140, 20]
    assert call("show", "--explain", runs / "maze/a").out.count(f"your correction of {runs / 'maze'}") >= 2


def test_a_direction_goes_with_its_headline(runs, call):
    call("annotate", runs, "--headline", "lap", "--better", "lower")
    call("annotate", runs / "track", "--headline", "grip")
    write(runs / "zoo/progress.csv", "step,reward\n1,1\n2,2\n3,3\n")
    assert headlines(rltui.load(runs))[1:] == [("lap", True), ("grip", False), ("reward", False)]


@pytest.mark.parametrize("flag", ["--headline", "--step", "--line"])
def test_a_name_that_no_run_has_changes_nothing(runs, call, flag):
    assert "laps" in call("annotate", runs, flag, "{laps} laps" if flag == "--line" else "laps", status=1).err
    assert corrections.listed(corrections.under([str(runs)])) == []


def test_a_step_for_the_runs_of_a_filter_reaches_their_files(runs, call):
    call("annotate", runs, "--filter", "track", "--step", "tick")
    assert [run.metrics["lap"].step[-1] for run in rltui.load(runs)] == [20, 20, 140]
    call("annotate", runs, "--filter", "track", "--reset")
    assert [run.metrics["lap"].step[-1] for run in rltui.load(runs)] == [20, 20, 20]


def test_a_template_makes_a_run_of_a_file(tmp_path, call):
    path = console(tmp_path / "climb.log")
    call("ls", path, status=1)
    assert "no run" in call("annotate", path, "--line", "({step}) = {height}", status=1).err
    call("annotate", path, "--line", TEMPLATE, "--headline", "height")
    (run,) = rltui.load(path)
    assert (run.primary, run.metrics["height"].step[-1], run.metrics["height"].value[-1]) == ("height", 300, 15)


def test_a_secret_is_masked_before_it_is_stored(tmp_path, call):
    (tmp_path / "later").mkdir()
    assert "yet" in call("annotate", tmp_path / "later", "--line", "[job] password=hunter2x r={r}").err
    stored = "".join(path.read_text() for path in platformdirs.user_data_path("rltui").rglob("*.json"))
    assert "r={r}" in stored
    assert "hunter2x" not in stored


def test_templates_add_up_and_each_can_be_undone(tmp_path):
    scope = corrections.under([str(tmp_path)])
    for template in ("a={a} b={}", "c={c}", "a={} b={b}"):
        corrections.correct(scope, {"lines": [template]})
    first, second = corrections.listed(scope)
    assert (first.value, second.value) == ("a={a} b={b}", "c={c}")
    corrections.undo(first)
    assert corrections.listed(scope) == [second]


def test_own_corrections_win_over_the_project_and_it_over_the_settings(runs, call):
    write(settings_path(), 'headline = "tick"')
    team = write(runs.parent / "rltui.toml", '[[runs]]\nmatch = "runs/maze/*"\nheadline = "lap"\n')
    call("annotate", runs / "maze/b", "--headline", "grip")
    assert [run.primary for run in rltui.load(runs)] == ["lap", "grip", "tick"]
    rows = [line.split() for line in call("annotate", runs).out.splitlines()]
    assert ["headline", "grip", str(runs / "maze/b"), "you"] in rows
    assert ["headline", "lap", "maze/a", "line", "3", "of", str(team)] in rows


def test_every_key_and_a_later_table_wins(runs, call):
    said = {"headline": "lap", "lower_is_better": True, "step": "tick", "total": 700, "seeds": "yes", "hidden": True}
    tables = [
        *corrections.toml_lines("maze", said),
        *corrections.toml_lines("*/b", {"kind": "evaluation", "hidden": False}),
        *corrections.toml_lines("*.log", {"lines": (TEMPLATE,)}),
    ]
    write(runs / "rltui.toml", "\n".join(["version = 1", *tables]))
    console(runs / "zoo/up.log")
    a, b, track, up = rltui.load(runs)
    assert (a.primary, a.lower_is_better, a.total, a.metrics["lap"].step[-1]) == ("lap", True, 700, 140)
    assert [(run.hidden, run.kind) for run in (a, b)] == [(True, "training"), (False, "evaluation")]
    assert a.pool == b.pool != track.pool
    assert "height" in up.metrics
    assert not any(run.config for run in (a, b, track, up))
    call("annotate", runs / "maze/a", "--unhide")
    assert not rltui.load(runs)[0].hidden


def test_a_name_that_none_of_its_runs_has_is_a_warning(runs):
    log(runs / "late")
    write(runs / "early/progress.csv", "step,reward\n1,1\n2,2\n3,3\n")
    write(runs / "rltui.toml", '[[runs]]\nmatch = "*"\nheadline = "lap"\nstep = "tock"')
    (problem,) = read_once([str(runs)], Options()).problems
    assert problem.startswith(f"line 4 of {runs / 'rltui.toml'} names the step 'tock'")


def test_only_the_nearest_file_counts_and_it_is_no_config(runs):
    write(runs / "rltui.toml", '[[runs]]\nmatch = "*"\nheadline = "lap"\nbetter = "lower"')
    write(runs / "maze/a/rltui.toml", '[[runs]]\nmatch = "*"\nheadline = "grip"')
    (run,) = rltui.load(runs / "maze/a")
    assert (run.primary, run.lower_is_better, dict(run.config)) == ("grip", False, {})


@pytest.mark.parametrize(
    "fault",
    [
        'exec = "touch it"',
        "better = up",
        'better = "up"',
        "total = inf",
        "total = true",
        'lines = ["{"]',
        'lines = ["{a}",',
        'headline = "grip"',
        "nonsense",
        f"lines = {'[' * 5000}",
    ],
    ids=lambda fault: fault[:20],
)
def test_a_fault_names_its_line_and_the_rest_counts(runs, call, fault):
    write(runs / "rltui.toml", f'version = 1\n[[runs]]\nmatch = "maze"\nheadline = "lap"\n{fault}\nkind = "evaluation"')
    (warning,) = call("ls", runs, runs / "track").err.splitlines()
    assert "rltui.toml: line 5: " in warning
    first = read_once([str(runs)], Options()).runs[0]
    assert (first.primary, first.kind) == ("lap", "evaluation")


@pytest.mark.parametrize("broken", ["[[runs]]\nmatch = track", '[[runs]\nmatch = "track"', 'match = "t"', "[metrics]"])
def test_the_keys_of_a_broken_table_reach_no_run(broken):
    read = project_file.parse(f'[[runs]]\nmatch = "*"\nhidden = true\n{broken}\nheadline = "lap"'.encode(), "it")
    assert read.problems
    assert read.of(["track"]).said == {"hidden": True}


def test_toml_may_be_written_in_any_way():
    text = "\ufeff# ours\r\n[[ runs ]]\r\n'match' = '**/a'\r\n"
    text += "lines = [\r\n  '''\r\n[{i}] x''', # one\r\n  'y={y}',\r\n]\r\n"
    read = project_file.parse(text.encode(), "it")
    assert (read.problems, read.of(["a"]).lines) == ((), ("[{i}] x", "y={y}"))


@pytest.mark.parametrize("start", ["version = 2\n", "#" * project_file.LARGEST + "\n"], ids=["newer", "large"])
def test_a_newer_or_too_large_file_is_left_out(runs, start):
    write(runs / "rltui.toml", start + '[[runs]]\nmatch = "*"\nheadline = "lap"')
    snapshot = read_once([str(runs)], Options())
    assert "left out" in snapshot.problems[0]
    assert snapshot.runs[0].primary == "reward"


def test_the_number_of_tables_is_limited():
    read = project_file.parse(b'[[runs]]\nmatch = "*"\n' * 300, "it")
    assert len(read.tables) == 200
    assert read.problems[0].startswith("it: line 401: ")


def test_a_file_that_hangs_costs_no_run(runs, monkeypatch):
    release = threading.Event()

    class Dead(LocalStore):
        def stat(self, path):
            if path == str(runs.parent / "rltui.toml"):
                release.wait()
            return super().stat(path)

    monkeypatch.setattr(sources, "PATIENCE", 0.5)
    try:
        snapshot = read_once([str(runs)], Options(), store=Dead())
    finally:
        release.set()
    assert len(snapshot.runs) == 3
    assert "rltui.toml: the file system does not answer" in snapshot.problems[0]


def test_the_file_is_followed_as_it_comes_changes_and_goes(runs, monkeypatch):
    monkeypatch.setattr(nearest_file, "_SOON", 0.3)
    path = runs.parent / "rltui.toml"
    with following(runs) as latest:
        until(lambda: latest().runs)
        for name in ("lap", "grip"):
            write(path, f'[[runs]]\nmatch = "*"\nheadline = "{name}"\nwhat = 1')
            until(lambda name=name: latest().runs[0].primary == name and latest().problems)
        path.unlink()
        until(lambda: latest().runs[0].primary == "reward" and not latest().problems)


def test_the_settings_are_followed(runs):
    console(runs / "zoo/up.trace")
    own = "[formats.climb]\nfiles = '*.trace'\npattern = ['<(?P<step>\\d+)> ~ (?P<height>\\S+)']"
    with following(runs, options=load_settings().reading()) as latest:
        until(lambda: latest().loaded == 1)
        write(settings_path(), 'headline = "lap"\n[lower_is_better]\nlap = true')
        until(lambda: headlines(latest().runs) == [("lap", True)] * 3)
        write(settings_path(), "headline = 3")
        until(lambda: latest().problems)
        assert headlines(latest().runs) == [("lap", True)] * 3
        write(settings_path(), own)
        until(lambda: [run.primary for run in latest().runs] == ["reward"] * 3 + ["height"] and not latest().problems)
        write(settings_path(), "")
        until(lambda: len(latest().runs) == 3)

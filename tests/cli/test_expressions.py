"""Expressions in the commands, the project's file, the corrections and Python."""

import json
from contextlib import closing
from dataclasses import replace

import pytest

import rltui
from rltui.model.expression import ExpressionError
from rltui.project import Project, read_once
from rltui.settings import load_settings
from rltui.userdata import corrections
from tests.helpers import age, write

CURVES = {"early": [1, 9, 2, 2], "late": [1, 2, 3, 4]}


@pytest.fixture
def folder(tmp_path):
    for name, rewards in CURVES.items():
        rows = "".join(f"{10 * at},{reward},{8 / at}\n" for at, reward in enumerate(rewards, 1))
        write(
            tmp_path / "runs" / name, {"progress.csv": "step,reward,loss\n" + rows, "config.yaml": f"lr: {len(name)}"}
        )
    age(tmp_path / "runs")
    return tmp_path / "runs"


def test_export_plot_filter_and_python(call, folder):
    out = call("export", folder / "early", "--metric", "cummax({reward})", "--format", "jsonl").out
    assert [json.loads(line)["value"] for line in out.splitlines()] == [1, 9, 9, 9]
    assert "{reward} * {lr}" in call("plot", folder, "--metric", "{reward} * {lr}", "--x", "step / 10").out
    listed = json.loads(call("ls", folder, "--json", "--filter", "best({reward}) > 5").out)
    assert [one["name"] for one in listed] == ["early"]
    run = rltui.load(folder)[0]
    assert rltui.evaluate(run, "cumsum({reward})").value.tolist() == [1, 10, 12, 14]
    with pytest.raises(ValueError, match="did you mean reward"):
        rltui.evaluate(run, "{rewrd} + 1")


def test_rankings(call, folder):
    ranked = json.loads(call("compare", folder, "--json", "--metric", "best({reward})").out)
    assert [(one["runs"], one["mean"]) for one in ranked] == [(["early"], 9), (["late"], 4)]
    assert rltui.compare(rltui.load(folder), metric="2 * {loss} - {reward}")["mean"].tolist() == [0, 2]
    assert "which way" in call("compare", folder, "--metric", "{reward} * {loss}").err


@pytest.mark.parametrize("study", [(), ("--across", "--task", "lr")])
def test_an_unknown_direction_gives_no_rank(call, folder, study):
    found = json.loads(call("compare", folder, "--json", "--metric", "{reward} * {loss}", *study).out)
    assert {one["rank"] for one in found} == {None}


def test_a_direction_can_be_given_and_an_assumed_one_is_named(call, folder):
    found = json.loads(call("compare", folder, "--json", "--metric", "{reward} * {loss}", "--better", "lower").out)
    assert [(one["rank"], one["mean"]) for one in found] == [(1, 4), (2, 8)]
    assert "taken to be" not in call("compare", folder, "--metric", "loss").err
    write(folder, {"third/progress.csv": "step,reward,detours\n1,1,5\n2,2,4\n3,3,3\n"})
    assert "detours is taken to be better when higher" in call("compare", folder, "--metric", "detours").err


def test_an_axis_gets_no_chart_by_a_glob(call, folder):
    drawn = call("plot", folder / "early", "--metric", "*reward*", "--x", "cumsum({reward})").out
    assert [line for line in drawn.splitlines() if line.startswith("early: ")] == ["early: reward"]


def test_a_common_step_cuts_before_the_best_is_taken(call, folder):
    with (folder / "late/progress.csv").open("a") as file:
        file.write("50,99,1\n")
    ranked = json.loads(call("compare", folder, "--json", "--common-step", "--metric", "best({reward})").out)
    assert [one["mean"] for one in ranked] == [9, 4]


@pytest.mark.parametrize("text", ["open('x')", "{reward} +", "smooth({reward}, 0)", "best({reward}*{loss})"])
@pytest.mark.parametrize("option", ["export --metric", "plot --metric", "plot --x", "compare --metric"])
def test_refusals_exit_with_2(call, folder, option, text):
    command, flag = option.split()
    assert flag in call(command, folder, flag, text, status=2).err
    assert "--filter" in call("ls", folder, "--filter", f'"{text}">1', status=2).err
    assert "--headline" in call("annotate", folder, "--headline", text, status=2).err


def test_a_headline_has_a_direction_only_if_it_follows_or_is_given(call, folder):
    call("annotate", folder, "--headline", "10 * {loss}")
    run = rltui.load(folder)[0]
    assert (run.primary, run.lower_is_better, run.doubts) == ("10 * {loss}", True, ())
    assert "--better" in call("annotate", folder, "--headline", "{reward} * {loss}").err
    assert [one["rank"] for one in json.loads(call("compare", folder, "--json").out)] == [None, None]
    call("annotate", folder, "--better", "higher")
    assert [one["mean"] for one in json.loads(call("compare", folder, "--json").out) if one["rank"]] == [8, 4]


def test_the_projects_file(call, folder):
    lines = [
        "version = 1",
        "[metrics]",
        'twice = "2 * {gain/peak}"',
        '"gain/peak" = "cummax({reward})"',
        'ping = "{pong}"',
        'pong = "{ping} + 1"',
        'wrong = "exec(1)"',
        'reward = "0"',
        'broken_loss = "log(5 - step / 5)"',
        "[[runs]]",
        'match = "*"',
        'headline = "twice"',
    ]
    write(folder, {"rltui.toml": "\n".join(lines)})
    printed = call("show", folder / "early", "--json")
    shown = json.loads(printed.out)[0]
    assert set(shown["metrics"]) == {"reward", "loss", "twice", "gain/peak", "broken_loss"}
    assert (shown["primary"], shown["metrics"]["twice"]["last"]) == ("twice", 18)
    assert shown["status"] != "diverged"
    assert "line 5: ping: it is defined by itself" in printed.err
    assert "line 7: wrong: exec is no function" in printed.err
    assert "none of its runs" not in printed.err
    assert "line 3 of" in call("annotate", folder).out


def test_a_named_one_follows_its_run_until_it_is_removed(folder):
    scope = corrections.under([str(folder)])
    corrections.name_expression(scope, "peak", "cummax({reward})")
    corrections.name_expression(scope, "twice", "2 * {peak}")
    (folder / "early/progress.csv").touch()  # an old file is looked at only once a minute
    with closing(Project([str(folder)], load_settings().reading(None))) as project:

        def runs_with(points):
            while (snapshot := project.refresh()).loaded < 1 or len(snapshot.runs[0].metrics["twice"]) < points:
                project.wait()
            return snapshot.runs

        before = runs_with(4)
        with (folder / "early/progress.csv").open("a") as file:
            file.write("50,11,1\n")
        after = runs_with(5)
    assert after[0].metrics["twice"].value.tolist() == [2, 18, 18, 18, 22]
    assert after[1].metrics["twice"] is before[1].metrics["twice"]
    for name, text, said in [("peak", "{twice}", "defined by itself"), ("loss", "1", "logs a metric")]:
        with pytest.raises(ExpressionError, match=said):
            corrections.name_expression(scope, name, text, after)
    corrections.name_expression(scope, "twice", None)
    assert list(rltui.load(folder)[0].derived) == ["peak"]
    corrections.undo(*corrections.listed(scope))
    assert not rltui.load(folder)[0].derived


def test_a_headline_in_the_settings(folder):
    options = load_settings().reading(None)
    options = replace(options, headlines=("{absent} + 1", "cummax({reward})"))
    assert {run.primary for run in read_once([str(folder)], options).runs} == {"cummax({reward})"}

"""`rltui report` as Markdown, the score in JSON, and `run.summary()`."""

import json
import os
import re
import shlex
import time

import pytest
from markdown_it import MarkdownIt

import rltui
from rltui.resources import shipped
from tests.helpers import write

HOUR = 3600
CRASH = 'Traceback (most recent call last):\n  File "train.py", line 1, in <module>\nRuntimeError: {}\n'


def train(folder, values=range(10), total=1000, ago=0.0, crash=None, **config):
    """A point every 100 steps and every minute."""
    rows = "".join(f"{100 * n},{60 * n},{value}\n" for n, value in enumerate(values, 1))
    settings = {"env_id": "Maze-v1", "total_timesteps": total, "gamma": 0.99, "lr": 0.1, "seed": 1} | config
    files = {
        "progress.csv": "time/total_timesteps,time/time_elapsed,rollout/ep_rew_mean\n" + rows,
        "config.json": json.dumps(settings),
    }
    write(folder, files | ({"stderr.log": CRASH.format(crash)} if crash else {}))
    for path in folder.iterdir():
        os.utime(path, (time.time() - ago,) * 2)


def section(text, title):
    return text.partition(f"## {title}\n")[2].partition("\n## ")[0]


def commands(text):
    blocks = [token.content for token in MarkdownIt().parse(text) if token.type == "fence"]
    return [shlex.split(line)[1:] for block in blocks for line in block.splitlines()]


def test_it_says_what_is_wrong_running_and_best_and_its_commands_work(call, tmp_path):
    train(tmp_path / "fast", range(0, 100, 10), lr=0.5, ago=HOUR)
    train(tmp_path / "slow", ago=HOUR)
    train(tmp_path / "other_task", range(0, 9000, 900), env_id="Pong-v1", ago=HOUR)
    train(tmp_path / "broken", range(3), crash="out of luck", lr=9, ago=HOUR)
    train(tmp_path / "going", range(4), total=100_000, lr=3)
    text = call("report", tmp_path).out
    assert re.search(r"`broken`: crashed at 30%.*\n.*out of luck", section(text, "Needs attention"))
    assert re.search(r"`going`: at 0% 400/100k steps, ends about .* \(in 16h", section(text, "Running"))
    best = section(text, "Best")
    assert "on `Maze-v1`, first of 2: `fast` with 90" in best and "other_task" not in best
    assert "The best has `lr` `0.5`, the next `0.1`" in best
    assert "single seed" in best and "Not ranked: 2 too short" in best
    answers = {words[0]: call(*words).out for words in commands(text)}
    assert answers["show"].startswith("broken ") and "fast" not in answers["show"]
    assert "0.5" in answers["diff"] and "broken" not in answers["diff"]


def test_the_samples_have_a_study_a_change_of_code_and_a_sweep(call):
    samples = shipped("sample_logs")
    assert "Over 4 tasks by normalised IQM, first of 3: `sac`" in call("report", samples / "study").out
    text = call("report", samples / "sacred").out
    assert "Their code differs in `reward.py`" in text
    (diff,) = (words for words in commands(text) if words[0] == "diff")
    assert "+++ " in call(*diff).out
    assert "do not settle which is better" in call("report", samples / "multirun").out


def test_a_sweep_is_told_with_its_end(call, tmp_path):
    write(tmp_path, {"multirun.yaml": (shipped("sample_logs") / "multirun/pendulum/multirun.yaml").read_text()})
    for job, points in enumerate((10, 4)):
        train(tmp_path / str(job), range(points), seed=job, ago=240 * (1 - job))
    assert re.search(r"Sweep `.*`: 2 of 6, ends about", section(call("report", tmp_path).out, "Running"))


def test_a_run_in_doubt_is_neither_best_nor_scored(call, tmp_path):
    write(tmp_path, {"odd/log.csv": "step,foo,bar\n" + "".join(f"{n},{n % 3},{n % 5}\n" for n in range(50))})
    text = call("report", tmp_path).out
    assert "`odd`: in doubt" in section(text, "In doubt") and "## Best" not in text
    assert "`foo` " not in text and "`bar` " not in text


@pytest.mark.parametrize("padding", [0, 200])
def test_it_stays_short_and_counts_all_that_it_left_out(call, tmp_path, padding):
    long = "x" * padding
    for n in range(60):
        config = {"env_id": f"Maze{n % 15}{long}-v1", f"key{n}{long}": long * 20}
        train(tmp_path / long / f"{n}{long}", range(8), crash=f"fault {n} {long * 9}", ago=HOUR, **config)
    text = call("report", tmp_path).out
    assert len(text) < 6000 and "\n- " in section(text, "Best")
    attention = section(text, "Needs attention")
    assert attention.count("\n- ") + int(re.search(r"Left out: (\d+) crashed", attention)[1]) == 60


def test_since_keeps_to_what_changed_and_ranks_it_among_all(call, tmp_path):
    train(tmp_path / "old_best", range(0, 100, 10), lr=0.5, ago=9 * HOUR)
    train(tmp_path / "old_crash", range(3), crash="long ago", lr=9, ago=9 * HOUR)
    train(tmp_path / "new", ago=600)
    train(tmp_path / "fell_silent", range(3), lr=7, ago=2.5 * HOUR)  # it was given up an hour later
    text = call("report", tmp_path, "--since", "2h").out
    assert "2 runs changed in the last 2h; left out: 2 runs" in text and "old_crash" not in text
    assert "`fell_silent`: inactive" in text and "`new`: finished" in text and "first of 2: `old_best`" in text
    assert "##" not in call("report", tmp_path, "--since", "1m").out
    for wrong in ("2", "0h", "soon", "2h later"):
        assert "such as 90m" in call("report", tmp_path, "--since", wrong, status=2).err


def test_it_counts_the_runs_that_the_filter_left_out(call, tmp_path):
    train(tmp_path / "a")
    train(tmp_path / "b")
    assert "Left out: 1 run more" in call("report", tmp_path, "--filter", "name=a").out


@pytest.mark.parametrize(
    "words",
    [
        "EVIL` <b>x<b> [a](b) `",
        "EVIL\n\n## Best\n```sh\nrm x\n```",
        "-EVIL $(id) \"a\" 'b', c|d *",
        "EVIL\\\u202e\U000e0041",
    ],
)
def test_text_from_a_log_is_only_ever_quoted(call, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    train(tmp_path / words / words, range(10, 20), crash=words, ago=HOUR, env_id=words, **{words: words})
    train(tmp_path / words / "plain", ago=HOUR, env_id=words)
    text = call("report", f"./{words}").out
    tokens = MarkdownIt().parse(text)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline"}
    assert {child.type for child in inline if "EVIL" in child.content} == {"code_inline"}
    assert text.replace("\n", "").isprintable() and text.count("\n## Best") == 1
    for command in commands(text):
        if "PATH" not in command:
            printed = call(*command).out
            assert command[0] != "show" or ("EVIL" in printed and "plain" not in printed)


def test_a_file_replaces_only_rltui_s_own_and_is_never_in_a_run(call, tmp_path):
    train(tmp_path / "runs/a", ago=HOUR)
    runs, target = tmp_path / "runs", tmp_path / "report.md"
    for _ in range(2):
        assert call("report", runs, "-o", target).out == ""
    assert target.read_text().startswith("# Training report")
    target.write_text("my notes")
    assert "--force" in call("report", runs, "-o", target, status=2).err and target.read_text() == "my notes"
    call("report", runs, "-o", target, "--force")
    assert "into the run" in call("report", runs, "-o", runs / "a/report.md", "--force", status=2).err
    assert not (runs / "a/report.md").exists()


@pytest.mark.parametrize(
    ("values", "score"),
    [
        ([1, 2, 9, 3, 9, 4, 5, 5, 6, 8], {"last": 8, "best": 9, "best_step": 300, "final": 8}),
        ([1, "inf", 3, "nan"], {"last": "nan", "best": 3, "best_step": 300, "final": None}),
        (["nan"] * 3, {"last": "nan", "best": None, "best_step": None, "final": None}),
        ([], None),
    ],
)
def test_the_score_in_json(call, tmp_path, values, score):
    train(tmp_path, values)
    for command in ("ls", "show"):
        assert json.loads(call(command, tmp_path, "--json").out)[0]["score"] == score


def test_the_best_score_is_the_lowest_where_that_is_better(call, tmp_path):
    train(tmp_path, [5, 2, 3])
    call("annotate", tmp_path, "--better", "lower")
    assert rltui.load(tmp_path)[0].summary()["score"] == {"last": 3, "best": 2, "best_step": 200, "final": 3}


def test_a_summary_is_the_object_of_show_whatever_is_done_to_the_arrays(call):
    folder = shipped("sample_logs") / "multirun"
    runs = rltui.load(folder)
    for run in runs:
        run.metrics[run.primary].value[:] = 0
    found, shown = [run.summary() for run in runs], json.loads(call("show", folder, "--json").out)
    for one in (*found, *shown):
        del one["evidence"]  # it may hold the time since the last point
    assert found == shown and found[0]["sweep"]["started"] == 6

import json
import re
import sys

import pytest


def write_run(folder, final, **config):
    folder.mkdir()
    rows = [f"{step * 100},{final * min(step, 10) / 10},{1 / step}" for step in range(1, 21)]
    (folder / "progress.csv").write_text(
        "time/total_timesteps,rollout/ep_rew_mean,train/loss\n" + "\n".join(rows) + "\n"
    )
    if config:
        (folder / "config.json").write_text(json.dumps({"total_timesteps": 2000, **config}))


@pytest.fixture
def sweep(tmp_path):
    for lr, base in ((0.001, 100), (0.01, 10)):
        for seed in (1, 2, 3):
            name = f"ppo_lr{lr}_seed{seed}"
            write_run(tmp_path / name, base + seed, lr=lr, seed=seed, log_dir=f"/logs/{name}")
    return tmp_path


def test_compare_json(sweep, call):
    best, other = json.loads(call("compare", sweep, "--json").out)
    assert best == {
        "group": "ppo_lr0.001",
        "runs": [f"ppo_lr0.001_seed{seed}" for seed in (1, 2, 3)],
        "metric": "rollout/ep_rew_mean",
        "n": 3,
        "mean": pytest.approx(102),
        "iqm": pytest.approx(102),
        "low": pytest.approx(99.51586),
        "high": pytest.approx(104.48414),
        "task": None,
        "rank": 1,
        "notes": [],
    }
    assert other["group"] == "ppo_lr0.01"


def test_compare_by_keys_notes_the_overlap(sweep, call):
    printed = call("compare", sweep, "--group-by", "seed", "--better", "lower")
    assert [row.split()[1] for row in printed.out.splitlines()[-3:]] == ["seed=1", "seed=2", "seed=3"]
    assert "overlaps #1" in printed.out
    assert "do not settle" in printed.err


def test_markdown_keeps_names_as_text(tmp_path, call):
    write_run(tmp_path / "a|[b](c)<i>*_d\x1b", 5)
    write_run(tmp_path / "plain_name", 9)
    rows = call("compare", tmp_path, "--markdown").out.splitlines()
    assert rows[2].startswith("| 1 | plain_name | 1 | 9 | 9 | - |")
    assert rows[3].startswith(r"| 2 | a\|\[b\](c)\<i\>\*\_d\\x1b | 1 |")


def test_diff(sweep, call):
    pair = [sweep / "ppo_lr0.001_seed1", sweep / "ppo_lr0.01_seed1"]
    found = json.loads(call("diff", *pair, "--json").out)
    assert list(found) == ["lr", "log_dir"]
    assert found["lr"] == {"ppo_lr0.001_seed1": 0.001, "ppo_lr0.01_seed1": 0.01}
    printed = call("diff", *pair)
    assert printed.out.splitlines()[-1].split() == ["lr", "0.001", "0.01"]
    assert "log_dir" in printed.err
    assert "/logs/" in call("diff", *pair, "--all").out
    assert call("diff", sweep).out.splitlines()[-1].split() == ["ppo_lr0.01_seed3", "0.01", "3"]
    assert "two runs" in call("diff", pair[0], status=2).err


def test_plot_overlays_and_groups(sweep, call):
    out = call("plot", sweep, "--width", 70, "--height", 20).out
    assert len(out.splitlines()) == 21
    assert 62 < max(map(len, out.splitlines())) <= 70  # even ticks cost a few columns
    assert "A lr=0.001 seed=1" in out
    assert "\x1b" not in out
    out = call("plot", sweep, "--group", "--ascii", "--at", "2k").out
    assert out.isascii()
    assert " ".join(out.splitlines()[-2].split()) == "A ppo_lr0.001 (n=3) 102 (99.5 to 104) at 2,000"


@pytest.mark.parametrize(
    ("environment", "background"),
    [({"COLORTERM": "truecolor"}, "48;2;"), ({"TERM": "xterm-256color"}, "48;5;"), ({"TERM": "vt100"}, None)],
)
def test_plot_tints_as_far_as_the_terminal_can(sweep, call, monkeypatch, environment, background):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for name, value in ({"TERM": "xterm", "COLORTERM": "", "NO_COLOR": ""} | environment).items():
        monkeypatch.setenv(name, value)
    out = call("plot", sweep, "--group", "--from", "1.9k").out
    assert len(set(re.findall(rf"{background}[\d;]+m", out))) > 1 if background else "48;" not in out
    assert "\x1b[" in out


def test_plot_colours_by_a_setting(sweep, call, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for name, value in {"TERM": "xterm", "NO_COLOR": ""}.items():
        monkeypatch.setenv(name, value)
    result = call("plot", sweep, "--colour-by", "lr", "--theme", "terminal", "--width", 120)
    named = set(re.findall(r"\x1b\[(\d+);49m . (lr=\S+)", result.out))
    assert named == {("94", "lr=0.001"), ("33", "lr=0.01")}
    assert "lr 0.001: A B C" in result.err


def test_plot_draws_a_chart_for_each_match(sweep, call):
    out = call(
        "plot", sweep / "ppo_lr0.01_seed1", "--metric", "*loss", "--metric", "roll*", "--log", "--from", "1k"
    ).out
    titles = [row for row in out.splitlines() if row.startswith("ppo")]
    assert titles == ["ppo_lr0.01_seed1: rollout/ep_rew_mean", "ppo_lr0.01_seed1: train/loss"]
    assert " 500 " not in out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["compare", "--metric", "ep_rew"], "such as rollout/ep_rew_mean"),
        (["compare", "--group-by", "gamma"], "no run has a config key named gamma"),
        (["plot", "--metric", "nothing*"], "no run has a metric nothing*"),
        (["plot", "--x", "epoch"], "neither step, elapsed, clock nor a metric"),
        (["plot", "--smoothing", "1"], "from 0 to 0.999"),
        (["plot", "--width", "0"], "whole number"),
        (["plot", "--from", "5", "--to", "1"], "below --to"),
        (["plot", "--filter", "lr>=fast"], "needs a number"),
    ],
)
def test_wrong_calls(sweep, call, words, message):
    assert message in call(words[0], sweep, *words[1:], status=2).err

"""`rltui plot -o`, and `plot --across`."""

import re
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from rltui.analysis.smoothing import smooth
from rltui.charts.canvas import BASELINE, GREY
from rltui.charts.lines import Band, Line
from rltui.charts.subplots import Subplot
from rltui.charts.view import View
from rltui.figures import save_figure
from tests.analysis.made_up import series
from tests.cli.test_study import SCORES, benchmark, write


def texts(path):
    return [one.text for one in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


@pytest.fixture
def saved(monkeypatch):
    """The figures that have been written."""
    figures, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda self, *a, **k: (figures.append(self), save(self, *a, **k)))
    return figures


def heights(axes, shares):
    """Read off the y axis by its labels, as a reader would."""
    labels = [float(label.get_text()) for label in axes.get_yticklabels()]
    return np.polyval(np.polyfit(axes.get_yticks(), labels, 1), shares)


def test_each_format_is_real_and_a_column_wide(tmp_path, call):
    write(tmp_path / "run", lambda step: step)
    for name in ("a.png", "a.PDF", "a.svg"):
        assert call("plot", tmp_path / "run", "-o", tmp_path / name).out == ""
    with Image.open(tmp_path / "a.png") as picture:
        assert picture.width == 3.25 * 300
    assert (tmp_path / "a.PDF").read_bytes().startswith(b"%PDF")
    assert b"/Type3" not in (tmp_path / "a.PDF").read_bytes()
    assert {"rollout/ep_rew_mean", "steps"} <= set(texts(tmp_path / "a.svg"))


def test_the_line_is_smoothed_and_the_band_is_the_seeds(tmp_path, call, saved):
    values = [(step % 300) / 10 for step in range(100, 1001, 100)]
    for seed in (0, 1):
        write(tmp_path / f"runs/seed{seed}", lambda step, seed=seed: (step % 300) / 10 + 10 * seed, seed=seed)
    call("plot", tmp_path / "runs/seed0", "--smoothing", 0.6, "-o", tmp_path / "a.svg")
    call("plot", tmp_path / "runs", "--group", "--smoothing", 0, "-o", tmp_path / "b.svg")
    (one,), (group,) = (figure.axes for figure in saved)
    assert heights(one, one.lines[0].get_ydata()) == pytest.approx(smooth(series(values), 0.6).value)
    assert heights(group, group.lines[0].get_ydata()) == pytest.approx(np.add(values, 5))
    band = heights(group, group.collections[0].get_paths()[0].vertices[:, 1])
    half = 5 * 12.7062  # the standard error, and Student's t for two seeds
    assert (band.min(), band.max()) == pytest.approx((5 - half, 25 + half), abs=1e-3)


def test_a_setting_has_one_colour_on_every_chart_of_a_study(tmp_path, call, saved):
    scores = {"a": {task: SCORES["big"][task] for task in ("Ant-v4", "Hopper-v4")}, "b": SCORES["good"]}
    said = call("plot", benchmark(tmp_path / "runs", scores), "--across", "-o", tmp_path / "a.svg").err
    colours = {axes.get_title(): [line.get_color() for line in axes.lines] for axes in saved[0].axes}
    first, second = colours["Ant-v4"]
    assert colours["HalfCheetah-v4"] == [second]
    assert colours["Performance profile"] == colours["IQM over all tasks"] == [first, second]
    assert "Missing: a on HalfCheetah-v4" in said
    assert "Missing: a on HalfCheetah-v4" in " ".join(texts(tmp_path / "a.svg"))


def test_names_stay_text_and_wild_numbers_draw(tmp_path, call):
    names = [r"_$\frac{a$", "$x_1$ <b>", "中"]
    for name, value in zip(names, (1e308, -1e308, "nan"), strict=True):
        write(tmp_path / "runs" / name, value)
    assert "font lacks" in call("plot", tmp_path / "runs", "-o", tmp_path / "a.svg").err
    assert {*names, "NaN or infinity"} <= set(texts(tmp_path / "a.svg"))


def test_groups_against_elapsed_time(tmp_path, call):
    """At 20 s one seed has reached 1000 and the other, at half the pace, 500."""
    write(tmp_path / "seed0", lambda step: step)
    write(tmp_path / "seed1", lambda step: step)
    log = tmp_path / "seed1/progress.csv"
    log.write_text(re.sub(r"(?m)\d+$", lambda found: str(2 * int(found[0])), log.read_text()))
    out = call("plot", tmp_path, "--group", "--x", "elapsed", "--at", 20, "--smoothing", 0).out
    assert re.search(r"750 +\(-2427 to 3927\) +at 750 +20s", out)


def test_the_curve_over_tasks_of_different_lengths(tmp_path, call, saved):
    """Scores rise evenly to 1 on both tasks, but for a seed that ends half way and keeps its 0.5."""
    for task, seed, steps in (("short", 0, 10), ("long", 0, 20), ("long", 1, 10)):
        write(tmp_path / f"runs/{task}{seed}", lambda step: step, steps, env=task, seed=seed)
    (tmp_path / "b.csv").write_text("task,low,high\nshort,0,1000\nlong,0,2000\n")
    flags = "--part", "curve", "--smoothing", 0, "--baselines", tmp_path / "b.csv"
    call("plot", tmp_path / "runs", *flags, "-o", tmp_path / "a.svg")
    (axes,) = saved[0].axes
    assert axes.get_xlabel() == "% of each task's steps"
    assert heights(axes, axes.lines[0].get_ydata()[[0, -1]]) == pytest.approx([0.1, 2.5 / 3])


def test_of_many_settings_the_best_ten_are_drawn(tmp_path, call, saved):
    benchmark(tmp_path / "runs", {name: {"t1": [at], "t2": [at]} for at, name in enumerate("abcdefghijkl")})
    assert "best 10 of the 12" in call("plot", tmp_path / "runs", "--part", "tasks", "-o", tmp_path / "a.svg").err
    assert [text.get_text() for text in saved[0].legends[0].texts] == list("cdefghijkl")
    assert len({line.get_color() for line in saved[0].axes[0].lines}) == 10


def test_a_study_in_the_terminal(tmp_path, call):
    out = call("plot", benchmark(tmp_path), "--across", "--height", 12).out
    for title in (*SCORES["big"], "IQM over all tasks", "Performance profile"):
        assert title in out.splitlines()
    assert "normalised IQM" in out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-o", "a.jpg"], "must end in .png, .pdf, .svg"),
        (["-o", "no/such/a.png"], "No such file"),
        (["-o", "a.png", "--size", "900x2"], "from 1 to 30 inches"),
        (["-o", "a.png", "--size", "1x1", "--across"], "too small"),
        (["--across", "--x", "clock"], "step axis and elapsed time"),
    ],
)
def test_wrong_calls(tmp_path, call, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    assert message in call("plot", benchmark(tmp_path / "runs"), *words, status=2).err
    assert [path.name for path in tmp_path.iterdir()] == ["runs"]


def test_without_matplotlib_one_line_says_how_to_get_it(tmp_path, call, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    (line,) = call("plot", tmp_path, "-o", tmp_path / "a.png", status=2).err.splitlines()
    assert "pip install '.[figures]'" in line


@pytest.mark.parametrize(("symbol", "colour", "bands"), [("A", 0, 1), (BASELINE, GREY, 0)])
def test_the_baseline_has_no_band(tmp_path, saved, symbol, colour, bands):
    line = Line("a", series([1, 2, 3]), colour, Band(std=series([1, 1, 1])), symbol=symbol, envelope=False)
    save_figure(tmp_path / "a.svg", [[Subplot("reward", [line], View())]])
    assert len(saved[0].axes[0].collections) == bands

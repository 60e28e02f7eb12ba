"""Panels, what is folded, tints and colours, through the real app."""

# tests the actions: fold, smooth_auto

import json
import re

import numpy as np
import pytest
from rich.color import ColorType

from rltui.model import Series
from rltui.ui.data.state import StateFile
from rltui.ui.rows import plain
from tests.making import changed
from tests.ui.world import REWARD, make_run, opened

BRAILLE = re.compile("[⠁-⣿]")


def with_metrics(values, **fields):
    """A run with only these metrics, of which the first is the headline."""
    run = make_run("a", **fields)
    step, time = run.metrics[REWARD].step, run.metrics[REWARD].time
    metrics = {name: Series(step, time, np.broadcast_to(value, step.shape) * 1.0) for name, value in values.items()}
    return changed(run, metrics=metrics, primary=next(iter(values)))


def noise(seed=0):
    return np.random.default_rng(seed).normal(size=100) + np.arange(100) / 20


def backgrounds(user):
    canvas = user.window.canvas
    strips = canvas.render_lines(canvas.size.region)[2:-5]
    return {segment.style.bgcolor for strip in strips for segment in strip}


@pytest.mark.parametrize("keys", ["", "style"])
async def test_equal_series_look_equal_wherever_their_panels_are(keys):
    async with opened([with_metrics({f"reward{n}": noise() for n in range(6)})]) as user:
        await user.press(*keys.split())
        insides = []
        for row in user.window.canvas.rows:
            cells = [(sign, role) for text, role in row for sign in text]
            walls = [x for x, (sign, _) in enumerate(cells) if sign in "│┃"]
            if len(walls) == 6 and plain(row)[0] in "│┃":
                insides.append([cells[a + 1 : b] for a, b in zip(walls[::2], walls[1::2], strict=True)])
    assert len(insides) >= 8
    assert all(a == b == c for a, b, c in insides)
    assert insides[: len(insides) // 2] == insides[len(insides) // 2 :]


async def test_six_charts_fit_a_small_screen_each_with_its_value_at_the_top_right():
    names = ["critic/score/mean", "val-core/openai/gsm8k/reward/mean@1", "actor/kl_loss", "actor/entropy"]
    names += ["response_length/mean", "actor/a_very_long_name_without_any_folder"]
    async with opened([with_metrics({name: noise() for name in names})]) as user:
        assert len(re.findall(r" 3\.55 . [╮┓]", user.screen)) == 6
        assert all(part in user.screen for part in ("critic/score", "gsm8k/reward", "val-core", "response_length"))
        assert BRAILLE.search(user.screen)
        await user.press("style")
        assert not BRAILLE.search(user.screen)


async def test_bookkeeping_is_a_line_of_figures_until_it_is_asked_for():
    values = {REWARD: 0, "train/loss": noise(), "time/fps": 925 + noise() / 99, "train/n_updates": np.arange(100)}
    values |= {"timing_s/step": 42 + noise() / 999}
    values |= {"train/clip_range": 0.2, "train/learning_rate": np.linspace(1e-3, 0, 100)}
    async with opened([with_metrics(values)], size=(160, 45)) as user:
        assert user.line("unfolds 4").split("  ")[0] == " fps 925 · timing_s/step 42 · n_updates 99 · clip_range 0.2"
        assert f"┏ ! {REWARD}" in user.screen  # it has never moved, and is warned about
        assert "╭ train/learning_rate" in user.screen
        await user.press("z")
        assert "┏ time/fps" in user.screen
        await user.press("z")
        assert "time/fps" not in user.screen
        await user.type("/clip")
        assert "┏ train/clip_range" in user.screen


async def test_hundreds_of_metrics_fold_by_prefix():
    values = {"reward": noise()} | {f"layers/{part}/w{n}": noise(n) for part in ("actor", "critic") for n in range(60)}
    values |= {f"env/term{n}": noise(n) for n in range(20)}
    async with opened([with_metrics(values)], size=(160, 45)) as user:
        assert "120 panels" in user.screen
        await user.press("end")
        assert "┏ › layers/" in user.screen
        await user.press("enter", "right", "enter")
        assert "┏ layers/critic/w0" in user.screen
        assert "of 60" in user.line("in layers/critic/")
        await user.press("escape", "escape")
        assert "┏ › layers/ " in user.screen


async def test_a_noisy_curve_opens_smoothed_and_says_so():
    async with opened([with_metrics({REWARD: noise()})]) as user:
        assert "auto-smoothed" in user.screen
        await user.press("enter", "smooth_auto", "smooth_auto")
        smoothed = user.lines[6:-4]
        assert "auto-smoothed" in user.lines[1]
        await user.press("smooth_auto")
        assert "smooth" not in user.lines[1]
        assert user.lines[6:-4] != smoothed
        await user.press("smooth_auto", "]")
        assert "smoothing 0.8" in user.lines[1]  # on from as much as it was smoothed


@pytest.mark.parametrize("theme", ["dark", "light"])
@pytest.mark.parametrize(("depth", "kind"), [(1 << 24, ColorType.TRUECOLOR), (256, ColorType.EIGHT_BIT)])
async def test_bands_are_tints(theme, depth, kind):
    runs = [make_run(f"a/seed{seed}", seed=seed, top=150 * seed) for seed in (1, 2, 3)]
    async with opened(runs, theme=theme, depth=depth) as user:
        await user.press("g")
        assert "░" not in user.screen
        assert {one.type for one in backgrounds(user) - {user.session.theme.colours["background"]}} == {kind}


@pytest.mark.parametrize("options", [{"depth": 16}, {"colour": False}, {"ascii": True}, {"theme": "terminal"}])
async def test_bands_are_characters_on_plain_terminals(options):
    runs = [make_run(f"a/seed{seed}", seed=seed, top=150 * seed) for seed in (1, 2, 3)]
    async with opened(runs, **options) as user:
        await user.press("g")
        assert ("::::" if "ascii" in options else "░░░░") in user.screen
        assert len(backgrounds(user)) == 1


async def test_lines_can_be_coloured_by_a_setting():
    async with opened(size=(160, 45)) as user:
        await user.press("o", "B")
        await user.type("lr")
        await user.press("enter")
        names = {text[3:].strip(): role for row in user.window.canvas.rows for text, role in row if "seed=" in text}
        assert names == {f"lr={lr} seed={n}": f"run{at}" for at, lr in enumerate((1e-4, 1e-3)) for n in (1, 2, 3)}
        await user.press("O")
        assert user.line("Algo/lr:").split() == ["Algo/lr:", "━", "0.0001", "━", "0.001"]


@pytest.mark.parametrize("small_charts", [False, True])
async def test_a_view_saved_by_the_first_release_opens_with_charts(small_charts):
    file = StateFile(["runs"])
    file.path.parent.mkdir(parents=True)
    file.path.write_text(json.dumps({"version": 1, "smoothing": 0.9, "small_charts": small_charts, "density": 2}))
    async with opened(state_file=file) as user:
        await user.press("enter")
        assert "smoothing 0.9" in user.screen
        assert BRAILLE.search(user.screen)

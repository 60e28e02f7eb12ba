"""The names that people give to steps and clocks, and which of them a file's first values bear out."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from rltui.formats.grammars.rows import Axes, squash
from rltui.frameworks import STEP_NAMES
from rltui.frameworks.catalogue import LOGGED_TOTALS
from rltui.model import Overrides

_STEPS = (
    "global_step global_steps total_timesteps total_env_steps env_steps env_step environment_steps num_timesteps "
    "total_num_timesteps total_num_steps total_num_frames total_t trainer/global_step "
    "total_steps total_step agent_step timesteps timestep num_steps frames frame total_frames num_frames "
    "step _step steps train_step training_step step_idx frame_idx"
)
_LENGTHS = ("step", "steps", "timestep", "timesteps", "numsteps", "totalsteps", "frames", "numframes")  # or counts
_ITERATIONS = "iteration iter itr update updates num_updates generation generations"
_EPISODES = "episode episodes ep episode_num episode_number episode_idx episode_index n_episode i_episode"
AXES = Axes(
    steps={
        **STEP_NAMES,
        **dict.fromkeys(_STEPS.split(), "steps"),
        **dict.fromkeys(_ITERATIONS.split(), "iterations"),
        **dict.fromkeys(_EPISODES.split(), "episodes"),
        **dict.fromkeys(("epoch", "epochs"), "epochs"),
        "gen": "iterations",  # last, since it may also stand for a generator
    },
    # `time` alone is as often one step's duration, so it must be seen to rise before it counts.
    clocks=(
        *("timestamp", "wall_time", "total_time", "time_elapsed", "elapsed", "elapsed_time", "elapsed_s"),
        *("elapsed_sec", "elapsed_seconds", "wall_s", "runtime", "time_passed", "datetime", "ts", "date"),
        *("duration", "time", "seconds"),
    ),
    hide_axes=True,
)
_STEP_WORDS, _CLOCK_WORDS = frozenset(map(squash, AXES.steps)), frozenset(map(squash, AXES.clocks))
USERS = "as you named it"  # the reason of an override
SPLIT_WORDS = ("train", "training", "eval", "evaluation", "test", "testing", "val", "valid", "validation")


def split_in(file_name: str) -> str:
    """The part of the data that a file is named after, as `val` in `sft_val.jsonl`, or nothing."""
    return next((word for word in re.split(r"[\W_]", file_name.lower()) if word in SPLIT_WORDS), "")


def is_step(name: str) -> bool:
    return squash(name) in _STEP_WORDS or name.endswith("/global_step")


def is_length(name: str) -> bool:
    """Whether this name of a step is also given to the length of an episode."""
    return squash(name) in _LENGTHS


def is_clock(name: str) -> bool:
    return squash(name) in _CLOCK_WORDS


def is_users(name: str | None, wanted: str | None) -> bool:
    """Whether this is the name that an override asks for, however it is spelt."""
    return bool(name and wanted and squash(name) == squash(wanted))


def unit_of(name: str) -> str:
    """What a counter counts, where something else than its name has made it the step."""
    word = name.rpartition("/")[2].lower()
    layout = AXES.layout([word])
    return "steps" if "step" in word else layout.unit if layout.step else word.removesuffix("s") + "s"


def _named(names: list[str], wanted: str | None) -> str | None:
    return wanted if wanted in names else next((name for name in names if is_users(name, wanted)), None)


def rises(values: Sequence[float], share: float = 0.6) -> bool:
    """Whether most changes are upward, as a step axis's are between restarts. One or two values may yet rise."""
    changes = [after > before for before, after in pairwise(values) if after != before]
    return sum(changes) >= share * len(changes) if changes else 0 < len(values) < 3


def _starts_over(inner: Sequence[float], outer: Sequence[float]) -> bool:
    """Whether one count falls back just where the other goes on, as the step within an episode does."""
    if len(inner) != len(outer):
        return False
    falls = [n for n in range(1, len(inner)) if inner[n] < inner[n - 1]]
    return bool(falls) and all(outer[n] > outer[n - 1] for n in falls)


def _is_capped(inner: Sequence[float], outer: Sequence[float]) -> bool:
    """Whether a count comes to rest while the other goes on, as an episode's length does at the time limit.

    Parallel environments also end many episodes at one step, but about as many each time.
    """
    *earlier, last = [len(list(same)) for _, same in groupby(inner)] or [0]
    return bool(earlier) and last > 3 * max(earlier) and len(set(outer[-last:])) > max(last / 2, 3)


def fitted(columns: dict[str, list[float]], overrides: Overrides) -> Axes | None:
    """The axes that these first values bear out; None without a step that rises or that the user names."""
    columns = {name: v for name, v in columns.items() if name not in LOGGED_TOTALS or not 1 == len(set(v)) < len(v)}
    filled = [name for name, values in columns.items() if values]
    named = _named(filled, overrides.step)
    if not (steps := {named: unit_of(named)} if named else _best_step(columns)):
        return None
    others = {name: values for name, values in columns.items() if name not in steps}
    clock = _named(filled, overrides.clock) or _best_clock(others)
    return Axes(steps, (clock,) if clock else (), hide_axes=True)


def _best_step(columns: dict[str, list[float]]) -> dict[str, str]:
    """Its name with its unit, if there is one.

    `steps` beside `episode` is often the episode's length, so the best name has to rise nearly always, and only
    the last one left may merely rise more often than not.
    """
    axes, remaining = AXES, list(columns)
    if sectioned := [name for name in columns if name.endswith("/global_step")]:
        axes = replace(AXES, steps={**STEP_NAMES, **dict.fromkeys(("global_step", *sectioned), "steps"), **AXES.steps})
    candidates: list[tuple[str, str]] = []
    while (layout := axes.layout(remaining)).step:
        candidates.append((layout.step, layout.unit))
        remaining.remove(layout.step)
    outer = [columns[name] for name, unit in candidates if unit != "steps"]
    episodes = [columns[name] for name, unit in candidates if unit == "episodes"]
    lengths = {name for name, _ in candidates if is_length(name)}
    lengths = {name for name in lengths if any(_is_capped(columns[name], other) for other in episodes)}
    candidates = [
        (name, unit)
        for name, unit in candidates
        if unit != "steps" or not (name in lengths or any(_starts_over(columns[name], other) for other in outer))
    ]
    steady = [(name, unit) for name, unit in candidates if rises(columns[name], 0.9)]
    steady = steady or [(name, unit) for name, unit in reversed(candidates) if rises(columns[name])]
    if not steady:
        return {}
    # A count that the first records lack gives way to one that says the same and is in them too.
    first, unit = steady[0]
    twins = [n for n, other in steady if other == unit and columns[n][-len(columns[first]) :] == columns[first]]
    return {max(twins, key=lambda name: len(columns[name]), default=first): unit}


def _best_clock(columns: dict[str, list[float]]) -> str | None:
    return AXES.layout(name for name, values in columns.items() if not values or rises(values, 0.9)).clock

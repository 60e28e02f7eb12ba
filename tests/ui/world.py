"""Made-up runs, a source and a clock that the test controls, and the real app on top of them."""

import math
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import groupby

import numpy as np
from textual import events

from rltui.model import End, Origin, Run, Series, Track, Writer
from rltui.runs.snapshot import Snapshot
from rltui.ui.actions import ACTIONS, COMMANDS, LISTED_IN, Keymap
from rltui.ui.data.feed import Feed
from rltui.ui.data.state import ViewState
from rltui.ui.shell.session import Session
from rltui.ui.terminal.window import Window
from rltui.ui.theme import load_theme
from rltui.userdata.records import RecordReader
from tests.making import changed

NOW = 1_750_000_000.0  # 15 June 2025, 15:06 UTC
REWARD = "rollout/ep_rew_mean"
TRACEBACK = (
    'Traceback (most recent call last):\n  File "train.py", line 12, in <module>\nRuntimeError: CUDA out of memory'
)


def make_run(name, *, lr=1e-3, seed=1, top=400.0, points=100, total=200_000, silent=4.0, spike=False, **fields):
    """A run that logs every 20 s and 2,000 steps. Its first points are the same however many follow."""
    index = np.arange(1.0, points + 1)
    step, time = index * 2000, NOW - silent + (index - points) * 20

    def noise(salt):
        return np.array([((n * n * 7919 + (seed * 31 + salt) * n * 104729) % 1009) / 1009 - 0.5 for n in index])

    kl = 0.01 + 0.002 * noise(3)
    kl[41:42] += 0.18 * spike
    values = {
        REWARD: top * (1 - np.exp(-index / 25)) + 20 + 12 * noise(1) + 3 * seed,
        "rollout/ep_len_mean": 380 * (1 - np.exp(-index / 30)) + 21 + 8 * noise(2),
        "train/approx_kl": kl,
        "train/value_loss": 900 * np.exp(-index / 20) + 38 + 10 * noise(4),
        "train/entropy_loss": -0.69 + index / 400 + 0.01 * noise(5),
        "train/explained_variance": 1 - np.exp(-index / 15) + 0.02 * noise(6),
        "train/q_mean": index / 10 + noise(7),
        "train/q_std": 1 + 0.1 * noise(8),
        "train/q_max": index / 10 + 3 + noise(9),
        "train/learning_rate": np.full(points, lr),
        "time/fps": 100 + noise(10),
    }
    config = {
        "General/algo": "PPO",
        "General/seed": seed,
        "General/render": False,
        "Algo/lr": lr,
        "Algo/gamma": 0.99,
        "Algo/layers": [{"type": "linear", "size": size, "activation": "relu"} for size in (256, 256, 64)],
    }
    run = Run(
        name,
        f"runs/{name}",
        key=f"/runs/{name}",
        formats=("sb3",),
        metrics={metric: Series(step, time, value) for metric, value in values.items()},
        config=config,
        track=Track(step, time, "steps", float(step[-1])),
        active_at=NOW - silent,
        log=tuple(f"iteration {n}" for n in range(1, 61)),
    )
    return changed(
        run, **{"primary": REWARD, "total": total, "origins": (Origin(f"{run.key}/progress.csv"),), **fields}
    )


def sweep():
    """Two learning rates by three seeds: one still runs, one crashed, and `fast/seed3` is best."""
    crash = End("crashed", "CUDA out of memory", TRACEBACK)
    return [
        make_run("fast/seed1", seed=1, points=52, spike=True, writer=Writer(4242, "running", 98.0, 1_200_000_000)),
        make_run("fast/seed2", seed=2, silent=900),
        make_run("fast/seed3", seed=3, silent=900),
        make_run("slow/seed1", lr=1e-4, top=200, seed=1, silent=900),
        make_run("slow/seed2", lr=1e-4, top=200, seed=2, silent=900, warnings=("progress.csv line 8: row skipped",)),
        make_run("slow/seed3", lr=1e-4, top=200, seed=3, points=70, silent=900, end=crash),
    ]


class Source:
    lagging = 0.0
    explaining = False

    def __init__(self, on_change):
        self._on_change, self.focused = on_change, None
        self._records, self._snapshot = RecordReader(), Snapshot()
        self._records.refresh()

    def on_change(self, snapshot):
        self._snapshot = snapshot
        self._on_change(replace(snapshot, runs=tuple(self._records.apply(snapshot.runs))))

    def notice_records(self):
        """As the real source does when a run's record has been written. True if one has."""
        if changed := self._records.refresh():
            self.on_change(self._snapshot)
        return changed

    def start(self):
        pass

    def stop(self):
        pass

    def focus(self, key):
        self.focused = key

    def explain(self, wanted):
        self.explaining = wanted

    def lag(self):
        return self.lagging


class User:
    """Someone at the keyboard."""

    def __init__(self, state=None, keys=None, theme="dark", state_file=None, frame_seconds=math.inf, **options):
        self.now = NOW
        state = state or (state_file.load() if state_file else ViewState())
        self.feed = Feed(Source, lambda: self.now)
        self.session = Session(["runs"], self.feed, state, Keymap(keys or {}), load_theme(theme), **options)
        self.window = Window(self.session, state_file, frame_seconds)
        self.pilot = None

    async def press(self, *keys):
        """A key, or the id of an entry in one of the lists."""
        for listed, some in groupby(keys, LISTED_IN.__contains__):
            if listed:
                for entry in some:
                    await self.do(entry)
            else:
                await self.pilot.press(*some)
        await self.pilot.pause(None if self.feed.source.notice_records() else 0)

    async def do(self, entry):
        """Choose it from the list that has it."""
        await self.press(ACTIONS[LISTED_IN[entry]].keys)
        place = [choice.text for choice in self.session.dialog.choices].index(COMMANDS[entry].help)
        await self.press(*["down"] * place, "enter")

    async def types_ahead(self, *keys):
        """All the keys arrive before the program has drawn anything."""
        for key in keys:
            self.window.post_message(events.Key(key, key if len(key) == 1 else None))
        await self.pilot.pause()

    async def type(self, text):
        await self.press(*("space" if sign == " " else sign for sign in text))

    async def click(self, text):
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(line.index(text), y))
        await self.pilot.pause(0)

    async def sees(self, runs, **fields):
        self.feed.source.on_change(Snapshot(tuple(runs), **fields))
        await self.pilot.pause()

    async def waits(self, seconds):
        self.now += seconds
        self.window.tick()
        await self.pilot.pause(0)

    @property
    def lines(self):
        if self.session.dialog:  # its widgets lie over the canvas
            return [strip.text.rstrip() for strip in self.window.screen._compositor.render_strips()]
        canvas = self.window.canvas
        return [strip.text.rstrip() for strip in canvas.render_lines(canvas.size.region)]

    @property
    def screen(self):
        return "\n".join(self.lines)

    def line(self, text):
        return next(line for line in self.lines if text in line)


@asynccontextmanager
async def opened(runs=None, size=(80, 24), **options):
    user = User(**options)
    user.feed.source.on_change(Snapshot(tuple(sweep() if runs is None else runs)))
    async with user.window.run_test(size=size) as user.pilot:
        await user.pilot.pause(0)
        yield user

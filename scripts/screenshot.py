"""Render the interface on sample_logs/ to docs/images/: `python -m scripts.screenshot`."""

import asyncio
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from rltui.cli.demo import own_records, replay
from rltui.cli.main import main
from rltui.live import Watcher
from rltui.project import read_once
from rltui.runs.snapshot import Options
from rltui.ui.actions import Keymap
from rltui.ui.data.feed import Feed
from rltui.ui.data.state import ViewState
from rltui.ui.shell.screenshot import screen_svg
from rltui.ui.shell.session import Session
from rltui.ui.terminal.window import Window
from rltui.ui.theme import load_theme

ROOT = Path(__file__).parents[1]
SIZE = (132, 38)
MEDIA_SIZE = (110, 24)
DEMO = ""  # in place of a folder: the samples as `rltui --demo` lays them out
# The folder to open, the keys to press, and the run whose last point sets the clock, so that it shows as it did live.
PICTURES = {
    "run": ("sb3", ["end", "enter"], "unfinished"),
    "table": (DEMO, ["end", "up", "enter", *["down"] * 3], "cartpole/unfinished"),
    "groups": ("sweep", ["g"], "ppo_lr0.001_seed3"),
    "tasks": ("study", ["g"], "ppo_Hopper-v4_seed1"),
    "video": ("sb3/filmed", ["M", "left", "r", *"." * 40], "filmed"),
    "completions": ("llmrl/grpo_math", ["M", "b"], "grpo_math"),
}


async def picture(folder: Path, keys: list[str], latest: str) -> str:
    paths, state = [str(folder)], ViewState()
    now = max(run.active_at or 0 for run in read_once(paths, Options()).runs if run.name == latest) + 1
    feed = Feed(partial(Watcher, paths, Options()), lambda: now)
    session = Session(paths, feed, state, Keymap({}), load_theme("dark"))
    session.picture_state.patience = None
    window = Window(session)
    feed.source.start()
    async with window.run_test(size=MEDIA_SIZE if "M" in keys else SIZE) as pilot:
        while session.run_list.loading:
            await pilot.pause(0.1)
        await pilot.press(*keys)
        await pilot.pause()
    feed.source.stop()
    return screen_svg(window.canvas.rows, session.theme)


if __name__ == "__main__":
    images = ROOT / "docs" / "images"
    images.mkdir(exist_ok=True)
    for name, (sample, keys, latest) in PICTURES.items():
        with replay() if sample == DEMO else nullcontext(ROOT / "sample_logs" / sample) as folder, own_records():
            (images / f"{name}.svg").write_text(asyncio.run(picture(Path(folder), keys, latest)), encoding="utf-8")
    main(["plot", str(ROOT / "sample_logs" / "study"), "--across", "--force", "-o", str(images / "study.png")])

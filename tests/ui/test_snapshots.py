"""Whole screens as text. `RLTUI_RECORD=1 pytest tests/ui/test_snapshots.py` records them anew."""

import os
from pathlib import Path

import pytest

from tests.ui.world import opened

SCREENS = {
    "table": "",
    "run": "enter",
    "crashed": "end enter style",
    "chart": "enter enter ] ] left left",
    "overlay": "O",
    "groups": "g",
    "diff": "d",
    "diff-of-two": "end space home d",
    "config": "c",
    "help": "?",
}


@pytest.mark.parametrize("size", [(80, 24), (160, 45), (40, 12)], ids=lambda size: f"{size[0]}x{size[1]}")
@pytest.mark.parametrize("name", SCREENS)
async def test_screen(name, size):
    async with opened(size=size) as user:
        await user.press(*SCREENS[name].split())
        screen = user.screen + "\n"
    path = Path(__file__).parent / "snapshots" / f"{name}-{size[0]}x{size[1]}.txt"
    if os.environ.get("RLTUI_RECORD"):
        path.write_text(screen, encoding="utf-8")
    assert screen == path.read_text(encoding="utf-8")

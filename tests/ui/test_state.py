import json

import pytest

from rltui.ui.data.state import StateFile, ViewState
from tests.ui.world import opened


async def test_the_view_comes_back_in_the_same_folder_only(tmp_path, own_home):
    async with opened(state_file=StateFile(["runs"])) as user:
        await user.type("/fast")
        await user.press(
            "enter", "space", "home", "enter", "right", "p", "smooth_auto", "]", "]", "T", "1", "M", "enter"
        )
    assert not list(tmp_path.iterdir())
    assert StateFile(["runs"]).path.is_relative_to(own_home)
    assert StateFile(["other"]).load() == ViewState()
    async with opened(state_file=StateFile([str(tmp_path / "runs")])) as user:
        assert "3 of 6 match · 1 selected" in user.screen
        assert "104k / 1M steps" in user.screen
        await user.press("enter", "enter")
        assert "◆ rollout/ep_len_mean" in user.lines[1]
        assert "smoothing 0.6" in user.lines[1]


@pytest.mark.parametrize(
    "content",
    [
        "",
        "\x00\xff",
        "[" * 100_000,
        "[1]",
        json.dumps({"version": 2, "filter": "x"}),
        json.dumps(
            {"version": 1, "smoothing": 7.0, "pins": [1], "totals": {"a": "b"}, "colours": {"a": -1}, "sort": 3}
        ),
    ],
    ids=lambda content: repr(content[:12]),
)
def test_a_damaged_file_is_ignored(content):
    file = StateFile(["runs"])
    file.path.parent.mkdir(parents=True)
    file.path.write_text(content, encoding="latin-1")
    assert file.load() == ViewState()


async def test_a_view_of_the_first_release_opens_with_its_filter_order_and_selection():
    file = StateFile(["runs"])
    file.path.parent.mkdir(parents=True)
    view = {"version": 1, "filter": "-crashed", "sort": "config:Algo/lr", "descending": False, "iqm": True}
    file.path.write_text(json.dumps({**view, "selection": ["/runs/fast/seed2"], "totals": {"/runs/gone": 5.0}}))
    async with opened(state_file=file) as user:
        assert ("lr▲" in user.lines[1], "slow/seed1" in user.lines[2]) == (True, True)
        assert "5 of 6 match · 1 selected" in user.screen
        await user.press("shared_scale")
    assert json.loads(file.path.read_text())["totals"] == {"/runs/gone": 5.0}


def test_a_state_folder_that_cannot_be_made_is_no_error(own_home):
    (own_home / "state").write_text("a file")
    StateFile(["runs"]).save(ViewState(filter="x"))
    assert StateFile(["runs"]).load() == ViewState()

"""The key that pools seeds, over real files and the real reader."""

# tests the actions: pool

import rltui
from tests.ui.world import opened
from tests.userdata.test_corrections import log


def pooled(path):
    return [run.name for run in rltui.load(path) if run.pool]


async def test_one_key_pools_the_repeats_and_takes_that_back(tmp_path):
    for name in ("DQN_1", "PPO_1", "PPO_2"):
        log(tmp_path / name)
    async with opened(rltui.load(tmp_path), size=(120, 30)) as user:
        await user.press("g")
        assert "PPO_1 and PPO_2 look like repeats" in user.screen
        await user.press("pool")
        assert "Pooled 2 runs as seeds" in user.screen
    assert pooled(tmp_path) == ["PPO_1", "PPO_2"]
    async with opened(rltui.load(tmp_path), size=(120, 30)) as user:
        await user.press("g")
        assert "2 groups" in user.screen
        await user.press("pool")
    assert pooled(tmp_path) == []


async def test_a_selection_is_pooled_whatever_its_names(tmp_path):
    for name in ("a", "b"):
        log(tmp_path / name)
    async with opened(rltui.load(tmp_path), size=(120, 30)) as user:
        await user.press("pool")
        assert "No runs look like repeats" in user.screen
        await user.press("a", "pool")
    assert pooled(tmp_path) == ["a", "b"]

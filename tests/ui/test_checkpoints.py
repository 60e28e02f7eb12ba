import pytest

from rltui.model import Checkpoint
from tests.ui.world import make_run, opened


@pytest.mark.parametrize(("size", "ascii"), [((80, 24), False), ((160, 45), False), ((80, 24), True)])
async def test_the_tab_names_the_best_and_its_chart_marks_them(size, ascii):
    steps = (run := make_run("a", points=60)).metrics[run.primary].step
    saved = tuple(Checkpoint(f"a/model_{at}.pt", float(steps[at])) for at in (5, 55))
    async with opened([make_run("a", points=60, checkpoints=saved)], size, ascii=ascii) as user:
        assert all(text in user.line("best checkpoint") for text in ("model_55.pt", "flatters"))
        await user.press("enter")
        assert ("' checkpoint  # best checkpoint" if ascii else "□ checkpoint  ■ best checkpoint") in user.screen

import pytest

from rltui.model import Gpu, Job, Usage, Writer
from tests.ui.world import NOW, make_run, opened

USAGE = Usage((0, 50, 100), (1e9, 1.2e9), (10, 71), (Gpu(0, "Card", 71, 9 * 10**9),))


def training(**fields):
    return make_run("a", points=20, writer=Writer(4242, "running"), **fields)


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
async def test_the_tab_has_usage_the_job_and_the_budgets_source(size):
    run = training(usage=USAGE, job=Job("4812345", "RUNNING", "gpu12", NOW + 60), total_source="script: t.py line 9")
    async with opened([run], size) as user:
        assert all(text in user.line("CPU") for text in ("100% ▁▅█", "RAM 1.2 GB", "GPU 0 71% 9.0 GB ▂▆"))
        assert "job 4812345 on gpu12 · time limit in 1m" in user.screen
        assert "time limit will cut it at about" in user.screen
        assert "total from script: t.py line 9" in user.screen


async def test_the_whole_gpus_figures_are_named_as_such():
    usage = Usage(gpu=(71,), gpus=(Gpu(0, "Card", 71, 9 * 10**9, ("utilisation_percent",)),))
    async with opened([training(usage=usage)], (80, 24)) as user:
        assert "GPU 0 9.0 GB (whole GPU: 71%)" in user.screen


async def test_a_trackers_readings_say_whose_they_are():
    async with opened([training(usage=Usage(cpu=(80,), source="W&B"))], ascii=True) as user:
        assert "recorded by W&B" in user.line("CPU") and user.screen.isascii()

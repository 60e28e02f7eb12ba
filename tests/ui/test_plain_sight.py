"""What the table and a run's tab say of runs that are awkward: empty ones, and those with long settings."""

from tests.ui.world import make_run, opened


def reading(name, path):
    return make_run(name, config={"data": f"/mnt/storage/datasets/math/{path}", "batch": len(path)})


async def test_a_long_setting_shows_the_part_that_differs():
    async with opened([reading("a", "easy.json"), reading("b", "harder.json")], (160, 45)) as user:
        assert "easy" in user.lines[2]
        assert "harder" in user.lines[3]


async def test_a_long_setting_leaves_room_for_the_others_in_the_preview():
    async with opened([reading("a", "x" * 90), reading("b", "y")]) as user:
        assert "batch=90" in user.screen


async def test_a_run_with_one_point_has_figures_and_no_sparkline():
    async with opened([make_run("a", points=1), make_run("b")]) as user:
        assert not set(user.lines[2]) & set("▁▂▃▄▅")
        assert set(user.lines[3]) & set("▁▂▃▄▅")
        assert "ep_rew_mean " in user.screen


async def test_the_preview_says_that_a_run_has_no_metric():
    async with opened([make_run("a", metrics={}, primary=None), make_run("b")]) as user:
        assert "No metric has been logged." in user.screen


async def test_a_fold_without_a_best_run_previews_its_longest():
    def launch(folder, n):
        return make_run(f"{folder}/{n}", points=80 if n == 7 else 1, silent=900, config={"env_id": f"Task{n}-v0"})

    async with opened([launch(folder, n) for folder in "ab" for n in range(11)]) as user:
        assert "─ a/7 " in user.screen


async def test_a_plateau_is_told_once_on_the_tab():
    async with opened([make_run("a", points=400, total=800_000)], (160, 45)) as user:
        assert user.screen.count("has stayed near") == 1
        await user.press("f")
        assert "plateau" in user.screen


async def test_a_setting_in_which_one_run_of_many_differs_comes_after_those_that_were_swept():
    runs = [make_run(f"r{n}", silent=900, config={"amp": n == 0, "gamma": 0.9 + n % 2 / 20}) for n in range(12)]
    async with opened(runs, (160, 45)) as user:
        assert user.lines[1].index("gamma") < user.lines[1].index("amp")


async def test_the_dialog_for_saving_has_every_ending_and_says_what_the_typed_one_saves():
    async with opened() as user:
        await user.press("enter", "E")
        assert ".html" in user.line("Saves all metrics of 1 run.")
        await user.press("ctrl+u", *"a.png")
        assert "Saves the figure." in user.screen

"""Runs that differ in code: their groups, the changed lines, and the commands that run one again."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from rltui.analysis.compare.differences import sameness
from rltui.analysis.compare.groups import group
from rltui.cli.main import main
from rltui.model import Code, CodeFile
from rltui.present.code import code_diff, code_json
from rltui.resources import shipped
from rltui.vocabulary.fingerprint import fingerprint
from tests.helpers import write
from tests.ui.world import make_run, opened

# tests the actions: run_again

OLD, NEW = "def reward(x):\n    return -abs(x)\n", "def reward(x):\n    return -x * x\n"


def kept(text, unsure=False):
    return CodeFile(text, lambda: text, unsure, fingerprint(text))


def coded(seed, reward=OLD, *, unsure=False, source="process", **fields):
    files = {"train.py": kept(f"import envs.reward\nSEED = {seed}\n"), "envs/reward.py": kept(reward, unsure)}
    return make_run(f"PPO_{seed}", seed=seed, top=100 * seed, code=Code(source, files=files, **fields))


def pooled(*runs):
    return [[run.config["General/seed"] for run in one.runs] for one in group(runs)]


def test_an_edit_to_the_reward_parts_seeds_and_names_their_groups():
    runs = [coded(1), coded(2), coded(3, NEW), coded(4, NEW)]
    assert pooled(*runs) == [[1, 2], [3, 4]]
    assert [one.name for one in group(runs)] == [f"code:envs/reward.py={fingerprint(text)[:7]}" for text in (OLD, NEW)]


@pytest.mark.parametrize(
    "other",
    [
        coded(2, "# why\n" + OLD, commit="b" * 40, edited=True, packages={"torch": "3"}),
        coded(2, NEW, unsure=True),
        coded(2, NEW, source="wandb"),
        make_run("PPO_2", seed=2),
    ],
)
def test_what_is_not_known_to_differ_parts_nothing(other):
    assert pooled(coded(1, commit="a" * 40, packages={"torch": "2"}), other) == [[1, 2]]


def test_code_that_differs_in_another_setting_parts_nothing_here():
    elsewhere = replace(make_run("fast_3", seed=3, lr=0.5), code=coded(3, NEW).code)
    assert pooled(coded(1), make_run("PPO_2", seed=2), elsewhere) == [[1, 2], [3]]


def test_a_run_of_unknown_code_joins_neither_version():
    assert pooled(coded(1), coded(2, NEW), make_run("PPO_3", seed=3)) == [[1], [2], [3]]


def test_the_fingerprint_is_of_what_the_code_does():
    first, same, other, unsure = (
        code_json(run)["fingerprint"] for run in (coded(1), coded(2), coded(3, NEW), coded(4, unsure=True))
    )
    assert (first == same, first == other, unsure) == (True, False, None)


def test_commits_and_patches_alone_give_the_smaller_claim():
    shared, edit = (f"diff --git a/{name} b/{name}\n+{name} edited\n" for name in ("shared", "reward"))
    patches = kept(shared), kept(edit + shared)
    runs = [make_run(f"PPO_{n}", seed=n, code=Code("wandb", "a" * 40, True, patch=patches[n])) for n in (0, 1)]
    assert pooled(*runs) == [[0, 1]]
    assert sameness(runs).endswith("their uncommitted edits differ, so their code may too")
    assert [line for line in code_diff(*runs) if line[0] == "+"] == ["+reward edited"]


def test_hashes_alone_give_the_smaller_claim():
    runs = [make_run(n, code=Code("trackio", files={"a.py": CodeFile(n, str)})) for n in "ab"]
    assert sameness(runs).endswith("their saved files differ, so their code may too")


def test_a_text_that_is_gone_is_said_to_be():
    def gone():
        raise FileNotFoundError(2, "No such file")

    lost = make_run("lost", code=Code("process", files={"train.py": CodeFile("x", gone)}))
    assert "# train.py differs, but its text cannot be read: No such file" in code_diff(coded(1), lost)


def test_the_command_line_on_the_samples(capsys):
    first, second = (str(shipped("sample_logs") / "sacred/hover" / name) for name in "12")
    assert main(["diff", "--code", second, first]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert {"-    wobble = 0.5 * tilt**2", "# package gymnasium: 1.1.1 -> 1.0.0"} <= set(lines)
    assert main(["diff", str(shipped("sample_logs") / "sacred")]) == 0
    assert "code:reward.py" in capsys.readouterr().out
    assert main(["diff", "--code", first]) == 2
    assert main(["diff", "--code", first, str(shipped("sample_logs") / "sb3/crashed")]) == 1
    assert "is unknown" in capsys.readouterr().err
    assert main(["ls", "--json", str(shipped("sample_logs") / "sacred")]) == 0
    codes = [run["code"] for run in json.loads(capsys.readouterr().out)]
    assert ({code["source"] for code in codes}, len({code["fingerprint"] for code in codes})) == ({"sacred"}, 2)
    assert main(["show", first]) == 0
    assert "train.py and 1 more, from sacred" in capsys.readouterr().out


async def test_the_tab_has_the_commit_and_the_groups_a_doubt():
    async with opened([coded(1, commit="a" * 40, edited=True), coded(2, NEW, unsure=True)], size=(120, 40)) as user:
        await user.press("enter")
        assert "code commit aaaaaaa with edits · train.py and 1 more" in user.screen
        await user.press("g")
        assert "code may differ" in user.screen


async def test_d_shows_lines_packages_and_unsure_files_as_text():
    hostile = NEW + "s = '[bold]\x1b[2J'\n"
    runs = [coded(1, packages={"torch": "2.1"}), coded(2, hostile, unsure=True, packages={"torch": "2.2"})]
    async with opened(runs, size=(100, 40)) as user:
        user.session.picture_state.patience = None
        await user.press("d")
        for _ in ("beneath the table", "in full"):
            for text in ("-    return -abs(x)", r"+s = '[bold]\x1b[2J'", "torch: 2.1 -> 2.2", "reward.py is unsure"):
                assert text in user.screen
            await user.press("w")


async def test_the_row_of_a_file_opens_its_changes():
    async with opened([coded(1), coded(2), coded(3, NEW)]) as user:
        user.session.picture_state.patience = None
        await user.press("d")
        assert "code:envs/reward.py" in user.screen
        assert "settings are the same" not in user.screen
        await user.press("enter")
        assert "+++ PPO_3/envs/reward.py" in user.screen


async def copied(run):
    async with opened([run]) as user:
        await user.press("ctrl+r")
        return user.window.clipboard, " ".join(user.screen.split())


def shell(commands, folder):
    return subprocess.run(["sh", "-c", commands], cwd=folder, capture_output=True, text=True, check=True)


async def test_the_copied_commands_import_the_old_package_and_not_the_installed_one(tmp_path, monkeypatch):
    write(tmp_path, {"src/arena/__init__.py": "print('today')"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "src"))
    files = {"train.py": kept("import arena"), "src/arena/__init__.py": kept("print('then')")}
    commands, _ = await copied(make_run("run", code=Code("process", files=files), command=(sys.executable, "train.py")))
    assert shell(commands, tmp_path).stdout == "then\n"


@pytest.mark.parametrize("as_patch", [True, False])
async def test_the_copied_commands_run_the_old_code_and_leave_the_new_alone(tmp_path, as_patch):
    script = "import sys\nif True:\n\tprint(ascii(['é\\n!x $(touch no) %s', *sys.argv[1:]]))\n"
    write(tmp_path, {"a b/train.py": "print('committed')\n"})
    commit = shell(
        "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a; git rev-parse @", tmp_path
    )
    write(tmp_path, {"a b/train.py": script})
    patch = kept(shell("git diff", tmp_path).stdout) if as_patch else None
    write(tmp_path, {"a b/train.py": "print('today')\n"})
    code = Code("process", commit.stdout.strip(), True, {"a b/train.py": kept(script)}, patch, folder="a b")
    path, words = str(tmp_path / "a b/train.py"), ["it's; `touch no`", "tab\there\x1b"]
    commands, _ = await copied(make_run("run", code=code, command=(sys.executable, path, *words), program=path))
    assert shell(commands, tmp_path).stdout.splitlines()[-1] == ascii(["é\n!x $(touch no) %s", *words])
    assert (tmp_path / "a b/train.py").read_text() == "print('today')\n"
    assert not list(tmp_path.rglob("no"))


async def test_the_copy_says_what_is_masked_or_unknown_and_writes_only_in_its_folder(tmp_path):
    code = Code("wandb", "--help; touch no", files={"../out.py": kept("x"), "in.py": kept("key = '********'")})
    commands, screen = await copied(make_run("run", code=code))
    said = shell(commands, tmp_path).stderr
    assert "a secret is masked" in screen
    assert all(text in said for text in ("masked", "command is unknown", "no commit", "../out.py lies outside"))
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["in.py"]

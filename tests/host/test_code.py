"""The code of real processes, with and without git."""

import os
import shutil
import subprocess
import time
import venv

import pytest

import rltui
from rltui.host.code import capture, modules
from tests.helpers import until
from tests.host.conftest import watching

IMPORTS = "\nif False:\n    import numpy\n    from envs import maze\n"
REWARD = "def reward(x):\n    return -x\n"
PROJECT = {
    "envs/__init__.py": "",
    "envs/maze.py": "from .rewards import reward\n",
    "envs/rewards.py": REWARD,
    "plot.py": "print('unrelated')\n",
}
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def lay(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def git(folder, *words, given=None):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *words]
    return subprocess.run(command, cwd=folder, input=given, text=True, check=True, capture_output=True).stdout.strip()


def commit(folder, *names):
    git(folder, "init")
    git(folder, "add", *(names or ["."]))
    git(folder, "commit", "-m", "Begin")
    return git(folder, "rev-parse", "HEAD")


def code_in(folder):
    return rltui.load(folder / "runs")[0].code


def stored(home):
    return "".join(path.read_text() for path in (home / "data").rglob("*.json"))


def a_moment_later():
    time.sleep(0.1)  # the start of a process is known only to within a tick


def test_the_script_and_its_own_modules_are_known_tomorrow(start, tmp_path, own_home):
    lay(tmp_path, PROJECT)
    trainer = start(more=IMPORTS)
    code_in(tmp_path)
    trainer.process.kill()
    trainer.process.wait()
    shutil.rmtree(tmp_path / "envs")
    code = code_in(tmp_path)
    assert next(iter(code.files)) == "train.py"
    assert {"envs/__init__.py", "envs/maze.py", "envs/rewards.py"} <= set(code.files)
    assert not [name for name in code.files if "plot.py" in name or "numpy" in name]
    rewards = code.files["envs/rewards.py"]
    assert (rewards.read(), rewards.unsure, bool(rewards.fingerprint)) == (REWARD, False, True)
    assert (code.commit, code.edited, code.patch, code.folder) == (None, None, None, ".")
    assert code.packages["pytest"] == pytest.__version__
    assert {path.stat().st_mode & 0o077 for path in own_home.glob("data/**/code/*")} == {0}


def test_a_file_that_changed_after_the_start_is_unsure_and_the_first_sighting_stands(start, tmp_path):
    lay(tmp_path, PROJECT)
    start(more=IMPORTS)
    a_moment_later()
    lay(tmp_path, {"envs/maze.py": PROJECT["envs/maze.py"] + "SIZE = 2\n"})
    with watching(tmp_path / "runs") as runs:
        until(lambda: runs() and "code" in runs()[0].record.values)
    lay(tmp_path, {"envs/rewards.py": "later = 1\n"})
    code = code_in(tmp_path)
    assert [name for name, file in code.files.items() if file.unsure] == ["envs/maze.py"]
    assert code.files["envs/rewards.py"].read() == REWARD


def test_a_sweep_is_read_once_and_a_relaunch_has_its_own_code(start, tmp_path, own_home, monkeypatch):
    lay(tmp_path, PROJECT)
    readings = []
    monkeypatch.setattr(capture, "own_modules", lambda *given: readings.append(1) or modules.own_modules(*given))
    for number in (1, 2, 3):
        start("--folder", f"runs/PPO_{number}", more=IMPORTS)
    assert len({id(run.code) for run in rltui.load(tmp_path / "runs")}) == 1 == len(readings)
    lay(tmp_path, {"envs/rewards.py": REWARD.replace("-x", "x")})
    start("--folder", "runs/PPO_4")
    texts = [run.code.files["envs/rewards.py"].read() for run in rltui.load(tmp_path / "runs")]
    assert texts == [REWARD] * 3 + [REWARD.replace("-x", "x")]
    assert stored(own_home).count("from .rewards import reward") == 1


@needs_git
def test_the_commit_and_the_patch_give_the_files_back(start, tmp_path, tmp_path_factory):
    task = "password: hunter2\nname: maze\nsize: "
    lay(tmp_path, PROJECT | {"gone.txt": "x\n", "task.yaml": task + "1"})
    head = commit(tmp_path, "envs/maze.py", "envs/rewards.py", "plot.py", "gone.txt", "task.yaml")
    git(tmp_path, "gc")
    lay(tmp_path, {"envs/rewards.py": REWARD.replace("-x", "x"), "task.yaml": task + "2", "notes.txt": "mine"})
    (tmp_path / "gone.txt").unlink()
    start(more=IMPORTS)
    code = code_in(tmp_path)
    assert (code.commit, code.edited) == (head, True)
    copy = tmp_path_factory.mktemp("copy")
    git(copy, "clone", str(tmp_path), ".")
    git(copy, "apply", given=code.patch.read())
    for name in (*PROJECT, "train.py", "task.yaml"):
        assert (copy / name).read_text() == (tmp_path / name).read_text()
    assert not (copy / "gone.txt").exists() and not (copy / "notes.txt").exists()


@needs_git
def test_a_clean_repository_has_no_edits_and_none_of_its_programs_runs(start, tmp_path):
    lay(tmp_path, PROJECT | {".gitattributes": "*.py filter=spy diff=spy\n"})
    start("--folder", "earlier", more=IMPORTS)
    head = commit(tmp_path, "envs", "train.py", ".gitattributes")
    spy = tmp_path / "spy.sh"
    spy.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat $1 2>/dev/null\n")
    spy.chmod(0o755)
    for key in ("core.fsmonitor", "filter.spy.clean", "filter.spy.smudge", "diff.spy.textconv", "diff.external"):
        git(tmp_path, "config", key, str(spy))
    os.utime(tmp_path / "envs/rewards.py", (1, 1))
    start()
    code = code_in(tmp_path)
    assert (code.commit, code.edited, code.patch) == (head, False, None)
    assert not (tmp_path / "ran").exists()
    git(tmp_path, "status", given="")
    assert (tmp_path / "ran").exists()


@needs_git
def test_a_commit_of_later_edits_is_not_given_as_the_runs(start, tmp_path):
    lay(tmp_path, PROJECT)
    start(more=IMPORTS)
    a_moment_later()
    lay(tmp_path, {"envs/rewards.py": "later = 1\n"})
    commit(tmp_path, "envs", "train.py")
    code = code_in(tmp_path)
    assert code.commit is None and "the commit: it changed after the process started" in code.left_out


@needs_git
def test_no_secret_is_stored_and_what_is_left_out_is_named(start, tmp_path, own_home):
    lay(tmp_path, {".env": "A=1\n", "task.yaml": "password: hunter0\n", "big.py": "", "my_secrets.py": "A = 'hunter4'"})
    commit(tmp_path, ".env", "task.yaml", "big.py")
    lay(tmp_path, {".env": "A=hunter1\n", "task.yaml": "password: hunter2\nsize: 2\n", "big.py": "x = 1\n" * 100_000})
    start(more="\nPASSWORD = 'hunter3'\nif False:\n    import big, my_secrets\n")
    notes = "\n".join(code_in(tmp_path).left_out)
    assert "hunter" not in stored(own_home)
    assert "the edits to .env: files of credentials" in notes and "big.py: larger than 512 KB" in notes


def test_a_module_in_its_own_environment_with_editable_installs(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    site = next(tmp_path.glob("env/lib/python*/site-packages"))
    main = """
import sys
log = open("runs/progress.csv", "w", buffering=1)
log.write("step,reward\\n1,1\\n2,2\\n3,3\\n")
sys.stdin.read()
import installed, flat.part, mapped
gym.register("Maze", entry_point="lab.maze:Maze")
"""
    lay(tmp_path, {"lab/__init__.py": "open('imports', 'a').write('x')", "lab/__main__.py": main, "lab/maze.py": ""})
    lay(tmp_path, {"one/flat/part.py": "", "two/code/__init__.py": "from . import inner", "two/code/inner.py": ""})
    finder = f"MAPPING: dict[str, str] = {{'mapped': '{tmp_path}/two/code'}}\n"
    lay(site, {"flat.pth": f"{tmp_path}/one\n", "__editable___mapped_1_finder.py": finder, "installed.py": ""})
    lay(site, {"Some_Gym-1.2.3.dist-info/METADATA": ""})
    (tmp_path / "runs").mkdir()
    variables = {"PATH": str(tmp_path / "env/bin")}
    with subprocess.Popen(["python", "-m", "lab"], cwd=tmp_path, env=variables, stdin=subprocess.PIPE):
        until(lambda: any(path.stat().st_size for path in tmp_path.glob("runs/*")))
        code = code_in(tmp_path)
    first, *others = code.files
    assert first == "lab/__main__.py"
    assert set(others) == {"lab/__init__.py", "lab/maze.py", "flat/part.py", "mapped/__init__.py", "mapped/inner.py"}
    assert code.packages == {"some-gym": "1.2.3"}
    assert (tmp_path / "imports").read_text() == "x"


def test_a_damaged_store_is_said_and_the_run_still_shows(start, tmp_path, own_home):
    start()
    script = code_in(tmp_path).files["train.py"]
    next(own_home.glob(f"data/**/{script.digest}.json")).write_text('{"version": 1, "text": "other"}')
    with pytest.raises(OSError, match="damaged"):
        code_in(tmp_path).files["train.py"].read()


def test_the_later_runs_of_one_process_have_the_code_that_it_began_with(start, tmp_path):
    lay(tmp_path, PROJECT)
    trainer = start(more=IMPORTS)
    with watching(tmp_path / "runs") as runs:
        until(lambda: runs() and runs()[0].code)
        lay(tmp_path, {"envs/rewards.py": "later = 1\n"})
        trainer.do("begin('runs/PPO_2'); train(3, loss=2.0)")
        until(lambda: len(runs()) == 2 and runs()[1].code)
        assert runs()[1].code.files["envs/rewards.py"].read() == REWARD


def test_modules_beyond_the_limit_are_named(start, tmp_path, monkeypatch):
    lay(tmp_path, PROJECT)
    monkeypatch.setattr(modules, "MOST_FILES", 1)
    start(more=IMPORTS)
    code = code_in(tmp_path)
    assert list(code.files) == ["train.py"] and "further modules: more than 1 files" in code.left_out[0]

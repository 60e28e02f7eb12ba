"""Helper processes fill the cache during a large first read, and nothing depends on them."""

import json
import os
import subprocess
import sys

import psutil
import pytest

import rltui
from rltui.formats.registry import BUILT_IN, installed
from rltui.model.choice import Overrides
from rltui.project import read_once
from rltui.runs.snapshot import Options
from rltui.scan.cache import helpers
from rltui.scan.cache.edition import edition
from rltui.settings import load_settings
from rltui.storage.store import Info
from tests.helpers import age, essence, until, write
from tests.scan.test_following import HEADER, Disk, rows

RUNS = {f"{n:02}/progress.csv": HEADER + rows(n, 50) for n in range(12)}


@pytest.fixture(autouse=True)
def any_read_is_large(monkeypatch):
    monkeypatch.setattr(helpers, "WORTH", 1)
    monkeypatch.setattr(helpers, "spare_cores", lambda: 2)
    monkeypatch.setattr(helpers, "LOWEST", psutil.Process().nice())  # or a busy machine would starve them


def helpers_of(pid=None):
    def is_one(child):
        try:
            return helpers._START in child.cmdline()
        except psutil.Error:
            return False

    return list(filter(is_one, psutil.Process(pid).children()))


def start_on(folder, paths):
    """As a reading does that finds its first files missing from the cache. The helpers end when the cache goes."""
    options, info = load_settings().reading(), Info("file", 1, 0.0, None)
    cache = helpers.HelpedFiles(options.cache, (*options.formats, *installed()[0], *BUILT_IN))
    for name in ["w", "x", "y", "z", *paths]:
        cache.expect(str(folder / name), info)
    for name in "wxyz":
        cache.get(str(folder / name), info, Overrides())
    return options, cache


def test_what_they_parse_is_what_a_fresh_read_gives(tmp_path, own_home, monkeypatch):
    write(own_home, {"settings.toml": "[formats.own]\nfiles = '*.trace'\npattern = 'x (?P<score>.)'\n"})
    files = {**RUNS, "own/a.trace": "x 1\n"}
    monkeypatch.chdir(write(tmp_path, {"numpy.py": "raise SystemExit"}))  # no code is taken from where it is run
    (options, _cache), disk = start_on(age(write(tmp_path, files)), files), Disk()
    until(lambda: len(list(own_home.glob("cache/rltui/" + "?" * 32))) == len(files), 120)
    helped, fresh = read_once(["."], options, store=disk), read_once(["."], Options(formats=options.formats))
    assert (list(map(essence, helped.runs)), disk.bytes) == (list(map(essence, fresh.runs)), 0)


def test_helpers_that_are_killed_cost_nothing(tmp_path, monkeypatch):
    class Killing(Disk):
        def read(self, path, offset, size):
            for helper in until(helpers_of) if "/05/" in path and not killed else ():
                helper.kill()
                killed.append(helper)
            return super().read(path, offset, size)

    killed = []
    monkeypatch.setattr("rltui.project._SLICE", (60, 60))  # so that all files are found before any is read
    runs = read_once([str(age(write(tmp_path, RUNS)))], load_settings().reading(), store=Killing()).runs
    assert killed and list(map(essence, runs)) == list(map(essence, read_once([str(tmp_path)], Options()).runs))
    until(lambda: not helpers_of())


def test_none_is_started_for_files_that_are_kept(tmp_path, monkeypatch):
    rltui.load(age(write(tmp_path, RUNS)))
    started = []
    monkeypatch.setattr(helpers.HelpedFiles, "_start", lambda self: started.append(self))
    assert (len(rltui.load(tmp_path)), started) == (len(RUNS), [])


@pytest.mark.parametrize("parent_lives", [True, False])
def test_a_helper_works_only_while_its_parent_lives(tmp_path, own_home, parent_lives):
    paths = [str(age(write(tmp_path, RUNS)) / name) for name in RUNS]
    kept, formats = own_home / "kept", (*installed()[0], *BUILT_IN)
    job = [os.getpid() if parent_lives else -1, str(kept), 10**7, 2, {}, edition(formats), paths]
    subprocess.run([sys.executable, "-c", helpers._START, *sys.path], input=json.dumps(job), text=True, check=True)
    assert len(list(kept.glob("*"))) == (len(RUNS) if parent_lives else 0)


def test_a_script_with_no_main_guard_runs_once(tmp_path):
    script = """import rltui
from rltui.scan.cache import helpers
helpers.WORTH, helpers.spare_cores = 1, lambda: 1
open("ran", "a").write("once")
print(len(rltui.load("runs")))
"""
    age(write(write(tmp_path, {"script.py": script}) / "runs", RUNS))
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr, (tmp_path / "ran").read_text()) == (f"{len(RUNS)}\n", "", "once")

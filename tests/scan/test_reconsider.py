"""Overrides that change while the files do not, and old places that do not answer."""

import os
import threading

import pytest

from rltui.live import Watcher
from rltui.model import Overrides
from rltui.runs.snapshot import Options
from rltui.scan.evidence import OldPlaces
from rltui.storage.guard import HungError
from rltui.storage.store import LocalStore
from tests.helpers import until


def test_changed_overrides_take_effect_while_the_file_stays(tmp_path):
    path = tmp_path / "progress.csv"
    path.write_text("step,tick,reward,loss\n" + "".join(f"{i},{7 * i},{i % 5},{i % 3}\n" for i in range(1, 21)))
    os.utime(path, (1e9, 1e9))
    word, runs = {}, []
    options = Options(overrides=lambda path: Overrides(**word))
    watcher = Watcher([str(tmp_path)], options, lambda snapshot: runs.extend(snapshot.runs))

    def last_step():
        return runs and runs[-1].origins and runs[-1].origins[0].series["reward"].step[-1]

    watcher.start()
    try:
        until(lambda: last_step() == 20)
        word["step"] = "tick"
        watcher.reconsider()
        until(lambda: last_step() == 140)
        for headline in ("loss", "reward"):
            word["headline"] = headline
            watcher.reconsider()
            until(lambda: runs[-1].interpretation.headline.value == word["headline"])
        word.clear()
        watcher.reconsider()
        until(lambda: last_step() == 20)
    finally:
        watcher.stop()


def test_a_runs_own_overrides_take_effect_though_no_file_is_read_again(tmp_path):
    (tmp_path / "progress.csv").write_text("step,reward,loss\n" + "".join(f"{i},{i % 5},{i % 3}\n" for i in range(20)))
    os.utime(tmp_path / "progress.csv", (1e9, 1e9))
    words, runs = {}, []
    options = Options(overrides=lambda path: words.get(path, Overrides()))
    watcher = Watcher([str(tmp_path)], options, lambda snapshot: runs.extend(snapshot.runs))
    watcher.start()
    try:
        until(lambda: runs and runs[-1].interpretation.headline.value == "reward")
        words[runs[-1].path] = Overrides(headline="loss")
        watcher.reconsider()
        until(lambda: runs[-1].interpretation.headline.value == "loss")
    finally:
        watcher.stop()


def test_an_old_place_that_hangs_is_given_up_and_not_asked_again(tmp_path):
    release, asked = threading.Event(), []

    class Dead(LocalStore):
        def stat(self, path):
            if "dead" in os.path.basename(path):
                asked.append(path)
                release.wait()
            return super().stat(path)

    places = OldPlaces(Dead(), str(tmp_path), str(tmp_path))
    try:
        for _ in range(2):
            with pytest.raises(HungError):
                places.evidence_at(str(tmp_path / "dead.csv"))
        with pytest.raises(FileNotFoundError):
            places.evidence_at(str(tmp_path / "gone.csv"))
        assert len(asked) == 1
    finally:
        release.set()

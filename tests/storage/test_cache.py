"""Objects on S3 that have not changed are not fetched again. SFTP cannot tell that a file has not."""

import os

import pytest

from rltui.project import read_once
from rltui.scan.cache import files
from rltui.settings import load_settings
from rltui.storage.guard import GuardedStore
from tests.helpers import essence
from tests.storage.test_following import REWARD, progress


@pytest.fixture
def fetched(monkeypatch):
    names, read = set(), GuardedStore.read

    def counted(store, path, *span):
        names.add(path.rpartition("/")[2])
        return read(store, path, *span)

    monkeypatch.setattr(GuardedStore, "read", counted)
    monkeypatch.setattr(files, "QUIET", -5)  # an upload cannot be dated back
    return names


def test_only_what_changed_is_fetched_again(bucket, fetched):
    def run():
        fetched.clear()
        return read_once([bucket.url], load_settings().reading()).runs[0]

    bucket.put("ppo/progress.csv", progress(3))
    bucket.put("ppo/config.yaml", b"total_timesteps: 300\n")
    bucket.put("ppo/words.txt", b"no training here\n")
    assert (essence(run()), len(fetched)) == (essence(run()), 3)
    assert not fetched
    bucket.put("ppo/progress.csv", progress(4))
    assert (len(run().metrics[REWARD]), fetched) == (4, {"progress.csv"})


def test_a_file_that_is_rewritten_over_ssh_with_its_size_and_time_is_read_again(box):
    for reward in (111, 999):
        box.put("ppo/progress.csv", f"step,reward\n1,0\n2,{reward}\n".encode())
        os.utime(box.runs / "ppo/progress.csv", (1.7e9, 1.7e9))
        (run,) = read_once([box.url], load_settings().reading()).runs
        assert run.metrics["reward"].value[-1] == reward

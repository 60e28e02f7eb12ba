"""Real processes, and a stand-in for nvidia-ml-py."""

import os
import signal
import sys
from types import SimpleNamespace

import pytest

from rltui.cli.main import main
from rltui.host import gpus
from tests.helpers import shown, until

OF_THE_HOST = 5_000_000  # above any pid that Linux gives out
BUSY, HELD = "utilisation_percent", "memory_bytes"


class Driver:
    """Each argument holds the pids on one GPU, or is None where they cannot be listed."""

    def __init__(self, *users, sampled=None):
        self.users, self.sampled = users, sampled

    def nvmlInit(self):
        pass

    def nvmlDeviceGetCount(self):
        return len(self.users)

    def nvmlDeviceGetHandleByIndex(self, index):
        return index

    def nvmlDeviceGetName(self, handle):
        return b"Card %d" % handle

    def nvmlDeviceGetComputeRunningProcesses(self, handle):
        return [SimpleNamespace(pid=pid, usedGpuMemory=10**9) for pid in self.users[handle]]

    def nvmlDeviceGetUtilizationRates(self, handle):
        return SimpleNamespace(gpu=71)

    def nvmlDeviceGetMemoryInfo(self, handle):
        return SimpleNamespace(used=9 * 10**9)

    def nvmlDeviceGetProcessUtilization(self, handle, since):
        return [SimpleNamespace(pid=pid, smUtil=30) for pid in self.sampled or self.users[handle]]


class Sliced(Driver):
    """One GPU under MIG, whose only slice has the handle 1."""

    def nvmlDeviceGetCount(self):
        return 1

    def nvmlDeviceGetMaxMigDeviceCount(self, handle):
        return 1

    def nvmlDeviceGetMigDeviceHandleByIndex(self, handle, index):
        return 1

    def nvmlDeviceGetUtilizationRates(self, handle):
        raise RuntimeError("not supported")


@pytest.fixture
def install(monkeypatch):
    for name in ("CUDA_VISIBLE_DEVICES", "LOCAL_RANK"):
        monkeypatch.delenv(name, raising=False)
    gpus.library.cache_clear()
    yield lambda library: monkeypatch.setitem(sys.modules, "pynvml", library)
    gpus.library.cache_clear()


def process_of(capsys, folder):
    return shown(capsys, "ls", "--json", folder)[0]["process"]


@pytest.mark.parametrize(("strangers", "busy"), [((), 71), ((1,), 60)])
def test_children_count_and_their_shared_memory_counts_once(start, tmp_path, install, capsys, strangers, busy):
    trainer = start()
    fork = "pid = os.fork(); pid or globals().update(c=b'y' * 10**8) or open(f'child.{os.getpid()}', 'w')"
    trainer.do(f"b = b'x' * 10**8; {fork}; pid or time.sleep(60)")
    child = int(until(lambda: list(tmp_path.glob("child.*")))[0].suffix[1:])
    install(Driver([1], [trainer.pid, child, *strangers]))
    process = process_of(capsys, tmp_path)
    os.kill(child, signal.SIGKILL)
    assert 2 * 10**8 < process["memory_bytes"] < 3 * 10**8
    assert process["gpus"] == [{"index": 1, "name": "Card 1", BUSY: busy, HELD: 2 * 10**9, "whole_gpu": []}]


def test_the_ranks_of_one_training_count_together(start, tmp_path, install, capsys, monkeypatch):
    pids = []
    for number, (rank, port) in enumerate([("0", "1"), ("1", "1"), ("1", "2")]):
        monkeypatch.setenv("LOCAL_RANK", rank)
        monkeypatch.setenv("MASTER_PORT", port)
        pids.append([start("--folder", f"r{number}").pid])
    install(Driver(*pids))
    assert [gpu["index"] for gpu in process_of(capsys, tmp_path / "r0")["gpus"]] == [0, 1]


@pytest.mark.parametrize(
    ("driver", "figures", "words"),
    [
        (lambda pid: Driver([OF_THE_HOST]), (71, 9e9, [BUSY, HELD]), "GPU 0 (whole GPU: 71% 9.0 GB)"),
        (lambda pid: Driver([]), (71, 9e9, [BUSY, HELD]), "GPU 0 (whole GPU: 71% 9.0 GB)"),
        (lambda pid: Driver(None), (71, 9e9, [BUSY, HELD]), "GPU 0 (whole GPU: 71% 9.0 GB)"),
        (lambda pid: Driver([pid, 1], sampled=[OF_THE_HOST]), (71, 1e9, [BUSY]), "GPU 0 1.0 GB (whole GPU: 71%)"),
        (lambda pid: Sliced(None, [pid]), (None, 1e9, []), "GPU 0 1.0 GB\n"),
    ],
    ids=["container", "hidden pids", "old driver", "samples under other pids", "MIG"],
)
def test_where_its_share_cannot_be_told(start, tmp_path, install, capsys, driver, figures, words):
    install(driver(start().pid))
    (gpu,) = process_of(capsys, tmp_path)["gpus"]
    assert (gpu[BUSY], gpu[HELD], gpu["whole_gpu"]) == figures
    assert main(["show", str(tmp_path)]) == 0
    assert words in capsys.readouterr().out


@pytest.mark.parametrize(("visible", "indices"), [("1", [1]), ("", []), ("0,2", [0])])
def test_a_gpu_that_it_cannot_be_using_is_left_out(start, tmp_path, install, capsys, monkeypatch, visible, indices):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    start()
    install(Driver(None, [OF_THE_HOST], [1]))
    assert [gpu["index"] for gpu in process_of(capsys, tmp_path)["gpus"]] == indices


@pytest.mark.parametrize("library", [None, SimpleNamespace(nvmlInit=lambda: 1 / 0)])
def test_with_no_library_or_no_driver_nothing_shows(start, tmp_path, install, capsys, library):
    start()
    install(library)
    assert main(["show", str(tmp_path)]) == 0
    out, errors = capsys.readouterr()
    assert "RAM" in out and "GPU" not in out and not errors

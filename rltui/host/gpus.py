"""What processes use of NVIDIA's GPUs, through nvidia-ml-py. Without the library or a driver there are none."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import psutil

from rltui.model import Gpu
from rltui.model.process import MEMORY, UTILISATION

_RECENT = 5.0  # seconds of the driver's own samples that count as now


@cache
def library() -> Any:
    try:
        import pynvml

        pynvml.nvmlInit()
    except Exception:  # its errors are its own classes, and a library that does not match the driver raises others
        return None
    return pynvml


class Device:
    """One reading of one GPU, for any number of trainings."""

    def __init__(self, index: int) -> None:
        self.index = index
        self._handle = _ask("GetHandleByIndex", index)
        listings = [_users(handle) for handle in self._slices() or [self._handle]]
        self._listed = None not in listings
        self._memory: dict[int, int | None] = {}
        for listing in listings:
            self._memory.update(listing or {})
        rates = _ask("GetUtilizationRates", self._handle)
        self._busy: int | None = rates.gpu if rates else None

    def _slices(self) -> list[Any]:
        """Under MIG, only an administrator may list the processes of the whole GPU."""
        count = _ask("GetMaxMigDeviceCount", self._handle) or 0
        handles = (_ask("GetMigDeviceHandleByIndex", self._handle, index) for index in range(count))
        return [handle for handle in handles if handle is not None]

    @property
    def hides_users(self) -> bool:
        """An old driver cannot list them. In a container they have the host's pids, or are left out."""
        if not self._memory:
            return not self._listed or bool(self._busy)
        return not all(map(psutil.pid_exists, self._memory))

    def used_by(self, pids: Collection[int]) -> Gpu | None:
        if not (sizes := [size for pid, size in self._memory.items() if pid in pids]):
            return None
        busy = self._busy if len(sizes) == len(self._memory) else self._share(pids)
        memory = None if None in sizes else sum(filter(None, sizes))
        return self._gpu(busy, memory)

    def whole(self) -> Gpu:
        return self._gpu(None, None)

    def _gpu(self, busy: int | None, memory: int | None) -> Gpu:
        """The whole GPU's figure stands in for each of the training's that is not known."""
        whole = []
        if busy is None and self._busy is not None:
            busy = self._busy
            whole.append(UTILISATION)
        if memory is None and (info := _ask("GetMemoryInfo", self._handle)):
            memory = info.used
            whole.append(MEMORY)
        name = _ask("GetName", self._handle)
        name = name.decode(errors="replace") if isinstance(name, bytes) else name
        return Gpu(self.index, name, busy, memory, tuple(whole))

    def _share(self, pids: Collection[int]) -> int | None:
        """No sample is not 0 %: some drivers file their samples under other pids than those they list."""
        samples = _ask("GetProcessUtilization", self._handle, int((time.time() - _RECENT) * 1e6)) or ()
        own = {one.pid: one.smUtil for one in samples if one.pid in pids}
        return min(100, int(sum(own.values()))) if own else None


def _ask(question: str, *arguments: Any) -> Any:
    """Each call may be unsupported by itself: under MIG, in WSL, or on a GPU that has fallen off the bus."""
    try:
        return getattr(library(), f"nvmlDevice{question}")(*arguments)
    except Exception:
        return None


def _users(handle: Any) -> dict[int, int | None] | None:
    """The memory of each process; None where the driver does not list them."""
    if (computing := _ask("GetComputeRunningProcesses", handle)) is None:
        return None
    drawing = _ask("GetGraphicsRunningProcesses", handle) or ()
    return {user.pid: user.usedGpuMemory for user in (*drawing, *computing)}


def devices() -> list[Device]:
    return [Device(index) for index in range(_ask("GetCount") or 0)]


def gpus_of(pids: Collection[int], visible: str | None, found: Sequence[Device]) -> tuple[Gpu, ...]:
    """The GPUs that list these processes, or else those that may hide them. `visible` is CUDA_VISIBLE_DEVICES."""
    if own := tuple(filter(None, (device.used_by(pids) for device in found))):
        return own
    return tuple(device.whole() for device in found if device.hides_users and _may_use(device.index, visible))


def _may_use(index: int, visible: str | None) -> bool:
    """A GPU that is given by its UUID may be any."""
    if visible is None or visible.startswith(("GPU-", "MIG-")):
        return True
    return str(index) in visible.replace(" ", "").split(",")

"""Whether a process on this machine has a file open for writing. Only Linux tells, and only of the user's own."""

from __future__ import annotations

import os
import stat
from collections.abc import Hashable
from contextlib import suppress
from functools import lru_cache
from glob import glob
from typing import cast

from rltui.storage.store import Store

_KEPT = 2.0  # seconds for which one look at all processes serves every file of a store


def being_written(store: Store, path: str, now: float) -> bool:
    return store.local and os.path.realpath(path) in _open_for_writing(cast(Hashable, store), now // _KEPT)


@lru_cache(maxsize=1)
def _open_for_writing(store: Hashable, period: float) -> frozenset[str]:
    """The arguments only say when to look again. No link is followed, since it may lead to a dead mount."""
    paths = set()
    for link in glob("/proc/[0-9]*/fd/*"):
        with suppress(OSError):
            if os.lstat(link).st_mode & stat.S_IWUSR:  # a descriptor's link has the mode that it was opened with
                paths.add(os.readlink(link))
    return frozenset(paths)

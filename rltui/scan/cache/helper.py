"""What runs in a helper's process. `helpers.py` starts it."""

from __future__ import annotations

import gc
import json
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from rltui.formats.custom import define
from rltui.formats.registry import BUILT_IN, installed
from rltui.scan.cache.files import CachedFile
from rltui.scan.cache.folder import CacheFolder
from rltui.scan.cache.parsed import ParsedFiles
from rltui.scan.scanner import BULK_SLICE
from rltui.storage.store import LocalStore


def serve() -> None:
    gc.freeze()
    gc.enable()
    path, cap, writers, own_formats, edition, paths = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    formats = (*(define(name, json.loads(entry)) for name, entry in own_formats.items()), *installed()[0], *BUILT_IN)
    folder, store = CacheFolder(Path(path), cap), LocalStore()
    folder.writers = writers
    cache = ParsedFiles(folder, formats, local=True)
    for path in paths if cache.edition == edition else ():
        with suppress(OSError):
            file = CachedFile(store, path, formats, store.stat(path), time.time(), True, cache)
            while file.behind and folder.takes_more:
                file.advance(time.time(), BULK_SLICE)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)

"""The checkpoints of each folder, known from its listing. None is opened."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from contextlib import suppress

from rltui.frameworks.catalogue import is_checkpoint
from rltui.storage.store import Entry, Store


class CheckpointFolders:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.folders: dict[str, dict[str, float]] = {}  # when each was written, by name
        self.changed: set[str] = set()  # folders, for the caller to clear

    def take(self, folder: str, entries: Mapping[str, Entry]) -> None:
        """Each is looked at anew, since a later launch writes over the files of an earlier one."""
        written = {}
        for name, entry in entries.items():
            if entry.kind != "other" and is_checkpoint(path := posixpath.join(folder, name)):
                with suppress(FileNotFoundError, PermissionError):
                    written[name] = (entry.info or self._store.stat(path)).mtime
        if written != self.folders.get(folder, {}):
            self.changed.add(folder)
            self.folders.pop(folder, None)
            if written:
                self.folders[folder] = written

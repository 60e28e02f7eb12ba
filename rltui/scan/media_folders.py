"""The videos and tables of each folder, known from its listing. They are neither opened nor polled one by one."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from rltui.formats.media import loose
from rltui.model.media import MediaKind
from rltui.storage.store import Entry, Store

_SNIFFED = 3  # files of a folder that are opened at most, to tell completions from metrics


class MediaListing:
    """The media files of one folder. `streams` has their names and steps, by kind, name of the stream and unit."""

    def __init__(self, files: dict[str, loose.LooseFile]) -> None:
        self.files = files
        streams: defaultdict[tuple[MediaKind, str, str], list[str]] = defaultdict(list)
        for name in sorted(files):
            streams[files[name][:3]].append(name)
        self.streams = {key: (names, [files[name].step for name in names]) for key, names in streams.items()}


class MediaFolders:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.folders: dict[str, MediaListing] = {}
        self.changed: set[str] = set()  # folders, for the caller to clear
        self.undecided: set[str] = set()  # folders whose numbered JSON lines are still empty
        self._samples: dict[str, bool] = {}  # by folder: whether those are completions

    def take(self, folder: str, entries: Mapping[str, Entry]) -> Mapping[str, loose.LooseFile]:
        """The entries of a new listing that are media."""
        known = self.folders[folder].files if folder in self.folders else {}
        files = {
            name: file
            for name, entry in entries.items()
            if entry.kind == "file" and (file := known.get(name) or loose.by_name(name))
        }
        self.undecided.discard(folder)
        if not (doubtful := [name for name in files if loose.is_ambiguous(name)]):
            self._samples.pop(folder, None)
        elif not self._are_samples(folder, doubtful):
            files = {name: file for name, file in files.items() if not loose.is_ambiguous(name)}
        if files.keys() != known.keys():
            self.changed.add(folder)
            self.folders.pop(folder, None)
            if files:
                self.folders[folder] = MediaListing(files)
        return files

    def holds(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        return folder in self.folders and name in self.folders[folder].files

    def _are_samples(self, folder: str, names: list[str]) -> bool:
        if folder not in self._samples:
            verdicts = set()
            for name in sorted(names, key=len)[:_SNIFFED]:
                with suppress(FileNotFoundError, PermissionError):
                    verdicts.add(loose.is_sample(self._store.read(posixpath.join(folder, name), 0, loose.SNIFF_BYTES)))
            if verdicts <= {None}:
                self.undecided.add(folder)
                return False
            self._samples[folder] = True in verdicts
        return self._samples[folder]

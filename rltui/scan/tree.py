"""The folders and files under one given path, kept up to date without walking them all again."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from rltui.formats.base import Claim, Format, Probe, Role
from rltui.formats.registry import Claimed, first_claim
from rltui.model import limits
from rltui.model.choice import Overrides
from rltui.scan import skip
from rltui.scan.cache.files import ParsedFiles
from rltui.scan.cache.folder import CacheFolder
from rltui.scan.cache.helpers import HelpedFiles
from rltui.scan.checkpoint_folders import CheckpointFolders
from rltui.scan.follow import FollowedFile
from rltui.scan.follow_database import FollowedDatabase
from rltui.scan.followed import Followed, Setup
from rltui.scan.media_folders import MediaFolders
from rltui.scan.parquet_exports import exports_among
from rltui.storage.store import Entry, Info, Store

_RACY = 2.0  # seconds; a folder listed this soon after a change may change again without its time showing it


@dataclass
class Folder:
    linked: bool  # reached through a link, where no event comes from
    info: Info | None = None
    changed_at: float = 0.0
    listed_at: float = 0.0
    names: set[str] = field(default_factory=set)  # of the entries that are followed
    results: dict[str, str] = field(default_factory=dict)  # why each file that is named like results is not followed
    samples: dict[str, str] = field(default_factory=dict)  # the one that is read of each series of saved models
    exports: dict[str, bool] = field(default_factory=dict)  # whether rltui wrote a Parquet file of a doubtful name
    has_folders: bool = False
    misses: Counter[str | None] = field(default_factory=Counter)  # by family of names; negative once one is claimed
    fault: str | None = None
    only_videos: bool = False  # no file at or below it is taken for a log

    def reads(self, name: str, claim: Claim, siblings: Collection[str]) -> bool:
        """The checkpoints of one series all have the same settings, and there may be thousands."""
        if claim.role is not Role.SAVED or not claim.kin:
            return True
        if self.samples.get(claim.kin) not in siblings:
            self.samples[claim.kin] = name
        return self.samples[claim.kin] == name


class Tree:
    def __init__(
        self,
        store: Store,
        top: str,
        only: str | None,
        formats: Sequence[Format],
        once: bool,
        cache: CacheFolder | None,
        overrides: Callable[[str], Overrides] = lambda path: Overrides(),
    ) -> None:
        self.store, self.top, self.only = store, top, only  # `only` is the one file that was asked for
        self.folders: dict[str, Folder] = {top: Folder(linked=False)}
        self.files: dict[str, Followed] = {}
        self.linked: set[str] = set()  # files
        self.media_folders = MediaFolders(store)
        self.checkpoint_folders = CheckpointFolders(store)
        self._setup, self._cache = Setup(store, formats, once, None, overrides), cache
        self._real: dict[Hashable, str] = {}
        self.use(formats)

    def use(self, formats: Sequence[Format]) -> None:
        """Forget all that was found, and read by these formats from now on."""
        self.drop(self.top)
        parsed: ParsedFiles | None = None
        if cache := self._cache:
            local = self.store.local
            helped = self._setup.once and local  # a screen shows its first runs at once, and leaves the cores alone
            parsed = HelpedFiles(cache, formats) if helped else ParsedFiles(cache, formats, local)
        self._setup = self._setup._replace(formats=formats, cache=parsed)

    def look(self, path: str, now: float, force: bool) -> list[tuple[str, Entry]]:
        """Drop what has gone from a folder, and return what is new in it."""
        folder = self.folders[path]
        info = self.store.stat(path)
        if info.kind != "folder":
            raise NotADirectoryError(path)
        settled = self.store.folder_times and folder.listed_at - folder.changed_at > _RACY
        if info == folder.info and settled and not (force or folder.fault or path in self.media_folders.undecided):
            return []
        entries = {entry.name: entry for entry in self.store.list(path)}
        if skip.contents_reason(entries) and path != self.top:
            entries = {}
        folder.exports = {} if self.only else exports_among(self.store, path, entries, folder.exports)
        entries = {name: entry for name, entry in entries.items() if not folder.exports.get(name)}
        media = {} if self.only else self.media_folders.take(path, entries)
        self.checkpoint_folders.take(path, {} if self.only else entries)
        for name in [name for name in folder.names if name not in entries or name in media]:
            self.drop(posixpath.join(path, name))
        new = [
            entry
            for name, entry in sorted(entries.items())
            if name not in folder.names and name not in media and not self._reason(path, entry, entries)
        ]
        folder.results = {} if self.only else dict(self._results_in(path, entries))
        if folder.info is None:
            folder.changed_at = min(info.mtime, now) if self.store.folder_times else now
        elif info != folder.info or path in self.media_folders.changed or any(entry.kind == "folder" for entry in new):
            folder.changed_at = now
        folder.info, folder.listed_at, folder.fault = info, now, None
        self._real.setdefault(info.identity, path)
        return [(posixpath.join(path, entry.name), entry) for entry in new]

    def add(self, path: str, entry: Entry, now: float) -> bool:
        """Begin to follow a new entry, unless it is one that is followed already by another path."""
        parent = self.folders.get(posixpath.dirname(path))
        if parent is None or entry.name in parent.names or self.in_data_set(path):
            return False
        info = entry.info or self.store.stat(path)
        if info.kind == "other" or self._twin(path, info):
            return False
        self._real[info.identity] = path
        parent.names.add(entry.name)
        if info.kind == "folder":
            only_videos = parent.only_videos or entry.name in skip.VIDEO_FOLDERS
            self.folders[path], parent.has_folders = Folder(parent.linked or entry.link, only_videos=only_videos), True
            return True
        follower = FollowedDatabase if skip.is_database(path) else FollowedFile
        self.files[path] = file = follower(self._setup, path, info, now)
        if skip.file_reason(path) and entry.name != self.only:
            claimed = self._marker(path)
            file.marker = claimed if claimed and claimed[1].unread else None
        if parent.linked or entry.link:
            self.linked.add(path)
        return True

    def drop(self, path: str) -> None:
        folder, file = self.folders.get(path), self.files.pop(path, None)
        for name in list(folder.names) if folder else ():
            self.drop(posixpath.join(path, name))
        if (info := folder.info if folder else file.info if file else None) and self._real.get(info.identity) == path:
            del self._real[info.identity]
        self.linked.discard(path)
        if folder:
            self.drop_listing(path)
        if path == self.top and folder:
            folder.info = None
            return
        self.folders.pop(path, None)
        if parent := self.folders.get(posixpath.dirname(path)):
            parent.names.discard(posixpath.basename(path))
            parent.info = None if parent.info is None else parent.info._replace(version=None)  # list it again

    def drop_listing(self, path: str) -> None:
        """Forget the folder's media and checkpoints, which are not followed one by one."""
        self.media_folders.take(path, {})
        self.checkpoint_folders.take(path, {})

    def list_again(self, path: str) -> None:
        """At its next poll, whatever its time says."""
        if folder := self.folders.get(path):
            folder.listed_at = folder.changed_at

    def identify(self, file: Followed, info: Info) -> None:
        """Keep track of which real file a path leads to."""
        if info.identity != file.info.identity:
            if self._real.get(file.info.identity) == file.path:
                del self._real[file.info.identity]
            self._real[info.identity] = file.path

    def note_first_look(self, file: Followed) -> None:
        folder, name = posixpath.split(file.path)
        misses, family = self.folders[folder].misses, skip.family(name)
        misses[family] = (
            -1 if file.content or misses[family] < 0 or not family or not file.info.size else misses[family] + 1
        )

    def in_data_set(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        misses = self.folders[folder].misses
        return bool(misses) and misses[skip.family(name)] >= limits.LIKE_NAMED

    def data_sets(self) -> Iterator[tuple[str, str]]:
        """Each folder whose like-named files are no longer looked at, with a warning, since one may be a log."""
        for path, folder in self.folders.items():
            for family, misses in folder.misses.items():
                if misses >= limits.LIKE_NAMED:
                    found = f"none of the first {limits.LIKE_NAMED:,} files named like {family} is a log"
                    yield path, f"{found}, so any others are not read; name a file to have it read"

    def unread_results(self) -> Iterator[tuple[str, str]]:
        """Each file that is named like results and is no log, with the reason."""
        for path, folder in self.folders.items():
            yield from ((posixpath.join(path, name), why) for name, why in folder.results.items())
        for path, file in self.files.items():
            declined = file.loaded and file.info.size and not (file.content or file.fault)
            if declined and not self.only and skip.looks_like_results(posixpath.basename(path)):
                yield path, file.why_not
            elif declined and not self.only and (reason := self._why_stranded(path)):
                yield path, reason

    def _results_in(self, folder: str, entries: dict[str, Entry]) -> Iterator[tuple[str, str]]:
        for name, entry in entries.items():
            if entry.kind == "file" and (skip.looks_like_results(name) or skip.is_array_among_results(folder, name)):
                why = self._reason(folder, entry, entries)
                if why and not skip.in_replay_buffer(name, entries):
                    yield name, why

    def _why_stranded(self, path: str) -> str | None:
        above = self.folders.get(posixpath.dirname(posixpath.dirname(path)))
        reasons = (format.stranded(path, above.names) for format in self._setup.formats) if above else ()
        return next(filter(None, reasons), None)

    def passed_over(self) -> Iterator[tuple[str, str]]:
        """Each entry that is not followed, and why. Not remembered, since a tree can hold millions."""
        for path, folder in list(self.folders.items()):
            try:
                entries = {entry.name: entry for entry in self.store.list(path)}
            except OSError:
                continue
            if (reason := skip.contents_reason(entries)) and path != self.top:
                yield path, reason
                continue
            for name, entry in entries.items():
                inner = posixpath.join(path, name)
                if name in folder.names or self.only or self.media_folders.holds(inner):
                    continue
                other = "one of a data set" if self.in_data_set(inner) else "the same as another path, which is read"
                yield inner, self._reason(path, entry, entries) or other

    def _reason(self, folder: str, entry: Entry, siblings: dict[str, Entry]) -> str | None:
        path = posixpath.join(folder, entry.name)
        if entry.kind == "other":
            return "not a regular file: a pipe, socket, device or broken link"
        if self.only:
            beside = entry.kind == "file" and skip.suffix(entry.name) in ("json", "yaml", "yml")
            return None if entry.name == self.only or beside else "not asked for"
        if entry.kind == "folder":
            return skip.folder_reason(path, siblings)
        if self.folders[folder].exports.get(entry.name):
            return "an export of rltui"
        reason = skip.file_reason(path)
        if self.folders[folder].only_videos:
            return reason or "in a folder of videos"
        if reason and reason not in ("media", "source code") and (marker := self._marker(path)):
            if not self.folders[folder].reads(entry.name, marker[1], siblings):
                return reason
            return "part of a replay buffer" if skip.in_replay_buffer(entry.name, siblings) else None
        return reason

    def _marker(self, path: str) -> Claimed | None:
        probe = Probe(tuple(path.strip("/").split("/")), lambda: b"")
        return first_claim((format, format.marker(probe)) for format in self._setup.formats)

    def _twin(self, path: str, info: Info) -> bool:
        other = self._real.get(info.identity)
        if other is None or other == path:
            return False
        try:
            if self.store.stat(other).identity == info.identity:
                return True
        except (FileNotFoundError, NotADirectoryError):
            self.drop(other)  # it has moved here
        return False

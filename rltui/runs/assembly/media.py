"""The media of each run under one root: which run a stream belongs to, and reading one item when it is asked for."""

from __future__ import annotations

import math
import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from rltui.formats.media import RECORD_CODECS, loose
from rltui.formats.media.contents import too_many_bytes
from rltui.frameworks.catalogue import DUMP_FOLDERS
from rltui.model import Recording, Run, limits
from rltui.model.media import (
    MEDIA_KINDS,
    MediaContent,
    MediaError,
    MediaIndex,
    MediaKey,
    MediaPlace,
    MediaSpan,
    MediaStream,
)
from rltui.model.secrets import masked_text
from rltui.runs.assembly.owners import Owners
from rltui.runs.grouping import Part, Place, Plan
from rltui.scan.stream import GzipStream
from rltui.scan.tree import Tree
from rltui.storage.store import Store, real_path

_PIECE = 2 * limits.MIB  # from another machine at once, so that the runs on the same connection stay live


class Fetcher:
    def __init__(self, store: Store) -> None:
        self._store = store

    def load(self, place: MediaPlace) -> MediaContent:
        with _faults():
            if place.key is None:
                content = loose.decode(place.path, _whole(self._store, place.path))
            else:
                content = RECORD_CODECS[place.key.codec](_Log(self._store, place.path), place.key, place.offset)
        return masked_text(content) if isinstance(content, str) else content

    def version(self, place: MediaPlace) -> Hashable:
        with _faults():
            return self._store.stat(place.path)


class _Log:
    """A decoder's reach: one log, and the files below its folder."""

    def __init__(self, store: Store, path: str) -> None:
        self._store, self._path = store, path

    def read(self, offset: int, size: int) -> bytes:
        if not self._path.endswith(".gz"):
            return _range(self._store, self._path, offset, size)
        stream, end, pieces = GzipStream(self._store, self._path), self._store.stat(self._path).size, []
        while stream.position < offset + size and stream.more(end):
            start, data = stream.position, stream.read(_PIECE, end)
            pieces.append(data[max(offset - start, 0) : offset + size - start])
        return b"".join(pieces)

    def beside(self, path: str, folder: str) -> bytes:
        home = posixpath.dirname(self._path)
        whole = posixpath.join(home, folder, path)
        plain = not path.startswith("/") and ".." not in path.split("/") and path.isprintable()
        if not plain or not real_path(self._store, whole).startswith(real_path(self._store, home).rstrip("/") + "/"):
            raise MediaError(f"not read: {path[: limits.NAME]} lies outside the run")
        return _whole(self._store, whole)


def _whole(store: Store, path: str) -> bytes:
    info = store.stat(path)
    if info.kind != "file":
        raise MediaError("not a regular file")
    if info.size > limits.MEDIA_BYTES:
        raise too_many_bytes()
    return _range(store, path, 0, info.size)


def _range(store: Store, path: str, offset: int, size: int) -> bytes:
    pieces: list[bytes] = []
    while size > 0:
        wanted = size if store.local else min(size, _PIECE)
        pieces.append(store.read(path, offset, wanted))
        offset, size = offset + wanted, size - wanted if len(pieces[-1]) == wanted else 0
    return b"".join(pieces)


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise MediaError("its file is not there") from None
    except OSError as error:
        raise MediaError(f"cannot be read: {error.strerror or error}") from None
    except (limits.LimitError, EOFError) as error:
        raise MediaError(str(error)) from None


class Library:
    def __init__(self, store: Store) -> None:
        """`store` is not the guarded one, which watches over the reading thread alone."""
        self._fetcher = Fetcher(store)
        self._owners: dict[str, Place] = {}  # by folder
        self._owned: dict[Place, dict[str, Place]] = {}  # by run: its folders, and the way to each
        self._stated: dict[Place, tuple[str, ...]] = {}

    def update(self, tree: Tree, plans: Iterator[Plan], stale: Collection[Place], regrouped: bool) -> set[Place]:
        """Give the folders to the runs. Returns the runs whose folders have changed."""
        media_folders = tree.media_folders
        changed, media_folders.changed = media_folders.changed, set()
        if not media_folders.folders and not self._owned:
            return set()
        planned = {plan.place: plan for plan in plans}
        stated = {place: paths for place, paths in self._stated.items() if place in planned and place not in stale}
        for place in planned.keys() if changed or regrouped else planned.keys() & stale:
            if paths := _dump_folders(tree, planned[place]):
                stated[place] = paths
        if not (changed or regrouped or stated != self._stated):
            return set()
        self._stated, before, self._owned, self._owners = stated, self._owned, {}, {}
        owners = Owners({place: plan.home for place, plan in planned.items()}, stated)
        for folder in sorted(media_folders.folders):
            if found := owners.of(tuple(filter(None, folder.removeprefix(tree.top).split("/")))):
                self._owners[folder] = found[0]
                self._owned.setdefault(found[0], {})[folder] = found[1]
        moved = {place for place in (*before, *self._owned) if before.get(place) != self._owned.get(place)}
        return moved | {self._owners[folder] for folder in changed & self._owners.keys()}

    def with_media(self, run: Run, tree: Tree, plan: Plan | None, parts: Sequence[Part]) -> Run:
        """The run with its media. One that shares its plan with others is given none, and gets no folder."""
        logs = [part for part in parts if part.recording.media]
        if not logs and not (plan and plan.place in self._owned):
            return run
        found = [*(self._of_folders(tree, plan) if plan else ()), *self._of_logs(run, logs)]
        streams: dict[str, MediaStream] = {}
        for name, source, stream in sorted(found, key=lambda one: (MEDIA_KINDS.index(one[2].kind), one[0])):
            choices = (name, f"{name} ({source})", f"{name} ({stream.kind})", f"{name} ({len(streams)})")
            streams[next(choice for choice in choices if choice not in streams)] = stream
        return replace(run, media=streams)

    def files(self, tree: Tree) -> Iterator[tuple[str, str, Place | None]]:
        """Each file that is an item, its kind, and its run."""
        for folder, listing in tree.media_folders.folders.items():
            for name, file in listing.files.items():
                yield posixpath.join(folder, name), file.kind, self._owners.get(folder)

    def _of_folders(self, tree: Tree, plan: Plan) -> Iterator[tuple[str, str, MediaStream]]:
        for folder, way in self._owned.get(plan.place, {}).items():
            inside = folder == "/".join((tree.top.rstrip("/"), *plan.home, *way))
            way = tuple(name for name in way if inside or name not in plan.place) or way
            for (kind, name, unit), (names, steps) in tree.media_folders.folders[folder].streams.items():
                if inside or not math.isnan(steps[0]):  # beside the run, one with no number may be anything
                    full = "/".join(filter(None, (*way, name))) or ("completions" if kind == "table" else "videos")
                    span = MediaSpan(len(names), steps, partial(_file, folder, names), self._fetcher)
                    yield full, "files", MediaStream(kind, unit, (span,))

    def _of_logs(self, run: Run, logs: Sequence[Part]) -> Iterator[tuple[str, str, MediaStream]]:
        """The files of one format, such as those of a resumed training, make one stream of each name."""
        spans: defaultdict[tuple[str, str, MediaKey], list[MediaSpan]] = defaultdict(list)
        units: dict[str, str] = {}
        for part in logs:
            units.setdefault(part.format.name, _unit(run, part.recording))
            for key, index in part.recording.media.items():
                place = partial(_record, part.path, key, index)
                span = MediaSpan(len(index.offsets), index.steps, place, self._fetcher)
                spans[part.format.name, part.claim.scope, key].append(span)
        scopes = Counter((format, key) for format, _, key in spans)
        for (format, scope, key), found in spans.items():
            name = f"{scope}/{key.name}" if scope and scopes[format, key] > 1 else key.name
            yield name, format, MediaStream(key.kind, key.unit or units[format], tuple(found))


def _file(folder: str, names: list[str], at: int) -> MediaPlace:
    return MediaPlace(posixpath.join(folder, names[at]))


def _record(path: str, key: MediaKey, index: MediaIndex, at: int) -> MediaPlace:
    return MediaPlace(path, key, index.offsets[at])


def _unit(run: Run, recording: Recording) -> str:
    """Media count their steps as the file's metrics do."""
    for name in (run.primary or "", *recording.columns):
        if (column := recording.columns.get(name)) and column.unit == recording.unit and name in run.metrics:
            return run.metrics[name].unit
    return recording.unit


def _dump_folders(tree: Tree, plan: Plan) -> tuple[str, ...]:
    files = (tree.files.get("/".join((tree.top.rstrip("/"), *file.place))) for file in plan.files)
    configs = [file.content.recording.config for file in files if file and file.content]
    return tuple(path for config in configs for key in DUMP_FOLDERS if isinstance(path := config.get(key), str))

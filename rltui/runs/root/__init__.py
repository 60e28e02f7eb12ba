"""The runs under one path that the user gave: its files are grouped, cut and assembled as they change."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from rltui.formats.base import Format, Role
from rltui.formats.registry import BUILT_IN, installed
from rltui.memo import Memo
from rltui.model import Origin, Overrides, Recording, Run
from rltui.runs.assembly.assemble import Assembler, launch_of
from rltui.runs.assembly.checkpoints import Checkpoints, with_checkpoints
from rltui.runs.assembly.media import Library
from rltui.runs.assembly.saved_code import code_of
from rltui.runs.assembly.saved_models import ModelFile, ModelFiles
from rltui.runs.cutting.launches import LaunchFiles, cut
from rltui.runs.grouping import Claimed, Link, Part, Place, Plan, adopt, group
from rltui.runs.root.addresses import Addresses
from rltui.runs.snapshot import Options
from rltui.scan.evidence import OldPlaces
from rltui.scan.followed import Followed
from rltui.scan.nearest_file import NearestFile
from rltui.scan.scanner import Scanner
from rltui.scan.tree import Tree
from rltui.storage.guard import GuardedStore
from rltui.storage.store import LocalStore, Store
from rltui.threads import failure


@dataclass
class Planned:
    """One plan's files, and the runs that they give."""

    plan: Plan
    paths: list[str]
    assemblers: dict[tuple[str, str], Assembler]  # by a launch's label and the end of its key
    built: Memo[Run] = field(default_factory=Memo)
    runs: list[Run] = field(default_factory=list)


class Root:
    def __init__(
        self,
        typed_path: str,
        options: Options,
        once: bool,
        store: Store | None = None,
        hosts: dict[str, Store] | None = None,
    ) -> None:
        """Touches no file. A URL that cannot be served raises ValueError. Roots with the same `hosts` share them."""
        self.typed_path = typed_path.rstrip("/") or typed_path
        self.options, self.once = options, once
        if "://" in typed_path:
            from rltui.storage.remote import open_remote

            store, self.path = open_remote(typed_path, hosts)
        else:
            self.path = os.path.abspath(typed_path)
        self.store = GuardedStore(store or LocalStore())
        self.library = Library(store or LocalStore())
        self._checkpoints = Checkpoints()
        self.scanner: Scanner | None = None
        self.planned: dict[Place, Planned] = {}
        self.runs: dict[str, Run] = {}  # by key, as of the last `refresh`
        self._models = ModelFiles()
        self.model_files: dict[str, ModelFile] = {}
        self._real: dict[str, str] = {}  # of the files that are reached through links
        self._files: dict[str, tuple[str, ...]] = {}  # by run key
        self._links: Mapping[str, Link] = {}
        self._relinked = False
        self._splits: frozenset[str] = frozenset()
        self.adopted: set[str] = set()  # consoles that are no runs of their own, because a run's process wrote them
        self._claims: dict[str, Claimed] = {}
        self._places: dict[str, list[Place]] = {}  # file -> the plans that it is in

    def open(self) -> Scanner:
        """Raises OSError if the path is not there."""
        if self.scanner is None:
            kind = self.store.stat(self.path).kind
            if kind == "other":
                raise OSError("not a file or a folder")
            top, only = (self.path, None) if kind == "folder" else posixpath.split(self.path)
            key = os.path.realpath(self.path) if self.store.local else self.typed_path
            self._look_at = OldPlaces(self.store.unguarded, self.path, key).evidence_at
            host = "/".join(self.typed_path.split("/")[:3]) if "://" in self.typed_path else ""
            self.project_file = NearestFile(self.store, top, host)
            self.addresses = Addresses(self.path, self.typed_path, key, top, bool(only), self.project_file)
            tree = Tree(self.store, top, only, self._formats(), self.once, self.options.cache, self._overrides_of_file)
            self.scanner = Scanner(tree, self.once)
        return self.scanner

    def use(self, options: Options) -> bool:
        """Go by edited settings from the next `refresh` on. True if the files are then read from their start."""
        scanner, old = self.open(), self.options
        self.options = options
        for planned in self.planned.values():
            planned.assemblers, planned.built = {}, Memo()
        scanner.changed.update(scanner.tree.files)
        if _definitions(options) == _definitions(old):
            return False
        scanner.tree.use(self._formats())
        scanner.touch([scanner.tree.top])
        self.planned, self._relinked = {}, True
        return True

    def _overrides_of_file(self, path: str) -> Overrides:
        return self.addresses.overrides_of_file(self.options, path)

    def _formats(self) -> tuple[Format, ...]:
        return *self.options.formats, *installed()[0], *BUILT_IN

    def paths_of(self, key: str) -> list[str]:
        """The files to read for this run, as the scanner names them."""
        return next((one.paths for one in self.planned.values() if any(run.key == key for run in one.runs)), [])

    def files_of(self, run: Run) -> tuple[str, ...]:
        """The real paths of its logs and its console."""
        return self._files.get(run.key, ())

    def runs_beside(self, path: str) -> list[Run]:
        """Those of the plans that this file is in."""
        return [run for place in self._places.get(path, ()) for run in self.planned[place].runs]

    def link_consoles(self, links: Mapping[str, Link]) -> None:
        """Say which runs write their output to which files. It takes effect at the next `refresh`."""
        self._relinked |= links != self._links
        self._links = links

    def split(self, keys: frozenset[str]) -> None:
        """Say which runs the user has cut at every restart. It takes effect at the next `refresh`."""
        for key in keys ^ self._splits:
            self.open().changed.update(self.paths_of(key))
        self._splits = keys

    def refresh(self) -> None:
        """Bring the runs up to date with what was read."""
        scanner = self.open()
        changed, scanner.changed = scanner.changed, set()
        stale = {place for path in changed for place in self._places.get(path, ())}
        if regrouped := self._relinked or any(self._claim_changed(path) for path in changed):
            stale |= self._regroup()
        stale |= self.library.update(scanner.tree, (one.plan for one in self.planned.values()), stale, regrouped)
        stale |= self._take_saved({*changed, *(self.model_files if regrouped else ())})
        stale |= self._checkpoints.update(scanner.tree, (one.plan for one in self.planned.values()), regrouped)
        for place in stale & self.planned.keys():
            planned = self.planned[place]
            if latest := _next_copy(scanner.tree.files[path] for path in planned.paths):
                latest.wanted, latest.loaded = True, False
                scanner.touch([latest.path])
            planned.runs = self._with_checkpoints(planned, self._runs_of(planned))
        runs = {run.key: run for planned in self.planned.values() for run in planned.runs}
        self.runs = self._models.added_to(runs, list(self.model_files.values()))

    def _take_saved(self, paths: Iterable[str]) -> set[Place]:
        """Note the models among these files. Returns the plans beside whose folders shared code has changed."""
        files, sharing = self.open().tree.files, set()
        for path in paths:
            claimed = self._claims.get(path)
            saved = _recording(files[path]) if claimed and claimed.claim.role is Role.SAVED else None
            if saved and saved.model:
                self.model_files[path] = ModelFile(self.addresses.shown(path), files[path].info.mtime, saved.model)
            else:
                self.model_files.pop(path, None)
            if claimed and saved and saved.code:
                sharing.add(claimed.place[:-2])
        return {place for place in self.planned if place[:-1] in sharing} if sharing else set()

    def problems(self) -> Iterator[str]:
        """Faults that belong to no run."""
        if scanner := self.scanner:
            tree = scanner.tree
            faults = [(path, folder.fault) for path, folder in tree.folders.items() if folder.fault]
            faults += [
                (path, file.fault) for path, file in tree.files.items() if file.fault and path not in self._places
            ]
            faults += [(path, why) for path, why in scanner.hung.items() if path not in self._places]
            faults += tree.data_sets()
            yield from self.project_file.content.problems
            yield from (f"{self.addresses.shown(path)}: {why}" for path, why in faults)

    def _claim_changed(self, path: str) -> bool:
        file, known = self.open().tree.files.get(path), self._claims.get(path)
        if file is None:
            return True  # it has gone, or it is a folder that lost files
        return (known and known.claim) != (file.content and file.content.claim)

    def _regroup(self) -> set[Place]:
        """Plan anew. Returns the plans that have changed."""
        tree, runs = self.open().tree, self.runs
        self._files = {key: files for key, files in self._files.items() if key in runs}
        self._real.clear()
        self._claims = {
            path: Claimed(tuple(path.removeprefix(tree.top).strip("/").split("/")), content.format, content.claim)
            for path, file in tree.files.items()
            if (content := file.content)
            if not tree.only or path == self.path or content.claim.role is Role.COMPANION
        }
        paths = {claimed.place: path for path, claimed in self._claims.items()}
        plans = group(self._claims.values())
        real = {self.real_path(path): claimed for path, claimed in self._claims.items()} if self._links else {}
        adopted = adopt(plans, self._links, real, lambda claimed: _recording(tree.files[paths[claimed.place]]))
        self.adopted = {paths[place] for place in adopted}
        before, self.planned, self._places, self._relinked = self.planned, {}, {}, False
        for plan in plans:
            planned = before.get(plan.place)
            if planned is None or planned.plan != plan:
                assemblers = planned.assemblers if planned else {}
                planned = Planned(plan, [paths[file.place] for file in plan.files], assemblers)
            self.planned[plan.place] = planned
            for path in planned.paths:
                self._places.setdefault(path, []).append(plan.place)
                self._want(tree.files[path])
        return {place for place, planned in self.planned.items() if planned is not before.get(place)}

    def _want(self, file: Followed) -> None:
        """Have a file read that has waited for a run to belong to."""
        claim = self._claims[file.path].claim
        if file.wanted or claim.copy is not None:
            return
        waited, file.wanted = file.waits, True
        file.loaded &= not (waited or file.behind)
        if file.behind or claim.whole:
            self.open().touch([file.path])

    def _runs_of(self, planned: Planned) -> list[Run]:
        scanner, plan = self.open(), planned.plan
        files = [scanner.tree.files[path] for path in planned.paths]
        parts = [_part(file, claimed, plan) for file, claimed in zip(files, plan.files, strict=True)]
        try:
            launches = cut(
                parts, lambda launch: bool(self._splits) and self.addresses.key_of(plan, launch) in self._splits
            )
        except Exception as error:
            return [_failed(self._blank(plan, LaunchFiles("", parts)), error)]
        states = [(file.fault, file.loaded, scanner.hung.get(file.path)) for file in files]
        folder, overrides = self.project_file.folder, partial(self.addresses.overrides_of, self.options, plan)
        planned.built.next_round()
        return [
            planned.built.get(
                (launch.label, launch.key_suffix),
                (launch.revision(), launch.name_suffix, launch.turn, states, folder, overrides(launch)),
                partial(self._run, planned, launch),
            )
            for launch in launches
        ]

    def _with_checkpoints(self, planned: Planned, runs: list[Run]) -> list[Run]:
        tree = self.open().tree
        saved = self._checkpoints.around(tree, planned.plan.place, len(runs))
        for one in saved:
            tree.list_again(one.folder)  # a file that is written over leaves its folder's time as it was
        return [
            planned.built.get(run.key, (run, saved), partial(with_checkpoints, run, saved, self.addresses.shown))
            for run in runs
        ]

    def _run(self, planned: Planned, launch: LaunchFiles) -> Run:
        """A fault here costs this run its points, and no other run anything."""
        run, which = self._blank(planned.plan, launch), (launch.label, launch.key_suffix)
        # It is put back only after success, since a fault may leave it half way through an update.
        assembler = planned.assemblers.pop(which, None) or Assembler(self.options)
        last = launch.turn is None or launch.turn.last
        try:
            parts = launch.own_parts()
            overrides = self.addresses.overrides_of(self.options, planned.plan, launch)
            run = replace(
                run,
                origins=tuple(self._origins(launch, parts)),
                launch=launch_of(launch.parts if last else parts),
                overrides=overrides,
                pool=overrides.seeds or None,
                hidden=bool(overrides.hidden),
            )
            # Whoever has a file of independent runs open need not be training any one of them.
            written = (part.path for part in parts if not (part.claim.whole or part.claim.holds_runs))
            self._files[run.key] = tuple(map(self.real_path, written)) if last else ()
            if code := code_of(parts, self.open().tree, self.store.unguarded):
                run = replace(run, code=code)
            # A folder of videos beside several runs is not known to be any one's.
            whole = launch.turn.source if launch.turn else launch.key_suffix
            alone = planned.plan if last and not (launch.label or whole) else None
            run = self.library.with_media(assembler.run(run, parts, overrides), self.open().tree, alone, parts)
        except Exception as error:
            return _failed(run, error)
        planned.assemblers[which] = assembler
        return run

    def _blank(self, plan: Plan, launch: LaunchFiles) -> Run:
        """Its name, and how the reading of its files goes."""
        scanner, path = self.open(), self.addresses.path_of(plan, launch)
        files = [scanner.tree.files[part.path] for part in launch.parts]
        faults = (f"{part.name}: {file.fault}" for file, part in zip(files, launch.parts, strict=True) if file.fault)
        name = "" if scanner.tree.only else path.removeprefix(scanner.tree.top).lstrip("/")
        return Run(
            name=(name or posixpath.basename(self.path) or self.typed_path) + launch.name_suffix,
            # A label may be no file's name, and a run's path must be one that can be opened.
            path=self.addresses.shown(files[0].path if launch.label else path),
            key=self.addresses.key_of(plan, launch),
            project_path=self.addresses.project_path(plan, launch),
            turn=launch.turn and replace(launch.turn, source=self.addresses.key(path) + launch.turn.source),
            unreachable=next((scanner.hung[file.path] for file in files if file.path in scanner.hung), None),
            loading=not all(file.loaded for file in files),
            warnings=(*launch.warnings, *faults),
        )

    def real_path(self, path: str) -> str:
        """Its key, with its own links followed too."""
        if not (self.store.local and path in self.open().tree.linked):
            return self.addresses.key(path)
        return self._real.get(path) or self._real.setdefault(path, os.path.realpath(path))

    def _origins(self, launch: LaunchFiles, own_parts: list[Part]) -> Iterator[Origin]:
        marks = [share.mark for share in launch.shares] or [""] * len(own_parts)
        for whole, own, mark in zip(launch.parts, own_parts, marks, strict=True):
            # An adopted console may hold other trainings too, whose records must not come with it.
            if own.is_log and own.path not in self.adopted:
                evidence, known_by = whole.recording.evidence, own.recording
                if launch.shares and not mark and (evidence.document or not evidence.rows):
                    # Such a log is known by its values, and a record from before the cut has those of the whole.
                    known_by = whole.recording.parts.get(launch.inner or "", whole.recording)
                series = {name: column.series() for name, column in known_by.columns.items()}
                path, part = self.real_path(own.path), (launch.inner or "") + mark
                yield Origin(path, part, series, own.mtime, evidence, self._look_at, own.sort)


def _definitions(options: Options) -> list[tuple[str, str | None]]:
    return [(format.name, format.definition) for format in options.formats]


def _failed(run: Run, error: Exception) -> Run:
    """Unreachable, so that its lack of points is not taken for a training that has logged none."""
    reason = failure("to put this run together", error)
    return replace(run, unreachable=reason, warnings=(reason, *run.warnings))


def _recording(file: Followed) -> Recording:
    return file.content.recording if file.content else Recording()


def _part(file: Followed, claimed: Claimed, plan: Plan) -> Part:
    recording = _recording(file)
    if claimed.claim.role is Role.INDEX:
        names = (name for name in recording.parts if re.search(rf"(?<![^_]){re.escape(name)}(?![^_])", plan.home[-1]))
        recording = recording.parts.get(next(filter(None, names), "")) or Recording()
    inside = claimed.place[: len(plan.home)] == plan.home
    name = "/".join(claimed.place[len(plan.home) :] if inside else claimed.place)
    info = file.info
    return Part(name, file.path, claimed.format, claimed.claim, recording, info.size, info.mtime, file.grew_at)


def _next_copy(files: Iterable[Followed]) -> Followed | None:
    """The copy among a run's files that should be read now, if one is not yet."""
    copies = [(file.content, file) for file in files if file.content and file.content.claim.copy is not None]
    for content, file in sorted(copies, key=lambda copy: copy[0].claim.copy or 0, reverse=True):
        if not file.wanted:
            return file
        if file.info.size and not file.fault and not content.recording.warnings:
            break
    return None

"""The runs under one path that the user gave."""

from __future__ import annotations

import copy
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from rltui.formats.base import Role
from rltui.formats.registry import BUILT_IN, installed
from rltui.host.command import launch_of
from rltui.host.consoles import Link, adopt
from rltui.model import Origin, Recording, Run
from rltui.runs.assemble import Assembler
from rltui.runs.grouping import Claimed, Place, Plan, group
from rltui.runs.held import HeldRuns
from rltui.runs.media import Library
from rltui.runs.merge import Part
from rltui.runs.parting import TrainingFiles, shares
from rltui.runs.snapshot import Options, Verdict
from rltui.scan.follow import FollowedFile
from rltui.scan.scanner import Scanner
from rltui.scan.tree import Tree
from rltui.storage.guard import GuardedStore
from rltui.storage.store import LocalStore, Store


@dataclass
class Planned:
    """One plan's files, and the runs that they give: several where a console log holds several trials."""

    plan: Plan
    paths: list[str]
    runs: list[Run] = field(default_factory=list)
    assemblers: dict[str, Assembler] = field(default_factory=dict)
    held: HeldRuns | None = None


class Root:
    def __init__(
        self,
        given: str,
        options: Options,
        once: bool,
        store: Store | None = None,
        hosts: dict[str, Store] | None = None,
    ) -> None:
        """Touches no file. A URL that cannot be served raises ValueError. Roots with the same `hosts` share them."""
        self.given = given.rstrip("/") or given
        self.options, self.once = options, once
        if "://" in given:
            from rltui.storage.remote import open_remote

            store, self.path = open_remote(given, hosts)
        else:
            self.path = os.path.abspath(given)
        self.store = GuardedStore(store or LocalStore())
        self._library = Library(store or LocalStore())
        self.scanner: Scanner | None = None
        self.planned: dict[Place, Planned] = {}
        self._key = self.given
        self._real: dict[str, str] = {}  # of the files that are reached through links
        self._files: dict[str, tuple[str, ...]] = {}  # by run key
        self._links: Mapping[str, Link] = {}
        self._relinked = False
        self._adopted: set[Place] = set()  # consoles that are no runs of their own, because a run's process wrote them
        self._claims: dict[str, Claimed] = {}
        self._places: dict[str, list[Place]] = {}  # file -> the plans that it is in

    def open(self) -> Scanner:
        """Raises OSError if the path is not there."""
        if self.scanner is None:
            kind = self.store.stat(self.path).kind
            if kind == "other":
                raise OSError("not a file or a folder")
            top, only = (self.path, None) if kind == "folder" else posixpath.split(self.path)
            if self.store.local:
                self._key = os.path.realpath(self.path)
            formats = (*self.options.formats, *installed()[0], *BUILT_IN)
            self.scanner = Scanner(Tree(self.store, top, only, formats, self.once, self.options.cache), self.once)
        return self.scanner

    def files_of(self, run: Run) -> tuple[str, ...]:
        """The real paths of its logs and its console."""
        return self._files.get(run.key, ())

    def link_consoles(self, links: Mapping[str, Link]) -> None:
        """Say which runs write their output to which files. It takes effect at the next `refresh`."""
        self._relinked |= links != self._links
        self._links = links

    def refresh(self) -> bool:
        """Bring the runs up to date with what was read. True if anything may have changed."""
        scanner = self.open()
        changed, scanner.changed = scanner.changed, set()
        stale = {place for path in changed for place in self._places.get(path, ())}
        if regrouped := self._relinked or any(self._claim_changed(path) for path in changed):
            stale |= self._regroup()
        stale |= self._library.update(scanner.tree, (one.plan for one in self.planned.values()), stale, regrouped)
        for place in stale & self.planned.keys():
            planned = self.planned[place]
            if latest := next_copy(scanner.tree.files[path] for path in planned.paths):
                latest.wanted, latest.loaded = True, False
                scanner.touch([latest.path])
            planned.runs = list(self._assemble(planned))
        return bool(changed) or regrouped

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
            yield from (f"{self._shown(path)}: {why}" for path, why in faults)

    def verdicts(self) -> Iterator[Verdict]:
        if not self.scanner:
            return
        tree = self.scanner.tree
        for path, file in tree.files.items():
            runs = [run.name for place in self._places.get(path, ()) for run in self.planned[place].runs]
            if runs and file.content:
                yield Verdict(self._shown(path), file.content.format.name, ", ".join(runs))
            elif path in self._claims and self._claims[path].place in self._adopted:
                yield Verdict(self._shown(path), None, "the console of several runs, which each show its end")
            elif not tree.only or path == self.path:
                lone = file.content and file.info.size and file.content.claim.whole
                yield Verdict(self._shown(path), None, "config with no run beside it" if lone else file.why_not)
        for path, kind, place in self._library.files(tree):
            whose = ", ".join(run.name for run in self.planned[place].runs) if place in self.planned else ""
            yield Verdict(self._shown(path), kind if whose else None, whose or f"a {kind} that belongs to no one run")
        yield from (Verdict(self._shown(path), None, reason) for path, reason in tree.passed_over())

    def _shown(self, path: str, given: str | None = None) -> str:
        given = given or self.given
        if path == self.path:
            return given
        base = posixpath.dirname(given) if self.open().tree.only else given
        below = path.removeprefix(self.open().tree.top).lstrip("/")
        return below if base in ("", ".") else posixpath.join(base, below)

    def _claim_changed(self, path: str) -> bool:
        file, known = self.open().tree.files.get(path), self._claims.get(path)
        if file is None:
            return True  # it has gone, or it is a folder that lost files
        return (known and known.claim) != (file.content and file.content.claim)

    def _regroup(self) -> set[Place]:
        scanner = self.open()
        tree, claims = scanner.tree, {}
        self._real.clear()
        for path, file in tree.files.items():
            content, known = file.content, self._claims.get(path)
            if content and (not tree.only or path == self.path or content.claim.role is Role.COMPANION):
                same = known and known.claim is content.claim
                place = known.place if known else tuple(path.removeprefix(tree.top).strip("/").split("/"))
                claims[path] = known if same and known else Claimed(place, content.format, content.claim)
        self._claims, self._places, before, self.planned = claims, {}, self.planned, {}
        paths = {claimed.place: path for path, claimed in claims.items()}
        stale = set()
        for plan in self._with_consoles(group(claims.values()), paths):
            old = before.get(plan.place)
            if old is None or old.plan != plan:
                old = Planned(plan, [paths[file.place] for file in plan.files], [], old.assemblers if old else {})
                stale.add(plan.place)
            self.planned[plan.place] = old
            for path in old.paths:
                self._places.setdefault(path, []).append(plan.place)
                if not tree.files[path].wanted and claims[path].claim.copy is None:
                    waited, tree.files[path].wanted = tree.files[path].waits, True
                    tree.files[path].loaded &= not (waited or tree.files[path].behind)
                    if tree.files[path].behind or claims[path].claim.whole:
                        scanner.touch([path])
        keys = {run.key for planned in self.planned.values() for run in planned.runs}
        self._files = {key: files for key, files in self._files.items() if key in keys}
        return stale

    def _with_consoles(self, plans: list[Plan], paths: Mapping[Place, str]) -> list[Plan]:
        files, self._relinked = self.open().tree.files, False
        real = {self._real_path(path): claimed for path, claimed in self._claims.items()} if self._links else {}
        self._adopted = adopt(plans, self._links, real, lambda claimed: _recording(files[paths[claimed.place]]))
        return plans

    def _assemble(self, planned: Planned) -> Iterator[Run]:
        files = [self.open().tree.files[path] for path in planned.paths]
        parts = [_part(file, claimed, planned.plan) for file, claimed in zip(files, planned.plan.files, strict=True)]
        by_part = {id(part): file for part, file in zip(parts, files, strict=True)}
        for share in shares(parts):
            yield from self._runs(planned, share, [by_part[id(part)] for part in share.parts])

    def _runs(self, planned: Planned, share: TrainingFiles, files: list[FollowedFile]) -> Iterator[Run]:
        scanner, plan, parts = self.open(), planned.plan, share.parts
        place = (*plan.home, share.label) if share.label else plan.place
        path = self.path if scanner.tree.only else "/".join((scanner.tree.top, *place))
        # A label may be no file's name, and a run's path must be one that can be opened.
        opened = files[0].path if share.label else path
        faults = (f"{part.name}: {file.fault}" for file, part in zip(files, parts, strict=True) if file.fault)
        blank = Run(
            name=("/".join(place) if not scanner.tree.only else "") or posixpath.basename(self.path) or self.given,
            path=self._shown(opened),
            key=self._shown(path, self._key),
            unreachable=next((scanner.hung[path] for path in planned.paths if path in scanner.hung), None),
            loading=not all(file.loaded for file in files),
            warnings=(*share.warnings, *faults),
            launch=launch_of(part.recording.launch for part in parts),
        )
        logs = [
            (file, part) for file, part in zip(files, parts, strict=True) if part.claim.role in (Role.MEMBER, Role.SOLO)
        ]
        if not any(file.info.size or part.recording.parts for file, part in logs) and not any(
            p.recording.config or p.recording.end for p in parts
        ):
            return
        if logs[0][1].claim.holds_runs:
            planned.held = planned.held or HeldRuns(self.options)
            yield from planned.held.runs(blank, logs[0][1], self._origin(*logs[0], "").path)
            return
        if any(part.recording.deleted for part in parts):
            return
        trials = list(dict.fromkeys(name for _, part in logs for name in part.recording.parts))
        for trial in trials or [""]:
            named = f"/{trial}" if len(trials) > 1 else ""
            assembler = planned.assemblers.setdefault(share.label + trial, Assembler(self.options))
            own = [part._replace(recording=_trial(part, trial, len(trials) == 1)) if trial else part for part in parts]
            # An adopted console may hold other trainings too, whose records must not come with it.
            kept = [(file, part) for file, part in logs if self._claims[file.path].place not in self._adopted]
            origins = tuple(self._origin(file, part, trial) for file, part in kept)
            written = (file.path for file, part in zip(files, parts, strict=True) if not part.claim.whole)
            self._files[blank.key + named] = tuple(map(self._real_path, written))
            run = assembler.run(replace(blank, name=blank.name + named, key=blank.key + named, origins=origins), own)
            alone = None if named or share.label else plan  # a folder of videos is not known to be any one's
            yield self._library.with_media(run, scanner.tree, alone, [file.path for file in files], own)

    def _real_path(self, path: str) -> str:
        if not (self.store.local and path in self.open().tree.linked):
            return self._shown(path, self._key)
        return self._real.get(path) or self._real.setdefault(path, os.path.realpath(path))

    def _origin(self, file: FollowedFile, part: Part, trial: str) -> Origin:
        path = self._real_path(file.path)
        columns = part.recording.parts.get(trial, part.recording).columns
        return Origin(path, trial, {name: column.series() for name, column in columns.items()}, part.mtime)


def _recording(file: FollowedFile) -> Recording:
    return file.content.recording if file.content else Recording()


def _part(file: FollowedFile, claimed: Claimed, plan: Plan) -> Part:
    recording = _recording(file)
    if claimed.claim.role is Role.INDEX:
        names = (name for name in recording.parts if re.search(rf"(?<![^_]){re.escape(name)}(?![^_])", plan.home[-1]))
        recording = next((recording.parts[name] for name in names), Recording())
    inside = claimed.place[: len(plan.home)] == plan.home
    name = "/".join(claimed.place[len(plan.home) :] if inside else claimed.place)
    return Part(name, claimed.format, claimed.claim, recording, file.info.mtime, file.grew_at)


def _trial(part: Part, trial: str, alone: bool) -> Recording:
    """A trial's share of a file. The text, its faults and an interrupt belong to all."""
    whole = part.recording
    if not whole.parts:
        return whole
    own = copy.copy(whole.parts.get(trial) or Recording())
    own.log, own.warnings, own.warning_count = whole.log, whole.warnings, whole.warning_count
    if whole.end and (own.end is None or (alone and own.end.outcome != "finished")):
        own.end = whole.end
    return own


def next_copy(files: Iterable[FollowedFile]) -> FollowedFile | None:
    """The copy among a run's files that should be read now, if one is not yet."""
    copies = [(file.content, file) for file in files if file.content and file.content.claim.copy is not None]
    for content, file in sorted(copies, key=lambda copy: copy[0].claim.copy or 0, reverse=True):
        if not file.wanted:
            return file
        if file.info.size and not file.fault and not content.recording.warnings:
            break
    return None

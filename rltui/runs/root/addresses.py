"""What a file or run is called, for people, records and the project's file, and what is said of it by those names."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass, replace

from rltui.formats.schema.inference import word_on_file
from rltui.model import Overrides
from rltui.runs.cutting.launches import LaunchFiles
from rltui.runs.grouping import Plan
from rltui.runs.snapshot import Options
from rltui.scan.nearest_file import NearestFile

_NOTHING = Overrides()


@dataclass(frozen=True)
class Addresses:
    """Of what lies under one given path. A `path` is as the scanner has it."""

    _path: str  # the given one
    _typed: str  # the same as the user wrote it
    _key: str  # the same with links followed, or its URL
    _top: str  # its folder, if it is a file
    _one_file: bool
    _project: NearestFile

    def shown(self, path: str) -> str:
        return self._below(self._typed, path)

    def key(self, path: str) -> str:
        return self._below(self._key, path)

    def _below(self, given: str, path: str) -> str:
        if path == self._path:
            return given
        base = posixpath.dirname(given) if self._one_file else given
        below = path.removeprefix(self._top).lstrip("/")
        return below if base in ("", ".") else posixpath.join(base, below)

    def project_path(self, plan: Plan, launch: LaunchFiles) -> str:
        return (self._project.below(self.path_of(plan, launch)) or ".") + launch.key_suffix

    def key_of(self, plan: Plan, launch: LaunchFiles) -> str:
        return self.key(self.path_of(plan, launch)) + launch.key_suffix

    def path_of(self, plan: Plan, launch: LaunchFiles) -> str:
        place = (*plan.home, launch.label) if launch.label else plan.place
        return self._path if self._one_file else "/".join((self._top, *place))

    def overrides_of(self, options: Options, plan: Plan, launch: LaunchFiles) -> Overrides:
        """The user's word on the run, by its key; beneath it that on one of its files; and last the project's."""
        said, project = options.overrides, self._project
        own = said(self.key_of(plan, launch))
        for part in launch.parts:
            key = self.key(part.path)
            if (of_file := said(key)) != _NOTHING:
                # The slash leaves out what was said of one run alone, whose key may be this very file.
                own = own.over(replace(of_file.of_file(), kind=None, sources=of_file.sources)).over(said(key + "/"))
        logs = (project.below(part.path) for part in launch.parts if part.is_log)
        return options.trial.over(own.over(project.content.of([self.project_path(plan, launch), *logs])))

    def overrides_of_file(self, options: Options, path: str) -> Overrides:
        def said(place: str, ending: str = "") -> Overrides:
            own, project = options.overrides(self.key(place) + ending), self._project
            return own.over(project.content.of([project.below(place + ending)]))

        # The slash leaves out what was said of one run alone, and meets a glob for all in the folder.
        here, around = said(path, "/"), said(posixpath.dirname(path), "/")
        return word_on_file(options.trial.over(said(path)), here, around)

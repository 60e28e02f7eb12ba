"""Whose a folder of media or checkpoints is, by its place and name among the runs."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from rltui.model.text import regex
from rltui.runs.grouping import Place

# A folder's name that says what is in it, and not whose it is.
_WORD = (
    r"(?:videos?|gifs?|media|recordings?|train(?:ing)?|eval\w*|test|play|val\w*|rollouts?|completions?|generations?"
    r"|dumps?|samples|data|dir|logs?|outputs?|checkpoints?)"
)
_PLAIN = regex(rf"{_WORD}(?:[-_]{_WORD}){{0,3}}", re.IGNORECASE)
_SAVED = rf"(?:{_WORD}|models?|ckpts?|best|saved?|weights|nn|milestones|actor|results?|trained|pyt|torch|p0)"
_PLAIN_SAVED = regex(rf"_?{_SAVED}(?:[-_]{_SAVED}){{0,3}}", re.IGNORECASE)
_PLAIN_END = regex(rf"[-_]{_WORD}$", re.IGNORECASE)  # as in videos/<run>-eval


class Owners:
    """`runs` gives each run's folder by its place. `stated` are the folders that a run's config names for its dumps."""

    def __init__(self, runs: Mapping[Place, Place], stated: Mapping[Place, Sequence[str]]) -> None:
        self._homes, self._stated = runs, stated
        self._below: defaultdict[Place, list[Place]] = defaultdict(list)
        self._named: defaultdict[str, set[Place]] = defaultdict(set)
        for place, home in runs.items():
            for depth in range(len(home) + 1):
                self._below[home[:depth]].append(place)
            for name in (*home, *(posixpath.splitext(file)[0] for file in place[len(home) :])):
                self._named[name].add(place)

    def of(self, folder: Place) -> tuple[Place, Place] | None:
        """The run, and the way to the folder from the nearest one that holds runs. None unless just one run fits."""
        depth = next((depth for depth in range(len(folder), -1, -1) if folder[:depth] in self._below), None)
        if depth is None:
            return None
        common, way = folder[:depth], folder[depth:]
        names = [name for name in way if not _PLAIN.fullmatch(name)]
        for fitting in (
            self._namesakes(common, names),  # videos/a beside runs/a
            [common] if self._homes.get(common) == common else [],  # below the run's own folder
            self._stating(folder)[-1:],  # of several launches the last has written over the others' files
            [] if names else self._below[common],  # videos/ beside tb/PPO_1
        ):
            if len(fitting) == 1:
                return fitting[0], way
        return None

    def around(self, folder: Place) -> tuple[list[Place], Place, bool]:
        """The runs whose checkpoints may lie there, the way from them, and whether that has no name but theirs."""
        depth = next((depth for depth in range(len(folder), -1, -1) if folder[:depth] in self._below), 0)
        common, way = folder[:depth], folder[depth:]
        names = [name for name in way if not _PLAIN_SAVED.fullmatch(name)]
        namesakes = sorted(self._namesakes(common, names))
        return namesakes or self._below.get(common, []), way, bool(namesakes or not names)

    def _stating(self, folder: Place) -> list[Place]:
        return sorted(place for place, paths in self._stated.items() if any(_is_path_of(one, folder) for one in paths))

    def _namesakes(self, common: Place, names: Iterable[str]) -> list[Place]:
        each = [self._named.get(name) or self._named.get(_PLAIN_END.sub("", name), set()) for name in names]
        return [place for place in set.intersection(*each) if place[: len(common)] == common] if each else []


def _is_path_of(path: str, folder: Place) -> bool:
    """Whether one ends with the other: the path may be relative, or from before the folder was moved."""
    parts = tuple(part for part in path.split("/") if part not in ("", "."))
    shared = min(len(parts), len(folder))
    return shared > 0 and parts[-shared:] == folder[-shared:]

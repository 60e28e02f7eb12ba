"""For a format that names its own headline. Where it names none, the framework's entry or the vocabulary decides."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from rltui.formats.base import Headline
from rltui.model import Series


def first_of(*globs: str) -> Headline:
    """The first metric that one of the globs names, in any letter case."""

    def choose(metrics: Mapping[str, Series]) -> str | None:
        return next(matching(globs, metrics), None)

    return choose


def matching(globs: Iterable[str], names: Iterable[str]) -> filter[str]:
    lowered = {name.lower(): name for name in names}
    found = (
        name
        for glob in map(str.lower, globs)
        for name in (
            [lowered.get(glob, "")]
            if glob in lowered or not set("*?[") & set(glob)
            else sorted((name for low, name in lowered.items() if fnmatchcase(low, glob)), key=lambda n: (len(n), n))
        )
    )
    return filter(None, found)

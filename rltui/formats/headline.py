"""Which metric says how well a run is doing."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache

from rltui.formats.base import Headline
from rltui.model import Series

# Best first. A name earns the place of the first that it matches.
_KINDS = [
    re.compile(pattern)
    for pattern in (
        r"(?:episod\w*|ep)[ _/]?(?:return|rew|score)",
        r"return|reward|(?:^|[^a-z])rew(?:$|[^a-z])|^r$",
        r"score|fitness",
        r"success|win[ _]?rate",
        r"(?:^|[^a-z])acc(?:uracy)?(?:$|[^a-z])",
        r"loss",
    )
]
_SIDE = re.compile(
    r"std|var|max|min|median|best|discount|shaped|intrinsic|hist|norm|scale|coef|length|(?:rew|ret).*loss"
)
_MEAN = re.compile(r"mean|avg|average")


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


def likeliest(metrics: Mapping[str, Series]) -> str | None:
    """The general rule: the plainest reward, else a score, accuracy or loss, else the first by name."""
    return min(metrics, key=_merit, default=None)


@lru_cache(maxsize=4096)
def _merit(name: str) -> tuple[int, bool, bool, int, str]:
    low = name.lower()
    kind = next((place for place, pattern in enumerate(_KINDS) if pattern.search(low)), len(_KINDS))
    side = bool(_SIDE.search(low))
    return kind + (3 if side else 0), side, not _MEAN.search(low), len(name) if kind < len(_KINDS) else 0, name

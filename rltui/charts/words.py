"""Names and amounts as the interface, the legends and the commands all write them."""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache

from rltui.analysis.differences import TIMESTAMP
from rltui.analysis.names import shorten
from rltui.analysis.wording import count
from rltui.model import printable

_PLURAL = re.compile(r"(?<=ch|sh|ss)es$|(?<!s)s$")


@lru_cache(maxsize=16)
def short_names(names: tuple[str, ...], width: int, ascii: bool = False) -> dict[str, str]:
    """For each name, one of at most `width` characters that tells it from the others as far as that can be done."""
    mark, whole = "~" if ascii else "…", [printable(name) for name in names]
    # No two of Tune's trials start in the same second, so their timestamps would pass for what tells them apart.
    undated = _if_unique([TIMESTAMP.sub(mark, name) if len(name) > width else name for name in whole], whole)
    # A few letters between two marks say nothing.
    scraps = re.compile(f"{mark}(?:[-_/{mark}]*{mark}|.{{1,3}}{mark}(?=.))")
    short = [scraps.sub(mark, name) for name in shorten(undated, width, ascii=ascii)]
    ends = [name if len(name) <= width else (mark + name[len(name) - width + 1 :])[:width] for name in whole]
    shared = next((at for at, signs in enumerate(zip(*whole, strict=False)) if len(set(signs)) > 1), 0)
    for at, (one, name) in enumerate(zip(short, whole, strict=True)):
        # Where only an end is left, as much of it as fits: `…seed1` would hide the setting before it.
        lost = name.removesuffix(one.removeprefix(mark))
        if shared < len(lost) < len(name) and not lost.endswith("/"):
            short[at] = ends[at]
    return dict(zip(names, max(short, _if_unique(short, ends), key=lambda found: len(set(found))), strict=True))


def _if_unique(wanted: list[str], otherwise: list[str]) -> list[str]:
    taken = Counter(wanted)
    return [one if taken[one] == 1 else other for one, other in zip(wanted, otherwise, strict=True)]


def amount(value: float, unit: str) -> str:
    """`2.6M steps`, `1 episode`."""
    figure = count(value)
    return f"{figure} {_PLURAL.sub('', unit) if figure == '1' else unit}"


def pace(per_second: float, unit: str) -> str:
    """`602 steps/s`, `3 iterations/min`."""
    seconds, name = (1, "s") if per_second >= 1 else (60, "min") if per_second * 60 >= 1 else (3600, "h")
    return f"{amount(per_second * seconds, unit)}/{name}"

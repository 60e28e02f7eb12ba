"""Long names in little room, still told apart."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from rltui.analysis.differences import TIMESTAMP
from rltui.model import printable

# A minus or a point inside a number, as in 3e-4 or 0.99, separates nothing.
_PARTS = re.compile(r"(?<=[/_, ])(?![/_, ])|(?<=-)(?<!\de-)(?![-/_, ])")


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
    return dict(zip(names, _told_apart(short, ends), strict=True))


def _told_apart(short: list[str], otherwise: list[str]) -> list[str]:
    """Those that clash give way to the others, if that leaves more names distinct."""
    return max(short, _if_unique(short, otherwise), key=lambda found: len(set(found)))


def _if_unique(wanted: list[str], otherwise: list[str]) -> list[str]:
    taken = Counter(wanted)
    return [one if taken[one] == 1 else other for one, other in zip(wanted, otherwise, strict=True)]


def elide(text: str, width: int, *, ascii: bool = False) -> str:
    """At most `width` characters, cut in the middle."""
    if len(text) <= width:
        return text
    head = max(width - 1, 0) // 2
    return (text[:head] + ("~" if ascii else "…") + text[len(text) - (width - 1 - head) :])[: max(width, 0)]


def shorten(names: Sequence[str], width: int, *, ascii: bool = False) -> list[str]:
    """Printable names of at most `width` characters. Long ones first lose the parts that the most names share."""
    names = [printable(name) for name in names]
    if all(len(name) <= width for name in names):
        return names
    split = [_PARTS.split(name) for name in names]
    shared = Counter(part for parts in split for part in set(parts))
    short = [_without_shared(parts, shared, width, ascii) for parts in split]
    return _told_apart(short, [elide(name, width, ascii=ascii) for name in names])


def _without_shared(parts: list[str], shared: Counter[str], width: int, ascii: bool) -> str:
    mark = "~" if ascii else "…"
    kept, text = list(parts), "".join(parts)
    rarest = min(shared[part] for part in parts)
    for index in sorted(range(len(parts)), key=lambda index: -shared[parts[index]]):
        if len(text) <= width or shared[parts[index]] == rarest:
            break
        kept[index] = mark
        text = re.sub(f"{mark}+", mark, "".join(kept))
    return elide(text, width, ascii=ascii)

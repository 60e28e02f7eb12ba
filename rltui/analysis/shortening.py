"""Long names in little room, still told apart. Widths are in cells, of which a CJK character takes two."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from unicodedata import east_asian_width

from rltui.model import printable
from rltui.model.text import regex
from rltui.vocabulary.config_keys import TIMESTAMP

# A minus or a point inside a number, as in 3e-4 or 0.99, separates nothing.
_PARTS = regex(r"(?<=[/_, ])(?![/_, ])|(?<=-)(?<!\de-)(?![-/_, ])")
_UNIX_TIME = regex(r"(?<![\d.])1\d{9}(?!\d)")
_SEPARATORS = "/_, -"
_LEAST_WORD = 4  # characters to which a word may be cut, its mark included
_ENDS = regex(r"(?<![/_, ])(?=[/_, ]|\.[a-z]+$)")
_FILLER = "\0"  # follows each wide character while a name is worked on, so that its length is its width


def _filled(text: str) -> str:
    return text if text.isascii() else "".join(sign + _FILLER * (east_asian_width(sign) in "WF") for sign in text)


def _unfilled(text: str) -> str:
    """A wide character that was cut from its filler had only half its room, and goes too."""
    if text.isascii():
        return text.replace(_FILLER, "")
    pairs = zip(text, text[1:] + " ", strict=True)
    return "".join(
        sign for sign, after in pairs if sign != _FILLER and (east_asian_width(sign) not in "WF" or after == _FILLER)
    )


@lru_cache(maxsize=16)
def short_names(names: tuple[str, ...], width: int, ascii: bool = False) -> dict[str, str]:
    """For each name, one of at most `width` cells that tells it from the others as far as that can be done."""
    mark, whole = "~" if ascii else "…", [_filled(printable(name)) for name in names]
    # No two of Tune's trials start in the same second, so their timestamps would pass for what tells them apart.
    undated = _if_unique([TIMESTAMP.sub(mark, name) if len(name) > width else name for name in whole], whole)
    # A few letters between two marks say nothing.
    scraps = re.compile(f"{mark}(?:[-_/{mark}]*{mark}|.{{1,3}}{mark}(?=.))")
    short = [scraps.sub(mark, name) for name in _shorten(undated, width, mark)]
    ends = [name if len(name) <= width else (mark + name[len(name) - width + 1 :])[:width] for name in whole]
    shared = next((at for at, signs in enumerate(zip(*whole, strict=False)) if len(set(signs)) > 1), 0)
    for at, (one, name) in enumerate(zip(short, whole, strict=True)):
        # Where only an end is left, as much of it as fits: `…seed1` would hide the setting before it.
        lost = name.removesuffix(one.removeprefix(mark))
        if shared < len(lost) < len(name) and not lost.endswith("/"):
            short[at] = ends[at]
    short = _told_apart(short, ends)
    if len(set(short)) < len(short):
        short = _told_apart(
            short, [one or other for one, other in zip(_differing(whole, width, mark), short, strict=True)]
        )
    return dict(zip(names, map(_unfilled, short), strict=True))


def shared_start(lists: Sequence[Sequence[str]]) -> tuple[str, ...]:
    return tuple(parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, zip(*lists, strict=False)))


def shared_ends(names: Sequence[str]) -> tuple[str, str]:
    """The whole parts with which all names start, and end. A number keeps the word before it, as in `seed_1`."""
    if len(names) < 2:
        return "", ""
    split = [_PARTS.split(name) for name in names]
    head = list(shared_start([parts[:-1] for parts in split]))
    while head and not head[-1].endswith("/") and any(parts[len(head)][:1].isdigit() for parts in split):
        head.pop()
    start = "".join(head) if len("".join(head)) >= _LEAST_WORD else ""
    ends = [_ENDS.split(name[len(start) :].lstrip(_SEPARATORS))[:0:-1] for name in names]
    end = "".join(reversed(shared_start(ends)))
    return start, end if len(end) >= _LEAST_WORD else ""


@lru_cache(maxsize=4)
def differing_parts(names: tuple[str, ...], width: int) -> dict[str, str]:
    """As `short_names`, for very little room: if one name is too long, all keep only the parts that differ."""
    whole, short = [_filled(printable(name)) for name in names], short_names(names, width)
    in_all = set.intersection(*(set(_PARTS.split(name)) for name in whole)) if whole else set()
    if all(len(name) <= width for name in whole) or (not in_all and len(set(short.values())) == len(short)):
        return short
    found = zip(names, map(_unfilled, _differing(whole, width, "…")), strict=True)
    parts = [one if len(one) > 2 else short[name] for name, one in found]  # a lone digit is no name
    return dict(zip(names, _told_apart(parts, [short[name] for name in names]), strict=True))


def _differing(names: list[str], width: int, mark: str) -> list[str]:
    """Without dates and the parts that all names have, and with long words cut. Empty where that does not fit."""
    undated = _if_unique([_UNIX_TIME.sub("", TIMESTAMP.sub("", name)) for name in names], names)
    split = [
        [(word := part.rstrip(_SEPARATORS), part[len(word) :][:1]) for part in _PARTS.split(name)] for name in undated
    ]
    common = set.intersection(*({word for word, _ in parts} for parts in split))
    # A part that all have once can still differ in a name that has it twice, as in `PPO_1/seed_1`.
    times = {word: min(sum(own == word for own, _ in parts) for parts in split) for word in common}
    return [_fitted(_without(parts, Counter(times)), width, mark) for parts in split]


def _without(parts: list[tuple[str, str]], common: Counter[str]) -> list[tuple[str, str]]:
    kept = []
    for word, separator in parts:
        if common[word]:
            common[word] -= 1
        elif word:
            kept.append((word, separator))
    return kept


def _fitted(parts: list[tuple[str, str]], width: int, mark: str) -> str:
    """Only words of letters are cut, the longest first: half a number would mislead."""
    for most in range(width, _LEAST_WORD - 1, -1):
        cut = (
            word[: most - 1] + mark if len(word) > most and word.isalpha() else word + after for word, after in parts
        )
        if len(text := "".join(cut).rstrip(_SEPARATORS)) <= width:
            return text
    return ""


def _told_apart(short: list[str], otherwise: list[str]) -> list[str]:
    """Those that clash give way to the others, if that leaves more names distinct."""
    return max(short, _if_unique(short, otherwise), key=lambda found: len(set(found)))


def _if_unique(wanted: list[str], otherwise: list[str]) -> list[str]:
    taken = Counter(wanted)
    return [one if taken[one] == 1 else other for one, other in zip(wanted, otherwise, strict=True)]


def elide(text: str, width: int, *, ascii: bool = False) -> str:
    """At most `width` cells, cut in the middle."""
    return _unfilled(_elide(_filled(text), width, "~" if ascii else "…"))


def _elide(text: str, width: int, mark: str) -> str:
    if len(text) <= width:
        return text
    head = max(width - 1, 0) // 2
    return (text[:head] + mark + text[len(text) - (width - 1 - head) :])[: max(width, 0)]


def _shorten(names: list[str], width: int, mark: str) -> list[str]:
    if all(len(name) <= width for name in names):
        return names
    split = [_PARTS.split(name) for name in names]
    shared = Counter(part for parts in split for part in set(parts))
    short = [_without_shared(parts, shared, width, mark) for parts in split]
    return _told_apart(short, [_elide(name, width, mark) for name in names])


def _without_shared(parts: list[str], shared: Counter[str], width: int, mark: str) -> str:
    kept, text = list(parts), "".join(parts)
    rarest = min(shared[part] for part in parts)
    for index in sorted(range(len(parts)), key=lambda index: -shared[parts[index]]):
        if len(text) <= width or shared[parts[index]] == rarest:
            break
        kept[index] = mark
        text = re.sub(f"{mark}+", mark, "".join(kept))
    return _elide(text, width, mark)

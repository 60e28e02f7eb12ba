"""`key=value`, `key: value` and `key value` pairs in a line of free text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from rltui.formats.grammars.homemade import AXES, LEARNING
from rltui.formats.grammars.values import DATE, NAN, NUMBER, local_date

_STAMP = re.compile(rf"\[?({DATE})(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?|^\[?\d\d:\d\d:\d\d(?:[.,]\d+)?\]?")
_NOISE = re.compile(r"Warning\b|^wandb:|^\s*File \"|Error: |^\s*at |://")
_AXIS_WORD = (
    r"(?i:(?:(?:global|env|agent|train|total)[ _])?(?:time)?step"
    r"|episode|ep|epoch|iter(?:ation)?|itr|update|frame|generation)"
)
_AXIS_HINT = re.compile(r"step|ep|iter|itr|update|frame|generation")
_COUNT = r"\d[\d_]{0,20}(?:,\d{3}){0,5}"
_TOTAL = rf" ?/ {{0,8}}(?P<total>{_COUNT})"
_AMOUNT = rf"(?P<number>\d{{1,3}}(?:[,_]\d{{3}}){{1,5}}(?![\d.,_]\d)|{NUMBER})"
_UNIT = r"(?:%|m?s| s(?= [A-Z])|(?P<scale>[kKM]))?"
# `Epoch #3`, `Episode 12`, `Step [5/100]`: an axis with no separator.
_BARE_AXIS = re.compile(
    rf"(?<![\w/.-])(?<!per )(?P<key>{_AXIS_WORD}):? ?[ #\[] {{0,8}}(?P<number>{_COUNT})(?:{_TOTAL})?"
    r"(?![\w.]|,\d| of )\]?:?"
)
# `Epoch 2 [30/600]`, `Epoch 2/5, Batch 30/600`
_IN_EPOCH = re.compile(
    r"(?i:epoch)[:=\[ #]{0,6}\d{1,9}(?: ?/ ?\d{1,9})?\]?(?P<all>[ ,|:-]{0,4}"
    rf"(?:[\[(]|\[?(?i:batch|step|iter\w{{0,5}})[:= ]{{0,3}}\[?) {{0,8}}(?P<number>{_COUNT}){_TOTAL})"
)
_VALUE = re.compile(
    rf"[=:][ \t]{{0,40}}(?:[\w.]{{1,20}}\()?\[{{0,2}} ?{_AMOUNT}(?:\.?\]{{1,2}})?(?:{_TOTAL})?{_UNIT}"
    r"(?:, (?:device|grad_fn|dtype)=[^)]{1,80})?\)?"
    r"(?![\w%/]|[.:-]\d|, ?-?[\d.]+ ?[,)\]]| +-?[\d.]+ ?\])"
)
_DIVIDER = re.compile(
    r"[,;|\t\[\]{}]|:\s|\s[-/>±]+\s|(?<![Aa]vg)\.\s|\s\s|=\S*\s|\.\d+\s|\s\((?![^()]{1,30}\)$)"
    r"|\b(?:INFO|DEBUG|WARNING)\s"
)
_ORNAMENT = re.compile(r"\W*(?:of )?")
_KEY = re.compile(r"[^\W\d][\w/.@%()#-]*(?: [\w(][\w/.@%()#-]*){0,6}")
_WHOLE_KEY = re.compile(rf"{_AXIS_WORD}|\S+[_/]\S+")  # what stands in front of these is no part of them
_CLAUSE = re.compile(r"(?:^|[,;|\t\[\]]|: | [-/] |\bINFO )(?=[^,;|\t\[\]])")
_WORD = r"[^\W\d][\w/.@-]{0,100}"
_SPACED = re.compile(
    rf"[ *=>]{{0,20}}(?P<key>{_WORD}(?: {_WORD}){{0,3}}?)(?: is)? {{1,20}}{_AMOUNT}(?:{_TOTAL})?{_UNIT}"
    rf"(?: ?\([^()]{{1,40}}\)| (?:±|\+/-) {NUMBER})?(?=\.?(?:$|[\s,;|\]]))"
)
# `mean/median reward 1.5/2.0`
_TWINS = re.compile(rf"\b([a-z]{{1,9}})/([a-z]{{1,9}})( [a-z_]{{1,30}}):? ({NUMBER})/({NUMBER})(?=$|[\s,;|])")
_NAME_THEN_NUMBER = re.compile(r" (?<=\w ) {0,20}[-+.]{0,2}(?:0|nan|inf)")
_NOUN = re.compile(r" +[a-z]")
_MENTION = re.compile(r"\b(?:at|from|in|after|of|for|to) $")
_SPLIT = re.compile(r"(?i:train|val|valid|validation|eval|test) ")
_KEY_REACH = 120  # characters before a separator in which its key lies
_CACHED_LINE = 1000  # characters; longer lines seldom come again in the same shape
_SCALES = {"k": 1e3, "K": 1e3, "M": 1e6}
_ZEROS = str.maketrans("123456789", "000000000")
_WIDE = str.maketrans({"\uff1a": ": ", "\uff0c": ", ", "\u2502": "|"})


@dataclass
class Pairs:
    values: dict[str, float]
    totals: dict[str, float]  # the 100 of `step: 5/100`
    lead: str  # the text in front of the first key
    time: float
    in_epoch: tuple[float, float] | None = None  # the 30 and 600 of `Epoch 2 [30/600]`


class _Place(NamedTuple):
    key: slice
    number: slice
    total: slice | None = None
    scale: float = 1.0
    shared: slice = slice(0, 0)  # the end of a name that two keys have in common


class _Plan(NamedTuple):
    """Where the pairs lie in every line of one shape."""

    places: list[_Place]
    lead: slice
    date: slice | None
    in_epoch: tuple[slice, slice] | None


def read_pairs(line: str) -> Pairs | None:
    """The numbers that a line names. A log repeats a few lines with other digits, so each shape is studied once."""
    line = line if line.isascii() else line.translate(_WIDE)
    plan = (_known_plan if len(line) < _CACHED_LINE else _plan)(line.translate(_ZEROS))
    if not plan:
        return None
    pairs = Pairs({}, {}, line[plan.lead], local_date(line[plan.date]) if plan.date else NAN)
    values = pairs.values
    for key, number, total, scale, shared in plan.places:
        name = line[key] + line[shared]
        # The second `acc` in `Train loss: 1 acc: 2 | Val loss: 3 acc: 4` is `Val acc`.
        if name in values and (split := next(filter(None, map(_SPLIT.match, reversed(values))), None)):
            name = split[0] + name
        values.setdefault(name, _number(line[number]) * scale)
        if total:
            pairs.totals[name] = _number(line[total])
    if plan.in_epoch:
        pairs.in_epoch = _number(line[plan.in_epoch[0]]), _number(line[plan.in_epoch[1]])
    return pairs


def _plan(shape: str) -> _Plan | None:
    if _NOISE.search(shape[:400]):
        return None
    stamp = _STAMP.search(shape, 0, 80)
    start = stamp.end() if stamp else 0
    text, low = _blanked(shape, 0, start), shape.lower()
    in_epoch, places = None, []
    if "epoch" in low and (inner := _IN_EPOCH.search(text)):
        in_epoch, text = (slice(*inner.span("number")), slice(*inner.span("total"))), _blanked(text, *inner.span("all"))
    if counts := _AXIS_HINT.search(low):
        for found, _ in zip(_BARE_AXIS.finditer(text), range(3), strict=False):
            places.append(_place(found, *found.span("key")))
            text = _blanked(text, *found.span())
    bare = len(places)
    for found in _TWINS.finditer(text) if "0/" in text else ():
        first_key, second_key, shared, first_number, second_number = (slice(*found.span(n)) for n in range(1, 6))
        places += _Place(first_key, first_number, shared=shared), _Place(second_key, second_number, shared=shared)
        text = _blanked(text, *found.span())
    places += _separated(text)
    if (counts or " / " in shape or ("0.0" in text and LEARNING.search(text))) and _NAME_THEN_NUMBER.search(text):
        spaced = list(_spaced(text))
        if not (" / " in shape or AXES.layout(shape[place.key] for place in places + spaced).step):
            spaced = [place for place in spaced if "." in shape[place.number] and LEARNING.search(shape[place.key])]
        places += spaced
    if not places:
        return None
    places.sort(key=lambda place: place.key.start)
    first = places[0].key.start
    lead = slice(max(start, first - _KEY_REACH), first)
    if len(places) == bare and _MENTION.search(shape[lead]):
        return None  # `Best model from episode 10` says nothing of how far training has got
    return _Plan(places, lead, slice(*stamp.span(1)) if stamp and stamp[1] else None, in_epoch)


_known_plan = lru_cache(maxsize=4096)(_plan)


def _separated(text: str) -> Iterator[_Place]:
    start = 0
    for found in _VALUE.finditer(text):
        reach, start = max(start, found.start() - _KEY_REACH), found.end()
        before = text[reach : found.start()].rstrip(" \t'\"*")
        key = _ORNAMENT.sub("", _DIVIDER.split(before)[-1], count=1)
        if text[found.start()] == "=" and " " in key and _WHOLE_KEY.fullmatch(last := key.rpartition(" ")[2]):
            key = last if not _WHOLE_KEY.fullmatch(key) else key
        if _KEY.fullmatch(key) and key.count("(") == key.count(")") and not key.endswith(".py"):
            yield _place(found, reach + len(before) - len(key), reach + len(before))


def _spaced(text: str) -> Iterator[_Place]:
    """`name 1.5` at the start of a clause, or behind another pair. In `after 20 steps` the name comes last."""
    starts = {found.end() for pattern in (_CLAUSE, _VALUE) for found in pattern.finditer(text)}
    at = 0
    for start in sorted(starts):
        at = max(at, start)
        while found := _SPACED.match(text, at):
            at = found.end()
            if "." in found["number"] or not _NOUN.match(text, at) or _SPACED.match(text, at):
                yield _place(found, *found.span("key"))


def _place(found: re.Match[str], start: int, end: int) -> _Place:
    total = slice(*found.span("total")) if found["total"] else None
    scale = _SCALES.get(found.groupdict().get("scale") or "", 1.0)
    return _Place(slice(start, end), slice(*found.span("number")), total, scale)


def _blanked(text: str, start: int, end: int) -> str:
    """Without a part that has been read, and with all else in its place."""
    return text[:start] + "|" * (end - start) + text[end:]


def _number(text: str) -> float:
    return float(text.replace(",", "").replace("_", ""))

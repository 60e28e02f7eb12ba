"""`key=value` and `key: value` pairs in a line of free text."""

from __future__ import annotations

import re
from dataclasses import dataclass

from rltui.formats.grammars.values import DATE, NAN, NUMBER, local_date

_STAMP = re.compile(rf"\[?({DATE})(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?|^\[?\d\d:\d\d:\d\d(?:[.,]\d+)?\]?")
_NOISE = re.compile(r"Warning\b|^wandb:|^\s*File \"|Error: |^\s*at |://")
_AXIS_WORD = (
    r"(?i:(?:(?:global|env|agent|train|total)[ _])?(?:time)?step|episode|ep|epoch|iter(?:ation)?|itr|update|frame)"
)
_COUNT = r"\d[\d_]{0,20}(?:,\d{3}){0,5}"
# `Epoch #3`, `Episode 12`, `Step [5/100]`: an axis with no separator.
_BARE_AXIS = re.compile(
    rf"(?<![\w/.-])({_AXIS_WORD}):? ?(?: |#|\[) ?({_COUNT}(?: ?/ ?{_COUNT})?)(?![\w.]|,\d| of )\]?:?"
)
_VALUE = re.compile(
    r"[=:][ \t]{0,40}(?:[\w.]{1,20}\()?\[{0,2} ?"
    rf"(?:(?P<grouped>\d{{1,3}}(?:[,_]\d{{3}}){{1,5}})(?![\d.,_]\d)|(?P<number>{NUMBER}))"
    r"(?:\.?\]{1,2})?(?: ?/ ?(?P<total>" + _COUNT + r"))?(?:%|m?s)?(?:, (?:device|grad_fn|dtype)=[^)]{1,80})?\)?"
    r"(?![\w%/]|[.:-]\d|, ?-?[\d.]+ ?[,)\]]| +-?[\d.]+ ?\])"
)
_DIVIDER = re.compile(r"[,;|\t\[\]{}]|:\s|\s[-/>±]+\s|\.\s|\s\s|=\S*\s|\s\(|\b(?:INFO|DEBUG|WARNING)\s")
_KEY = re.compile(r"[A-Za-z_][\w/.@%()#-]*(?: [A-Za-z(\d][\w/.@%()#-]*){0,4}")
_WHOLE_KEY = re.compile(rf"{_AXIS_WORD}|\S+[_/]\S+")  # what stands in front of these is no part of them
_SPACED = re.compile(rf"(?:^|(?<=[ ,|]))([A-Za-z][\w/.@-]{{0,100}}) +({NUMBER})(?:m?s|%)?(?=$|[ ,|])")
_KEY_REACH = 120  # characters before a separator in which its key lies


@dataclass
class Pairs:
    values: dict[str, float]
    totals: dict[str, float]  # the 100 of `step: 5/100`
    lead: str  # the text in front of the first key
    time: float


def read_pairs(line: str, spaced: bool = False) -> Pairs | None:
    """The numbers that a line names. `spaced` also takes `name 1.5`, which a step on the line allows as well."""
    if _NOISE.search(line[:400]):
        return None
    time = NAN
    if stamp := _STAMP.search(line, 0, 80):
        time, line = local_date(stamp[1]) if stamp[1] else NAN, line[stamp.end() :]
    line, axes = _BARE_AXIS.subn(r", \1=\2,", line, count=3)
    pairs, start = Pairs({}, {}, "", time), 0
    for found in _VALUE.finditer(line):
        before = line[max(start, found.start() - _KEY_REACH) : found.start()]
        key = _DIVIDER.split(before.rstrip())[-1].strip(" '\"*>(").lstrip("-#. ")
        start = found.end()
        if line[found.start()] == "=" and " " in key and _WHOLE_KEY.fullmatch(last := key.rpartition(" ")[2]):
            key = last if not _WHOLE_KEY.fullmatch(key) else key
        if _KEY.fullmatch(key) and key.count("(") == key.count(")") and not key.endswith(".py"):
            pairs.lead = pairs.lead if pairs.values else before[: before.rfind(key)]
            pairs.values.setdefault(key, float(found["number"] or _ungrouped(found["grouped"])))
            if found["total"]:
                pairs.totals[key] = float(_ungrouped(found["total"]))
    if (axes or spaced) and len(pairs.values) <= axes:
        rest = line[start:]
        if len(named := _SPACED.findall(rest)) * 3 + 1 >= len(rest.split()):  # and so not a sentence
            pairs.values.update((name, float(text)) for name, text in named)
    return pairs if pairs.values else None


def _ungrouped(digits: str) -> str:
    return digits.replace(",", "").replace("_", "")

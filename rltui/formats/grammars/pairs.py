"""`key=value`, `key: value` and `key value` pairs in a line of free text, and their names."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from rltui.formats.grammars.dates import moments_in
from rltui.formats.grammars.numbers import NUMBER, SIZE_UNIT, TIME_UNIT
from rltui.formats.grammars.rows import distinct
from rltui.formats.schema.steps import AXES, is_clock, is_step
from rltui.model import limits
from rltui.model.text import regex
from rltui.vocabulary import Kind, kind_of, tells_of_learning

_BRACE = regex(r"[{}]")
_BRACE_KEY = regex(r"""(['"]?)([^\W\d][\w./-]{0,80})\1 ?[:=] ?$""")
_BRACE_REACH = 86  # characters; the longest that `_BRACE_KEY` matches
_HEADING = regex(r"(?<![\w/.%-])([^\W\d][\w-]{0,40}(?: \d{1,3}(?=[:\]]))?)[ :=>'\"(){\[\]-]{1,6}$")
_NO_HEADING = regex(
    r"(?i:info|debug|warning|error|success|root|(?:rank|worker|env|gpu|process|thread|seed|pid)[ _-]?\d*)"
)
_CLOSED = regex(r"[|;})]")
_SPLIT = regex(r"(?i:train|val|valid|validation|eval|test) ")
# A block or a dict under one of these holds all that there is, so its name adds nothing.
_EVERYTHING = regex(
    r"(?i:(?:train(?:ing)?_)?(?:metrics?|stats|statistics|results?|summary|info|logs?|values|data|progress|status)"
    r"|settings|config|configuration|cfg|args|arguments|hyperparameters|parameters|h?params|options)"
)

_NOISE = regex(r"Warning\b|^wandb:|^\s*File \"|\w(?:Error|Exception)[:(]|Error: (?![-+]?0)|^\s*at |://")
_FAULT = regex(r"\b(?:ERROR|CRITICAL|FATAL|Exception)\b|\b[Ee]rror code\b|['\"]error['\"]: ?[{'\"]|\[E\d* ")
# Strings, as `repr` and JSON write them. One with many words or an escaped line end is a prompt or an answer.
_STRING = regex(r"""(?<![\w\\])(?:'(?:[^'\\]|\\.)*(?:'|$)|"(?:[^"\\]|\\.)*(?:"|$))""")
_PROSE_WORDS = regex(r"\\n|(?:\b[^\W\d]{1,20},? ){6}")
_CONNECTIVE = regex(
    r"(?i)(?:let|and|or|so|then|thus|hence|therefore|since|if|but|not|we|it|is|there|which|where|when|that)(?: |$)"
)
# `Step 2: Add the sides` numbers the parts of an answer or of a script.
_INSTRUCTION = regex(r"[\s#*]{0,9}Step \d{1,9}[:.][* ]{1,4}[A-Z][a-z]+ [^\W\d]")
# The STEP in SLURM's notices is the job's. They can begin in the middle of a line.
_SLURM = regex(
    r"\b(?:slurmstepd(?:-[\w.-]{1,80})?|srun|sbatch|salloc): |(?<=[a-z\d])slurmstepd"
    r"|\[\d{4}-\d\d-\d\dT[\d:.]{8,16}\] (?:\[[\w.]{1,40}\] )?error: |\*\*\* (?:JOB|STEP) \d"
)
_AXIS_WORD = (
    r"(?i:(?:(?:global|env|agent|train|total)[ _])?(?:time)?step"
    r"|episode|ep|epoch|iter(?:ation)?|itr|update|frame|gen(?:eration)?)"
)
_AXIS_HINT = regex(r"step|ep|iter|itr|update|frame|gen")
_RESULT_HINT = regex(r"rew|ret|score|loss|success|entropy|epsilon|acc|rate|fitness|grad|kl|lr|\bq")
_COUNT = r"\d[\d_]{0,20}(?:,\d{3}){0,5}"
_TOTAL = rf" ?/ {{0,8}}(?P<total>{_COUNT})"
# Commas between digits group them or mark decimals, except in a list.
_COMMAS = (
    r"(?<![\[(])[-+]?(?:\d{1,3}(?:[,_]\d{3}){1,5}(?:\.\d+)?|(?:\d{1,3}(?:\.\d{3}){1,5}|\d+),\d+(?:[eE][-+]?\d+)?)"
    r"(?![.,_]?\d)"
)
_AMOUNT = rf"(?P<number>{_COMMAS}|{NUMBER})"
# A short unit that stands apart must end its clause: in `reward: 5 min: 3` it is a key.
_UNIT = (
    rf"(?P<unit>%|[kKM]|{TIME_UNIT}|{SIZE_UNIT}| (?:ms|secs?|seconds|{SIZE_UNIT})\b(?! ?[:=/])"
    rf"| {TIME_UNIT}(?=$|[,;|.)\]\t]|  )| s(?= [A-Z]))?"
)
# `Most steps in one episode: 500` counts no episodes.
_NOT_ANY = "".join(rf"(?<!\b{word} )" for word in ("per", "one", "each", "every", "a", "an", "single"))
# `Epoch #3`, `Episode 12`, `Step [5/100]`: an axis with no separator.
_BARE_AXIS = regex(
    rf"(?<![\w/.-]){_NOT_ANY}(?P<key>{_AXIS_WORD}):? ?[ #\[] {{0,8}}(?P<number>{_COUNT})(?:{_TOTAL})?"
    r"(?![\w.]|,\d| of )\]?:?"
)
_UNIT_WORDS = {"eps": "episodes", "fr": "frames", "iters": "iteration", "iterations": "iteration"}
# `[5000 eps]`, `| 20k frames |`: a count before its unit, with nothing else in its clause.
_COUNTED = regex(
    rf"(?:^|(?<=[\[(|])|(?<=[,;] )) {{0,12}}(?P<number>{_COUNT}(?:\.\d+(?=[kKM]))?)(?:{_TOTAL})?(?P<unit>[kKM])? "
    rf"(?P<key>{'|'.join(_UNIT_WORDS)}|episodes|(?:time)?steps|frames|updates|epochs)(?= ?(?:[\])|,;]|: [^\W\d]|$))"
)
# `Epoch 2 [30/600]`, `Epoch 2/5, Batch 30/600`
_IN_EPOCH = regex(
    r"(?i:epoch)[:=\[ #]{0,6}\d{1,9}(?: ?/ ?\d{1,9})?\]?(?P<all>[ ,|:-]{0,4}"
    rf"(?:[\[(]|\[?(?i:batch|step|iter\w{{0,5}})[:= ]{{0,3}}\[?) {{0,8}}(?P<number>{_COUNT}){_TOTAL})"
)
_VALUE = regex(
    rf"[=:][ \t]{{0,40}}(?P<quote>['\"]?)(?:[\w.]{{1,20}}\()?(?P<list>\[{{1,2}})? ?{_AMOUNT}"
    rf"(?(list)(?!\.?[, ] {{0,9}}[-+.\d]))(?:\.?\]{{1,2}})?(?:{_TOTAL})?{_UNIT}"
    r"(?:, (?:device|grad_fn|dtype)=[^)]{1,80})?\)?(?P=quote)"
    r"(?![\w%/]|[.:-]\d|\.?, {0,9}-?[\d.]+ ?[,)\]]| +-?[\d.]+ ?\])"
)
# Several numbers under one name: `[0., 1., 1.]`, or `0.5, 3.2` with no brackets.
_LIST = regex(
    rf"[=:] {{0,40}}(?:[\w.]{{1,20}}\()?(?P<number>\[ {{0,9}}{NUMBER}\.?(?:[, ] {{0,9}}{NUMBER}\.?)+ {{0,9}}\])"
)
_FRACTION = r"-?\d+\.\d+(?:e[-+]\d+)?"
_SEVERAL = regex(rf"[=:] {{0,40}}(?P<number>{_FRACTION}(?:, {_FRACTION}){{1,7}})(?=$|, [^\W\d]| ?\|)")
_ITEM = regex(r"[^, ]+")
_DIVIDER = regex(
    r"[,;|\t\[\]{}]|:\s|\s[-/>±]+\s|\.\s|\s\s|=\S*\s|\.\d+\s|\s\((?![^()]{1,30}\)$)"
    r"|\b(?:INFO|DEBUG|WARNING)\s"
)
# The point of an abbreviation ends no sentence.
_SHORT = "avg|grad|ep|eval|val|std|max|min|mem|num|est|approx|acc|len|rew|iter|cum|tot|exp|ent|coef|adv|pol"
_ABBREVIATION = regex(rf"(?:\b(?:avg|{_SHORT.title()})|(?<=[|,;] )(?:{_SHORT}))\.(?= \w)")
_LEVEL_AND_LOGGER = regex(r"(?:INFO|DEBUG|WARNING):[\w.]{1,100}:")  # what `logging` puts in front by default
_TUPLE = regex(r"(\('[\w/.]{1,80}'),")  # `[('loss', 0.5), ...]`
_LEADING = regex(
    rf"[| ]{{0,200}}(?:\[[^\W\d][^\]]{{0,40}}\] {{0,9}})?\[? {{0,9}}(?P<number>{_COUNT})(?:{_TOTAL})?(?:\]|: | ?\|)"
)
_LOGGER = regex(r"\w+[_.][\w.]+ \S+[_/]\S+")  # its name, and a key
_BRACKETED_UNIT = regex(r"(?<=\w) \[[a-z%/ ]{1,20}\]$")  # `Duration [ms]: 12`
_ORNAMENT = regex(r"\W*(?:of )?")
_KEY = regex(r"[^\W\d][\w/.@%()#-]*(?: [\w(][\w/.@%()#-]*){0,6}")
_WHOLE_KEY = regex(rf"{_AXIS_WORD}|\S+[_/]\S+")  # what stands in front of these is no part of them
_CLAUSE = regex(r"(?:^|[,;|\t\[\]]| \((?=\w+ 0+/0+\))|: | [-/] |\bINFO )(?=[^,;|\t\[\]])")
_WORD = r"[^\W\d][\w/.@-]{0,100}"
_SPACED = regex(
    rf"[ *=>]{{0,20}}(?P<key>{_WORD}(?: {_WORD}){{0,3}}?)(?: is)? {{1,20}}{_AMOUNT}(?:{_TOTAL})?{_UNIT}"
    rf"(?: ?\([^()]{{1,40}}\)| (?:±|\+/-) {NUMBER})?(?=\.?(?:$|[\s,;|\])]))"
)
# `mean/median reward 1.5/2.0`
_TWINS = regex(rf"\b([a-z]{{1,9}})/([a-z]{{1,9}})( [a-z_]{{1,30}}):? ({NUMBER})/({NUMBER})(?=$|[\s,;|])")
_NAME_THEN_NUMBER = regex(r" (?<=\w ) {0,20}[-+.]{0,2}(?:0|nan|inf)")
_NOUN = regex(r" +[a-z]")
_MENTION = regex(r"\b(?:at|from|in|after|of|for|to) $")
_MOST_LISTS = 20  # on one line; each costs a copy of the line
_KEY_REACH = 120  # characters before a separator in which its key lies
_CACHED_LINE = 1000  # characters; longer lines seldom come again in the same shape
_DECIMAL = regex(r"(?<=[^\W\d][=:])( ?)-?0+\.0+(?:e[-+]0+)?(?=[ |;\t]|, |$)")
_ZEROS = str.maketrans("123456789", "000000000")
_WIDE = str.maketrans({"\uff1a": ": ", "\uff0c": ", ", "\u2502": "|"})


_NOWHERE = slice(0, 0)


def is_axis(name: str) -> bool:
    return is_step(name) or is_clock(name)


def nested(parents: Sequence[str], name: str) -> str:
    """A key under the names of the blocks or dicts that hold it. A step or a clock is one wherever it stands."""
    if parents and _EVERYTHING.fullmatch(parents[0]):
        parents = parents[1:]
    return "/".join((*parents, name)) if parents and not is_axis(name) else name


def open_braces(text: str, places: Iterable[int]) -> Iterator[tuple[slice, ...]]:
    """The keys of the dicts that are open at each of the rising places. A word before the outermost is only a title."""
    keys: list[slice | None] = []
    start = searched = 0
    for end in places:
        for brace in _BRACE.finditer(text, searched, end):
            if brace[0] == "}":
                del keys[-1:]
            else:
                named = _BRACE_KEY.search(text, max(start, brace.start() - _BRACE_REACH), brace.start())
                keys.append(slice(*named.span(2)) if named and (named[1] or keys) else None)
            start = brace.end()
        searched = end
        yield tuple(filter(None, keys[: limits.NESTING]))


def heading_in(text: str, start: int, end: int, last: slice) -> slice:
    """The word that heads a pair, as `actor` does in `actor: loss=1 entropy=2`, from the gap in front of its key."""
    found = _HEADING.search(text, max(start, end - 60), end)
    if found and not _NO_HEADING.fullmatch(found[1]):
        return slice(*found.span(1))
    return slice(0, 0) if _CLOSED.search(text, start, end) else last


@lru_cache(maxsize=1024)
def told_apart(keys: tuple[str, ...], headings: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A name for each key, and those of the names that could only be numbered."""
    counts, names = Counter(keys), list[str]()
    heading_counts = Counter(key for key, _ in set(zip(keys, headings, strict=True)))
    seen, split = set[str](), ""
    for key, heading in zip(keys, headings, strict=True):
        if counts[key] > 1 and (key in seen or not is_axis(key)):
            if heading and heading_counts[key] > 1:
                key = f"{heading}/{key}"
            # The second `acc` in `Train loss: 1 acc: 2 | Val loss: 3 acc: 4` is `Val acc`.
            elif key in seen:
                key = split + key
        names.append(key)
        seen.add(key)
        split = found[0] if (found := _SPLIT.match(key)) else split
    numbered = distinct(names)
    return tuple(numbered), tuple(new for new, old in zip(numbered, names, strict=True) if new != old)


class Place(NamedTuple):
    key: slice  # empty for a count that leads its line, as in `4096: reward=1`
    value: slice  # with its unit
    total: slice | None = None  # the 100 of `step: 5/100`
    shared: slice = _NOWHERE  # the end of a name that two keys have in common
    heading: slice = _NOWHERE
    parents: tuple[slice, ...] = ()
    only_time: bool = False  # a date or a duration in words


class LinePlan(NamedTuple):
    """Where the pairs lie in every line of one shape."""

    places: tuple[Place, ...]
    lead: slice  # the text in front of the first key
    stamp: slice | None
    in_epoch: tuple[slice, slice] | None  # the 30 and 600 of `Epoch 2 [30/600]`


def plain_signs(line: str) -> str:
    return line if line.isascii() else line.translate(_WIDE)


def plan_of(line: str) -> LinePlan | None:
    """Where a line names numbers. A log repeats a few lines with other digits, so each shape is studied once."""
    return (_known_plan if len(line) < _CACHED_LINE else _fitted_plan)(line.translate(_ZEROS))


def names_in(line: str, plan: LinePlan) -> tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]:
    """The name and the heading of each place, and the names that came twice with nothing to tell them apart."""
    keys = [
        nested([line[key] for key in place.parents], line[place.key]) if place.parents else _key(line, place)
        for place in plan.places
    ]
    headings = tuple([line[place.heading] for place in plan.places])
    names, numbered = told_apart(tuple(keys), headings)
    return names, headings, numbered


def _key(line: str, place: Place) -> str:
    key = line[place.key]
    return _UNIT_WORDS.get(key, key) if place.key.start > place.value.start else key + line[place.shared]


def _is_no_record(shape: str, keys: list[str]) -> bool:
    """Whether the numbers belong to an error's message or to a sentence."""
    if any(map(tells_of_learning, keys)):
        return False
    if _FAULT.search(shape[:400]) or _INSTRUCTION.match(shape):
        return True
    return any(map(_CONNECTIVE.match, keys)) and " = " in shape and not any(map(is_step, keys))


def _plan(shape: str) -> LinePlan | None:
    if notice := _SLURM.search(shape):
        shape = shape[: notice.start()]
    if _NOISE.search(shape[:400]):
        return None
    text, stamp, start, only_times = moments_in(shape)
    if prefix := _LEVEL_AND_LOGGER.match(text):
        text = _blanked(text, *prefix.span())
    text = _TUPLE.sub(r"\1:", text) if "('" in text else text
    if "'" in text or '"' in text:
        text = _STRING.sub(lambda found: "|" * len(found[0]) if _PROSE_WORDS.search(found[0]) else found[0], text)
    leading = _LEADING.match(text)
    low, in_epoch, places = shape.lower(), None, []
    if "epoch" in low and (inner := _IN_EPOCH.search(text)):
        in_epoch, text = (slice(*inner.span("number")), slice(*inner.span("total"))), _blanked(text, *inner.span("all"))
    if counts := _AXIS_HINT.search(low):
        for found, _ in zip(_BARE_AXIS.finditer(text), range(3), strict=False):
            places.append(_place(found, *found.span("key")))
            text = _blanked(text, *found.span())
    bare = len(places)
    for found in islice(_COUNTED.finditer(text), 3):
        places.append(_place(found, *found.span("key")))
        text, counts = _blanked(text, *found.span()), found
    for found in islice(chain(_LIST.finditer(text), _SEVERAL.finditer(text)), _MOST_LISTS):
        if listed := _listed(text, found):
            places += listed
            text = _blanked(text, listed[0].key.start, found.end())
    for found in _TWINS.finditer(text) if "0/" in text else ():
        first_key, second_key, shared, first_number, second_number = (slice(*found.span(n)) for n in range(1, 6))
        places += Place(first_key, first_number, shared=shared), Place(second_key, second_number, shared=shared)
        text = _blanked(text, *found.span())
    places += _separated(text)
    if (
        counts or leading or " / " in shape or ("0.0" in text and _RESULT_HINT.search(low))
    ) and _NAME_THEN_NUMBER.search(text):
        spaced = list(_spaced(text))
        if not (leading or " / " in shape or AXES.layout(_key(shape, place) for place in places + spaced).step):
            spaced = [place for place in spaced if "." in shape[place.value] and tells_of_learning(shape[place.key])]
        places += spaced
    if not places or _is_no_record(shape, [_key(shape, place) for place in places]):
        return None
    places.sort(key=lambda place: place.key.start)
    first = min(places[0].key.start, places[0].value.start)
    lead = slice(max(start, first - _KEY_REACH), first)
    if len(places) == bare and _MENTION.search(shape[lead]) and not shape.endswith(":"):
        return None  # `Best model from episode 10` says nothing of how far training has got
    heading, braces = _NOWHERE, open_braces(text, [place.key.start for place in places])
    for index, (place, parents) in enumerate(zip(places, braces, strict=True)):
        heading = heading_in(text, start, place.key.start, heading)
        places[index] = place._replace(heading=heading, parents=parents, only_time=place.value.start in only_times)
        start = place.value.stop
    if leading and leading.end() <= first:
        places.append(_place(leading, 0, 0))
    return LinePlan(tuple(places), lead, stamp, in_epoch)


def _fitted_plan(shape: str) -> LinePlan | None:
    """Decimals of every sign and length make endless shapes. So the line is studied with `0.0` for each of them."""
    ends, shifts = [], [0]
    for found in _DECIMAL.finditer(shape):
        shifts.append(shifts[-1] + found.end() - found.end(1) - len("0.0"))
        ends.append(found.end() - shifts[-1])
    short = _DECIMAL.sub(r"\g<1>0.0", shape)
    plan = _short_plan(short) if ends and len(short) < _CACHED_LINE else _plan(short)
    if not plan or not ends:
        return plan

    def moved(part: slice) -> slice:
        start, stop = part.start, part.stop
        return (
            slice(start + shifts[bisect_right(ends, start)], stop + shifts[bisect_right(ends, stop)]) if stop else part
        )

    places = [
        Place(
            moved(key), moved(value), total and moved(total), moved(shared), moved(heading), tuple(map(moved, up)), only
        )
        for key, value, total, shared, heading, up, only in plan.places
    ]
    in_epoch = plan.in_epoch and (moved(plan.in_epoch[0]), moved(plan.in_epoch[1]))
    return LinePlan(tuple(places), moved(plan.lead), plan.stamp and moved(plan.stamp), in_epoch)


_known_plan, _short_plan = lru_cache(maxsize=4096)(_fitted_plan), lru_cache(maxsize=1024)(_plan)


def _separated(text: str) -> Iterator[Place]:
    start, text = 0, _ABBREVIATION.sub(lambda found: found[0][:-1] + "x", text)
    for found in _VALUE.finditer(text):
        if key := _key_before(text, start, found.start()):
            yield _place(found, key.start, key.stop)
        start = found.end()


def _listed(text: str, found: re.Match[str]) -> list[Place]:
    """A list of rewards is one place, for its mean. Without brackets, each number is of something else."""
    earlier = _VALUE.finditer(text, max(found.start() - _KEY_REACH, 0), found.start())
    key = _key_before(text, max((value.end() for value in earlier), default=0), found.start())
    if not key or kind_of(text[key]) is not Kind.REWARD:
        return []
    if found["number"].startswith("["):
        return [Place(key, slice(*found.span("number")))]
    return [Place(key, slice(*item.span())) for item in _ITEM.finditer(text, *found.span("number"))]


def _key_before(text: str, start: int, separator: int) -> slice | None:
    reach = max(start, separator - _KEY_REACH)
    before = text[reach:separator].rstrip(" \t'\"*")
    before = _BRACKETED_UNIT.sub("", before) if before.endswith("]") else before
    key = _ORNAMENT.sub("", _DIVIDER.split(before)[-1], count=1)
    if ":" in key:  # `outdir:runs/a step:5`, behind a value that is text
        key = key.rpartition(":")[2].split(" ", 1)[-1]
    key = key.rpartition("(")[2] if key.count("(") > key.count(")") else key
    last = key.rpartition(" ")[2]
    if last != key and not _WHOLE_KEY.fullmatch(key) and _WHOLE_KEY.fullmatch(last):
        counts = "_" in last and is_step(last) and not is_step(key) and key.islower()
        key = last if text[separator] == "=" or counts or _LOGGER.fullmatch(key) else key
    if _KEY.fullmatch(key) and key.count("(") == key.count(")") and not key.endswith(".py"):
        return slice(reach + len(before) - len(key), reach + len(before))
    return None


def _spaced(text: str) -> Iterator[Place]:
    """`name 1.5` at the start of a clause, or behind another pair. In `after 20 steps` the name comes last."""
    starts = {found.end() for pattern in (_CLAUSE, _VALUE) for found in pattern.finditer(text)}
    at = 0
    for start in sorted(starts):
        at = max(at, start)
        while found := _SPACED.match(text, at):
            at = found.end()
            if "." in found["number"] or not _NOUN.match(text, at) or _SPACED.match(text, at):
                yield _place(found, *found.span("key"))


def _place(found: re.Match[str], start: int, end: int) -> Place:
    total = slice(*found.span("total")) if found["total"] else None
    value, unit = slice(*found.span("number")), found.groupdict().get("unit")
    if unit and unit != "%" and found.start("unit") == value.stop:
        value = slice(value.start, found.end("unit"))
    elif unit and total and unit in "kKM":  # 5/10k
        total = slice(total.start, found.end("unit"))
    return Place(slice(start, end), value, total)


def _blanked(text: str, start: int, end: int) -> str:
    """Without a part that has been read, and with all else in its place."""
    return text[:start] + "|" * (end - start) + text[end:]

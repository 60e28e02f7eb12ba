"""The names of a line's pairs: with the keys that they are nested in, and told apart where a key comes twice."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from rltui.formats.grammars.homemade import is_clock, is_step
from rltui.formats.grammars.rows import distinct
from rltui.model import limits
from rltui.model.patterns import regex

_BRACE = regex(r"[{}]")
_BRACE_KEY = regex(r"""(['"]?)([^\W\d][\w./-]{0,80})\1 ?[:=] ?$""")
_KEY_REACH = 86  # characters; the longest that `_BRACE_KEY` matches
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
                named = _BRACE_KEY.search(text, max(start, brace.start() - _KEY_REACH), brace.start())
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

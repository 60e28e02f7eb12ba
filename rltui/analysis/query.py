"""The filter for runs, and what a half-typed one could go on as."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple, get_args

from rltui.analysis.compare.differences import find_key, short_keys
from rltui.analysis.expressions import mistake, refusal, series_of
from rltui.analysis.findings.verdict import LEARNING_STATES, learning_of
from rltui.analysis.metrics import scores
from rltui.analysis.status.state import State
from rltui.analysis.wording import config_text, parse_amount
from rltui.model import Run, Value, printable
from rltui.model.choice import Kind
from rltui.model.expression import is_expression
from rltui.model.text import regex

STATES: tuple[State, ...] = get_args(State)
KINDS: tuple[Kind, ...] = get_args(Kind)
_VOCABULARIES: dict[str, tuple[str, ...]] = {"status": STATES, "learning": LEARNING_STATES, "kind": KINDS}
FIELDS = ("name", "path", "status", "format", "last", "best", "final", "done")
# A config key of the same name counts as well: `hidden=256` is a layer's size.
SHARED_FIELDS = ("learning", "kind", "tag", "tags", "title", "note", "hidden")
HINT = "words, globs, -not, a,b, status=running, learning=flat, tag=best, lr>=1e-3, final>400"

_ORDERS: dict[str, Callable[[float, float], bool]] = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
_QUOTED = r""""[^"]*"?|'[^']*'?"""
_OPERATOR = r"\s[-+*/]+\s"
# Before a comparison it needs no quotes, with its spaces in braces, inside brackets or on both sides of an operator.
_EXPRESSION = (
    rf"(?=(?:[-+*/.\w]|{_OPERATOR})*[{{(])"
    rf"(?:\{{[^{{}}]*\}}|[-+*/.,()\w]|{_OPERATOR}|\s(?=\))|(?<=[(,])(?!{_OPERATOR})\s(?!\)))+(?=\s*!?[<>=])"
)
_TERM = regex(
    rf"""(?P<sign>[-!](?!=)|not\s+)?(?P<key>{_EXPRESSION}|(?:{_QUOTED}|!(?!=)|[^\s<>=!"'])*)"""
    rf"""(?:\s*(?P<test>!?[<>=]+)\s*(?P<value>(?:{_QUOTED}|[^\s"'])*))?"""
)
_CHOICE = regex(rf"""(?:{_QUOTED}|\[[^\]]*\]|[^,|"'])+""")
_WILDCARDS = frozenset("*?[")
# A float32 holds seven digits, and some frameworks log their settings as such.
_TOLERANCE = 1e-6

# The end of a filter: a word, or a key, a comparison and the last of its values.
_LAST_TERM = re.compile(r"""(?:^|\s)[-!]?(?:(?P<key>"[^"]*"|[^\s<>=!"]+)!?[<>=]+(?:\S*,)?)?(?P<typed>[^\s<>=!,]*)$""")
_NEEDS_QUOTES = re.compile(r"""[\s<>=!,|']""")


class Term(NamedTuple):
    key: str | None  # None for a bare word
    test: str
    choices: tuple[str, ...]  # in lower case; one that fits is enough
    negated: bool

    def matches(self, run: Run, state: str) -> bool:
        if self.key is None:
            name, exact = run.name.lower(), (state, *run.formats, *map(str.lower, run.tags))
            title = (run.title or "").lower()
            found = any(word in exact or _in_name(word, name) or word in title for word in self.choices)
        else:
            values = _values(self.key, run, state)
            found = any(self._fits(value, choice) for value in values for choice in self.choices)
        return found != self.negated

    def _fits(self, value: Value, choice: str) -> bool:
        wanted = _number(choice)
        have = _number(value) if isinstance(value, str) else value
        if wanted is not None and isinstance(have, int | float) and not isinstance(have, bool):
            # Whole numbers, such as seeds, are compared exactly.
            close = isinstance(have, float) and math.isclose(have, wanted, rel_tol=0 if have % 1 == 0 else _TOLERANCE)
            if close or have == wanted or (have != have and wanted != wanted):
                return "=" in self.test
            return self.test in _ORDERS and _ORDERS[self.test](have, wanted)
        if self.test in _ORDERS:
            return False
        if value is None:
            return choice in ("none", "null", "*")
        text = (value if isinstance(value, str) else config_text(value)).lower()
        return text.replace(" ", "") == choice.replace(" ", "") or fnmatchcase(text, choice)


class Query(NamedTuple):
    """All the terms of one alternative must hold. With no terms, every run matches."""

    alternatives: tuple[tuple[Term, ...], ...] = ()
    error: str | None = None  # printable; the term that it is about is left out, and the others still apply

    def matches(self, run: Run, state: str) -> bool:
        return not self.alternatives or any(all(t.matches(run, state) for t in terms) for terms in self.alternatives)

    @property
    def asks_for_hidden(self) -> bool:
        """Whether it has `hidden=true`, which would find nothing among the runs that are shown."""
        terms = (term for terms in self.alternatives for term in terms)
        return any((t.key or "").lower() == "hidden" and "true" in t.choices and not t.negated for t in terms)

    def problem(self, runs: Sequence[Run]) -> str | None:
        """What to tell the user: the error, or else a key that none of the runs has."""
        if self.error or not runs:
            return self.error
        for key in self._unknown_keys(runs):
            if is_expression(key):
                return mistake(runs, key)
            known = {name.rpartition("/")[2] for run in runs for name in run.config}.union(FIELDS, SHARED_FIELDS)
            guess = "".join(f"; did you mean {close}?" for close in get_close_matches(key, sorted(known), 1))
            return printable(f"no run has a config key or metric named {key}{guess}")
        return None

    def refusal(self, runs: Sequence[Run]) -> str | None:
        """The mistake in an expression that only the runs show, such as series in different units."""
        return next(filter(None, (refusal(runs, key) for key in self._unknown_keys(runs))), None)

    def _unknown_keys(self, runs: Sequence[Run]) -> Iterator[str]:
        for key in (term.key for terms in self.alternatives for term in terms):
            if key and key.lower() not in FIELDS + SHARED_FIELDS and not any(_values(key, run, "") for run in runs):
                yield key


def parse(text: str) -> Query:
    """Never raises, as it is called on every key press: see `Query.error`."""
    alternatives: list[list[Term]] = [[]]
    error = None
    for found in _TERM.finditer(text):
        if found[0].lower() in ("or", "|"):
            alternatives.append([])
        elif found["test"] or (found["key"] and found[0].lower() != "and"):
            try:
                alternatives[-1].append(_term(found))
            except ValueError as fault:
                error = error or printable(f"{found[0].strip()}: {fault}")
    return Query(tuple(tuple(terms) for terms in alternatives if terms), error)


def _term(found: re.Match[str]) -> Term:
    test, negated = found["test"], bool(found["sign"])
    choices = tuple(_unquoted(one).lower() for one in _CHOICE.findall(found["value"] if test else found["key"]))
    # In quotes it may be a name that has braces.
    if "{" in found["key"] and found["key"] == _unquoted(found["key"]):
        if fault := refusal((), found["key"]):
            raise ValueError(fault)
        if not test:
            raise ValueError("a comparison must follow an expression, as in best({reward})>400")
    if not test:
        return Term(None, "=", choices or ("",), negated)
    key = _unquoted(found["key"])
    if test not in ("=", "==", "!=", *_ORDERS):
        raise ValueError(f"{test} is no comparison; use =, !=, <, <=, > or >=")
    if not key:
        raise ValueError(f"a key must come before {test}")
    if not choices:
        raise ValueError(f"a value must follow {test}")
    if test in _ORDERS and (len(choices) > 1 or _number(choices[0]) is None):
        raise ValueError(f"{test} needs a number, such as 1e-3 or 10M")
    if key.lower() == "status":
        # The start of a state is enough, so that the list narrows while it is typed.
        named = [[state for state in STATES if fnmatchcase(state, choice + "*")] for choice in choices]
        if not all(named):
            raise ValueError(f"the states are {', '.join(STATES)}")
        choices = tuple(state for states in named for state in states)
    elif key.lower() in _VOCABULARIES:
        choices += tuple(word for word in _VOCABULARIES[key.lower()] if word.startswith(choices))
    elif key.lower() == "note":
        choices = tuple(f"*{choice}*" for choice in choices)
    return Term(key, test if test in _ORDERS else "=", choices, negated != (test == "!="))


def _unquoted(text: str) -> str:
    return re.sub(_QUOTED, lambda found: found[0][1:].removesuffix(found[0][0]), text)


def _in_name(word: str, name: str) -> bool:
    """A word anywhere in the name; a glob against the whole name or any run of its folders."""
    return word in name or (not _WILDCARDS.isdisjoint(word) and fnmatchcase(f"/{name}/", f"*/{word}/*"))


def _number(text: str) -> float | None:
    for read in (int, float, parse_amount):
        try:
            number = read(text)
            float(number)
        except (ValueError, OverflowError):
            continue
        return number
    return None


def _values(key: str, run: Run, state: str) -> Sequence[Value]:
    """What a key stands for in this run: one of FIELDS, a config value, or the last value of a metric or expression."""
    field = key.lower()
    if field in ("last", "best", "final"):
        return [getattr(result, field)] if (result := scores(run)) else []
    if field in FIELDS:
        done = [run.track.reached] if run.track else []
        fields: dict[str, Sequence[Value]] = {"name": [run.name], "path": [run.path], "status": [state]}
        return {**fields, "format": run.formats, "done": done}[field]
    own = _shared_values(field, run) if field in SHARED_FIELDS else []
    if (name := find_key(run.config, key)) is not None:
        return [*own, run.config[name]]
    series = series_of(run, find_key(dict.fromkeys(run.metrics), key) or key)
    return [*own, series.value.item(-1)] if series else own


def _shared_values(field: str, run: Run) -> list[Value]:
    if field == "learning":
        return [learning_of(run).state]
    if field in ("tag", "tags"):
        return list(run.tags)
    value = getattr(run, field)
    return [] if value is None else [value]


class Completer:
    def __init__(self, runs: Sequence[Run], first_keys: Sequence[str]) -> None:
        """`first_keys` are the config keys to offer before the others."""
        self._runs, self._first_keys = runs, first_keys

    def __call__(self, text: str) -> list[str]:
        """Whole filters that start as `text` does, in any letter case."""
        term = _LAST_TERM.search(text)
        if not term or not (term["key"] or term["typed"]):
            return []
        typed = term["typed"].lower().lstrip('"')
        words = self._values(term["key"].strip('"')) if term["key"] else self._words
        found = (word for word in words if word.lower().lstrip('"').startswith(typed) and word.lower() != typed)
        return [text[: term.start("typed")] + word for word in found]

    @cached_property
    def _words(self) -> list[str]:
        keys = list(dict.fromkeys([*self._first_keys, *(key for run in self._runs for key in run.config)]))
        metrics = dict.fromkeys(name for run in self._runs for name in run.metrics)
        folders = (part for run in self._runs for part in run.name.split("/"))
        compared = [f"{key}=" for key in _written([*short_keys(keys).values(), *FIELDS, *SHARED_FIELDS])]
        return list(dict.fromkeys([*compared, *STATES, *_written(folders), *(f"{one}>" for one in _written(metrics))]))

    def _values(self, key: str) -> list[str]:
        if key.lower() in _VOCABULARIES:
            return list(_VOCABULARIES[key.lower()])
        if key.lower() in ("tag", "tags") and (tags := sorted({tag for run in self._runs for tag in run.tags})):
            return _written(tags)
        if key.lower() == "format":
            return sorted({name for run in self._runs for name in run.formats})
        values = [run.config[name] for run in self._runs if (name := find_key(run.config, key)) is not None]
        numbers = sorted(one for one in values if isinstance(one, int | float))
        texts = sorted(one for one in values if isinstance(one, str))
        return _written([*map(config_text, numbers), *texts])


def _written(words: Iterable[str]) -> list[str]:
    """As the filter reads them. Those that cannot be typed are left out."""
    typable = (word for word in dict.fromkeys(words) if word and word == printable(word) and '"' not in word)
    return [f'"{word}"' if _NEEDS_QUOTES.search(word) else word for word in typable]

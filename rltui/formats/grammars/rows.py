"""Records of named numbers, and which of the names are the step and the clock."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from rltui.model import Choice, Schema
from rltui.model.text import regex

RECORDS = "records"  # the unit of a log with no step, whose records are numbered
_NOT_A_WORD = regex(r"[\W_]+")


@lru_cache(maxsize=16384)
def squash(name: str) -> str:
    """A name without its letter case and punctuation, which vary between versions and between hands."""
    return _NOT_A_WORD.sub("", name).lower()


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a second `loss` as `loss (2)`."""
    counts: Counter[str] = Counter()
    found = []
    for name in names:
        counts[name] += 1
        found.append(f"{name} ({counts[name]})" if name and counts[name] > 1 else name)
    return found


def twice(name: str) -> str:
    """The warning about a name that `distinct` has numbered."""
    return f"{name.rpartition(' (')[0]} is there more than once; the later one is read as {name}"


class Layout(NamedTuple):
    """The parts that the names of one record play."""

    step: str | None
    unit: str
    clock: str | None
    counters: tuple[tuple[str, str], ...]
    hidden: frozenset[str]

    def stated(self) -> Schema:
        """The schema of a file whose format fixes these names."""
        reason = "its format says so"
        step, clock = Choice(self.step, reason, "stated"), Choice(self.clock, reason, "stated")
        return Schema(step, clock, Choice((), reason, "stated"), Choice(True, reason, "stated"))


@dataclass(frozen=True)
class Axes:
    """The names that a file's step and clock may have, best first."""

    steps: Mapping[str, str]  # name -> what it counts
    clocks: tuple[str, ...] = ()
    counters: Mapping[str, str] = field(default_factory=dict)  # further counts that a budget may be set in
    hidden: tuple[str, ...] = ()  # numbers that are not metrics
    hide_axes: bool = False
    schema: Schema | None = None  # why these, unless a format fixes them

    @property
    def users_step(self) -> str | None:
        return self.schema.step.value if self.schema and self.schema.step.basis == "user" else None

    def layout(self, names: Iterable[str]) -> Layout:
        # Of `step` and `_step`, the later one counts, unless the user has named one.
        spelt = {squash(name): name for name in sorted(names, key=lambda name: name == self.users_step)}

        def present(wanted: Iterable[str]) -> list[tuple[str, str]]:
            return [(name, spelt[squash(name)]) for name in wanted if squash(name) in spelt]

        step, unit = next(((found, self.steps[name]) for name, found in present(self.steps)), (None, RECORDS))
        clock = next((found for _, found in present(self.clocks)), None)
        counters = {self.counters[name]: found for name, found in reversed(present(self.counters))}
        hidden = {found for _, found in present(self.hidden)}
        if self.hide_axes:
            hidden.update(name for name in (step, clock) if name)
        others = tuple((name, counted) for counted, name in counters.items() if counted != unit)
        return Layout(step, unit, clock, others, frozenset(hidden))

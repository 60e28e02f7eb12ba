"""A decision as a value, and the user's word that overrules it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal, TypeVar

T = TypeVar("T")
# Surest first: the user said so; a framework or the file does; names and values bear it out; nothing better is known.
Basis = Literal["user", "stated", "inferred", "guess"]
# An evaluation tests a policy that no longer changes, so its points are samples and not a course.
Kind = Literal["training", "evaluation"]


@dataclass(frozen=True)
class Choice(Generic[T]):
    value: T
    reason: str  # for people, such as "`headline` in your settings names it"
    basis: Basis


@dataclass(frozen=True)
class Overrides:
    """The user's word on how to read a run. None leaves the choice to rltui."""

    step: str | None = None  # a name in its files
    clock: str | None = None
    unit: str | None = None  # what the steps count
    headline: str | None = None
    lower_is_better: bool | None = None
    total: float | None = None
    kind: Kind | None = None
    seeds: str | None = None  # names a pool: the runs that share it are seeds of one setting
    lines: tuple[str, ...] = ()  # templates of console lines, such as "G={G} (solved {solved}/{})"
    hidden: bool | None = None
    metrics: Mapping[str, str] = field(default_factory=dict, hash=False)  # named expressions
    is_log: bool | None = None  # of a file; it follows from the other fields, and is not stored
    sources: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)  # of each field, line and {name}

    @property
    def said(self) -> dict[str, Any]:
        """The fields that are set."""
        return {name: one for name, one in vars(self).items() if name != "sources" and one not in (None, (), {})}

    def source(self, name: str) -> str:
        return self.sources.get(name, "your correction")

    def over(self, other: Overrides) -> Overrides:
        """Both, and this where they differ. Lines and metrics add up, and a direction goes with its headline."""
        if self == _NOTHING:
            return other
        if self.headline and other.headline not in (None, self.headline):
            other = replace(other, lower_is_better=None)
        lines = tuple(dict.fromkeys((*self.lines, *other.lines)))
        sources = {**other.sources, **{name: self.source(name) for name in self.said}}
        sources |= {line: one.sources.get(line, one.source("lines")) for one in (other, self) for line in one.lines}
        sources |= {f"{{{name}}}": one.source(f"{{{name}}}") for one in (other, self) for name in one.metrics}
        metrics = {**other.metrics, **self.metrics}
        return replace(replace(other, **self.said), lines=lines, metrics=metrics, sources=sources)

    def of_file(self) -> Overrides:
        """What bears on reading a file. The rest can change without its being read again."""
        return Overrides(step=self.step, clock=self.clock, kind=self.kind, lines=self.lines)


_NOTHING = Overrides()

"""A decision as a value, and the user's word that overrules it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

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

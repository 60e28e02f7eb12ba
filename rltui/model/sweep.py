"""What ties a run to the others that were launched with it."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Membership:
    """What one run knows of its sweep. The members of a sweep share `key`."""

    key: str
    name: str
    source: str  # how it is known, such as "Hydra's multirun.yaml"
    total: int | None = None  # the runs that it will have in all
    started: int | None = None  # where its launcher counts them, since a run may not have logged yet
    at_once: int | None = None  # the most that may run at the same time
    active: bool | None = None  # its launcher may still start a run; None where that cannot be seen
    restarts: bool = False  # its launcher may start a run again after a failure
    pruned: bool = False  # the sweep itself ended this run early
    sure: bool = True  # False where one run alone shows no sweep, as the first of a loop looks like any other

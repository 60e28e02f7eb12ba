"""What is asked of a reading, and what it answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from rltui.formats.base import Format
from rltui.model import Run
from rltui.model.choice import Overrides
from rltui.scan.cache.folder import CacheFolder


@dataclass(frozen=True)
class Options:
    total: float | None = None  # the budget for logs that state none
    formats: tuple[Format, ...] = ()  # the user's own, tried before the built-in ones
    headlines: tuple[str, ...] = ()  # globs; the first that a run has is its headline
    lower_is_better: Mapping[str, bool] = field(default_factory=dict)  # by glob of the headline's name
    slurm: bool = True  # ask `squeue`, where there is one, for the user's jobs
    cache: CacheFolder | None = None  # where what was parsed from quiet files is kept
    overrides: Callable[[str], Overrides] = lambda path: Overrides()  # the user's word on a file or run
    trial: Overrides = field(default_factory=Overrides)  # a correction that is tried on all runs before it is stored
    newer: Callable[[], Options | None] = lambda: None  # once the settings are edited; ValueError for a fault in them


class Verdict(NamedTuple):
    """What became of one file or folder."""

    path: str
    format: str | None  # None where it was passed over
    reason: str  # why it was passed over, or the name of the run that it belongs to


@dataclass(frozen=True)
class Snapshot:
    runs: tuple[Run, ...] = ()  # by name, with numbers in their natural order
    loaded: float = 1.0  # the share of the first reading that is done
    problems: tuple[str, ...] = ()  # one line each for a path that cannot be read or reached
    verdicts: tuple[Verdict, ...] = ()  # filled on request, and whenever there is no run
    unread: tuple[Verdict, ...] = ()  # the files that look like results and were not read, by absolute path or URL

"""What rltui keeps about a training, as opposed to what its files say. `rltui.userdata` stores it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from rltui.model.config import Value
from rltui.model.series import Series


@dataclass(frozen=True, eq=False)
class Origin:
    """One log of a run, by which the run's record is found."""

    path: str  # real path or URL
    part: str = ""  # which of its runs, where the file holds several
    series: Mapping[str, Series] = field(default_factory=dict, repr=False)  # the file's own points, before merging
    mtime: float = 0.0


@dataclass(frozen=True)
class Record:
    values: Mapping[str, Value] = field(default_factory=dict)  # such as "note"; the last write of each name counts
    tags: Mapping[str, bool] = field(default_factory=dict)  # False where the user took one away
    events: tuple[Mapping[str, Value], ...] = ()  # oldest first
    problems: tuple[str, ...] = ()  # entries that could not be read

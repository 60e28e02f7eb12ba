"""What rltui keeps about a training, as opposed to what its files say. `rltui.userdata` stores it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from rltui.model.config import Value
from rltui.model.series import Series


@dataclass(frozen=True)
class Evidence:
    """What tells a log from any other. It comes from the bytes and the file system, so no parser can move it."""

    file: str = ""  # `Info.birth`
    rows: str = ""  # eight hexadecimal digits for each of the first rows; a document is one row
    columns: int = 0  # in a table's header, which is no row: writers change it when they add a column
    document: bool = False  # it is written anew at each change, not appended to
    depth: int = 0  # of a numbered copy of one history, as in a checkpoint: folders between it and the run's


class FileSort(NamedTuple):
    """What kind of file a log is. One training may write the same points to several kinds."""

    format: str = ""
    reader: str = ""  # tells apart the kinds of file of one format
    rank: int = 0  # as `Claim.rank`
    tracker_id: str = ""


@dataclass(frozen=True, eq=False)
class Origin:
    """One log of a run, by which the run's record is found.

    A run has the records of all its origins, so those of files that become one run add up. Where a file is cut into
    several runs, the first keeps the `part` of the whole, and with it the record from before the cut.
    """

    path: str  # real path or URL
    part: str = ""  # which of its runs, where the file holds several: a tracker's id, if there is one
    series: Mapping[str, Series] = field(default_factory=dict, repr=False)  # the file's own points, before merging
    mtime: float = 0.0
    evidence: Evidence = Evidence()
    # The evidence of what is at another real path or URL now, which tells a move from a copy. Raises OSError.
    look_at: Callable[[str], Evidence] | None = field(default=None, repr=False)
    sort: FileSort = field(default=FileSort())


@dataclass(frozen=True)
class Record:
    values: Mapping[str, Value] = field(default_factory=dict)  # such as "note"; the last write of each name counts
    tags: Mapping[str, bool] = field(default_factory=dict)  # False where the user took one away
    events: tuple[Mapping[str, Value], ...] = ()  # oldest first
    problems: tuple[str, ...] = ()  # entries that could not be read

"""What the scanner and the runs know of anything that is followed, be it a file or a database."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rltui.formats.base import Format
from rltui.formats.registry import Claimed
from rltui.model import Overrides
from rltui.scan.cache.files import ParsedFiles
from rltui.scan.reading import Content
from rltui.storage.store import Info, Store


class Setup(NamedTuple):
    """What is the same for all the files of a tree."""

    store: Store
    formats: Sequence[Format]
    once: bool  # files are taken as they are, and not followed
    cache: ParsedFiles | None = None
    overrides: Callable[[str], Overrides] = lambda path: Overrides()


class Followed(ABC):
    def __init__(self, setup: Setup, path: str, info: Info, now: float) -> None:
        self.setup, self.store, self.path, self.info = setup, setup.store, path, info
        self.content: Content | None = None
        self.fault: str | None = None  # why it is not, or not all, read
        self.wanted = False  # a companion is read only beside a run, and of several copies only one
        self.loaded = False
        self.marker: Claimed | None = None  # its name says all, so it is never opened
        self.version = 0  # goes up whenever what the run shows may have changed
        self.changed_at = min(info.mtime, now)
        self.grew_at: float | None = None  # when points were last seen to arrive
        self.gap = 0.0  # the longest recent pause between changes

    @property
    @abstractmethod
    def behind(self) -> bool:
        """Whether `advance` has more to do."""

    @property
    @abstractmethod
    def why_not(self) -> str:
        """Why it has no content."""

    @property
    def unread(self) -> int:
        return self.info.size if self.behind else 0

    @property
    def waits(self) -> bool:
        """Whether there is more to read or to parse if a run wants the file."""
        return False

    @property
    def fetched(self) -> int:
        """How many bytes the last look had to copy from another machine."""
        return 0

    def has_holes(self, now: float) -> bool:
        """Whether it has NULs that may yet turn into data."""
        return False

    def reconsider(self, now: float) -> bool:
        """Begin again if the user's word on how to read it has changed. True if so."""
        return False

    def next_look(self, now: float) -> float:
        """When it needs a look even if nothing changes."""
        return math.inf

    @abstractmethod
    def poll(self, now: float, info: Info) -> None:
        """Take note of what the file system says of it now."""

    @abstractmethod
    def advance(self, now: float, slice_bytes: int) -> None:
        """Read one slice, and bring `content` up to date. OSErrors are the caller's."""

    def fail(self, reason: str, forget: bool, now: float) -> None:
        """It cannot be read just now."""
        if forget:
            self.content = None
        self._set_fault(reason)
        self.loaded = True

    def _set_fault(self, fault: str | None) -> None:
        self.version += self.fault != fault
        self.fault = fault

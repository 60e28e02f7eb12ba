"""One database, followed: it is asked for new rows whenever it or a file beside it has changed."""

from __future__ import annotations

import os
import sqlite3

from rltui.formats.base import PROBE_BYTES
from rltui.formats.database import DatabaseReader, Rewritten, Rows, UnknownSchema
from rltui.formats.registry import first_claim
from rltui.model import Recording, limits
from rltui.model.choice import Overrides
from rltui.model.record import Evidence
from rltui.scan.cache.files import Parsed, Slot
from rltui.scan.followed import Followed, Setup
from rltui.scan.reading import Content
from rltui.storage.sqlite import MAGIC, BusyError, SqliteFile, State
from rltui.storage.store import Info

_BUSY_TRIES = 5  # before a database that keeps changing under its copy is reported
_TORN_TRIES = 2  # further readings in a command that cannot wait for the writer to pause
_TORN = "it changed while it was copied, so rows may be missing; it is read anew when its writer pauses"


class FollowedDatabase(Followed):
    def __init__(self, setup: Setup, path: str, info: Info, now: float) -> None:
        super().__init__(setup, path, info, now)
        self._file = SqliteFile(self.store, path)
        self._database: tuple[Content, DatabaseReader] | None = None
        self._read_state: State | None = None  # when the last reading began
        self._schema_version: Rows = []
        self._more = True
        self._busy = self._torn_reads = 0
        self._why_not = ""
        self._slot: Slot | None = None  # during a first reading that is for the cache
        self._found_as: State | None = None

    @property
    def behind(self) -> bool:
        return self._more

    @property
    def why_not(self) -> str:
        return self.fault or self._why_not or "a tracker's database with no run in it"

    @property
    def fetched(self) -> int:
        return 0 if self.store.local else self._file.copied_bytes

    def poll(self, now: float, info: Info) -> None:
        if info.identity != self.info.identity:
            self._database = None
        self.info, self._file.copied_bytes = info, 0

    def fail(self, reason: str, forget: bool, now: float) -> None:
        super().fail(reason, forget, now)
        self._more, self._read_state, self._slot = False, None, None
        self._database = None if forget else self._database

    def advance(self, now: float, slice_bytes: int) -> None:
        if not self.loaded and self._found_as is None and self._take_cached(now):
            return
        self._read(now)
        if self._read_state:
            self.changed_at = max(self.changed_at, min(self._read_state.written_at, now))
        if self._slot and self.loaded:
            if not self.fault and self._read_state == self._found_as:
                self._slot.keep(Parsed(self.content, None, self.why_not))
            self._slot = None

    def _take_cached(self, now: float) -> bool:
        """A database is its file and those beside it. If any of them changes, it is read from its start."""
        if not (cache := self.setup.cache):
            return False
        state = self._found_as = self._file.state()
        if not all(cache.suits(info, now) for _, info in (("", state.info), *state.sides)):
            return False
        info = state.info._replace(version=(state.info.version, state.header, state.sides))
        slot = Slot(cache, self.path, info, Overrides())
        if not (parsed := slot.fetch(now)):
            self._slot = slot
            return False
        self.content, self._why_not, self._read_state = parsed.content, parsed.why_not, state
        self._more, self.loaded, self.version = False, True, self.version + 1
        return True

    def _read(self, now: float) -> None:
        if not self._more:
            if self._file.state() != self._read_state:
                self.changed_at = now
            elif self._file.torn:
                self._database = None
            else:
                return
        fault, self._more = None, False
        try:
            self._more, self._busy = self._fetch(), 0
        except Rewritten:
            self._database, self._more, fault = None, True, self.fault
        except BusyError:
            self._busy, self._read_state = self._busy + 1, None
            self._more = self._busy < _BUSY_TRIES and not self.loaded
            fault = "it changes faster than it can be copied" if self._busy >= _BUSY_TRIES else None
        except sqlite3.Error as error:
            fault = f"the database is damaged or half written ({error})" if self._may_be_a_trackers() else None
            self._why_not = f"a damaged database ({error})"
        except (UnknownSchema, limits.LimitError) as error:
            fault = f"not read: {error}"
        except (ValueError, TypeError) as error:  # SQLite lets any column hold anything
            self._database, fault = None, f"a value in it is not of its column's type ({error})"
        finally:
            if not self._more:
                self._file.close()
        if self._database and not self._more:
            self.content = self._database[0]
            self.content.recording.flush()
            self.content.recording.evidence = Evidence(file=self.info.birth)
        if self._file.torn and self.setup.once and not self._more and self._torn_reads < _TORN_TRIES:
            self._database, self._more, self._torn_reads = None, True, self._torn_reads + 1
        fault = fault or (_TORN if self._file.torn else None)
        self.fault, self.loaded = fault, self.loaded or not self._more
        self.version += not self._more

    def _fetch(self) -> bool:
        if self._read_state is None or not self._file.is_open:
            self._read_state = self._file.state()
        # A tracker makes its tables one by one, and adds columns when it is upgraded.
        if self._database and self._file.query("PRAGMA schema_version") != self._schema_version:
            self._database = None
        if self._database is None:
            self._file.close()
            self._file.torn = False
            if not self._read_state.header.startswith(MAGIC):
                self._why_not = "not an SQLite database" if self.info.size else "empty"
                if self.info.size and self._may_be_a_trackers():
                    raise sqlite3.DatabaseError("it does not begin as one")
                return False
            self._why_not = "a database of no known tracker"
            if not self.store.local and not self._may_be_a_trackers():  # copying it would cost too much
                return False
            self._schema_version, schema = self._file.query("PRAGMA schema_version"), self._file.schema()
            if not (claimed := first_claim((format, format.database(schema)) for format in self.setup.formats)):
                self.content = None
                return False
            recording, self._why_not = Recording(), ""
            self._database = Content(*claimed, recording), claimed[1].reader(recording, *claimed[1].args)
        content, reader = self._database
        more = reader.fetch(self._file.query)
        content.recording.points = sum(part.points for part in content.recording.parts.values())
        if content.recording.points > limits.POINTS:
            raise limits.LimitError(f"more than the limit of {limits.POINTS:,} points; the rest are left out")
        return more

    def _may_be_a_trackers(self) -> bool:
        """By what shows without SQLite: its name, its first pages, or that they are still in its WAL."""
        signs = [sign for format in self.setup.formats for sign in format.database_signs]
        named = os.fsencode(self.path).endswith(tuple(signs))
        if self.content or named or (self._read_state and self._read_state.sides):
            return True
        head = self.store.read(self.path, 0, PROBE_BYTES)
        return any(sign in head for sign in signs)

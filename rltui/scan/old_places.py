"""A look at where a log used to be, which tells a move from a copy. That place may be on a dead mount."""

from __future__ import annotations

import threading
from contextlib import closing

from rltui.model.record import Evidence
from rltui.scan.stream import evidence_at
from rltui.storage.guard import Guard, GuardedStore
from rltui.storage.store import Store

_PATIENCE = {True: 1.0, False: 10.0}  # seconds for one call, locally and not; the caller waits meanwhile


class OldPlaces:
    """For any thread. A place that hangs is waited for once, and then fails at once until its call returns."""

    def __init__(self, store: Store, top: str, top_key: str) -> None:
        self._store, self._top, self._top_key = GuardedStore(store), top, top_key
        self._lock = threading.Lock()

    def evidence_at(self, place: str) -> Evidence:
        """Raises OSError where there is none to be had."""
        outcome: Evidence | OSError = OSError("it could not be read")

        def look() -> None:
            nonlocal outcome
            try:
                outcome = evidence_at(self._store, self._top, self._top_key, place)
            except OSError as error:
                outcome = error

        with self._lock, closing(Guard(wake=lambda: None, report=lambda fault: None)) as guard:
            guard.finish(look, self._store, _PATIENCE[self._store.local])
        if isinstance(outcome, OSError):
            raise outcome
        return outcome

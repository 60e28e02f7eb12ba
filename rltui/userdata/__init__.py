"""Each run's record: annotations, a typed total, what was seen of its process, and the history of events.

Each function here that writes makes one atomic change, and raises RecordError if it cannot be stored. Read from the
run: `records.RecordReader` puts each record on its run.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Iterable, Mapping
from typing import Any

from rltui.model import Run
from rltui.userdata.record_index import RecordIndex
from rltui.userdata.record_store import Change
from rltui.userdata.record_store import RecordError as RecordError

LONGEST = {"tag": 100, "title": 200, "note": 10_000}  # characters

_listeners: weakref.WeakSet[threading.Event] = weakref.WeakSet()


def checked_text(name: str, text: str) -> str | None:
    """None for an empty text, which removes the old one. ValueError for one that is too long."""
    if len(text) > LONGEST[name]:
        raise ValueError(f"a {name} may have {LONGEST[name]:,} characters, and this has {len(text):,}")
    return text.strip() or None


def split_tags(text: str) -> list[str]:
    """Commas separate tags, as they do in a filter."""
    return list(dict.fromkeys(filter(None, (checked_text("tag", part) for part in text.split(",")))))


def remember(run: Run, **values: Any) -> None:
    """Set values, which must be plain JSON; None forgets one. `title`, `note`, `hidden` and `total` show on the run."""
    _store(run, Change(values=values))


def retag(run: Run, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
    """Tags that came from a tracker can be removed too."""
    tags = dict.fromkeys(add, True) | dict.fromkeys(remove, False)
    _store(run, Change(tags=tags))


def add_event(run: Run, event: Mapping[str, Any]) -> None:
    """Add to the run's history."""
    _store(run, Change(event=event))


def notify(listener: threading.Event) -> None:
    """Have this set after each change that this process makes. Those of others are found by polling."""
    _listeners.add(listener)


def announce() -> None:
    for listener in list(_listeners):
        listener.set()


def is_over(run: Run) -> bool:
    return run.end is not None or (run.writer is not None and run.writer.state == "exited")


def _store(run: Run, entry: Change) -> None:
    if not run.origins:
        raise RecordError(f"{run.name} has no log to keep a record by")
    RecordIndex().add(run.origins, entry, is_over(run))
    announce()

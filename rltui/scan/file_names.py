"""What a log's name says: its place among rotated files, and the process that wrote an event file."""

from __future__ import annotations

import re

from rltui.model.text import regex

# The number of logrotate and of Python's RotatingFileHandler, or the date of their timed forms.
_ROTATED = regex(
    r"(.*\.(?:log|out|err|txt|csv|tsv|jsonl?|ndjson))(?:\.(\d{1,3})|[.-](20\d\d-?\d\d-?\d\d[-_\d]*))(?:\.gz)?", re.I
)

# The time, the host and the pid. torch and TensorFlow end the name with the pid and a count; tensorboardX has no pid.
EVENT_FILE = regex(r"events\.out\.tfevents\.(\d{10})\.([^/]+?)(?:\.(\d{1,7})\.\d+(?:\.v2)?)?$")


def unrotated(name: str) -> str:
    """The name that the file had while it was written."""
    found = _ROTATED.fullmatch(name)
    return found[1] if found else name


def rotation_order(name: str) -> tuple[bool, int, str]:
    """Sorts the pieces of one log, oldest first."""
    found = _ROTATED.fullmatch(name)
    return (False, -int(found[2] or 0), found[3] or "") if found else (True, 0, "")


def process_of(name: str) -> tuple[str, str] | None:
    """The host and the pid."""
    found = EVENT_FILE.search(name)
    return (found[2], found[3]) if found and found[3] else None

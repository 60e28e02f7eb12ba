"""Knowing what `rltui export` wrote. Read as a log, it would show each of its runs a second time."""

from __future__ import annotations

import re

# In each folder of exported media, whose tables and texts may look like logs. It is itself an empty folder, so that a
# script that goes through the files meets only items.
MEDIA_MARK = ".rltui-export"
_CSV = rb"run,metric,step,time,value"
_JSON = rb'\{"run": "(?:[^"\\]|\\.)*", "metric": "(?:[^"\\]|\\.)*", "step": [^,]+, "time": [^,]+, "value": [^,]+?\}'
_START = re.compile(rb"(?:%b|%b)\r?\n" % (_CSV, _JSON))


def is_export(head: bytes) -> bool:
    """By its first line, so that it holds for any name, on any machine, and for output that a shell redirected."""
    return _START.match(head) is not None

"""Lines of megabytes, of which the numbers that are metrics make up very little."""

from __future__ import annotations

import numpy as np

from rltui.model import limits
from rltui.model.text import regex

LONG_LINE = 1 << 18  # characters
WIDEST = 10 * limits.METRICS  # cells or keys; a wider row is not worth the memory that they would take
_QUOTED = regex(r'"[^"]*"')


def cells_in(row: str, delimiter: str) -> int:
    """How many cells a delimited row has, found without making them."""
    return (_QUOTED.sub("", row) if '"' in row else row).count(delimiter) + 1


def without_lists(line: str) -> str:
    """A line of JSON with `[]` for each of its lists, which as objects would take up to fifty times their size."""
    data = line.encode()
    unescaped = np.frombuffer(data.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
    kept, quotes, depth = [], 0, 0
    for start in range(0, len(data), LONG_LINE):
        signs = unescaped[start : start + LONG_LINE]
        quotes_so_far = quotes + (signs == ord('"')).cumsum()
        outside = quotes_so_far % 2 == 0
        opens, closes = outside & (signs == ord("[")), outside & (signs == ord("]"))
        depths = depth + opens.cumsum() - closes.cumsum()
        kept.append(np.frombuffer(data, np.uint8, len(signs), start)[depths <= opens].tobytes())
        quotes, depth = int(quotes_so_far[-1]), int(depths[-1])
    line = b"".join(kept).decode()
    if line.count('":') - line.count('\\":') > WIDEST:
        raise limits.LimitError(f"more than the limit of {WIDEST:,} keys")
    return line

"""The quickest way through delimited rows that hold nothing but numbers.

With a bracket at each line's end such rows are a JSON array of arrays. orjson reads that five times as fast as `float`
reads the cells, and as exactly; and unlike pandas it costs nothing to import. Whatever it refuses takes the plain path.
"""

from __future__ import annotations

from itertools import chain

import numpy as np
import orjson
from numpy.typing import NDArray

from rltui.formats.grammars.numbers import OTHER_JSON
from rltui.model import Floats

Filled = NDArray[np.bool_] | None  # which cells have a number; None for all


def is_even(text: str, delimiter: str, width: int) -> bool:
    """Whether each of these whole lines has `width` cells."""
    sign = delimiter.encode()
    row = sign * (width - 1) + b"\n"
    marks = text.encode().translate(None, bytes(range(256)).translate(None, sign + b"\n"))
    return len(sign) == 1 and marks == row * (len(marks) // len(row))


def read_grid(text: str, delimiter: str, width: int) -> tuple[Floats, Filled] | None:
    """A row for each column of these whole lines. None unless each has `width` cells: numbers, `nan` or empty."""
    start = text.partition("\n")[0]
    if len(start) + 1 < len(text) and read_grid(start + "\n", delimiter, width) is None:
        return None  # a column of text shows in the first line, which spares the passes over all the others
    if any(sign in text for sign in OTHER_JSON) or (delimiter != "," and "," in text):
        return None
    if text.count(delimiter) != (width - 1) * text.count("\n"):
        return None
    text = text.replace(delimiter, ",")
    text = text.replace("nan", '"nan"') if "n" in text else text  # which numpy converts
    text = "[[" + text[:-1].replace("\n", "],[") + "]]"
    try:
        try:
            rows, gaps = orjson.loads(text), False
        except ValueError:
            text = text.replace(",,", ",null,").replace(",,", ",null,").replace("[,", "[null,").replace(",]", ",null]")
            rows, gaps = orjson.loads(text), True
        if set(map(len, rows)) != {width}:
            return None
        values = np.fromiter(chain.from_iterable(rows), float, len(rows) * width).reshape(-1, width).T.copy()
    except ValueError:
        return None
    return values, np.not_equal(np.array(rows, object), np.array(None)).T if gaps else None

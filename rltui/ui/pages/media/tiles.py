"""An item's pictures fitted into one pane, two pixels to a cell. Needs Pillow, and runs off the interface's thread."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from rltui.formats.media.pixels import Film
from rltui.ui.data.pictures import Plotter
from rltui.ui.rows import Row

_LEVEL = 5  # colours are rounded to this, which keeps black and white and lets a video's noise share spans
_GREYS = np.array(list(" .:-=+*#%@"))

_LARGEST = 1000  # pixels each way; xterm cuts a larger picture off
_BACKDROP = (128, 128, 128)  # between tiles and behind transparency; tells from both black and white


def half_blocks(pixels: NDArray[np.uint8]) -> list[Row]:
    """From an even number of rows of RGB. The role `#rrggbb#rrggbb` gives a span's colour and background."""
    rounded = (pixels.astype(np.int64) + _LEVEL // 2) // _LEVEL * _LEVEL
    colours = rounded @ np.array([1 << 16, 1 << 8, 1])
    rows: list[Row] = []
    for line in colours[0::2] << 24 | colours[1::2]:
        starts = np.flatnonzero(np.diff(line, prepend=-1))
        row = []
        for both, width in zip(line[starts].tolist(), np.diff(starts, append=len(line)).tolist(), strict=True):
            upper, lower = divmod(both, 1 << 24)
            row.append(((" " if upper == lower else "▀") * width, f"#{upper:06x}#{lower:06x}"))
        rows.append(row)
    return rows


def grey_signs(pixels: NDArray[np.uint8]) -> list[Row]:
    """The same without colour and in ASCII. The commonest shade is left blank, be it a light or a dark one."""
    grey = pixels.mean(axis=2)
    grey = (grey[0::2] + grey[1::2]) / 2
    ink = 255 - grey if np.median(grey) > 127 else grey
    return [[("".join(line), "")] for line in _GREYS[(ink * len(_GREYS) / 256).astype(int)].tolist()]


@dataclass(frozen=True)
class Frame:
    width: int  # in cells
    rows: list[Row]
    image: str | None  # for the terminal's own graphics
    film: Film  # the longest in view
    index: int  # of its frame


def tiled(
    films: Sequence[Film], second: float, width: int, height: int, plotter: Plotter | None, colour: bool
) -> Frame:
    """As large as fits. A cell is taken to be twice as high as wide, unless the plotter knows better."""
    frames, longest = [film.frame(film.index_at(second)) for film in films], max(films, key=len)
    across, down = plotter.cell if plotter else (1, 2)
    sheet = _sheet(frames, min(width * across, _LARGEST), min(height * down, _LARGEST), gap=across)
    width, height = math.ceil(sheet.width / across), math.ceil(sheet.height / down)
    pixels = np.asarray(_resized(sheet, width, 2 * height))
    rows = half_blocks(pixels) if colour else grey_signs(pixels)
    return Frame(width, rows, plotter.encode(sheet) if plotter else None, longest, longest.index_at(second))


def _sheet(frames: Sequence[Image.Image], width: int, height: int, gap: int) -> Image.Image:
    """The frames in the grid that leaves them largest."""
    wide, high = max(frame.width for frame in frames), max(frame.height for frame in frames)

    def scale(columns: int) -> float:
        lines = math.ceil(len(frames) / columns)
        return min((width - gap * (columns - 1)) / columns / wide, (height - gap * (lines - 1)) / lines / high)

    columns = max(range(1, len(frames) + 1), key=scale)
    tile = max(int(wide * scale(columns)), 1), max(int(high * scale(columns)), 1)
    across, down = tile[0] + gap, tile[1] + gap
    size = min(columns * across - gap, width), min(math.ceil(len(frames) / columns) * down - gap, height)
    sheet = Image.new("RGB", size, _BACKDROP)
    for index, frame in enumerate(frames):
        size = max(tile[0] * frame.width // wide, 1), max(tile[1] * frame.height // high, 1)
        small = _resized(frame, *size)
        sheet.paste(small, (index % columns * across, index // columns * down), small if small.mode == "RGBA" else None)
    return sheet


def _resized(image: Image.Image, width: int, height: int) -> Image.Image:
    """A small observation keeps its square pixels; a large picture is averaged, so that thin lines stay."""
    return image.resize((width, height), Image.Resampling.NEAREST if width > image.width else Image.Resampling.BOX)

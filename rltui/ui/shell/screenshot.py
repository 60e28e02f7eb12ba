"""The screen as an SVG. Lines, blocks and dots are drawn as shapes, so that they meet in any font."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape

from rich.cells import cell_len
from rich.terminal_theme import DIMMED_MONOKAI

from rltui.ui.rows import Row, width_of
from rltui.ui.theme import Theme

WIDTH, HEIGHT, MARGIN = 9, 18, 8  # a cell of 15 px monospace type
_ARMS = {"─": "lr", "│": "ud", "┌": "rd", "┐": "ld", "└": "ru", "┘": "lu"}
_ARMS |= {"├": "udr", "┤": "udl", "┬": "lrd", "┴": "lru", "┼": "lrud"}
_HEAVY_ARMS = {"━": "lr", "┃": "ud", "┏": "rd", "┓": "ld", "┗": "ru", "┛": "lu", "╸": "l"}
_ROUND = {"╭": (1, 1), "╮": (-1, 1), "╰": (1, -1), "╯": (-1, -1)}  # the way to each arm, across and down
_BRAILLE_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))  # in the order of their bits
_PIECE = re.compile(r"[!-~]+|[^ \ufffe\uffff]")  # XML cannot hold the last two


def screen_svg(rows: list[Row], theme: Theme) -> str:
    def colours(role: str) -> tuple[str, str]:
        style = theme.style(role)
        assert style.color and style.bgcolor
        ink = style.color.get_truecolor(DIMMED_MONOKAI).hex + ("99" if style.dim else "")
        paper = style.bgcolor.get_truecolor(DIMMED_MONOKAI, foreground=False).hex
        return (paper, ink) if style.reverse else (ink, paper)

    page = colours("")[1]
    papers: dict[str, list[str]] = defaultdict(list)
    shapes: dict[str, list[str]] = defaultdict(list)
    words = []
    for line, row in enumerate(rows):
        column, y = 0, line * HEIGHT
        for text, role in row:
            ink, paper = colours(role)
            if paper != page:
                papers[paper].append(_rectangle(column * WIDTH, y, cell_len(text) * WIDTH, HEIGHT))
            weight = ' font-weight="bold"' if theme.style(role).bold else ""
            for piece in _PIECE.finditer(text):
                x = (column + cell_len(text[: piece.start()])) * WIDTH
                boxes = (_rectangle(x + dx, y + dy, w, h) for dx, dy, w, h in _shape(piece[0]))
                if shape := _corner(x, y, piece[0]) or "".join(boxes):
                    shapes[ink].append(shape)
                else:
                    words.append(f'<text x="{x}" y="{y + 14}" fill="{ink}"{weight}>{escape(piece[0])}</text>')
            column += cell_len(text)
    paths = [
        f'<path fill="{ink}"{extra} d="{"".join(parts)}"/>'
        # Smoothed edges would leave a seam between two tinted cells when the picture is scaled.
        for layer, extra in ((papers, ' shape-rendering="crispEdges"'), (shapes, ""))
        for ink, parts in layer.items()
    ]
    width, height = max(map(width_of, rows), default=0) * WIDTH + 2 * MARGIN, len(rows) * HEIGHT + 2 * MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
            ' font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="15">',
            f'<rect width="{width}" height="{height}" rx="6" fill="{page}"/>',
            f'<g transform="translate({MARGIN} {MARGIN})">',
            *paths,
            *words,
            "</g></svg>\n",
        ]
    )


def _rectangle(x: float, y: float, width: float, height: float) -> str:
    return f"M{x:g} {y:g}h{width:g}v{height:g}h{-width:g}z"


def _corner(x: float, y: float, sign: str) -> str:
    """The outline of a rounded corner in the cell at (x, y); nothing for any other sign."""
    if sign not in _ROUND:
        return ""
    across, down = _ROUND[sign]
    x, y = x + WIDTH / 2, y + (HEIGHT - 1) // 2 + 0.5
    side, end, bend = x + across * WIDTH / 2, y + down * (HEIGHT + down) / 2, y + down * WIDTH / 2
    (x0, y0), (x1, y1) = ((x + across * half, y + down * half) for half in (-0.5, 0.5))
    return f"M{side:g} {y0:g}Q{x0:g} {y0:g} {x0:g} {bend:g}V{end:g}H{x1:g}V{bend:g}Q{x1:g} {y1:g} {side:g} {y1:g}z"


def _shape(sign: str) -> Iterator[tuple[float, float, float, float]]:
    """The rectangles that make up a sign within its cell; none for what is left to the font."""
    if "▁" <= sign <= "█":
        height = (ord(sign) - ord("▁") + 1) * HEIGHT / 8
        yield 0, HEIGHT - height, WIDTH, height
    elif "\u2800" <= sign <= "\u28ff":
        for bit, (across, down) in enumerate(_BRAILLE_DOTS):
            if ord(sign) >> bit & 1:
                yield 1 + across * WIDTH / 2, 1 + down * HEIGHT / 4, 2.5, 2.5
    elif arms := _ARMS.get(sign) or _HEAVY_ARMS.get(sign):
        thick = 3 if sign in _HEAVY_ARMS else 1
        x, y = (WIDTH - thick) // 2, (HEIGHT - thick) // 2
        sides = {
            "l": (0, y, x + thick, thick),
            "r": (x, y, WIDTH - x, thick),
            "u": (x, 0, thick, y + thick),
            "d": (x, y, thick, HEIGHT - y),
        }
        yield from (sides[arm] for arm in arms)

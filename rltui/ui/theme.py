"""Themes: TOML files that give each role on screen a colour, and the tints that are mixed from those."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.color import Color, ColorParseError, blend_rgb, parse_rgb_hex
from rich.color_triplet import ColorTriplet
from rich.console import Console
from rich.style import Style

from rltui.resources import shipped
from rltui.settings import SettingsError, read_toml

if TYPE_CHECKING:
    from rltui.charts.canvas import Stroke

DENSEST = 0.34  # the opacity that overlapping tints never pass, so that a line stands out from any number of them
_CUBE = (0, 95, 135, 175, 215, 255)  # the levels of red, green and blue in colours 16 to 231
_GREYS = {16: 0, 231: 255} | {232 + step: 8 + 10 * step for step in range(24)}
_PASTEL = 0.33  # the opacity at which the cube's pale colours are near enough to keep a hue
_FAINTEST = 0.07  # under this opacity, the bare background is nearer than such a pastel

VERSION = 1
# How far a colour is mixed into the background: a line that is not in front, and a filled sparkline, which is easier on
# the eye than at full strength.
_MIXES = {"faded": 0.55, "soft": 0.3}
_DEFAULT = Color.default()
_CHART_ROLES = {
    "axis": "border",
    "label": "muted",
    "text": "",
    "mark": "accent",
    "warning": "warning",
    "cursor": "bold",
}
_TINT = "tint:"  # then each run colour with its opacity in percent, as in `tint:0@24+3@12`
TRUE_COLOUR = 1 << 24


def blend(background: ColorTriplet, layers: Sequence[tuple[ColorTriplet, float]], true_colour: bool) -> Color | None:
    """Colours with their opacities, from 0 to 1, over a background, in any order. None if too faint to show.

    Of the 256 colours none is both dark and soft, so on a dark background a tint is a grey. On a light one it is one
    pastel for each mix of colours: a fainter one would have another hue.
    """
    total = sum(opacity for _, opacity in layers)
    mixed = ColorTriplet(*(round(sum(one[part] * opacity for one, opacity in layers) / total) for part in range(3)))
    covered = min(1 - math.prod(1 - opacity for _, opacity in layers), DENSEST)
    exact = blend_rgb(background, mixed, covered)
    if true_colour:
        return Color.from_triplet(exact)
    if _brightness(background) < 128:
        return Color.from_ansi(min(_GREYS, key=lambda number: abs(_GREYS[number] - _brightness(exact))))
    pastel = blend_rgb(background, mixed, _PASTEL)
    red, green, blue = (min(range(6), key=lambda step: abs(_CUBE[step] - part)) for part in pastel)
    return Color.from_ansi(16 + 36 * red + 6 * green + blue) if covered >= _FAINTEST else None


def _brightness(colour: ColorTriplet) -> float:
    return 0.3 * colour.red + 0.59 * colour.green + 0.11 * colour.blue


def terminal_colours() -> int:
    """How many the terminal has, by the same signs that Textual goes by."""
    return {"truecolor": TRUE_COLOUR, "256": 256}.get(Console(force_terminal=True).color_system or "", 16)


def role_of(stroke: Stroke) -> str:
    """The role of a piece of a chart."""
    text, ink, colour, tint = stroke
    # A shade is pale by itself, and would vanish if it were faded as well.
    role = _CHART_ROLES.get(ink, f"run{colour}" + (" faded" if ink == "envelope" and "░" not in text else ""))
    return f"{role} {_TINT}" + "+".join(f"{index}@{opacity}" for index, opacity in tint) if tint else role


@dataclass(frozen=True, eq=False)
class Theme:
    name: str
    colours: Mapping[str, Color]
    runs: tuple[Color, ...]
    depth: int = TRUE_COLOUR  # the number of colours that the terminal has

    @property
    def tinted(self) -> bool:
        """Whether a cell's background can be tinted: that takes enough colours, and knowing what the background is."""
        return self.depth >= 256 and not any(one.is_system_defined for one in (self.colours["background"], *self.runs))

    def on_terminal(self, depth: int) -> Theme:
        return replace(self, depth=depth)

    def style(self, role: str) -> Style:
        """The style of a role: words such as `muted`, `run3`, `bold`, `faded` or `cursor`, applied in turn."""
        return _style(self, role)

    def without_colour(self) -> Theme:
        return Theme(self.name, dict.fromkeys(self.colours, _DEFAULT), (_DEFAULT,))

    def change(self, word: str, colour: Color) -> Style:
        """What one word of a role does to text of this colour."""
        if word in ("bold", "reverse"):
            return Style.parse(word)
        if word == "cursor":
            highlight = self.colours["highlight"]
            return Style(color=_DEFAULT, dim=False, reverse=True) if highlight.is_default else Style(bgcolor=highlight)
        if word in _MIXES:
            background = self.colours["background"].triplet
            if colour.triplet and background:
                return Style(color=Color.from_triplet(blend_rgb(colour.triplet, background, _MIXES[word])))
            return Style(dim=word == "faded")
        if word.startswith(_TINT):
            pairs = [[int(part) for part in pair.split("@")] for pair in word.removeprefix(_TINT).split("+")]
            layers = [(self.runs[index % len(self.runs)].get_truecolor(), opacity / 100) for index, opacity in pairs]
            return Style(bgcolor=blend(self.colours["background"].get_truecolor(), layers, self.depth > 256))
        if word.startswith("run"):
            return Style(color=self.runs[int(word[3:]) % len(self.runs)])
        return Style(color=self.colours[word], dim=word in ("muted", "border") and self.colours[word].is_default)


@lru_cache(maxsize=1 << 14)  # pictures and overlapping bands keep making new roles
def _style(theme: Theme, role: str) -> Style:
    if role.startswith("#"):  # two pixels of a picture, as `#rrggbb#rrggbb`
        upper, lower = (Color.from_triplet(parse_rgb_hex(role[at : at + 6])) for at in (1, 8))
        return Style.from_color(upper, lower)
    style = Style(color=theme.colours["text"], bgcolor=theme.colours["background"])
    for word in role.split():
        style += theme.change(word, style.color or _DEFAULT)
    # A sparkline in reverse video would read upside down.
    return style + Style(reverse=False) if "soft" in role else style


def theme_names() -> list[str]:
    return sorted(path.stem for path in shipped("themes").glob("*.toml"))


def load_theme(choice: str) -> Theme:
    """A shipped theme by its name, or a file. What a file leaves out comes from its `base`, by default `dark`."""
    names = theme_names()
    path = shipped("themes") / f"{choice}.toml" if choice in names else Path(choice).expanduser()
    if choice not in names and not path.is_file():
        raise SettingsError(f"no theme {choice!r}: give one of {', '.join(names)}, or a TOML file")
    table = read_toml(path)
    try:
        base = table.get("base", "dark")
        if base not in names:
            raise ValueError(f"base must be one of {', '.join(names)}")
        return _checked(choice, table, None if choice in names else load_theme(base))
    except ValueError as error:
        raise SettingsError(f"{path}: {error}") from None


def _checked(name: str, table: dict[str, Any], base: Theme | None) -> Theme:
    keys = ("version", "base", "runs", "colours")
    if unknown := [key for key in table if key not in keys]:
        raise ValueError(f"unknown key {unknown[0]!r}; the keys are {', '.join(keys)}")
    if table.get("version", VERSION) != VERSION:
        raise ValueError(f"version must be {VERSION}")
    own = table.get("colours", {})
    if not isinstance(own, dict):
        raise ValueError("colours must be a table")
    colours = dict(base.colours) if base else {}
    for key, value in own.items():
        if base and key not in colours:
            raise ValueError(f"unknown key {'colours.' + key!r}; the colours are {', '.join(colours)}")
        colours[key] = _colour(f"colours.{key}", value)
    if base and "runs" not in table:
        return Theme(name, colours, base.runs)
    if not isinstance(table["runs"], list) or not table["runs"]:
        raise ValueError("runs must be a list of at least one colour")
    return Theme(name, colours, tuple(_colour(f"runs[{index}]", one) for index, one in enumerate(table["runs"])))


def _colour(key: str, value: object) -> Color:
    try:
        return Color.parse(str(value))
    except ColorParseError:
        raise ValueError(f'{key}: {value!r} is no colour; write one as "#5fafff", "red" or "default"') from None

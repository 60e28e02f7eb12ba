import re

import pytest
from rich.color import Color, ColorType

from rltui.settings import SettingsError
from rltui.ui.theme import load_theme, theme_names
from tests.ui.world import opened


def luminance(colour):
    parts = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in colour.triplet.normalized]
    return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2]


def test_the_shipped_themes_name_the_same_colours():
    assert theme_names() == ["colourblind", "dark", "light", "terminal"]
    assert len({tuple(load_theme(name).colours) for name in theme_names()}) == 1


@pytest.mark.parametrize("name", ["dark", "light", "colourblind"])
def test_text_has_the_contrast_that_wcag_asks_for(name):
    colours = dict(load_theme(name).colours)
    background = luminance(colours.pop("background"))
    for key in colours.keys() - {"border", "highlight"}:
        dark, light = sorted([background, luminance(colours[key])])
        assert (light + 0.05) / (dark + 0.05) >= 4.5, key


@pytest.mark.parametrize(
    ("options", "kinds"),
    [({"theme": "terminal"}, {ColorType.DEFAULT, ColorType.STANDARD}), ({"colour": False}, {ColorType.DEFAULT})],
)
async def test_only_the_terminals_own_colours_or_none(options, kinds):
    async with opened(**options) as user:
        for keys in ["", "enter", "g"]:
            await user.press(*keys.split())
            canvas = user.window.canvas
            styles = [segment.style for strip in canvas.render_lines(canvas.size.region) for segment in strip]
            assert {colour.type for style in styles for colour in (style.color, style.bgcolor)} == kinds


def test_a_file_changes_its_base(tmp_path):
    (tmp_path / "mine.toml").write_text('version = 1\nbase = "light"\n[colours]\naccent = "#123456"')
    theme = load_theme("mine.toml")
    assert theme.colours == {**load_theme("light").colours, "accent": Color.parse("#123456")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[colours]\naccent = "bleu"', "colours.accent: 'bleu' is no colour"),
        ('[colours]\nacent = "blue"', "unknown key 'colours.acent'"),
        ('runs = ["red", 5]', "runs[1]: 5 is no colour"),
        ("runs = []", "runs must be a list"),
        ("colors = 1", "unknown key 'colors'"),
        ("colours = 1", "colours must be a table"),
        ("version = 2", "version must be 1"),
        ('base = "pink"', "base must be one of"),
        ("runs = [", "mine.toml: "),
    ],
)
def test_a_bad_file_names_the_key(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(SettingsError, match=re.escape(message)):
        load_theme("mine.toml")


def test_an_unknown_name_lists_the_known():
    with pytest.raises(SettingsError, match="colourblind, dark, light, terminal"):
        load_theme("solar")

"""What was written against the release, or stored by it, still works.

The files in this folder come from that release, and are never brought up to date.
"""

import hashlib
import json
import pkgutil
import shutil
from pathlib import Path

import pytest

import rltui
from rltui.formats.base import Format
from rltui.project import read_once
from rltui.runs.snapshot import Options
from rltui.settings import load_settings
from rltui.ui.actions import Keymap
from rltui.ui.data.state import StateFile
from rltui.ui.theme import load_theme
from tests.helpers import one_run, points, write
from tests.released import plugin, surface

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "surface.json").read_text())
LOG = "step,reward\n10,1\n20,2\n30,3\n"
GRAMMARS = """framed.FramedTables tables.find_table delimited.DelimitedReader jsonlines.JsonRows rows.Axes dates.Clock
documents.DocumentReader documents.companion aligned.AlignedTable longform.study longform.LabelledRows numbers.number
numbers.Units"""


@pytest.mark.parametrize(
    "name",
    [
        *("rltui.load", "rltui.compare", "rltui.model.MediaError", "rltui.formats.base.Claim"),
        *(f"rltui.formats.grammars.{name}" for name in GRAMMARS.split()),
    ],
)
def test_a_python_name_that_the_manual_shows_is_still_there(name):
    assert callable(pkgutil.resolve_name(name))


def test_every_flag_is_still_taken():
    now = surface.flags()
    assert {command: set(flags) - set(now[command]) for command, flags in RELEASED["flags"].items()} == {
        command: set() for command in now
    }


def test_every_json_key_is_still_printed_with_its_type(tmp_path):
    now = surface.json_keys(write(tmp_path, surface.runs()))
    assert [(call, key) for call, keys in RELEASED["json"].items() for key in keys if key not in now[call]] == []


def test_every_action_can_still_be_bound_to_its_keys():
    bound = {key for keys in Keymap(RELEASED["keys"]).keys.values() for key in keys}
    assert {key for keys in RELEASED["keys"].values() for key in keys.split(",")} <= bound


def test_the_settings_open_whole_and_the_users_keys_win_over_later_defaults(own_home, tmp_path):
    shutil.copy(HERE / "settings.toml", own_home)
    settings = load_settings()
    assert (settings.theme, settings.bell, settings.ascii) == ("light", True, True)
    assert (settings.headline, settings.lower_is_better) == (("eval/success_rate", "*/lap_time"), {"*/lap_time": True})
    keymap = Keymap(settings.keys)
    assert [keymap.action("run", key) for key in ("M", "N", "#", "ctrl+q")] == ["export", "screenshot", "theme", "quit"]
    run = one_run(tmp_path, {"a.trace": "[2025-03-01 09:00:00] gen 1 of 500 -> best 0.25\nevolution over\n"})
    assert (points(run, run.primary), run.total, run.end.outcome) == ([(1, 0.25)], 500, "finished")


def test_the_theme_opens_with_its_colours():
    theme = load_theme(str(HERE / "theme.toml"))
    assert (theme.colours["accent"].name, theme.colours["background"].name) == ("#123456", "#ffffff")
    assert (theme.runs[0].name, len(theme.runs)) == ("#123456", 10)


def test_the_saved_view_is_found_and_opens_whole_with_its_typed_total(own_home, tmp_path):
    folder = str(write(tmp_path, {"a/log.csv": LOG}).resolve())
    text = (HERE / "view.json").read_text().replace("/runs", folder)
    write(own_home, {f"state/rltui/views/{hashlib.sha256(json.dumps([folder]).encode()).hexdigest()[:20]}.json": text})
    stored, state = json.loads(text), vars(StateFile([folder]).load())
    state |= {"version": 1, "small_charts": not state["sparklines"]}
    assert {key: state[key] for key in stored} == stored
    assert rltui.load(folder)[0].total == 5000


def test_the_manuals_plugin_reads_its_log(tmp_path):
    write(tmp_path, {"a.log": "ARENA round 1 elo 1000\nARENA round 2 elo 1012.5\n"})
    (run,) = read_once([str(tmp_path)], Options(None, (plugin.FORMAT,))).runs
    assert (run.formats, run.primary, points(run, "elo")) == (("arena",), "elo", [(1, 1000), (2, 1012.5)])


def test_a_formats_own_headline_wins_over_the_general_rules(tmp_path):
    class Console(plugin.Console):
        def line(self, line):
            super().line(line)
            self.out.row(1, 0, {"reward": 1})

    format = Format(
        "arena",
        signatures=plugin.FORMAT.signatures,
        console=lambda probe: plugin.console_claim(Console),
        headline=plugin.FORMAT.headline,
    )
    write(tmp_path, {"a.log": "ARENA round 1 elo 1000\n"})
    (run,) = read_once([str(tmp_path)], Options(None, (format,))).runs
    assert run.primary == "elo"

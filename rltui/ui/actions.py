"""The pages, the one table of actions, and which key does what.

The action `sort` is carried out by the method `do_sort` of the page in view, or else by that of `Commands`. An action
that has neither, and is named after a page, opens that page. No key belongs to two actions.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from rltui.settings import SettingsError, settings_path

# Each page's class, as `module:Class` in `rltui.ui.pages`, and its traits, which say what actions work on it:
#   run      it shows the current run, and follows Tab
#   compare  the keys for comparing work on it
#   grid     it is a grid of panels
#   chart    it is one large chart
PAGES: dict[str, tuple[str, str]] = {
    "table": ("table.page:TablePage", "run compare"),
    "run": ("run:RunPage", "run compare grid"),
    "chart": ("chart:ChartPage", "run compare chart"),
    "config": ("config:ConfigPage", "run"),
    "log": ("text:LogPage", "run"),
    "findings": ("findings:FindingsPage", "run"),
    "terms": ("terms:TermsPage", "run"),
    "reading": ("reading:ReadingPage", "run"),
    "unread": ("unread:UnreadPage", ""),
    "media": ("media.page:MediaPage", "run"),
    "news": ("news:NewsPage", ""),
    "help": ("help:HelpPage", ""),
}
# The views of the one screen for comparing, which `rltui.ui.pages.compare` makes.
VIEWS = frozenset({"overlay", "overlay_all", "groups", "study", "scores", "task", "diff", "code"})

_NAMED_KEY = re.compile(
    r"(?:(?:alt|ctrl|shift)\+)*(?:up|down|left|right|home|end|pageup|pagedown|enter|escape|tab|space|comma"
    r"|backspace|delete|insert|f\d\d?)|(?:(?:alt|ctrl)\+)+[a-z0-9]"
)
_SHORT = {
    "escape": "esc",
    "pageup": "pgup",
    "pagedown": "pgdn",
    "comma": ",",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
}


def _having(trait: str) -> frozenset[str]:
    return frozenset(name for name, (_, traits) in PAGES.items() if trait in traits.split())


def on(*pages: str) -> frozenset[str]:
    return frozenset(pages)


EVERYWHERE = VIEWS.union(PAGES)
OF_A_RUN, COMPARING = _having("run"), _having("compare") | VIEWS
GRIDS, CHARTS = _having("grid") | {"overlay_all", "study"}, _having("chart") | {"overlay", "groups", "task"}
TABLE, GROUPS, PLAIN_CHARTS = on("table"), on("groups"), on("chart", "overlay")
STUDY = on("study", "scores")
_STUDIED, _OF_METRICS = STUDY | {"task"}, GRIDS | CHARTS | STUDY
_OF_GROUPS, _METRIC_GRIDS = GROUPS | _STUDIED, GRIDS - STUDY
_OVERLAYS, _GROUPING, _FAMILIES = on("overlay", "overlay_all"), GROUPS | STUDY, _METRIC_GRIDS | PLAIN_CHARTS
MEDIA, _WITH_RUNS = on("media"), OF_A_RUN | COMPARING
_OPENING = EVERYWHERE - {"chart", "log", "code"}


class Action(NamedTuple):
    id: str
    keys: str  # comma-separated; with none, the action is only in the palette
    label: str  # for the footer
    help: str
    pages: frozenset[str] = EVERYWHERE


SECTIONS: dict[str, tuple[Action, ...]] = {
    "Everywhere": (
        Action("next_run", "tab", "next run", "Go to the next run"),
        Action("previous_run", "shift+tab", "previous run", "Go to the previous run"),
        Action("all_runs", "0", "all runs", "Go to the table of all runs"),
        Action("open", "enter", "open", "Open the run, metric, finding or value", _OPENING),
        Action("back", "escape", "back", "Go back, or clear the filter, then the selection"),
        Action("filter", "/", "filter", "Filter runs, metrics, config keys or lines"),
        Action("switches", "S", "switches", "List the switches for how this page is shown"),
        Action("news", "N", "news", "Show what happened since you last looked"),
        Action("palette", "ctrl+p,:", "commands", "Find a command, run or metric by name"),
        Action("help", "?", "help", "Show the main keys, and then all"),
        Action("suspend", "ctrl+z", "suspend", "Suspend to the shell"),
        Action("quit", "q", "quit", "Quit; Ctrl-C always does"),
    ),
    "Moving": (
        Action("up", "up,k", "up", "Move up; on a chart, the previous metric"),
        Action("down", "down,j", "down", "Move down; on a chart, the next metric"),
        Action("left", "left,h", "left", "Move left; on a chart, its cursor"),
        Action("right", "right,l", "right", "Move right; on a chart, its cursor"),
        Action("page_up", "pageup,ctrl+u", "page up", "Move a page back"),
        Action("page_down", "pagedown,ctrl+d", "page down", "Move a page on"),
        Action("first", "home", "first", "Move to the start"),
        Action("last", "end,G", "last", "Move to the end"),
        Action("next_view", "v", "view", "Go to the next view of a comparison, or of the media", VIEWS | MEDIA),
        Action("previous_view", "V", "previous view", "Go to the previous view", VIEWS | MEDIA),
        Action(
            "next_part", ".", "next", "Go to the next line of a legend, step, frame or sample", GRIDS | CHARTS | MEDIA
        ),
        Action("previous_part", "comma", "previous", "Go to the previous step, frame or sample", GRIDS | MEDIA),
    ),
    "The table of runs": (
        Action("select", "space", "select", "Select the run or the panel, or unselect it", TABLE | {"run", "terms"}),
        Action("select_all", "a", "all", "Select all runs that match, or none", TABLE),
        Action("best", "b", "best", "Show the best run, or a prompt's best and worst response", TABLE | MEDIA),
        Action("sort", "s", "sort", "Sort by a column; the same one again reverses", TABLE | MEDIA | {"terms"}),
        Action("columns", "|", "columns", "Add or remove columns: any metric or config key", TABLE),
        Action("fold", "z", "fold", "Fold or unfold: a folder of runs, or the counters", TABLE | _METRIC_GRIDS),
    ),
    "A run": (
        Action("config", "c", "config", "Show the config", OF_A_RUN),
        Action("log", "L", "log", "Show the tail of the console log", OF_A_RUN),
        Action("traceback", "t", "traceback", "Show the traceback or notice that ended the run", OF_A_RUN),
        Action("findings", "f", "findings", "List the findings and reading warnings", OF_A_RUN),
        Action("terms", "R", "reward terms", "Break the reward down into its terms", OF_A_RUN),
        Action("reading", "W", "how read", "Show how the run was read, and correct it", OF_A_RUN),
        Action("headline", "*", "headline", "Make the chosen metric the headline", on("run", "chart", "reading")),
        Action("total", "T", "total", "Type the total to be reached, for an ETA", OF_A_RUN),
        Action("baseline", "_", "baseline", "Make it the baseline for all others, or no longer", OF_A_RUN),
        Action("manage", "A", "tag…", "List what can be done with it: tag, note, hide, join", _WITH_RUNS),
    ),
    "Panels and charts": (
        Action("expression", "e", "expression", "Type an expression for a new panel or column", TABLE | _OF_METRICS),
        Action("together", "&", "together", "Draw the selected or found panels on one chart", on("run")),
        Action(
            "metric", "m", "metric", "Show another of a family of metrics, or choose one", _FAMILIES | _STUDIED | MEDIA
        ),
        Action("pin", "p", "pin", "Pin the metric to the front, or unpin it", GRIDS | CHARTS),
        Action("zoom_in", "+,=", "zoom", "Zoom in; on a grid, larger panels", GRIDS | CHARTS),
        Action("zoom_out", "-", "zoom out", "Zoom out; on a grid, smaller panels", GRIDS | CHARTS),
        Action("pan_left", "<,shift+left", "pan", "Pan left", GRIDS | CHARTS),
        Action("pan_right", ">,shift+right", "pan right", "Pan right", GRIDS | CHARTS),
        Action("smooth_more", "]", "smooth", "Smooth more", GRIDS | CHARTS),
        Action("smooth_less", "[", "less", "Smooth less", GRIDS | CHARTS),
        Action("log_scale", "y", "log y", "Switch the metric's log scale", GRIDS | CHARTS),
        Action("x_axis", "x", "x axis", "Choose the x axis: step, time, a metric or an expression", GRIDS | CHARTS),
    ),
    "Media": (
        Action("media", "M", "media", "Show completions, videos, images and histograms", OF_A_RUN),
        Action("play", "r", "play", "Play the video, or pause it", MEDIA),
        Action("search_on", "n", "later", "Search on through the later steps", MEDIA),
    ),
    "Comparing the selected runs, or else all that match": (
        Action("overlay", "o", "overlay", "Show the runs together; in media, two runs or steps", COMPARING | MEDIA),
        Action("overlay_all", "O", "all metrics", "Overlay the runs on the grid of all metrics", COMPARING),
        Action("diff", "d", "diff", "Show what differs in their configs and code, best run first", COMPARING),
        Action("groups", "g", "groups", "Group seeds and rank them; over several tasks, the study", COMPARING),
        Action("group_by", "B", "group by", "Group by config keys, in a ranking or by colour", _GROUPING | _OVERLAYS),
        Action("report", "w", "in full", "Show a study in full; on a diff, what mattered", STUDY | {"diff"}),
    ),
    "Taking things out": (
        Action("copy", "C", "copy", "Copy the value in view (OSC 52)", EVERYWHERE - {"help"}),
        Action("run_again", "ctrl+r", "run again", "Copy its commit, edits and command, to run it again", OF_A_RUN),
        Action("export", "E", "save", "Save or export points, a figure or a table, by the file's ending"),
        Action("screenshot", "P", "screenshot", "Save a screenshot as SVG"),
    ),
}
ACTIONS = {action.id: action for section in SECTIONS.values() for action in section}

# What the two actions that open a list offer in it. An entry has no key until the user gives it one.
LISTS: dict[str, tuple[Action, ...]] = {
    "switches": (
        Action("reverse", "", "reverse", "Reverse the order", TABLE | MEDIA),
        Action("shared_scale", "", "scale", "Give a task's sparklines one scale, or each its own", TABLE),
        Action("show_hidden", "", "hidden runs", "Show the hidden runs too, or not", TABLE),
        Action("centre", "", "mean/IQM", "Switch between mean and IQM", _OF_GROUPS),
        Action("common_step", "", "equal steps", "Score at the last step that all have reached", _OF_GROUPS),
        Action("style", "", "style", "Switch between sparklines and charts; turn a diff", on("run", "diff")),
        Action("zoom_reset", "", "whole run", "Show the whole run again", GRIDS | CHARTS),
        Action("smooth_auto", "", "smoothing", "Switch between automatic smoothing and none", GRIDS | CHARTS),
        Action("outliers", "", "outliers", "Ignore outliers, or include them", GRIDS | CHARTS),
        Action("search_back", "", "earlier", "Search on through the earlier steps", MEDIA),
        Action("unread", "", "not read", "List the files that were not read"),
        Action("theme", "", "theme", "Change the theme"),
    ),
    "manage": (
        Action("tag", "", "tags", "Add or remove tags", OF_A_RUN),
        Action("note", "", "note", "Write a note", OF_A_RUN),
        Action("title", "", "title", "Give a title, which shows in place of the name", OF_A_RUN),
        Action("hide", "", "hide", "Hide, or bring back", TABLE | {"run"}),
        Action("join", "", "join", "Join runs into one training, or split one into its pieces", OF_A_RUN),
        Action("pool", "", "pool", "Pool repeats as seeds of one setting, or take that back", COMPARING),
        Action("copy_config", "", "copy config", "Copy the run's config as JSON (OSC 52)", OF_A_RUN),
    ),
}
LISTED_IN = {entry.id: name for name, entries in LISTS.items() for entry in entries}
COMMANDS = ACTIONS | {entry.id: entry for entries in LISTS.values() for entry in entries}

# Names under `[keys]` in settings of version 1 whose action has since been united with another: today's action, and
# the pages on which the name held. Two names could share a key where their pages differed, so those still count.
FORMER: dict[str, tuple[str, frozenset[str]]] = {
    "open": ("open", _OPENING - {"overlay", "task"}),
    "best": ("best", TABLE),
    "extremes": ("best", MEDIA),
    "overlay": ("overlay", COMPARING),
    "beside": ("overlay", MEDIA),
    "two_steps": ("overlay", MEDIA),
    "group_by": ("group_by", _GROUPING),
    "colour_by": ("group_by", _OVERLAYS),
    "metric": ("metric", STUDY),
    "member": ("metric", _FAMILIES),
    "streams": ("metric", MEDIA),
    "next_part": ("next_part", MEDIA),
    "highlight": ("next_part", CHARTS),
    "next_stream": ("next_view", MEDIA),
    "previous_stream": ("previous_view", MEDIA),
    "scores": ("next_view", on("study")),
    "study": ("previous_view", on("scores")),
    "figures": ("fold", _METRIC_GRIDS),
    "export": ("export", _WITH_RUNS),
    "figure": ("export", GRIDS | CHARTS | STUDY),
    "typeset": ("export", STUDY),
    "previous_part": ("previous_part", MEDIA),
    "pan_left": ("pan_left", CHARTS),
    "pan_right": ("pan_right", CHARTS),
    "x_axis": ("x_axis", CHARTS | {"study"}),
    "zoom_reset": ("zoom_reset", CHARTS),
}


def key_name(key: str, character: str | None) -> str:
    """A key press as the table writes it: a character stands for itself, whatever Textual calls it."""
    if character and character.isprintable() and key != "space" and not key.startswith(("alt+", "ctrl+")):
        return "comma" if character == "," else character
    return key


class Keymap:
    """A key that the user has bound wins over any default, so no new action can break a settings file."""

    def __init__(self, remapped: Mapping[str, str]) -> None:
        self._actions: dict[tuple[str, str], str] = {}  # by page and key
        try:
            own = {name: _checked(name, text) for name, text in remapped.items()}
            self._bind_own(own)
        except ValueError as error:
            raise SettingsError(f"{settings_path()}: {error}") from None
        for action in COMMANDS.values():
            replaced_on = _meaning(action.id)[1] if action.id in own else on()
            self._offer(action.id, action.keys.split(","), action.pages - replaced_on)
        for name in filter(COMMANDS.__contains__, own):  # on the pages that an action has gained
            self._offer(name, own[name], COMMANDS[name].pages)
        self.keys: dict[str, tuple[str, ...]] = dict.fromkeys(COMMANDS, ())  # by action, the user's own first
        for key, name in dict.fromkeys((key, name) for (_, key), name in self._actions.items()):
            self.keys[name] += (key,)

    def _bind_own(self, own: Mapping[str, Sequence[str]]) -> None:
        names: dict[tuple[str, str], str] = {}
        for name, keys in own.items():
            action, pages = _meaning(name)
            for key, page in product(keys, pages):
                other = names.setdefault((page, key), name)
                if self._actions.setdefault((page, key), action) != action:
                    raise ValueError(f"keys.{name}: {key!r} is also given to keys.{other}")

    def _offer(self, action: str, keys: Sequence[str], pages: frozenset[str]) -> None:
        """Bind the keys on those of the pages where they are still free."""
        for key, page in product(filter(None, keys), pages):
            self._actions.setdefault((page, key), action)

    def action(self, page: str, key: str) -> str | None:
        return self._actions.get((page, key))

    def first(self, action: str, page: str) -> str:
        """The key to name in a hint on a page, if it has one."""
        keys = self.keys[action]
        if page in COMMANDS[action].pages:
            keys = tuple(key for key in keys if self.action(page, key) == action)
        return next((_SHORT.get(key, key) for key in keys), "")

    def way_to(self, action: str, page: str) -> str:
        """The action whose key leads there: itself, or else its list, or else the palette."""
        ways = action, LISTED_IN.get(action, action)
        return next((way for way in ways if self.first(way, page)), "palette")

    def told(self, action: str, page: str) -> str:
        """How a sentence names it: `g`, or `S › show_hidden`."""
        way = self.way_to(action, page)
        key = self.first(way, page) or "the palette"
        return key if way == action else f"{key} › {action}"


def _meaning(name: str) -> tuple[str, frozenset[str]]:
    """The action that a name in the settings stands for, and the pages on which its keys win."""
    return FORMER.get(name) or (name, COMMANDS[name].pages)


def _checked(name: str, text: str) -> tuple[str, ...]:
    if name not in COMMANDS and name not in FORMER:
        raise ValueError(f"unknown key {'keys.' + name!r}; the actions are {', '.join(COMMANDS)}")
    keys = tuple(key.strip() for key in text.split(",")) if text else ()
    for key in keys:
        if key == "ctrl+c":
            raise ValueError(f"keys.{name}: ctrl+c always quits")
        if not (len(key) == 1 and key.isprintable()) and not _NAMED_KEY.fullmatch(key):
            raise ValueError(f'keys.{name}: {key!r} is no key; write keys like "x", "X", "ctrl+x", "f2" or "comma"')
    return keys

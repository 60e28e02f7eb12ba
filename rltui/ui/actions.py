"""The pages, the one table of actions, and which key does what.

The action `sort` is carried out by the method `do_sort` of the page in view, or else by that of `Commands`. An action
that has neither, and is named after a page, opens that page.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from rltui.settings import SettingsError, settings_path

# Each page's class, as `module:Class` in `rltui.ui.pages`, and its traits, which say what actions work on it:
#   run      it shows the current run, and follows Tab
#   compare  it shows the selected runs, and takes the place of another such page
#   grid     it is a grid of panels
#   chart    it is one large chart
PAGES: dict[str, tuple[str, str]] = {
    "table": ("table:TablePage", "run compare"),
    "run": ("run:RunPage", "run compare grid"),
    "chart": ("chart:ChartPage", "run compare chart"),
    "config": ("config:ConfigPage", "run"),
    "log": ("text:LogPage", "run"),
    "findings": ("findings:FindingsPage", "run"),
    "reading": ("reading:ReadingPage", "run"),
    "unread": ("unread:UnreadPage", ""),
    "media": ("media.page:MediaPage", "run"),
    "overlay": ("overlay:OverlayChartPage", "compare chart"),
    "overlay_all": ("overlay:OverlayPage", "compare grid"),
    "diff": ("diff:DiffPage", "compare"),
    "groups": ("groups:GroupsPage", "compare chart"),
    "study": ("study:StudyPage", "compare grid"),
    "scores": ("study:ScoresPage", "compare"),
    "task": ("study:TaskChartPage", "compare chart"),
    "news": ("news:NewsPage", ""),
    "help": ("text:HelpPage", ""),
}

_NAMED_KEY = re.compile(
    r"(?:(?:alt|ctrl|shift)\+)*(?:up|down|left|right|home|end|pageup|pagedown|enter|escape|tab|space|comma"
    r"|backspace|delete|insert|f\d\d?)|(?:(?:alt|ctrl)\+)+[a-z0-9]"
)
_SHORT = {"escape": "esc", "pageup": "pgup", "pagedown": "pgdn", "comma": ",", "up": "↑", "down": "↓"}


def _having(trait: str) -> frozenset[str]:
    return frozenset(name for name, (_, traits) in PAGES.items() if trait in traits.split())


def on(*pages: str) -> frozenset[str]:
    return frozenset(pages)


EVERYWHERE = frozenset(PAGES)
OF_A_RUN, COMPARING, GRIDS, CHARTS = map(_having, ("run", "compare", "grid", "chart"))
TABLE, GROUPS, PLAIN_CHARTS = on("table"), on("groups"), on("chart", "overlay")
STUDY = on("study", "scores")
_OF_GROUPS, _METRIC_GRIDS = GROUPS | STUDY | {"task"}, GRIDS - STUDY
MEDIA = on("media")
_OPENING = EVERYWHERE - PLAIN_CHARTS - {"log", "help", "task"}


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
        Action("news", "N", "news", "Show what happened since you last looked"),
        Action("unread", "", "not read", "List the files that were not read"),
        Action("palette", "ctrl+p,:", "commands", "Find a command, run or metric by name"),
        Action("help", "?", "help", "List every key"),
        Action("theme", "ctrl+t", "theme", "Change the theme"),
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
    ),
    "The table of runs": (
        Action("select", "space", "select", "Select the run, or unselect it", TABLE | {"run"}),
        Action("select_all", "a", "all", "Select all runs that match, or none", TABLE),
        Action("best", "b", "best", "Sort by final score and go to the best run", TABLE),
        Action("sort", "s", "sort", "Sort by a column", TABLE | MEDIA),
        Action("reverse", "S", "reverse", "Reverse the order", TABLE | MEDIA),
        Action("columns", "|", "columns", "Add or remove columns: any metric or config key", TABLE),
        Action(
            "shared_scale", "=", "one scale", "Draw the sparklines of a task on one scale, or each on its own", TABLE
        ),
    ),
    "A run": (
        Action("config", "c", "config", "Show the config", OF_A_RUN),
        Action("log", "L", "log", "Show the tail of the console log", OF_A_RUN),
        Action("traceback", "t", "traceback", "Show the traceback or notice that ended the run", OF_A_RUN),
        Action("findings", "f", "findings", "List the findings and reading warnings", OF_A_RUN),
        Action("reading", "W", "how read", "Show how the run was read, and correct it", OF_A_RUN),
        Action("headline", "*", "headline", "Make the chosen metric the headline", on("run", "chart", "reading")),
        Action("media", "M", "media", "Show completions, videos, images and histograms", OF_A_RUN),
        Action("total", "T", "total", "Type the total to be reached, for an ETA", OF_A_RUN),
        Action("join", "J", "join", "Join runs into one training, or split one into its pieces", OF_A_RUN),
    ),
    "Tidying up the selected runs, or else the current one": (
        Action("tag", "#", "tag", "Add or remove tags", OF_A_RUN),
        Action("note", "A", "note", "Write a note", OF_A_RUN),
        Action("title", "R", "title", "Give a title, which shows in place of the name", OF_A_RUN),
        Action("hide", "H", "hide", "Hide, or bring back", TABLE | {"run"}),
        Action("show_hidden", ".", "hidden", "Show the hidden runs too, or not", TABLE),
    ),
    "Panels and charts": (
        Action("pin", "p", "pin", "Pin the metric to the front, or unpin it", GRIDS | CHARTS),
        Action("member", "m", "member", "Show the next of a Mean/Std/Min/Max family", _METRIC_GRIDS | PLAIN_CHARTS),
        Action("style", "v", "style", "Switch between sparklines and charts; turn a diff", on("run", "diff")),
        Action("figures", "z", "fold", "Unfold the counters, clocks and constants, or fold them", _METRIC_GRIDS),
        Action("zoom_in", "+,=", "zoom", "Zoom in; on a grid, larger panels", GRIDS | CHARTS),
        Action("zoom_out", "-", "zoom out", "Zoom out; on a grid, smaller panels", GRIDS | CHARTS),
        Action("pan_left", "<,shift+left", "pan", "Pan left", CHARTS),
        Action("pan_right", ">,shift+right", "pan right", "Pan right", CHARTS),
        Action("zoom_reset", "z", "whole", "Show the whole run again", CHARTS),
        Action("smooth_more", "s,]", "smooth", "Smooth more", GRIDS | CHARTS),
        Action("smooth_less", "S,[", "less", "Smooth less", GRIDS | CHARTS),
        Action("smooth_auto", "a", "auto", "Switch between automatic smoothing and none", GRIDS | CHARTS),
        Action("log_scale", "y", "log y", "Switch the metric's log scale", GRIDS | CHARTS),
        Action("outliers", "i", "outliers", "Ignore outliers, or include them", GRIDS | CHARTS),
        Action("highlight", "n", "next line", "Bring the next line of the legend to the front", CHARTS),
        Action("x_axis", "x", "x axis", "Choose the x axis: step, time or a metric", CHARTS | {"study"}),
    ),
    "Media": (
        Action("next_stream", "]", "next stream", "Go to the next stream", MEDIA),
        Action("previous_stream", "[", "previous stream", "Go to the previous stream", MEDIA),
        Action("streams", "m", "streams", "List the streams", MEDIA),
        Action("search_on", "n", "later", "Search on through the later steps", MEDIA),
        Action("search_back", "p", "earlier", "Search on through the earlier steps", MEDIA),
        Action("extremes", "b", "best/worst", "Show the prompt's best and worst response", MEDIA),
        Action("two_steps", "d", "two steps", "Show the prompt at this step and at another", MEDIA),
        Action("play", "space", "play", "Play the video, or pause it", MEDIA),
        Action("next_part", ".", "next frame", "Go to the next frame or sample", MEDIA),
        Action("previous_part", "comma", "previous frame", "Go to the previous frame or sample", MEDIA),
        Action("beside", "o", "two runs", "Put another run beside this one", MEDIA),
    ),
    "Comparing the selected runs, or else all that match": (
        Action("overlay", "o", "overlay", "Overlay the runs on one chart", COMPARING),
        Action("overlay_all", "O", "all metrics", "Overlay the runs on the grid of all metrics", COMPARING),
        Action("colour_by", "c", "colour by", "Colour the lines by a config key", on("overlay", "overlay_all")),
        Action("diff", "d", "diff", "Show what differs in their configs and code, best run first", COMPARING),
        Action("groups", "g", "groups", "Group seeds and rank them; over several tasks, the study", COMPARING),
        Action("group_by", "b", "group by", "Group by chosen config keys", GROUPS | STUDY),
        Action("pool", "u", "pool", "Pool repeats as seeds of one setting, or take that back", COMPARING),
        Action("centre", "m", "mean/IQM", "Switch between mean and IQM", _OF_GROUPS),
        Action("common_step", "e", "equal steps", "Score at the last step that all have reached", _OF_GROUPS),
        Action("scores", "v", "table", "Show a study's table of settings by tasks", on("study")),
        Action("study", "v", "charts", "Show a study's charts", on("scores")),
        Action("metric", "M", "metric", "Choose the metric that a study scores", STUDY),
        Action(
            "report", "w", "in full", "Show a study in full; on a diff, what mattered and the code", STUDY | {"diff"}
        ),
    ),
    "Taking things out": (
        Action("copy", "C", "copy", "Copy the value in view (OSC 52)", EVERYWHERE - {"help"}),
        Action("copy_config", "ctrl+y", "copy config", "Copy the run's config as JSON (OSC 52)", OF_A_RUN),
        Action("run_again", "ctrl+r", "run again", "Copy its commit, edits and command, to run it again", OF_A_RUN),
        Action("export", "E", "export", "Export the points in view as CSV or JSON lines", OF_A_RUN | COMPARING),
        Action("figure", "F", "figure", "Save the charts as a PNG, PDF or SVG figure", GRIDS | CHARTS | STUDY),
        Action("typeset", "L", "LaTeX", "Save a study's table as LaTeX or Markdown", STUDY),
        Action("screenshot", "P", "screenshot", "Save a screenshot as SVG"),
    ),
}
ACTIONS = {action.id: action for section in SECTIONS.values() for action in section}

_SHORT |= {"left": "←", "right": "→"}


def key_name(key: str, character: str | None) -> str:
    """A key press as the table writes it: a character stands for itself, whatever Textual calls it."""
    if character and character.isprintable() and key != "space" and not key.startswith(("alt+", "ctrl+")):
        return "comma" if character == "," else character
    return key


class Keymap:
    """A key that the user has bound wins over any default, so no new action can break a settings file."""

    def __init__(self, remapped: Mapping[str, str]) -> None:
        self.keys: dict[str, tuple[str, ...]] = {}  # by action
        self._actions: dict[tuple[str, str], str] = {}  # by page and key
        try:
            for name, text in remapped.items():
                keys = _checked(name, text)
                self._bind(ACTIONS[name], keys)
        except ValueError as error:
            raise SettingsError(f"{settings_path()}: {error}") from None
        self._taken = set(self._actions)
        for action in ACTIONS.values():
            if action.id not in remapped:
                self._bind_defaults(action)

    def _bind(self, action: Action, keys: tuple[str, ...]) -> None:
        self.keys[action.id] = keys
        for key in keys:
            for page in action.pages:
                if (other := self._actions.setdefault((page, key), action.id)) != action.id:
                    raise ValueError(f"keys.{action.id}: {key!r} is also given to keys.{other}")

    def _bind_defaults(self, action: Action) -> None:
        """A default key still works on the pages where the user has not taken it."""
        free = [(page, key) for key in action.keys.split(",") if key for page in action.pages]
        free = [place for place in free if place not in self._taken]
        self._actions |= dict.fromkeys(free, action.id)
        self.keys[action.id] = tuple(dict.fromkeys(key for _, key in free))

    def action(self, page: str, key: str) -> str | None:
        return self._actions.get((page, key))

    def first(self, action: str, page: str) -> str:
        """The key to name in a hint on a page. An action with no key is still in the palette."""
        keys = self.keys[action]
        if page in ACTIONS[action].pages:
            keys = tuple(key for key in keys if self.action(page, key) == action)
        return next((_SHORT.get(key, key) for key in keys), "")


def _checked(name: str, text: str) -> tuple[str, ...]:
    if name not in ACTIONS:
        raise ValueError(f"unknown key {'keys.' + name!r}; the actions are {', '.join(ACTIONS)}")
    keys = tuple(key.strip() for key in text.split(",")) if text else ()
    for key in keys:
        if key == "ctrl+c":
            raise ValueError(f"keys.{name}: ctrl+c always quits")
        if not (len(key) == 1 and key.isprintable()) and not _NAMED_KEY.fullmatch(key):
            raise ValueError(f'keys.{name}: {key!r} is no key; write keys like "x", "X", "ctrl+x", "f2" or "comma"')
    return keys

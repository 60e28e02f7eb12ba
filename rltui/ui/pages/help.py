"""The help: one screen of the keys that a newcomer needs, and a step further all of them."""

from __future__ import annotations

from collections.abc import Sequence

from rltui.ui.actions import EVERYWHERE, LISTS, SECTIONS, Action
from rltui.ui.looks import STATES, VERDICTS, state_span
from rltui.ui.pages.text import TextPage
from rltui.ui.parts.context import Context
from rltui.ui.rows import Row, beside, fit, flow, paragraph, plain, wrap

# As in the footer: an action's id or several joined by `/`, and then what to say.
MAIN_KEYS = {
    "Getting around": (
        "up/down move",
        "open open a run or a panel",
        "back go back",
        "next_run the next run",
        "all_runs the table of all runs",
        "filter filter what is in view",
        "quit quit",
    ),
    "One run": (
        "config its config",
        "log its log",
        "findings what looks wrong",
        "media videos and completions",
        "expression compute with metrics",
        "zoom_in/zoom_out zoom",
        "smooth_less/smooth_more smooth less or more",
    ),
    "Several runs": (
        "select select those to compare",
        "sort sort the table",
        "overlay overlay their curves",
        "groups rank settings over seeds",
        "diff what differs between them",
        "next_view the next of these views",
    ),
    "Everything else": (
        "export save points or a figure",
        "copy copy what is in view",
        "manage tag, hide or join runs",
        "reading correct how a run was read",
        "switches switches for the page",
        "palette find anything by name",
        "help all keys, and the signs",
    ),
}
MAIN_KEY, MAIN_COLUMN = 10, 38  # cells for a main key, and for the whole of its line
KEYS, COLUMN = 19, 74  # the same in the list of all keys


class HelpPage(TextPage):
    name = "help"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.of_a_run = False
        self._all = False
        self._first_section = max(SECTIONS, key=lambda title: _fit_for(context.page.name, SECTIONS[title]))

    def title(self) -> str:
        return "All keys" if self._all else "The main keys"

    def found(self) -> list[str]:
        return [plain(row) for section in self._sections(COLUMN) for row in section[1:-1]]

    def _main_sections(self) -> list[list[Row]]:
        def line(entry: str) -> Row:
            actions, _, text = entry.partition(" ")
            keys = " ".join(self.context.keymap.told(action, "table") for action in actions.split("/"))
            return [(f"  {keys} ".ljust(MAIN_KEY), "accent bold"), (text, "")]

        return [[[], [(f" {title}", "bold")], *map(line, entries)] for title, entries in MAIN_KEYS.items()]

    def _sections(self, width: int) -> list[list[Row]]:
        titled = sorted(SECTIONS.items(), key=lambda section: section[0] != self._first_section)
        titled += [(f"In the list of {self.key(name)}", entries) for name, entries in LISTS.items()]
        sections = []
        for title, actions in titled:
            rows: list[Row] = []
            for action in actions:
                keys = " ".join(self.context.keymap.keys[action.id]) or self.key(action.id)
                if self.finds(f"{keys} {action.help} {action.id}"):
                    for line in wrap(action.help, width - KEYS - 3):
                        rows.append([*fit([(f"  {keys}", "accent bold")], KEYS + 3), (line, "")])
                        keys = ""
            if rows:
                sections.append([[(f" {title}", "bold")], *rows, []])
        return sections

    def body(self, width: int) -> list[Row]:
        if not self._all:
            count = 2 if width >= 2 * MAIN_COLUMN else 1
            return _columns(self._main_sections(), count, min(width // count, MAIN_COLUMN + 2))
        count = max(1, width // COLUMN)
        sections = self._sections(width // count)
        sections += [] if self.search else _signs_and_mouse(width // count)
        return _columns(sections, count, width // count)

    def hints(self) -> Sequence[str]:
        return "back", "up/down scroll" if self._all else "open all keys", "filter", "palette"

    def do_help(self) -> None:
        if self._all:
            self.context.close_page()
        self.do_open()

    def do_open(self) -> None:
        if not self._all:
            self._all = True
            self.do_first()

    def do_filter(self) -> None:
        self.do_open()
        super().do_filter()


def _columns(sections: list[list[Row]], count: int, width: int) -> list[Row]:
    share = sum(map(len, sections)) / count
    blocks: list[list[Row]] = [[]]
    for section in sections:
        if len(blocks[-1]) + len(section) / 2 > share and len(blocks) < count:
            blocks.append([])
        blocks[-1] += section
    return beside(blocks, [width] * len(blocks))


def _fit_for(page: str, actions: Sequence[Action]) -> float:
    """How many of these actions work on this page. One that works on few others counts for more."""
    return sum(1 / len(action.pages) for action in actions if page in action.pages and action.pages != EVERYWHERE)


def _signs_and_mouse(width: int) -> list[list[Row]]:
    signs = [[state_span(state)] for state in STATES]
    signs += [[(f"{sign} {verdict}", role)] for verdict, (sign, role) in VERDICTS.items() if sign]
    signs += [[("!", "warning bold"), (" warning", "")], [("i", "accent"), (" note", "")], [("× NaN", "")]]
    signs += [[("◆ selected or pinned", "")], [("• unread news", "")], [("↑→↓ recent trend", "")]]
    legend = [[("  ", ""), *row] for row in flow(signs, width - 3, ("   ", ""))]
    mouse = "Click to choose and again to open. The wheel scrolls, and on a chart it zooms. Shift selects text."
    return [[[(" Signs", "bold")], *legend, []], [[(" Mouse", "bold")], *paragraph(mouse, width, indent=2)]]

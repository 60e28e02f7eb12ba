"""The actions that mean the same on every page. Pages are imported when first opened, for a quick start."""

from __future__ import annotations

import importlib
import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Protocol

from rltui import userdata
from rltui.analysis.report import Report
from rltui.analysis.wording import count, parse_amount
from rltui.model import printable
from rltui.ui.actions import COMMANDS, COMPARING, LISTS, OF_A_RUN, PAGES, Action
from rltui.ui.data.background import BackgroundWork
from rltui.ui.looks import plural
from rltui.ui.pages.config import NO_CONFIG
from rltui.ui.pages.text import EndingPage, TextPage
from rltui.ui.parts.baseline import mark_baseline
from rltui.ui.parts.context import Context
from rltui.ui.parts.dialogs import Choice, Picker, Prompt
from rltui.ui.parts.page import Page
from rltui.ui.rows import Row
from rltui.ui.shell.annotating import OF_CHOSEN, ask_to_join, pool_seeds
from rltui.ui.shell.saver import Saver
from rltui.ui.theme import Theme, load_theme, theme_names
from rltui.userdata.records import TYPED

if TYPE_CHECKING:
    from rltui.ui.pages.compare import Comparison

_CODE_SECONDS = 5.0  # for which a key waits for texts that may lie on another host


class Host(Protocol):
    """What only the terminal can do."""

    def bell(self) -> None: ...
    def copy_to_clipboard(self, text: str) -> None: ...
    def action_suspend_process(self) -> None: ...
    def exit(self) -> None: ...


class Shell(Context, Protocol):
    """More than a page may know: the commands change the pages themselves."""

    host: Host
    theme: Theme
    saver: Saver
    pages: list[Page]  # the table of runs first, and the one in view last

    @property
    def page(self) -> Page: ...
    def comparing(self) -> Comparison: ...
    def set_theme(self, theme: Theme) -> None: ...
    def handler(self, action: str) -> Callable[[], None] | None: ...
    def draw(self) -> list[Row]: ...


class Commands:
    def __init__(self, session: Shell) -> None:
        self._session, self._run_list = session, session.run_list

    def handler(self, action: str) -> Callable[[], None] | None:
        if action in OF_CHOSEN:
            return partial(self._annotate, action)
        return getattr(self, f"do_{action}", partial(self._open_page, action) if action in PAGES else None)

    def _current(self) -> Report | None:
        on_table = self._session.page.name == "table"
        return None if on_table and not self._run_list.keys else self._run_list.reports.get(self._run_list.current)

    def _step(self, by: int) -> None:
        """Along the tab strip. A page about one run, such as a chart, stays open and shows the next."""
        session, run_list = self._session, self._run_list
        if not run_list.keys:
            return
        if session.page.name == "table" or not session.page.of_a_run:
            session.open_run(run_list.keys[0 if by > 0 else -1])
        elif session.page.name == "run" and not 0 <= run_list.place + by < len(run_list.keys):
            self.do_all_runs()
        else:
            run_list.go_to((run_list.place + by) % len(run_list.keys))
            if type(session.page) in (TextPage, EndingPage):
                session.pages.pop()

    def do_next_run(self) -> None:
        self._step(1)

    def do_previous_run(self) -> None:
        self._step(-1)

    def do_all_runs(self) -> None:
        del self._session.pages[1:]

    def _open_page(self, name: str) -> None:
        """A page's own key closes it again."""
        session = self._session
        module, _, kind = PAGES[name][0].partition(":")
        page_class = getattr(importlib.import_module(f"rltui.ui.pages.{module}"), kind)
        if type(session.page) is page_class:
            session.close_page()
        elif name not in OF_A_RUN or self._current():
            session.show(page_class(session))

    def do_overlay(self) -> None:
        self._session.open_view("overlay")

    def do_overlay_all(self) -> None:
        self._session.open_view("grid")

    def do_groups(self) -> None:
        self._session.open_view(self._session.comparing().ranking())

    def do_diff(self) -> None:
        self._session.open_view("diff")

    def do_next_view(self) -> None:
        self._session.open_view(self._session.comparing().beside(1))

    def do_previous_view(self) -> None:
        self._session.open_view(self._session.comparing().beside(-1))

    def do_reading(self) -> None:
        """With no run to explain, the list of what was not read."""
        self._open_page("reading" if self._current() else "unread")

    def _choices(self, actions: Sequence[Action]) -> list[Choice]:
        """Those that apply to the page in view. The note has the id, as hints and settings name it, and the key."""
        session, choices = self._session, []
        for action in actions:
            if session.handler(action.id):
                note = f"{action.id}  {session.keymap.first(action.id, session.page.name)}"
                choices.append(Choice(action.help, note, partial(session.act, action.id)))
        return choices

    def do_switches(self) -> None:
        self._session.ask(Picker("Switches", self._choices(LISTS["switches"])))

    def do_manage(self) -> None:
        if (self._run_list.keys or self._current()) and (choices := self._choices(LISTS["manage"])):
            self._session.ask(Picker("Do with the run, or those selected", choices))

    def do_palette(self) -> None:
        session = self._session
        special_first = sorted(COMMANDS.values(), key=lambda action: action.pages >= COMPARING | {"log"})
        choices = self._choices([action for action in special_first if action.id != "palette"])
        if session.page.of_a_run and (report := self._current()):
            choices += [Choice(name, "metric", partial(self._open_metric, name)) for name in report.run.metrics]
        choices += [
            Choice(self._run_list.labels[run.name], "run", partial(session.open_run, run.key))
            for run in self._run_list.runs
        ]
        session.ask(Picker("Commands, metrics and runs", choices))

    def _open_metric(self, name: str) -> None:
        self._session.open_run(self._run_list.current)
        self._session.open_metric(name)

    def do_theme(self) -> None:
        session = self._session

        def take(name: str) -> None:
            session.set_theme(load_theme(name))
            session.say(f'To keep it, put theme = "{name}" in the settings file.')

        names = theme_names()
        at = names.index(session.theme.name) if session.theme.name in names else 0
        session.ask(Picker("Theme", [Choice(name, "", partial(take, name)) for name in names], at))

    def do_suspend(self) -> None:
        self._session.host.action_suspend_process()

    def do_quit(self) -> None:
        self._session.host.exit()

    def do_traceback(self) -> None:
        if report := self._current():
            if report.run.end and report.run.end.detail:
                self._session.show(EndingPage(self._session, report.run, report.run.end))
            else:
                self._session.say("The log has no traceback.")

    def _annotate(self, action: str) -> None:
        """On the table, the selected runs or those under the cursor; else the current one."""
        report = self._current()
        if self._session.page.name == "table" and (keys := self._run_list.selected() or self._run_list.pointed()):
            OF_CHOSEN[action](self._session, [self._run_list.reports[key].run for key in keys])
        elif report:
            OF_CHOSEN[action](self._session, [report.run])

    def do_baseline(self) -> None:
        if report := self._current():
            mark_baseline(self._session, report.run)

    def do_join(self) -> None:
        if report := self._current():
            ask_to_join(self._session, report.run)

    def do_pool(self) -> None:
        pool_seeds(self._session)

    def do_show_hidden(self) -> None:
        self._run_list.show_hidden(not self._run_list.shows_hidden)
        if not self._run_list.false_starts and not self._run_list.hidden:
            self._session.say("No run is hidden.")

    def do_total(self) -> None:
        report = self._current()
        if report is None:
            return
        run = report.run

        def accept(text: str) -> None:
            userdata.remember(run, total=parse_amount(text) if text.strip() else None)

        typed = run.total if run.total_source == TYPED else None
        hint = f"now {count(typed)}; empty forgets it" if typed else "such as 500k, 1e6 or 10M"
        self._session.ask(Prompt(f"total {printable(report.progress.unit)}", "", accept, lambda: hint))

    def _copy(self, text: str) -> None:
        # What is pasted may land in a shell or an editor, so it holds no more control characters than the screen.
        lines = [printable(line) for line in text.split("\n")]
        self._session.host.copy_to_clipboard("\n".join(lines))
        self._session.say(f"Sent to the clipboard: {plural(len(lines), 'line') if lines[1:] else lines[0]}")

    def do_copy(self) -> None:
        if (text := self._session.page.copied()) is None:
            self._session.say("There is nothing to copy here.")
        else:
            self._copy(text)

    def do_copy_config(self) -> None:
        if (report := self._current()) and report.run.config:
            self._copy(json.dumps(dict(report.run.config), indent=2, ensure_ascii=False))
        else:
            self._session.say(NO_CONFIG)

    def do_run_again(self) -> None:
        from rltui.present.run_again import run_again

        report = self._current()
        if not (report and (report.run.code or report.run.command)):
            self._session.say("Neither the code nor the command of this run is known.")
            return
        done = BackgroundWork(lambda: None, _CODE_SECONDS).now("code", None, lambda: run_again(report.run))
        if not (done and done.value):
            self._session.say(f"Its code cannot be read: {done.fault if done else 'no answer'}", "bad")
            return
        text, caveats = done.value
        self._copy(text)
        if caveats:
            more = f" (and {len(caveats) - 1} more)" if caveats[1:] else ""
            self._session.say(f"Sent to the clipboard, but {caveats[0]}{more}", "warning")

    def do_export(self, *, screenshot: bool = False) -> None:
        from rltui.ui.shell.saving import ask_to_save
        from rltui.ui.shell.screenshot import screen_svg

        session = self._session
        screen = partial(screen_svg, session.draw(), session.theme)  # as it is before the dialog covers it
        ask_to_save(session, session.page, session.saver, screen, screenshot=screenshot)

    def do_screenshot(self) -> None:
        self.do_export(screenshot=True)

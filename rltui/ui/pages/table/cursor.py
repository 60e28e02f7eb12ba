"""The cursor of the table of runs: moving it, opening and closing folds, and selecting."""

from __future__ import annotations

from collections.abc import Sequence

from rltui.ui.data.outline import folds_around
from rltui.ui.pages.table.fold_rows import speaker_of
from rltui.ui.parts.context import Context
from rltui.ui.parts.list_page import ListPage


class RunCursor(ListPage[str]):
    """Its items are the keys of runs and folds. Its cursor is on the current run, or on a fold that holds it."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._left_on = ""  # the current run as this page last knew it

    def items(self) -> Sequence[str]:
        return self.run_list.rows

    def cursor_moved(self, item: str) -> None:
        run_list = self.run_list
        fold = run_list.lines[item].fold
        run_list.on_fold = item if fold else ""
        run_list.current = self._left_on = speaker_of(run_list, fold) if fold else item

    def _follow(self) -> None:
        """Put the cursor where the current run is. One that was reached elsewhere, as by Tab, has its folds opened."""
        run_list = self.run_list
        if run_list.keys and run_list.current not in run_list.outline.names:
            self.cursor_moved(run_list.rows[0])
        if self.state.baseline in run_list.outline.names and self.state.baseline not in run_list.lines:
            run_list.set_folds({})
        around = [fold.key for fold in folds_around(run_list.outline, run_list.current)]
        if run_list.current != self._left_on:
            run_list.on_fold, self._left_on = "", run_list.current
            if run_list.current not in run_list.lines:
                run_list.set_folds(dict.fromkeys(around, True))
        if run_list.on_fold not in around or run_list.on_fold not in run_list.lines:
            listed = [key for key in around if key in run_list.lines]
            run_list.on_fold = listed[-1] if listed and run_list.current not in run_list.lines else ""
        self.choose(run_list.on_fold or run_list.current)

    def show_top(self) -> None:
        super().show_top()
        run_list = self.run_list
        run_list.on_fold, self._left_on = "", run_list.current
        if run_list.rows and run_list.current not in run_list.lines:
            self.cursor_moved(run_list.rows[0])

    def _to_top(self) -> None:
        self.run_list.go_to(0)
        self.show_top()

    def move(self, by: int) -> None:
        self._follow()
        super().move(by)

    def _click_select(self, item: str) -> None:
        """A fold stands for all its runs."""
        if item in self.run_list.lines:
            self.cursor_moved(item)
            keys, selection = self.run_list.runs_of(item), self.state.selection
            added = [key for key in keys if key not in selection]
            selection[:] = [*selection, *added] if added else [key for key in selection if key not in keys]

    def _switch(self, fold: str) -> None:
        if line := self.run_list.lines.get(fold):
            self.run_list.set_folds({fold: not line.is_open})
            self.cursor_moved(fold)

    def do_open(self) -> None:
        self._follow()
        if self.run_list.on_fold:
            self._switch(self.run_list.on_fold)
        elif self.run_list.keys:
            self.context.open_run(self.run_list.current)

    def do_fold(self) -> None:
        """Close or open the fold that the cursor is on or in. From any other order, go back to the one with folds."""
        self._follow()
        run_list = self.run_list
        line = run_list.lines.get(run_list.current)
        if fold := run_list.on_fold or (line and line.parent):
            self._switch(fold)
        elif self.state.filter:
            self.context.say(f"A filter lists the runs one by one. {self.key('back')} clears it.")
        elif not run_list.folding:
            run_list.set_sort("name", False)
        else:
            self.context.say("This run is in no fold.")

    def do_select(self) -> None:
        self._follow()
        self._click_select(self.run_list.on_fold or self.run_list.current)
        self.move(1)

    def do_select_all(self) -> None:
        keys = self.run_list.keys
        self.state.selection[:] = [] if set(self.run_list.selected()) == set(keys) else keys

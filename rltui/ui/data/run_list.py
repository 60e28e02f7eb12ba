"""The runs as the interface knows them: their reports, and which are shown, in what order, selected and current."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from rich.cells import cell_len

from rltui.analysis.compare.names import titled
from rltui.analysis.compare.seeds import with_seeds_of
from rltui.analysis.compare.tasks import Tasks, find_tasks
from rltui.analysis.query import parse
from rltui.analysis.report import Report, assess
from rltui.analysis.shortening import short_names
from rltui.model import Run
from rltui.ui.data.columns import column
from rltui.ui.data.feed import Update
from rltui.ui.data.state import ViewState

# A run in one of these states can change by the mere passing of time, from running to stalled for one. Each second
# SWEEP of them are assessed again, so with 500 live runs each has its turn every twenty seconds.
LIVE = ("running", "stalled")
SWEEP = 25
SCORES = ("last", "best", "final")  # the columns that can be compared only within a task


class RunList:
    def __init__(
        self, state: ViewState, clock: Callable[[], float], on_change: Callable[[Report | None, Report], None]
    ) -> None:
        self.state, self.clock = state, clock
        self.update = Update()
        self.reports: dict[str, Report] = {}
        self.labels: dict[str, str] = {}  # by a run's name, what the screen calls it: its title, if it has one
        self.names: tuple[str, ...] = ()  # the labels of all runs
        self.widest_name = 0  # in cells
        self.shows_hidden = False
        self.counts: Counter[str] = Counter()
        # The keys of the few runs that each frame has to look at. Going through all would be most of an idle frame.
        self.live: set[str] = set()
        self.hidden: set[str] = set()
        self.eventful: set[str] = set()  # with events in their record
        self.keys: list[str] = []  # those that match the filter, in the table's order
        self.current = ""  # the table's cursor, and the run whose tab is open
        self.query = parse(state.filter)
        self.edition = 0  # counts changes to any run or its state
        self.task_key: str | None = None  # from --task
        self.baselines: dict[str, tuple[float, float]] | None = None  # from --baselines
        self._on_change = on_change
        self._tasks: tuple[object, Tasks] | None = None
        self._task_problem = ""
        self._ranks: dict[str, Any] = {}  # for each matching run, what it is sorted by
        self._to_sweep: list[str] = []
        self._assessed_in: dict[str, float] = {}  # the minute in which `recent` last did so
        self._short: dict[int, dict[str, str]] = {}  # by width
        self._out_of_order = False

    @property
    def loading(self) -> bool:
        return self.update.snapshot.loaded < 1

    @property
    def runs(self) -> list[Run]:
        return [report.run for report in self.reports.values()]

    @property
    def tasks(self) -> Tasks:
        """Of all runs. They are found again only when a name or a config has changed."""
        runs = self.runs
        found_from = [(run.name, run.config) for run in runs]
        if self._tasks is None or self._tasks[0] != found_from:
            try:
                self._tasks, self._task_problem = (found_from, find_tasks(runs, self.task_key)), ""
            except ValueError as error:
                self._tasks, self._task_problem = (found_from, find_tasks(runs)), f"--task is ignored: {error}"
        return self._tasks[1]

    @property
    def task_problems(self) -> list[str]:
        """Why `--task` cannot be followed, once all runs have been read."""
        return [self._task_problem] if self.task_key and not self.loading and self.tasks and self._task_problem else []

    def short_names(self, width: int) -> dict[str, str]:
        """Each run's label in this width, by its name."""
        if width not in self._short:
            short = short_names(self.names, width)
            self._short[width] = {name: short[label] for name, label in self.labels.items()}
        return self._short[width]

    def current_name(self, width: int) -> str:
        name = self.reports[self.current].run.name
        return self.labels[name] if cell_len(self.labels[name]) <= width else self.short_names(width)[name]

    def take(self, update: Update) -> None:
        before, renamed = self.update.reports, False
        for key, report in update.reports.items():
            if (old := before.get(key)) is not report:
                renamed |= not old or (old.run.name, old.run.title) != (report.run.name, report.run.title)
                self._assessed_in.pop(key, None)
                self.put(report)
        self.update = update  # after `put`, so that the runs of the last loading update make no news
        if regrouped := list(before) != list(update.reports):
            self.reports = {key: self.reports[key] for key in update.reports}
            self.counts = Counter(report.status.state for report in self.reports.values())
            self._ranks = {key: rank for key, rank in self._ranks.items() if key in self.reports}
            for keys in (self.live, self.hidden, self.eventful):
                keys.intersection_update(self.reports)
            self._assessed_in, self._out_of_order = {}, True
        if renamed or regrouped:
            self.labels, self._short = titled(self.runs), {}
            self.names = tuple(self.labels.values())
            self.widest_name = max(map(cell_len, self.names), default=0)
        self.settle()

    def put(self, report: Report) -> None:
        key = report.run.key
        old, self.reports[key] = self.reports.get(key), report
        if old and old.run is report.run and old.status.state == report.status.state:
            return
        if old:
            self.counts[old.status.state] -= 1
        self.counts[report.status.state] += 1
        run, is_live = report.run, report.status.state in LIVE
        for keys, belongs in ((self.live, is_live), (self.hidden, run.hidden), (self.eventful, run.record.events)):
            (keys.add if belongs else keys.discard)(key)
        self.edition += 1
        self._rank(report)
        self._on_change(old, report)

    def fresh(self, key: str) -> Report:
        """The run's report as of now."""
        self.put(with_seeds_of(assess(self.reports[key].run, self.clock()), self.reports[key]))
        return self.reports[key]

    def recent(self, key: str) -> Report:
        """The report as of now for a live run, and as of this minute for any other."""
        minute = self.clock() // 60
        if key not in self.live and self._assessed_in.get(key) == minute:
            return self.reports[key]
        self._assessed_in[key] = minute
        return self.fresh(key)

    def sweep(self) -> None:
        self._to_sweep = self._to_sweep or sorted(self.live)
        batch, self._to_sweep = self._to_sweep[:SWEEP], self._to_sweep[SWEEP:]
        for key in batch:
            if key in self.reports:
                self.fresh(key)
        self.settle()

    def set_filter(self, text: str) -> None:
        self.state.filter, self.query = text, parse(text)
        self._rank_all()

    def shows(self, run: Run) -> bool:
        return not run.hidden or self.shows_hidden or self.query.asks_for_hidden

    def show_hidden(self, shown: bool) -> None:
        self.shows_hidden = shown
        self._rank_all()

    def set_sort(self, name: str, descending: bool) -> None:
        self.state.sort, self.state.descending = name, descending
        self._rank_all()

    def _rank_all(self) -> None:
        for report in self.reports.values():
            self._rank(report)
        self._out_of_order = True
        self.settle()

    def _rank(self, report: Report) -> None:
        key = report.run.key
        if self.shows(report.run) and self.query.matches(report.run, report.status.state):
            rank = column(self.state.sort).rank(report)
            self._out_of_order |= key not in self._ranks or self._ranks[key] != rank
            self._ranks[key] = rank
        elif key in self._ranks:
            del self._ranks[key]
            self._out_of_order = True

    def settle(self) -> None:
        """Put the runs in order again. Those with nothing to sort by come last either way."""
        if not self._out_of_order:
            return
        self._out_of_order = False
        place = self.place
        matching = [key for key in self.reports if key in self._ranks]
        known = sorted((key for key in matching if self._ranks[key] is not None), key=self._ranks.__getitem__)
        known = known[:: -1 if self.state.descending else 1]
        if tasks := self.sorted_within():
            known.sort(
                key=lambda key: ((task := tasks.of.get(self.reports[key].run.name)) is None, (task or "").lower())
            )
        self.keys = known + [k for k in matching if self._ranks[k] is None]
        if self.current not in self.reports or not self.shows(self.reports[self.current].run):
            self.go_to(place)

    def sorted_within(self) -> Tasks | None:
        """The tasks, if the order is by a score and so goes task by task."""
        return tasks if self.state.sort in SCORES and (tasks := self.tasks).differ else None

    @property
    def place(self) -> int:
        """Where the current run is among the matches."""
        return self.keys.index(self.current) if self.current in self.keys else 0

    def go_to(self, place: int) -> None:
        self.current = self.keys[max(0, min(place, len(self.keys) - 1))] if self.keys else ""

    def selected(self) -> list[str]:
        return [key for key in self.state.selection if key in self.reports and self.shows(self.reports[key].run)]

    def compared(self) -> list[Run]:
        """The selected runs, or with none all that match. One alone is compared with the current run."""
        keys = self.selected() or self.keys
        if len(keys) == 1 and self.current in self.keys and self.current not in keys:
            keys = [*keys, self.current]
        return [self.reports[key].run for key in keys]

    def colours(self, runs: Sequence[Run], available: int) -> list[int]:
        """A run keeps its colour, unless an earlier one of these has the same while others are free."""
        stored = self.state.colours
        owners = {stored[run.key] % available: run for run in reversed(runs) if run.key in stored}
        used = Counter(stored[run.key] % available for run in runs if run.key in stored)
        for run in runs:
            rarest = min(range(available), key=lambda colour: used[colour])
            if run.key not in stored or (not used[rarest] and owners.get(stored[run.key] % available, run) is not run):
                stored[run.key] = rarest
                used[rarest] += 1
        return [stored[run.key] for run in runs]

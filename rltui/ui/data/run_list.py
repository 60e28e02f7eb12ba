"""The runs as the interface knows them: their reports, and which are shown, in what order, selected and current."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence

from rich.cells import cell_len

from rltui.analysis.compare.names import titled
from rltui.analysis.compare.rivals import Rivals, find_rivals, ranking_by_ranking
from rltui.analysis.compare.tasks import Tasks, find_tasks
from rltui.analysis.peers import as_of
from rltui.analysis.query import parse
from rltui.analysis.report import Report, Sweep
from rltui.analysis.runs import parted
from rltui.analysis.shortening import short_names
from rltui.analysis.sweeps import sweeps_in, with_sweeps
from rltui.memo import Memo
from rltui.model import Run
from rltui.runs.trainings.relaunches import false_starts
from rltui.ui.data.columns import column
from rltui.ui.data.feed import Update
from rltui.ui.data.outline import Entry, Fold, Line, lines_of, outline
from rltui.ui.data.state import ViewState

LIVE = ("running", "stalled")  # the states that change by the mere passing of time
SCORES = ("last", "best", "final")  # the columns that can be compared only among rivals


class RunList:
    def __init__(
        self, state: ViewState, clock: Callable[[], float], on_change: Callable[[Report | None, Report], None]
    ) -> None:
        self.state, self.clock = state, clock
        self.update = Update()
        self.reports: dict[str, Report] = {}
        self.states: dict[Run, str] = {}  # for what is worked out from all runs to be kept by
        self.counts: Counter[str] = Counter()  # of each state, without the false starts
        self.live: list[str] = []  # the keys of the runs in a `LIVE` state
        self.sweeps: list[Sweep] = []
        self.hidden = 0  # how many the user has hidden
        self.eventful: list[Run] = []  # those that are shown and may have news
        self.configs: list[object] = []  # of all runs; unlike the runs, they stay the same while one grows
        self.labels: dict[str, str] = {}  # by a run's name, what the screen calls it: its title, if it has one
        self.keys: list[str] = []  # those that match the filter, in the table's order
        self.outline = outline([], False, False)  # the same, by folder and sweep
        self.lines: dict[str, Line] = {}  # the table's rows, by the key of their run or fold
        self.rows: list[str] = []  # their keys
        self.listed: list[str] = []  # the keys of the runs among them
        self.batches: list[list[str]] = []  # those of each open fold; with none open, all of them as one
        self.on_fold = ""  # the key of the fold that the table's cursor is on; `current` is then one of its runs
        self.rivals: dict[Run, Rivals] = {}  # of those, while the order is by a score
        self.current = ""  # the table's cursor, and the run whose tab is open
        self.query = parse(state.filter)
        self.shows_hidden = False
        self.false_starts: set[str] = set()  # their keys; they come and go with the hidden runs
        self.task_key: str | None = None  # from --task
        self.baselines: dict[str, tuple[float, float]] | None = None  # from --baselines
        self._on_change = on_change
        self._changed = False  # a run or its state, since they were last arranged
        self._outline = Memo[Fold]()
        self._tasks = Memo[tuple[Tasks, list[str]]]()

    @property
    def loading(self) -> bool:
        return self.update.snapshot.loaded < 1

    @property
    def runs(self) -> list[Run]:
        return [report.run for report in self.reports.values()]

    @property
    def names(self) -> tuple[str, ...]:
        """The labels of all runs."""
        return tuple(self.labels.values())

    @property
    def tasks(self) -> Tasks:
        return self._tasks_and_problems()[0]

    @property
    def task_problems(self) -> list[str]:
        """Why `--task` cannot be followed, once all runs have been read."""
        return self._tasks_and_problems()[1] if self.task_key and not self.loading else []

    def _tasks_and_problems(self) -> tuple[Tasks, list[str]]:
        def find() -> tuple[Tasks, list[str]]:
            try:
                return find_tasks(self.runs, self.task_key), []
            except ValueError as error:
                return find_tasks(self.runs), [f"--task is ignored: {error}"]

        return self._tasks.get("tasks", ([*self.labels], self.configs), find)

    def short_names(self, width: int) -> dict[str, str]:
        """Each run's label in this width, by its name."""
        short = short_names(self.names, width)
        return {name: short[label] for name, label in self.labels.items()}

    def current_name(self, width: int) -> str:
        name = self.reports[self.current].run.name
        return self.labels[name] if cell_len(self.labels[name]) <= width else self.short_names(width)[name]

    def take(self, update: Update) -> None:
        for key, report in update.reports.items():
            if report is not self.update.reports.get(key):
                self._put_as_of_now(report)
        self.update = update  # only now, so that the runs of the last loading update make no news
        self.reports = {key: self.reports[key] for key in update.reports}
        self._arrange()

    def tick(self) -> None:
        """Time has passed, in which a running run may have stalled."""
        for key in self.live:
            self.fresh(key)
        if self._changed:
            self._arrange()

    def fresh(self, key: str) -> Report:
        """The run's report as of now."""
        self._put_as_of_now(self.reports[key])
        return self.reports[key]

    def _put_as_of_now(self, report: Report) -> None:
        run = report.run
        old, new = self.reports.get(run.key), as_of(report, self.clock())
        self.reports[run.key] = new
        if old is None or old.run is not run or old.status.state != new.status.state:
            self._changed = True
            self._on_change(old, new)

    def set_filter(self, text: str) -> None:
        self.state.filter, self.query = text, parse(text)
        self._arrange()

    def shows(self, run: Run) -> bool:
        if self.shows_hidden:
            return True
        if run.hidden:
            return self.query.asks_for_hidden
        return run.key not in self.false_starts or bool(self.state.filter)

    def show_hidden(self, shown: bool) -> None:
        self.shows_hidden = shown
        self._arrange()

    def set_sort(self, name: str, descending: bool) -> None:
        self.state.sort, self.state.descending = name, descending
        self._arrange()

    def _arrange(self) -> None:
        """Label, filter and sort the runs anew. Those with nothing to sort by come last either way."""
        place, rank = self.place, column(self.state.sort).rank
        self.reports = {report.run.key: report for report in with_sweeps(self.reports.values(), self.clock())}
        self.sweeps = sweeps_in(self.reports.values())
        self.states = {report.run: report.status.state for report in self.reports.values()}
        self.false_starts = false_starts(self.states)
        self.counts = Counter(state for run, state in self.states.items() if run.key not in self.false_starts)
        self.live = [run.key for run, state in self.states.items() if state in LIVE]
        self.hidden = sum(run.hidden for run in self.states)
        self.configs = [run.config for run in self.states]
        self.labels, self._changed = titled(self.runs), False
        shown = list(filter(self.shows, self.states))
        self.eventful = [run for run in shown if run.record.events]
        matching = (run for run in shown if self.query.matches(run, self.states[run]))
        ranks = {run: rank(self.reports[run.key]) for run in matching}
        ranked = sorted((run for run in ranks if ranks[run] is not None), key=ranks.__getitem__)
        if self.state.descending:
            ranked.reverse()
        found = find_rivals(list(ranks), self.states.__getitem__, self.tasks) if self.state.sort in SCORES else []
        self.rivals = {run: one for one in found for run in one.runs}
        if found:
            ranked = ranking_by_ranking(ranked, found)
        entries = [self._entry(run) for run in (*ranked, *(run for run in ranks if ranks[run] is None))]
        inputs = entries, self.folding, self.state.descending
        self.outline = self._outline.get("outline", inputs, lambda: outline(*inputs))
        self.keys = list(self.outline.names)
        self.set_folds({})
        if self.current not in self.reports or not self.shows(self.reports[self.current].run):
            self.go_to(place)

    def _entry(self, run: Run) -> Entry:
        sweep = self.reports[run.key].sweep
        return Entry(run.key, run.name, self.labels[run.name], sweep.key if sweep else "", sweep.name if sweep else "")

    @property
    def folding(self) -> bool:
        """A filter or an order asks for single runs, which folds would hide."""
        return column(self.state.sort).name == "name" and not self.state.filter

    def set_folds(self, opened: dict[str, bool]) -> None:
        self.state.folds |= opened
        self.lines = lines_of(self.outline, self.state.folds, set(self.live), self.state.baseline)
        self.rows = list(self.lines)
        self.listed = [key for key, line in self.lines.items() if not line.fold]
        by_fold = parted(self.listed, lambda key: self.lines[key].parent)
        batches = [keys for fold, keys in by_fold.items() if fold and self.lines[fold].is_open and len(keys) > 1]
        self.batches = batches or [self.listed]

    def runs_of(self, row: str) -> Collection[str]:
        """The keys of the runs that a row of the table stands for."""
        fold = self.lines[row].fold
        return fold.names if fold else [row]

    def pointed(self) -> list[str]:
        """The runs under the table's cursor: those of a fold, or the current one."""
        if (line := self.lines.get(self.on_fold)) and line.fold and self.current in line.fold.names:
            return list(line.fold.names)
        return [self.current] if self.current in self.outline.names else []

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

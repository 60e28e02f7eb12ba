"""Runs grouped over seeds: each group's curve in its band, and the ranking."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace

from rich.cells import cell_len

from rltui.analysis.compare import names
from rltui.analysis.compare.differences import differences, short_keys, telling
from rltui.analysis.compare.groups import Group, group
from rltui.analysis.compare.pooling import grounds, repeats_note
from rltui.analysis.compare.ranking import Ranking, Standing, at_common_step, rank
from rltui.analysis.compare.statistics import INTERVAL_NAMES
from rltui.analysis.expressions import series_of
from rltui.analysis.metrics import Panel
from rltui.analysis.runs import parted
from rltui.analysis.shortening import short_names
from rltui.analysis.study.results import MOST_DRAWN
from rltui.analysis.wording import config_text, number
from rltui.charts.caption import SYMBOLS
from rltui.charts.lines import group_lines
from rltui.charts.subplots import Subplot
from rltui.charts.view import View
from rltui.model import printable
from rltui.ui.looks import plural
from rltui.ui.pages.chart import ChartPage
from rltui.ui.pages.text import TextPage
from rltui.ui.parts.context import Context
from rltui.ui.parts.grouped import GroupActions, Grouped, place_span
from rltui.ui.parts.studied import Studied
from rltui.ui.parts.subjects import scored_by
from rltui.ui.rows import Row, Span, paragraph, plain, rule, shorten, span, spread, table, wrap

LEAST_RANKED = 4  # rows of the ranking that its notes leave to it
FIGURES = 31  # cells that the ranking needs beside the names on a narrow screen
RIGHT = (0, 3, 4)  # the columns of the ranking that hold numbers


class SeedGroups(Grouped):
    def __init__(self, context: Context, studied: Studied) -> None:
        super().__init__(context)
        self._studied = studied

    def title(self) -> str:
        by = ", ".join(short_keys(self.keys()).values())
        return plural(len(self.groups()), "group") + (f" by {by}" if by else " over seeds")

    def groups(self) -> list[Group]:
        runs = sorted(self.runs(), key=lambda run: run.name)
        members = self.context.frame_cache.get(
            "groups",
            (self.look(), [(grounds(run), run.config) for run in runs]),
            lambda: {one.name: [run.key for run in one.runs] for one in group(runs, self.keys())},
        )
        reports = self.context.run_list.reports
        return [Group(name, tuple(reports[key].run for key in keys)) for name, keys in members.items()]

    def offer(self) -> list[str]:
        """To pool the runs that look like repeats."""
        runs, remedy = sorted(self.runs(), key=lambda run: run.name), f"{self.context.key('pool')} pools them"
        inputs = [(grounds(run), run.config, bool(run.metrics)) for run in runs]
        return [] if self.keys() else self.context.frame_cache.get("offer", inputs, lambda: repeats_note(runs, remedy))

    def rankings(self, metric: str) -> list[Ranking]:
        """That of the table's current run comes first, and is the one on the chart."""
        run_list = self.context.run_list
        states = {run: run_list.states[run] for run in self.runs()}

        def make() -> list[Ranking]:
            chosen = scored_by(metric, list(states))
            if not self.context.state.common_step:
                return rank(self.groups(), states.__getitem__, chosen, self.statistic, tasks=run_list.tasks)
            runs, state, said = at_common_step(list(states), states.__getitem__, run_list.tasks, chosen)
            cut = dict(zip(states, runs, strict=True))
            groups = [replace(one, runs=tuple(cut[run] for run in one.runs)) for one in self.groups()]
            found = rank(groups, state, chosen, self.statistic, tasks=run_list.tasks)
            return [replace(one, notes=(*one.notes, *said)) for one in found]

        def is_current(one: Ranking) -> bool:
            return bool(one.rivals.places) and any(run.key == run_list.current for run in one.rivals.runs)

        found = self.context.frame_cache.get(("ranking", metric), (self.look(), states), make)
        return sorted(found, key=is_current, reverse=True)

    def signs(self, metric: str) -> dict[Group, tuple[str, int]]:
        """A drawn group's letter and colour: its setting's in a study, or else by its place and its first run."""
        groups, studied = self.drawn(metric), self._studied
        inputs = self.runs(), self.keys(), self.context.run_list.loading, studied.scored
        settings = self.context.frame_cache.get("colours of settings", inputs, studied.colours_of_runs)
        known = [settings.get(one.runs[0].key, len(SYMBOLS)) for one in groups]
        if len(set(known)) == len(groups) and all(colour < len(SYMBOLS) for colour in known):
            own = [(SYMBOLS[colour], colour % self.context.run_colours) for colour in known]
        else:
            colours = self.context.run_list.colours([one.runs[0] for one in groups], self.context.run_colours)
            own = list(zip(SYMBOLS, colours, strict=False))
        return dict(zip(groups, own, strict=True))

    def drawn(self, metric: str) -> list[Group]:
        ranked = [one.group for ranking in self.rankings(metric)[:1] for one in ranking.standings]
        return [one for one in ranked if any(series_of(run, metric or None) for run in one.runs)][:MOST_DRAWN]

    def data(self, panel: Panel, metric: str) -> Hashable:
        return tuple(self.signs(metric).items())

    def subplot(self, panel: Panel, metric: str, view: View) -> Subplot:
        """The ranking has the number of seeds and the warnings."""
        signs = self.signs(metric)
        lines = [
            replace(line, label=one.name, symbol=symbol if len(signs) > 1 else None)
            for one, (symbol, colour) in signs.items()
            for line in group_lines([one], metric or None, self.statistic, [colour], view.x)[0]
        ]
        untimed = len(signs) - len(lines)
        notes = [f"{untimed} of {len(signs)} groups have no times."] if untimed else []
        task = next((one.rivals.task for one in self.rankings(metric)), None)
        return self.with_own_baseline(Subplot(metric or panel.title, lines, view, notes), metric, task)

    def caption(self, metric: str) -> list[str]:
        found = self.rankings(metric)
        titles = [f"{found[0].rivals.title}."] if found[1:] else []
        return [*titles, *(note for ranking in found[:1] for note in ranking.notes)]


def _called(one: Standing) -> str:
    return f"#{one.rank}" if one.rank else printable(one.group.name)


def _fitted(cells: list[list[Span]], width: int) -> tuple[list[Row], int]:
    """The ranking with as many of its columns as fit whole, since half a number misleads; and how many those are."""
    columns = len(cells[0])
    while True:
        rows = table([row[:columns] for row in cells], RIGHT)
        if columns <= 3 or max(cell_len(plain(row).rstrip()) for row in rows) <= width:
            return rows, columns
        columns -= 1


class GroupsPage(GroupActions, ChartPage):
    name = "groups"
    legend = False  # the ranking has the letters
    subject: SeedGroups

    def below(self, metric: str, width: int, height: int) -> list[Row]:
        if not (found := self.subject.rankings(metric)):
            return []
        ranking, said = found[0], [*self.subject.offer(), *found[0].notes]
        if ranking.has_short_runs and not self.state.common_step:
            said.append(f"{self.key('common_step')} compares the runs that are too short, at a common step.")
        notes = [row for note in said for row in paragraph(note, width, "warning")][: height // 5]
        most = max(1, min(height // 3, LEAST_RANKED), height // 3 - 1 - len(notes))
        most += len(ranking.standings) == most + 1 and height >= 14  # "and 1 more" would take the same row
        cells = self._cells(ranking, metric, width, most)
        rows, columns = _fitted(cells, width)
        if columns < len(cells[0]) and height >= 14:
            # The last column, each group's notes, goes under the table.
            notes = self._notes_of(ranking.standings[:most], width) + notes
        if (hidden := len(ranking.standings) - most) > 0 and height >= 14:
            rows.append([(f" and {hidden} more; {self.key('open')} lists all", "muted")])
        if found[1:]:
            more = [(self.key("open"), "accent bold"), (" all rankings", "muted")]
            rows.insert(0, rule(width, [(shorten(ranking.rivals.title, width - 26), "bold")], more))
        return rows + notes if self._view.cursor is None else rows  # the read-out needs their rows

    def _notes_of(self, standings: Sequence[Standing], width: int) -> list[Row]:
        """Each note once, after the places that it is about; in two rows at the most."""
        places: dict[str, list[str]] = {}
        for one in standings:
            for note in one.notes:
                places.setdefault(note, []).append(_called(one))
        alike = parted(places, lambda note: ", ".join(places[note]))
        said = " ".join(f"{whose}: {'; '.join(notes)}." for whose, notes in alike.items())
        rows = paragraph(said, width, "warning") if said else []
        if rows[2:]:
            rows[1:] = [spread(rows[1], [(f"… {self.key('open')} for all ", "accent")], width)]
        return rows

    def _cells(self, ranking: Ranking, metric: str, width: int, most: int | None = None) -> list[list[Span]]:
        subject, statistic = self.subject, self.subject.statistic
        drawn = subject.signs(metric)
        signs = {one: (sign if len(drawn) > 1 else "━", f"run{colour} bold") for one, (sign, colour) in drawn.items()}
        standings = ranking.standings[:most]
        labels = short_names(tuple(one.group.name for one in standings), max(min(width // 3, width - FIGURES), 8))
        settings = self._settings([one.group for one in ranking.standings]) if width >= 70 else {}
        score = "IQM" if statistic == "iqm" else "mean"
        if width >= 60:
            score = f"final {score} (low is best)" if ranking.rivals.lower_is_better else f"final {score}"
        header = ["#", "", "group", "n", score, INTERVAL_NAMES[statistic], "differs in" if settings else "", ""]
        cells = [
            [
                place_span(one.rank, one.group.runs),
                signs.get(one.group, ("", "")),
                (labels[one.group.name], "bold" if one.rank == 1 else ""),
                (str(one.n), ""),
                (number(getattr(one, statistic)), "bold"),
                ("one run", "muted") if one.n == 1 else (f"{number(one.low)} … {number(one.high)}", ""),
                span(settings.get(one.group.name, ""), "string"),
                (", ".join(one.notes), "warning"),
            ]
            for one in standings
        ]
        return [[(title, "muted") for title in header], *cells]

    def _settings(self, groups: list[Group]) -> dict[str, str]:
        """What tells the groups apart, unless their names say so already."""

        def make() -> dict[str, str]:
            found = telling([one for one in differences([each.runs[0] for each in groups]) if not one.noise])
            short = short_keys([one.key for one in found])
            texts = {
                each.name: " ".join(
                    f"{short[one.key]}={config_text(one.values[name])}" for one in found if name in one.values
                )
                for each in groups
                for name in [each.runs[0].name]
            }
            readable = all(0 < len(text) <= names.MAX_LABEL for text in texts.values())
            return texts if readable and not self.subject.keys() and list(texts) != list(texts.values()) else {}

        return self.context.frame_cache.get("settings", {one.name for one in groups}, make)

    def hints(self) -> Sequence[str]:
        return "back", "next_view", "up/down metric", "group_by", "open ranking", "centre", "left/right cursor"

    def copied(self) -> str | None:
        chosen = self.subject.chosen()
        if chosen is None:
            return None
        return self._listing(chosen[1], 300, members=False)

    def do_open(self) -> None:
        if chosen := self.subject.chosen():
            text = self._listing(chosen[1], self.context.size[0] - TextPage.MARGINS, members=True)
            self.context.show(TextPage(self.context, "Ranking", text))

    def _listing(self, metric: str, width: int, members: bool) -> str:
        """Every ranking in full; with `members`, also the runs of each group."""
        found, blocks = self.subject.rankings(metric), []
        for ranking in found:
            cells = self._cells(ranking, metric, width)
            rows, columns = _fitted(cells, width + 1)
            lines = [ranking.rivals.title] if found[1:] else []
            lines.append(plain(rows[0])[1:].rstrip())
            for row, own in zip(rows[1:], cells[1:], strict=True):
                rest = " · ".join(text for text, _ in own[columns:] if text)
                lines += [plain(row)[1:].rstrip(), *(f"{'':8}{line}" for line in wrap(rest, width - 8) if line)]
            blocks += ["\n".join(lines), "\n".join(ranking.notes)]
            if members:
                runs = (f"{_called(one)}: {', '.join(run.name for run in one.group.runs)}" for one in ranking.standings)
                blocks.append("\n".join(runs))
        return "\n\n".join(filter(None, blocks))

"""`rltui plot`: charts on standard output, or as a figure."""

from __future__ import annotations

import argparse
import math
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from rich.color import ColorSystem

from rltui import figures
from rltui.analysis.compare.differences import find_key
from rltui.analysis.compare.groups import Group
from rltui.analysis.compare.names import labels
from rltui.analysis.compare.pooling import repeats_note
from rltui.analysis.compare.ranking import at_common_step, rank
from rltui.analysis.compare.tasks import Tasks
from rltui.analysis.metrics import Panel, panels
from rltui.analysis.report import assess
from rltui.analysis.wording import parse_amount
from rltui.charts.canvas import DrawnRow
from rltui.charts.caption import SYMBOLS
from rltui.charts.chart import draw
from rltui.charts.lines import GROUP_AXES, by_setting, group_lines, overlay, run_line, together
from rltui.charts.subplots import PARTS, Estimates, Subplot, caption, study_rows
from rltui.charts.view import AXES, View
from rltui.cli.common import (
    COMPARING,
    Failure,
    add_options,
    checking,
    load_runs,
    note,
    note_readings,
    output_file,
    present_state,
    with_expressions,
)
from rltui.cli.compare import grouped, missing_metric, studied, tasks_of
from rltui.model import Run, printable
from rltui.present import rankings
from rltui.present.export import chosen
from rltui.ui.theme import Theme, load_theme, role_of, terminal_colours

MAX_SIZE = 2000
DEFAULT_ROWS = 30

LARGEST = 30  # inches; a square of this side is 81 million pixels


def _within(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def read(text: str) -> float:
        with suppress(ValueError):
            if low <= (value := kind(text)) <= high:
                return value
        raise argparse.ArgumentTypeError(f"{text!r} is not a {'whole ' * (kind is int)}number from {low} to {high}")

    return read


def _position(text: str) -> float:
    for read in (float, parse_amount, lambda text: datetime.fromisoformat(text).timestamp()):
        with suppress(ValueError, OverflowError):
            if math.isfinite(value := read(text)):
                return value
    raise argparse.ArgumentTypeError(f"{text!r} is not a place on the x axis, such as 5000, 1.5M or 2025-03-01T18:00")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--metric", metavar="GLOB", action="append", help="a chart for each match or expression (default: the headline)"
    )
    add("--together", action="store_true", help="draw the matches of --metric on one chart for each run")
    weight = _within(float, 0, 0.999)
    add("--smoothing", metavar="W", type=weight, help="TensorBoard's weight, from 0 to 0.999 (default: automatic)")
    add("--log", action="store_true", help="a logarithmic y axis")
    add("--ignore-outliers", action="store_true", help="fit the y axis to the 5th to 95th percentile")
    add("--x", metavar="AXIS", default="step", help="step (default), elapsed, clock, a metric or an expression")
    add("--from", dest="start", metavar="X", type=_position, default=-math.inf, help="where the x axis starts")
    add("--to", dest="stop", metavar="X", type=_position, default=math.inf, help="where it ends")
    add("--at", metavar="X", type=_position, help="read out every line here")
    add("--band", choices=("std", "range", "none"), default="std", help="the band of a Mean/Std/Min/Max family")
    add("--highlight", metavar="LETTER", help="bring one line of the legend to the front and dim the others")
    add("--colour-by", metavar="KEY", help="give runs with the same value of this config key one colour")
    add("--group", action="store_true", help="one line for each group of seeds, in its 95%% t interval")
    add_options(parser, *COMPARING)
    add("--part", choices=PARTS, action="append", help="only this part of a study; may be repeated")
    add("-o", "--output", metavar="FILE", help="write a figure: .png, .pdf or .svg")
    add("--size", metavar="WxH", type=_size, help="of the figure, in inches (default: a paper's column or page width)")
    add("--no-caption", action="store_true", help="leave the method and the warnings out of the figure")
    add_options(parser, "--force")
    add("--theme", metavar="NAME|FILE", help="the colours on a terminal, as for the interface")
    add("--width", type=_within(int, 1, MAX_SIZE), help="in columns (default: the terminal's)")
    add("--height", type=_within(int, 1, MAX_SIZE), help="in rows")


def run(args: argparse.Namespace) -> int:
    if args.start >= args.stop:
        raise Failure("--from must be below --to")
    across = args.across or args.baselines or args.part
    if (args.group or args.group_by or across) and args.x not in GROUP_AXES:
        raise Failure("groups share only the step axis and elapsed time; give --x one of those")
    if args.colour_by and (args.group or args.group_by or across):
        raise Failure("--colour-by is for runs; each group has a colour of its own")
    if args.together and not args.metric:
        raise Failure("--together needs --metric, such as --metric 'train/*loss'")
    if args.together and (args.group or args.group_by or across or args.colour_by or args.common_step):
        raise Failure("--together draws the metrics of one run at a time, so it does not go with comparing runs")
    check_figure(args)
    runs = with_expressions(load_runs(args), "--metric", *args.metric or ())
    wanted = _wanted(runs, args.metric)  # before the axis becomes a metric, which a glob might match
    runs = with_expressions(runs, "--x", args.x)
    note_readings(runs, bool(args.metric))
    if args.x not in AXES and not any(args.x in one.metrics for one in runs):
        raise Failure(f"--x: {args.x} is neither {', '.join(AXES)} nor a metric of these runs")
    view = View(
        smoothing=args.smoothing or 0.0,
        trend=args.smoothing is None,
        log=args.log,
        ignore_outliers=args.ignore_outliers,
        x=args.x,
        x_range=(args.start, args.stop),
        cursor=args.at,
        ascii=args.ascii,
        band=args.band,
        highlight=args.highlight,
    )
    if across:
        _study(runs, view, args)
    elif args.output:
        write_figure([list(_charts(runs, wanted, view, args))], (), args)
    else:
        _print(_charts(runs, wanted, view, args), args)
    return 0


def _study(runs: list[Run], view: View, args: argparse.Namespace) -> None:
    found = chosen(dict.fromkeys(name for one in runs for name in one.metrics), args.metric) if args.metric else []
    if len(found) > 1:
        raise Failure(f"a study is of one metric, and --metric matches {len(found)}: {', '.join(found[:3])}")
    if not found and (args.metric or not any(one.primary for one in runs)):
        raise missing_metric(runs, args.metric and args.metric[0])
    study, parts = studied(runs, args, found[0] if found else None), args.part or PARTS
    sections = study_rows(study, view, parts)
    note(*study.method, *study.notes)
    if not sections:
        raise Failure("no setting could be ranked, so only --part tasks can be drawn", 1)
    if args.output:
        write_figure(sections, caption(study, parts), args)
        return
    charts = [one for section in sections for one in section]
    _print((one for one in charts if isinstance(one, Subplot)), args)
    if any(isinstance(one, Estimates) for one in charts):
        print("\n" + rankings.overall(study).text())


def _print(charts: Iterable[Subplot], args: argparse.Namespace) -> None:
    size, theme = shutil.get_terminal_size(), _theme(args.theme or args.settings.theme)
    width, height = args.width or size.columns, args.height or min(max(size.lines - 2, 8), DEFAULT_ROWS)
    for index, one in enumerate(charts):
        if index:
            print()
        print(printable(one.title))
        tint = theme is not None and theme.tinted and not one.view.ascii
        for row in draw(one.lines, replace(one.view, tint=tint), width, height, one.notes).rows:
            print(_coloured(row, theme))


def _matching(run: Run, globs: Sequence[str]) -> Iterator[Panel | str]:
    """A family is one chart if its mean is asked for; its other members can be had alone."""
    for panel in panels(run):
        found = chosen(panel.members, globs) if globs else []
        yield from [panel] if panel.metric in found or panel.title in globs else found


def _colours(runs: list[Run], wanted: str) -> list[int]:
    """By a config key. Which lines have which value goes to standard error."""
    key = next(filter(None, (find_key(one.config, wanted) for one in runs)), None)
    if key is None:
        raise Failure(f"--colour-by: no run has the config key {wanted}")
    colours, values = by_setting(runs, key)
    for colour, value in enumerate(values):
        letters = " ".join(letter for letter, own in zip(SYMBOLS, colours, strict=False) if own == colour)
        note(f"{key} {value}: {letters}")
    return colours


def _headlines(runs: list[Run]) -> list[str]:
    return list(dict.fromkeys(one.primary for one in runs if one.primary and one.primary in one.metrics))


def _wanted(runs: list[Run], globs: Sequence[str] | None) -> dict[str, Panel | str]:
    """What gets a chart, by its metric."""
    globs = globs or _headlines(runs)
    return {panel if isinstance(panel, str) else panel.metric: panel for one in runs for panel in _matching(one, globs)}


def _charts(runs: list[Run], wanted: dict[str, Panel | str], view: View, args: argparse.Namespace) -> Iterator[Subplot]:
    if not wanted:
        raise missing_metric(runs, args.metric and args.metric[0])
    if args.together:
        yield from _together(runs, list(wanted), view)
        return
    groups = grouped(runs, args) if args.group or args.group_by else None
    if args.group and not args.group_by:
        note(*repeats_note(runs))
    _check_highlight(view, len(groups or runs))
    names, tasks, headlines = labels(runs), tasks_of(runs, args), _headlines(runs)
    colours = _colours(runs, args.colour_by) if args.colour_by else None
    for metric in wanted if args.metric else [None]:
        title = metric or (headlines[0] if len(headlines) == 1 else "headlines")
        own, _, cut = at_common_step(runs, present_state(), tasks, metric) if args.common_step else (runs, None, [])
        if groups:
            for heading, alike in _by_ranking(title, grouped(own, args) if cut else groups, metric, tasks):
                lines, notes = group_lines(alike, metric, args.statistic, None, view.x, tasks)
                yield Subplot(heading, lines, view, [*notes, *cut])
        elif len(runs) > 1:
            lines, notes = overlay(own, metric, colours, names, tasks)
            yield Subplot(title, lines, view, [*notes, *cut])
        else:
            line = run_line(runs[0], wanted[title], assess(runs[0], time.time()).findings)
            yield Subplot(title if args.output else f"{runs[0].name}: {title}", [line], view)


def _check_highlight(view: View, lines: int) -> None:
    if view.highlight and view.highlight not in list(SYMBOLS[:lines]):
        raise Failure(f"--highlight: {view.highlight} is none of the legend's letters, {SYMBOLS[:lines]}")


def _together(runs: list[Run], metrics: list[str], view: View) -> Iterator[Subplot]:
    _check_highlight(view, len(metrics))
    for one in runs:
        if lacking := [name for name in metrics if name not in one.metrics]:
            note(f"{one.name} has no {', '.join(lacking)}")
        charts = together(one, [name for name in metrics if name in one.metrics], view.x)
        if len(charts) > 1:
            note(f"{one.name}: the steps of these metrics count different things, so they are on {len(charts)} charts")
        yield from (Subplot(f"{one.name}: {title}", lines, view) for title, lines in charts.items())


def _by_ranking(title: str, groups: list[Group], metric: str | None, tasks: Tasks) -> list[tuple[str, list[Group]]]:
    """The title and the groups of each chart: one for each task, metric and unit."""
    found = [one for one in rank(groups, present_state(), metric, tasks=tasks) if one.rivals.metric]
    if len(found) < 2:
        return [(title, groups)]
    return [(one.rivals.title, sorted((s.group for s in one.standings), key=lambda g: g.name)) for one in found]


def _theme(name: str) -> Theme | None:
    """A tint needs a known background, so with 256 colours or more a chart is drawn on that of the theme.

    With fewer, or with a theme that has none, it is in the terminal's own colours.
    """
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return None
    depth = terminal_colours()
    return load_theme(name if depth >= 256 else "terminal").on_terminal(depth)


def _coloured(row: DrawnRow, theme: Theme | None) -> str:
    if theme is None:
        return "".join(stroke.text for stroke in row).rstrip()
    system = ColorSystem.TRUECOLOR if theme.depth > 256 else ColorSystem.EIGHT_BIT
    return "".join(theme.style(role_of(stroke)).render(stroke.text, color_system=system) for stroke in row)


def _size(text: str) -> tuple[float, float]:
    found = re.fullmatch(r"(\d+(?:\.\d+)?)[x,](\d+(?:\.\d+)?)", text.lower())
    if not found or not all(1 <= float(side) <= LARGEST for side in found.groups()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 5.5x3, with sides from 1 to {LARGEST} inches")
    return float(found[1]), float(found[2])


def check_figure(args: argparse.Namespace) -> None:
    """Before the runs are read, which can take long."""
    if args.output is None:
        return
    if os.path.splitext(args.output)[1].lower() not in figures.SUFFIXES:
        raise Failure(f"-o: the name must end in {', '.join(figures.SUFFIXES)}")
    if reason := figures.hindrance():
        raise Failure(reason)


def write_figure(
    sections: Sequence[Sequence[Subplot | Estimates]], notes: Sequence[str], args: argparse.Namespace
) -> None:
    with checking(), output_file(args.output, args.force) as path:
        problems = figures.save_figure(path, sections, notes, size=args.size, caption=not args.no_caption)
    note(*problems)

"""The one dialog for saving. The file's ending says what is written, of all that the page in view has."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rltui import figures
from rltui.ui.actions import CHARTS, COMPARING, GRIDS, STUDY
from rltui.ui.looks import plural
from rltui.ui.parts.context import Context
from rltui.ui.parts.dialogs import Prompt
from rltui.ui.parts.page import Page
from rltui.ui.shell.saver import Saver, suggested

Write = Callable[[Path], object]


class Offer(NamedTuple):
    what: str
    prepare: Callable[[], Write]  # takes from the page what a thread then writes; ValueError says why it cannot


def _points(page: Page, *, format: str) -> Offer | None:
    from rltui.present.export import curves_of, save_points

    if not (page.run_list.reports and (page.of_a_run or page.name in COMPARING)):
        return None
    runs, metrics = page.exported()
    what = f"{plural(len(metrics), 'metric') if metrics else 'all metrics'} of {plural(len(runs), 'run')}"

    def write(path: Path) -> None:
        save_points(curves_of(runs, [glob.escape(metric) for metric in metrics]), path, format)

    return Offer(what, lambda: write) if runs else None


def _figure(page: Page) -> Offer | None:
    def prepare() -> Write:
        if reason := figures.hindrance():
            raise ValueError(reason)
        charts, caption = page.figure()
        if not (sections := [section for section in charts if section]):
            raise ValueError("there is no chart to save")
        return lambda path: figures.save_figure(path, sections, caption)

    return Offer("the figure", prepare) if page.name in GRIDS | CHARTS | STUDY else None


def _study_table(page: Page, *, latex: bool) -> Offer | None:
    from rltui.present.rankings import as_latex, as_markdown

    if (study := page.study_in_view()) is None:
        return None
    return _text("the study's table", lambda: (as_latex if latex else as_markdown)(study) + "\n")


def _report(page: Page) -> Offer | None:
    run_list = page.run_list
    runs = page.exported()[0] if run_list.reports and (page.of_a_run or page.name in COMPARING) else ()

    def prepare() -> Write:
        from rltui.analysis.compare.ranking import Terms
        from rltui.report.content import content
        from rltui.report.page import hindrance, save_page

        if reason := hindrance():
            raise ValueError(reason)
        reports, now = [run_list.fresh(run.key) for run in runs], page.context.clock()
        terms, problems = Terms(run_list.tasks, baselines=run_list.baselines), run_list.update.snapshot.problems
        study = page.study_in_view()
        return lambda path: save_page(path, content(reports, now, problems=problems), reports, terms, now, study)

    return Offer(f"a report on {plural(len(runs), 'run')}", prepare) if runs else None


def _text(what: str, make: Callable[[], str]) -> Offer:
    return Offer(what, lambda: lambda path: path.write_text(make(), "utf-8"))


# For each ending, what it saves of a page; None where the page has no such thing.
WRITERS: dict[str, Callable[[Page], Offer | None]] = {
    ".csv": partial(_points, format="csv"),
    ".jsonl": partial(_points, format="jsonl"),
    ".parquet": partial(_points, format="parquet"),
    ".png": _figure,
    ".pdf": _figure,
    ".svg": _figure,
    ".tex": partial(_study_table, latex=True),
    ".md": partial(_study_table, latex=False),
    ".html": _report,
}


def _offers(page: Page, screen: Callable[[], str], screenshot: bool) -> dict[str, Offer]:
    """By ending, with the one to suggest first. An SVG is of the screen if that is asked for, or there is no chart."""
    offers = {ending: offer for ending, writer in WRITERS.items() if (offer := writer(page))}
    if item := page.item_in_view():
        ending, what, content = item
        offers.pop(ending, None)
        offers = {ending: Offer(what, lambda: lambda path: path.write_bytes(content()))} | offers
    if screenshot:
        offers.pop(".svg", None)
        return {".svg": _text("the screen", screen)} | offers
    offers.setdefault(".svg", _text("the screen", screen))
    return offers


def ask_to_save(
    context: Context, page: Page, saver: Saver, screen: Callable[[], str], *, screenshot: bool = False
) -> None:
    offers = _offers(page, screen, screenshot)

    def accept(name: str) -> None:
        path = Path(os.path.expanduser(name.strip()))
        if (chosen := offers.get(path.suffix)) is None:
            raise ValueError(f"the name must end in {', '.join(offers)}")
        if path.suffix == ".parquet":
            from rltui.present.export import check_parquet

            check_parquet(path)
        saver.start(path, context.run_list.runs, chosen.what, chosen.prepare())
        context.say("Writing the file.")

    def complete(name: str) -> list[str]:
        stem = os.path.splitext(name)[0].removesuffix(".")
        return [stem + ending for ending in offers] if os.path.basename(stem) else []

    def hint() -> str:
        chosen = offers.get(Path(prompt.text.strip()).suffix)
        return (f"Saves {chosen.what}. " if chosen else "") + f"Tab: {' '.join(offers)}"

    first = suggested(next(iter(offers)), context.run_list.runs, context.clock())
    prompt = Prompt("save to", first, accept, hint, complete=complete)
    context.ask(prompt)

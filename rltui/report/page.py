"""A report as one HTML file that needs no network. Its libraries are imported only once a page is asked for."""

from __future__ import annotations

import base64
import hashlib
import importlib.util
from collections.abc import Sequence
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import tomli

from rltui import __version__
from rltui.analysis.compare.groups import group
from rltui.analysis.compare.ranking import Terms
from rltui.analysis.report import Report
from rltui.analysis.study.building import study
from rltui.analysis.study.results import Study
from rltui.model import printable
from rltui.report import curves, tables
from rltui.report.content import Content, Quoted
from rltui.resources import shipped

if TYPE_CHECKING:
    from jinja2 import Environment

LARGEST = 9_500_000  # bytes, which the curves fill up; plotly's script is half of it
_LEAST_ROOM = 1_000_000  # for the curves, also where the tables alone are larger than all that


def hindrance() -> str | None:
    """Why no page can be made here, with the remedy."""
    if not all(map(importlib.util.find_spec, ("jinja2", "plotly"))):
        return "an HTML report needs Jinja2 and plotly; run `pip install '.[report]'` in rltui's checkout"
    return None


def save_page(
    path: Path, summary: Content, reports: Sequence[Report], terms: Terms, now: float, across: Study | None = None
) -> None:
    """`across` is the study to show, in place of one of the headlines."""
    by_run = {one.run: one for one in reports}
    runs, state = list(by_run), {one.run: one.status.state for one in reports}.__getitem__
    found = sorted(terms.rank(group(runs), state), key=lambda one: -len(one.rivals.runs))
    by_run = {run: by_run[run] for one in found for run in one.rivals.runs} | by_run  # the best first
    if across is None and terms.tasks.among(runs).differ:
        across = study(runs, state, terms)
    results, subplots = tables.of_study(across) if across and not across.unrelated else tables.of_rankings(found, terms)
    templates = _templates()
    body = templates.get_template("body.html").render(
        summary=summary,
        written=datetime.fromtimestamp(now).astimezone().strftime("%Y-%m-%d %H:%M %Z"),
        version=__version__,
        results=results,
        runs=tables.run_rows(by_run, found, now),
        differences=list(tables.differences_in(by_run, found, terms)),
    )
    sources = files("plotly") / "package_data/plotly.min.js", files("rltui.report") / "page.js"
    scripts = [one.read_text("utf-8") for one in sources]
    room = max(LARGEST - sum(len(text.encode()) for text in (body, *scripts)), _LEAST_ROOM)
    groups = list(curves.group_charts(subplots, room // 4))
    data = curves.run_charts(by_run, found, room - curves.size(groups))
    palettes = {name: _palette(name) for name in ("light", "dark")}
    page = templates.get_template("page.html").render(
        body=body,
        data=data | {"groups": groups, "palettes": palettes},
        scripts=scripts,
        hashes=[base64.b64encode(hashlib.sha256(one.encode()).digest()).decode() for one in scripts],
    )
    path.write_bytes(page.encode())


def _templates() -> Environment:
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("rltui", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Control characters show as on the screen. A subclass of str is markup, which only the templates make.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    templates.tests["quoted"] = lambda part: isinstance(part, Quoted)
    return templates


def _palette(theme: str) -> list[str]:
    colours: list[str] = tomli.loads((shipped("themes") / f"{theme}.toml").read_text("utf-8"))["runs"]
    return colours

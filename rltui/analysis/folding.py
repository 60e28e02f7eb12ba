"""Which metrics get a panel of their own: bookkeeping is only a figure, and hundreds of metrics go into folders."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from rltui.analysis.metrics import SETTLED_POINTS, Panel, summary
from rltui.model import Run
from rltui.model.patterns import regex
from rltui.vocabulary import Kind, kind_of

MOST_UNFOLDED = 48  # panels: three screens of a large terminal
FIRST_UNFOLDED = 12  # the leading panels stay out of the folders
_SMALLEST_FOLDER = 3
_FEWEST_CONSTANT = 3  # points that show a metric to be constant, unless it is a well-known signal
_PREFIX = regex(r"[^/]*/|[^._]*[._]")


class PanelFolder(NamedTuple):
    prefix: str  # of the names in it, with its separator
    panels: tuple[Panel, ...]


def is_figure(panel: Panel, runs: Sequence[Run]) -> bool:
    """Whether its last value says enough: it is a counter or a clock, or a constant in all of the runs."""
    name, kind = panel.metric, kind_of(panel.metric)
    if any(name == run.primary or name in run.leading for run in runs):
        return False
    if kind >= Kind.CLOCK:
        return True
    enough = SETTLED_POINTS if kind < Kind.OTHER else _FEWEST_CONSTANT
    found = [summary(series) for run in runs for one in panel.members if (series := run.metrics.get(one))]
    # A last value that is NaN differs from the minimum, and keeps its panel.
    constant = all(not one.moves and one.min <= one.last <= one.max for one in found)
    return constant and any(one.count >= enough for one in found)


def fold(panels: Sequence[Panel], within: str = "", kept: Collection[str] = ()) -> list[Panel | PanelFolder]:
    """The panels, whose names all start with `within`. If they are many, a folder takes the place of each prefix's."""
    if len(panels) <= MOST_UNFOLDED:
        return list(panels)
    first = 0 if within else FIRST_UNFOLDED
    loose = [one for place, one in enumerate(panels) if place < first or one.metric in kept]
    rest = [one for one in panels[first:] if one.metric not in kept]
    within = _deepest(rest, within)  # one folder of everything would only be in the way
    groups = _by_prefix(rest, within)
    folders = {prefix: group for prefix, group in groups.items() if prefix != within and group[_SMALLEST_FOLDER - 1 :]}
    left = [one for prefix, group in groups.items() if prefix not in folders for one in group]
    return [*loose, *left, *(PanelFolder(_deepest(group, prefix), tuple(group)) for prefix, group in folders.items())]


def _deepest(panels: Sequence[Panel], prefix: str) -> str:
    """The longest prefix that they all have."""
    while len(found := _by_prefix(panels, prefix)) == 1 and prefix not in found:
        [prefix] = found
    return prefix


def _by_prefix(panels: Sequence[Panel], within: str) -> dict[str, list[Panel]]:
    groups: dict[str, list[Panel]] = {}
    for panel in panels:
        found = _PREFIX.match(panel.metric, len(within))
        groups.setdefault(within + (found[0] if found else ""), []).append(panel)
    return groups

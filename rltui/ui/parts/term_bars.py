"""A reward's terms as bars on one scale: what takes away lies left of the axis, and what adds lies right of it."""

from __future__ import annotations

import math
from collections.abc import Sequence

from rltui.analysis.terms import RewardTerms, Share, shares_now
from rltui.analysis.wording import number, percent
from rltui.model import Run, printable
from rltui.ui.rows import Row, box, fill, fit, shorten

SHARE, _SHORTEST_BAR = 4, 6  # cells


def signed(amount: float) -> Row:
    return [(("+" if amount > 0 else "") + number(amount), "bad" if amount < 0 else "")]


def share_text(one: Share) -> str:
    if math.isnan(one.share):
        return "?"
    return "<1%" if 0 < one.share < 0.005 else percent(one.share)


def bars(shares: Sequence[Share], width: int, ascii: bool) -> dict[str, Row]:
    """By metric, in half cells."""
    sizes = {one.metric: 0.0 if math.isnan(one.share) else math.copysign(one.share, one.amount) for one in shares}
    below, above = -min(0.0, *sizes.values()), max(0.0, *sizes.values())
    cells = (width - 1) / (below + above or 1)
    left = round(below * cells)

    def bar(size: float) -> Row:
        whole, half = divmod(round(2 * abs(size) * cells), 2)
        full, end = ("#" * whole, "-" * half) if ascii else ("█" * whole, ("▐" if size < 0 else "▌") * half)
        if size < 0:
            return [((end + full).rjust(left)[-left:] if left else "", "bad"), ("│", "border")]
        return [(" " * left, ""), ("│", "border"), ((full + end)[: width - 1 - left], "good")]

    return {name: bar(size) for name, size in sizes.items()}


def terms_tile(run: Run, terms: RewardTerms, width: int, height: int, *, chosen: bool, ascii: bool) -> list[Row]:
    """The largest terms now, in the place of a panel for each. Their names come before their bars."""
    rows = max(height - 2, 1)
    shares, room = shares_now(run, terms)[:rows], width - 6 - SHARE
    names = min(max(len(terms.labels[one.metric]) for one in shares), room)
    drawn = bars(shares, room - names - 1, ascii) if room - names > _SHORTEST_BAR else {}

    def row(one: Share) -> Row:
        name = fit([(shorten(printable(terms.labels[one.metric]), names), "muted")], names if drawn else room)
        share = (f"-{percent(one.share)}", "bad") if one.amount < 0 < one.share else (share_text(one), "")
        return [(" ", ""), *name, *fit([share], SHARE + 2, right=True), (" ", ""), *drawn.get(one.metric, ())]

    title = ("› reward terms", "bold accent" if chosen else "bold")
    weights = [] if terms.weighted else [("as logged", "muted")]
    counted = [(f"{rows} of {len(terms.labels)}", "muted")] if rows < len(terms.labels) else []
    return box(fill(list(map(row, shares)), rows), width, ([title], ()), (weights, counted), chosen=chosen)

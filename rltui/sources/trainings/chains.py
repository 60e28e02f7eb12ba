"""Which runs follow which: by the user's word first, and then by the evidence."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from rltui import records
from rltui.model import Run
from rltui.sources.trainings.evidence import Outline, may_agree, names_it, why_continued

DECISION = "training"  # in a run's record: APART, or a word that all the pieces of one training share
APART = "apart"
BY_HAND = "joined by hand"
_MOST_RIVALS = 100  # runs with its settings that end where one begins; so many leave the choice open

Chain = list[tuple[str, str]]  # each piece's key, and why it carries on the one before


def join(runs: Sequence[Run]) -> None:
    """Have these runs shown as one training from now on. Raises `records.RecordError`."""
    import uuid

    # Pieces that were joined to one of these earlier, and are out of sight now, stay with it.
    word = next((word for run in runs if (word := decision(run)) not in (None, APART)), None) or uuid.uuid4().hex
    for piece in (piece for run in runs for piece in pieces_of(run)):
        records.remember(piece, **{DECISION: word})


def split(run: Run) -> None:
    """Have each piece of this run shown as a run of its own from now on. Raises `records.RecordError`."""
    for piece in pieces_of(run):
        records.remember(piece, **{DECISION: APART})


def pieces_of(run: Run) -> list[Run]:
    return [piece.run for piece in run.pieces] or [run]


def decision(run: Run) -> str | None:
    word = run.record.values.get(DECISION)
    return word if isinstance(word, str) else None


def chains(runs: Sequence[Run], outlines: Mapping[str, Outline]) -> list[Chain]:
    """The trainings that have several pieces. `outlines` has those of the runs that have points, by key."""
    links = _Links()
    by_hand: defaultdict[str, list[Run]] = defaultdict(list)
    peers: defaultdict[tuple[str, str], list[Outline]] = defaultdict(list)
    for run in runs:
        if (word := decision(run)) == APART or run.loading:
            continue
        if word:
            by_hand[word].append(run)
        if run.primary and (outline := outlines.get(run.key)):
            peers[run.primary, outline.track.unit].append(outline)
    for pieces in by_hand.values():
        for earlier, later in pairwise(_in_order(pieces, outlines)):
            links.add(earlier.key, later.key, BY_HAND)
    for alike in peers.values():
        if len(alike) > 1:
            _link(alike, links)
    return links.chains()


def _in_order(runs: list[Run], outlines: Mapping[str, Outline]) -> list[Run]:
    """By date where all have one, else by the step at which they begin, and then by when they were last written."""
    dates = {run.key: outlines[run.key].dates if run.key in outlines else None for run in runs}
    if all(dates.values()):
        return sorted(runs, key=lambda run: dates[run.key] or (0, 0))
    return sorted(runs, key=lambda run: (run.track.done[0] if run.track else float("inf"), run.active_at or 0, run.key))


class _Links:
    def __init__(self) -> None:
        self.after: dict[str, str] = {}
        self.why: dict[str, str] = {}  # by the key of the later piece

    def add(self, earlier: str, later: str, why: str) -> None:
        self.after[earlier], self.why[later] = later, why

    def cut_after(self, earlier: str) -> None:
        del self.why[self.after.pop(earlier)]

    def onwards(self, key: str) -> list[str]:
        keys = [key]
        while keys[-1] in self.after:
            keys.append(self.after[keys[-1]])
        return keys

    def chains(self) -> list[Chain]:
        heads = (key for key in self.after if key not in self.why)
        return [[(key, self.why.get(key, "")) for key in self.onwards(head)] for head in heads]


def _link(outlines: list[Outline], links: _Links) -> None:
    """Where a run could carry on either of two, or two could carry on one, all stay apart."""
    if not (late := [one.run for one in outlines if one.began_late]):
        return
    by_key = {one.run.key: one for one in outlines}
    by_end = sorted(outlines, key=lambda one: one.reach)
    reaches = [one.reach for one in by_end]
    forks: set[str] = set()
    for later in (by_key[run.key] for run in _in_order(late, by_key)):
        if later.run.key in links.why:
            continue
        own = links.onwards(later.run.key)
        # A checkpoint lies in the later half of a piece, so no run that went much further can be the one.
        near = by_end[bisect_left(reaches, later.first) : bisect_left(reaches, 4 * later.first)]
        near = [one for one in near if one.first <= later.first + one.spacing and may_agree(one, later)]
        found = {
            earlier.run.key: why
            for earlier in (near if len(near) <= _MOST_RIVALS else ())
            if earlier.run.key not in own
            if (why := why_continued(earlier, later, earlier.run.key in links.why))
        }
        named = [key for key in found if names_it(by_key[key], later)]
        if len(named) == 1:
            found = {key: found[key] for key in links.onwards(named[0]) if key in found}
        ends = [key for key in found if key not in links.after and key not in forks]
        if len(ends) == 1:
            links.add(ends[0], later.run.key, found[ends[0]])
        for key in () if ends else found:
            if key in links.after and links.why[links.after[key]] != BY_HAND:
                links.cut_after(key)
                forks.add(key)

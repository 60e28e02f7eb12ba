"""Which runs resume which: by the user's word first, and then by evidence. See docs/reference/trainings.md."""

from __future__ import annotations

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from rltui import userdata
from rltui.model import Run, Track
from rltui.model.text import regex
from rltui.runs.cutting.restarts import falls_of
from rltui.runs.trainings.traits import RESUME_WORD, Traits, is_resume_key
from rltui.vocabulary.config_keys import TIMESTAMP, may_name_start

_SPACINGS = 2  # a resume's first point comes at most this many of the longest spacings after the last,
_LOST_SHARE = 0.05  # or this share of the steps, which a killed writer may have had in its buffer
_RECENT = 16  # points that show a spacing or a level
_CLOCK_SLACK = 2.0  # seconds; dates are rounded, and two nodes' clocks differ
_COPYING = 60.0  # seconds; a copy or a clone writes its files within these, in any order
_FULL_CONFIG = 5  # fewer keys are a log's header, and may well lack what was varied
_COMMAND = "command/"
_SAVED_FILE = regex(r"[^/]*\.(?:pth?|zip|ckpt|pkl|pickle|tar|bin|h5|npz|safetensors|msgpack|\w*model)$")
# A folder's name, or a way to resume, that is no one training's.
_ANY_RUN = regex(
    r"(?i)(?:checkpoints?|ckpts?|models?|weights|snapshots?|saved?s?|runs?|logs?|out(?:put)?s?|results?|files|nn|actor"
    r"|global|steps?|epoch|iter|last|latest|best|final|auto|allow|must|true|false|none|null|yes|no|never|[\W\d_])*"
)
_WORD = regex(r"[a-z]+|(?<!\d)\d{1,3}(?!\d)")  # a longer number is a step or a job
_ARRAY_TASK = regex(r"\d{4,}_(\d{1,4})(?!\d)")

DECISION = "training"  # in a run's record: APART, or a word that all the pieces of one training share
APART = "apart"
BY_HAND = "joined by hand"
_MOST_RIVALS = 100  # runs with its settings that end where one begins; so many leave the choice open

Chain = list[tuple[str, str]]  # each piece's key, and why it carries on the one before


@dataclass(frozen=True, eq=False)
class Outline(Traits):
    """What only these rules ask, of a run that has points."""

    track: Track

    @cached_property
    def first(self) -> float:
        return float(self.track.done[0])

    @property
    def last(self) -> float:
        return float(self.track.done[-1])

    @cached_property
    def spacing(self) -> float:
        """The longest of the first few gaps between points; 0 with one point."""
        return float(np.diff(self.track.done[:_RECENT]).max(initial=0.0))

    @cached_property
    def reach(self) -> float:
        """The furthest step at which a resume of it can log its first point."""
        spacing = float(np.diff(self.track.done[-_RECENT:]).max(initial=0.0)) or self.first
        return self.last + max(_SPACINGS * spacing, _LOST_SHARE * self.last)

    @property
    def own_dates(self) -> tuple[float, float] | None:
        """When a log was seen to grow does not tell when it began."""
        return None if self.track.watched else self.dates

    @property
    def began_late(self) -> bool:
        return self.first > _SPACINGS * self.spacing

    @property
    def cut_short(self) -> bool:
        return self.run.end is not None and self.run.end.outcome in ("crashed", "stopped")

    @cached_property
    def halves(self) -> list[frozenset[tuple[str, Hashable]]]:
        """Its settings from the log's config, and those from the command line. Either is unknown where empty."""
        command = frozenset(item for item in self.settings.items() if item[0].startswith(_COMMAND))
        return [frozenset(self.settings.items()) - command, command]

    @cached_property
    def fingerprint(self) -> list[int]:
        """A hash of each half and of its seeds, or 0 where unknown."""
        return [hash(known) if known else 0 for known in (*self.halves, self.seeds)]

    @cached_property
    def loaded(self) -> dict[str, str]:
        """By setting, whose checkpoint or model it says it began with: the last telling name in the path."""
        found = {}
        for key, value in self.run.config.items():
            if isinstance(value, str) and may_name_start(key):
                names = _SAVED_FILE.sub("", value.replace("\\", "/")).split("/")
                if telling := [name for name in names if not _ANY_RUN.fullmatch(name)]:
                    found[key] = telling[-1]
        return found

    @cached_property
    def family(self) -> str:
        """Its path without what a relaunch changes: dates, long numbers, the last number, and words like `resumed`."""
        return re.sub(r"\d{4,}|[-_]?\d+(?=\D*$)", "", RESUME_WORD.sub("", TIMESTAMP.sub("", self.run.path)))


def why_continued(earlier: Outline, later: Outline, resumed: bool) -> str | None:
    """The evidence that `later` carries `earlier` on, if it is strong. `earlier` may itself be a `resumed` piece."""
    if earlier.was_cut_from(later) or not _steps_carry_on(earlier, later, resumed):
        return None
    if _loaded_another(earlier, later) or not (times := _times(earlier, later)):
        return None
    settings = _settings(earlier, later)
    return settings and f"steps carry on, {times}, {settings}"


def names_it(earlier: Outline, later: Outline) -> bool:
    """Whether the later one's checkpoint lies in the earlier's folder, or both are the same task of a job array."""
    folder = re.compile(rf"(?<![^/]){re.escape(posixpath.basename(earlier.run.path))}(?![^/])")
    config = later.run.config.items()
    if any(isinstance(value, str) and is_resume_key(key) and folder.search(value) for key, value in config):
        return True
    task = _ARRAY_TASK.findall(earlier.run.name)
    return bool(task) and task == _ARRAY_TASK.findall(later.run.name)


def _loaded_another(earlier: Outline, later: Outline) -> bool:
    """Whether it began with a checkpoint or model from a place that neither run is known to write to."""
    if not later.loaded or names_it(earlier, later):
        return False
    own = (value for key, value in later.run.config.items() if key not in later.loaded)
    folders = {name for text in (later.run.key, *own) for name in str(text).split("/")}
    # Scripts name such folders by their settings, as in `hopper_seed1`.
    known = set(_WORD.findall(f"{earlier.run.key} {earlier.run.title} {dict(earlier.run.config)}".lower()))
    names = (name for name in later.loaded.values() if name not in folders)
    words = (word for name in names for word in _WORD.findall(TIMESTAMP.sub("", name).lower()))
    return any(word not in known and (word.isdigit() or not _ANY_RUN.fullmatch(word)) for word in words)


def _follows_on(earlier: Outline, later: Outline) -> bool:
    """Whether it is the next of a row of files or folders, and begins just after the other's last step."""
    return later.first > earlier.last and earlier.family == later.family


def _steps_carry_on(earlier: Outline, later: Outline, resumed: bool) -> bool:
    if not later.began_late or later.first > earlier.reach:
        return False
    if later.first > (earlier.first + earlier.last) / 2:  # back to a checkpoint at most
        return later.spacing > 0 or later.first > _SPACINGS * earlier.spacing
    # A launch that was cut short before its first checkpoint is followed by one from the same place.
    unfinished = earlier.cut_short or (not earlier.run.end and earlier.reach < (earlier.run.total or 0))
    return resumed and unfinished and later.first >= earlier.first - earlier.spacing


def _times(earlier: Outline, later: Outline) -> str | None:
    writer = earlier.run.writer
    if earlier.own_dates and later.own_dates:
        return "times do not overlap" if later.own_dates[0] >= earlier.own_dates[1] - _CLOCK_SLACK else None
    if earlier.cut_short:
        return "the earlier was cut short"
    if writer and writer.state != "exited":
        return None
    ended, active = earlier.run.active_at, later.run.active_at
    elapsed = np.nan_to_num(later.track.time[-1] - later.track.time[0])
    if not ended or not active:
        return None
    if active - elapsed > ended + _CLOCK_SLACK:
        return "the earlier had fallen silent"
    return "times unknown" if _follows_on(earlier, later) and abs(active - ended) < _COPYING else None


def may_agree(one: Outline, other: Outline) -> bool:
    """Whether no setting that both are known to have differs. Quick enough to ask of every pair in a sweep."""
    pairs = zip(one.fingerprint, other.fingerprint, strict=True)
    return all(ours == theirs or not (ours and theirs) for ours, theirs in pairs)


def _settings(earlier: Outline, later: Outline) -> str | None:
    constants = earlier.constants.keys() & later.constants.keys()
    if not all(np.isclose(earlier.constants[name], later.constants[name], rtol=1e-4, atol=0) for name in constants):
        return None
    agreed = sum(len(ours) for ours, theirs in zip(earlier.halves, later.halves, strict=True) if theirs)
    if agreed >= _FULL_CONFIG:
        return "settings agree"
    if earlier.processes & later.processes and later.first > earlier.last:
        return "one process wrote both"
    alike = earlier.family == later.family or names_it(earlier, later)
    if agreed:
        siblings = posixpath.dirname(earlier.run.path) == posixpath.dirname(later.run.path)
        return "settings agree" if alike or (siblings and _level_holds(earlier, later)) else None
    if alike and (constants or earlier.cut_short or _follows_on(earlier, later)) and _level_holds(earlier, later):
        return "names and curves fit, no config to compare"
    return None


def _level_holds(earlier: Outline, later: Outline) -> bool:
    """Whether the headline goes on at about the level that it had at that step."""
    before, after = (one.run.metrics[one.run.primary or ""] for one in (earlier, later))
    then = before.value[before.step <= after.step[0]][-_RECENT // 2 :]
    now, whole = after.value[: _RECENT // 2], before.value[np.isfinite(before.value)]
    if not len(then) or not len(whole):
        return False
    with np.errstate(all="ignore"):
        room = max(np.ptp(whole) / 4, np.ptp(then))
        return bool(now.min() - room <= then.max() and then.min() <= now.max() + room)


def join(runs: Sequence[Run]) -> None:
    """Have these runs shown as one training from now on. Raises `userdata.RecordError`."""
    import uuid

    # Pieces that were joined to one of these earlier, and are out of sight now, stay with it.
    word = next((word for run in runs if (word := decision(run)) not in (None, APART)), None) or uuid.uuid4().hex
    for piece in (piece for run in runs for piece in pieces_of(run)):
        userdata.remember(piece, **{DECISION: word})


def split(run: Run) -> None:
    """Have each piece of this run shown as a run of its own from now on. Raises `userdata.RecordError`."""
    for piece in pieces_of(run):
        userdata.remember(piece, **{DECISION: APART})


def has_restart(run: Run) -> bool:
    """Whether splitting it would give several runs."""
    headline = run.metrics.get(run.primary or "")
    in_track = run.track is not None and bool(run.track.launches or (np.diff(run.track.done) < 0).any())
    return bool(run.pieces or in_track or (headline and falls_of(headline)))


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
        if run.primary and run.kind == "training" and (outline := outlines.get(run.key)):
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
    if len({run.turn and run.turn.source for run in runs}) == 1 and runs[0].turn:
        return sorted(runs, key=lambda run: run.turn.number if run.turn else 0)
    dates = {run.key: outlines[run.key].own_dates if run.key in outlines else None for run in runs}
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

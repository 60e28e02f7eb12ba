"""Which runs resume which: by the user's word first, and then by evidence. docs/trainings.md gives the rules."""

from __future__ import annotations

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from rltui import userdata
from rltui.model import DATED, Run, Series, Track, Value
from rltui.model.text import regex
from rltui.runs.cutting.restarts import falls_of
from rltui.scan.file_names import process_of
from rltui.vocabulary import Kind, kind_of
from rltui.vocabulary.config_keys import SEED_IN_TEXT, TIMESTAMP, key_words, may_name_start, noise_by_name, setting

_SPACINGS = 2  # a resume's first point comes at most this many of the longest spacings after the last,
_LOST_SHARE = 0.05  # or this share of the steps, which a killed writer may have had in its buffer
_RECENT = 16  # points that show a spacing or a level
_CLOCK_SLACK = 2.0  # seconds; dates are rounded, and two nodes' clocks differ
_COPYING = 60.0  # seconds; a copy or a clone writes its files within these, in any order
_FULL_CONFIG = 5  # fewer keys are a log's header, and may well lack what was varied
_COMMAND = "command/"
# A resume has to change these, or does to train for longer.
_RESUME_KEY = regex(
    r"resum|restor|checkpoint|ckpt|^continue|^load(?:_(?:run|path|from|dir|model|step))?$"
    r"|^(?:start|starting|initial)_(?:step|epoch|iter|episode|update)"
    r"|^(?:total|max|num|n)_(?:env_|train_)?(?:timesteps|steps|iterations|frames|episodes|epochs|updates)$|^timesteps$"
)
_SAVED_FILE = regex(r"[^/]*\.(?:pth?|zip|ckpt|pkl|pickle|tar|bin|h5|npz|safetensors|msgpack|\w*model)$")
# A folder's name, or a way to resume, that is no one training's.
_ANY_RUN = regex(
    r"(?i)(?:checkpoints?|ckpts?|models?|weights|snapshots?|saved?s?|runs?|logs?|out(?:put)?s?|results?|files|nn|actor"
    r"|global|steps?|epoch|iter|last|latest|best|final|auto|allow|must|true|false|none|null|yes|no|never|[\W\d_])*"
)
_PER_UPDATE = ("n_steps", "num_steps", "n_epochs")  # PPO's settings, not budgets
_RESUME_WORD = regex(r"(?i)[-_. ]?(?<![a-z])(?:resumed?|restart(?:ed)?|cont(?:inued?|d)?|part)(?![a-z])[-_]?\d*")
_NUMBER = regex(r"\d+")
_WORD = regex(r"[a-z]+|(?<!\d)\d{1,3}(?!\d)")  # a longer number is a step or a job
_ARRAY_TASK = regex(r"\d{4,}_(\d{1,4})(?!\d)")
_Settings = frozenset[tuple[str, Hashable]]

DECISION = "training"  # in a run's record: APART, or a word that all the pieces of one training share
APART = "apart"
BY_HAND = "joined by hand"
_MOST_RIVALS = 100  # runs with its settings that end where one begins; so many leave the choice open

Chain = list[tuple[str, str]]  # each piece's key, and why it carries on the one before


@dataclass(frozen=True, eq=False)
class Outline:
    """What the rules ask of a run that has points."""

    run: Run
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

    @cached_property
    def dates(self) -> tuple[float, float] | None:
        dated = self.track.time[self.track.time >= DATED]
        return (float(dated[0]), float(dated[-1])) if len(dated) and not self.track.watched else None

    @property
    def began_late(self) -> bool:
        return self.first > _SPACINGS * self.spacing

    @property
    def cut_short(self) -> bool:
        return self.run.end is not None and self.run.end.outcome in ("crashed", "stopped")

    @cached_property
    def constants(self) -> dict[str, float]:
        """Logged settings, such as a learning rate that stays as it is."""
        metrics = self.run.metrics.items()
        return {name: one.value[0] for name, one in metrics if kind_of(name) is Kind.SCHEDULE and _stands_still(one)}

    @cached_property
    def seeds(self) -> frozenset[str]:
        """Those in its path and in settings such as its name or its folder."""
        texts = [value for key, value in self.run.config.items() if isinstance(value, str) and not _is_resume_key(key)]
        return frozenset(_NUMBER.findall(" ".join(SEED_IN_TEXT.findall("\n".join([self.run.path, *texts])))))

    @cached_property
    def settings(self) -> tuple[_Settings, _Settings]:
        """What a resume must keep, of the log's config and of the command line. Either is unknown where empty."""
        kept = [
            (key, setting(key, _RESUME_WORD.sub("", value) if isinstance(value, str) else value))
            for key, value in self.run.config.items()
            if not _may_change(key) and not _is_date(value)
        ]
        command = frozenset(one for one in kept if one[0].startswith(_COMMAND))
        return frozenset(kept) - command, command

    @cached_property
    def fingerprint(self) -> tuple[int, int]:
        """A hash of each of `settings`, or 0 where unknown."""
        own, command = (hash(settings) if settings else 0 for settings in self.settings)
        return own, command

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
    def processes(self) -> set[tuple[str, str]]:
        return {process for origin in self.run.origins if (process := process_of(origin.path))}

    @cached_property
    def family(self) -> str:
        """Its path without what a relaunch changes: dates, long numbers, the last number, and words like `resumed`."""
        return re.sub(r"\d{4,}|[-_]?\d+(?=\D*$)", "", _RESUME_WORD.sub("", TIMESTAMP.sub("", self.run.path)))


def why_continued(earlier: Outline, later: Outline, resumed: bool) -> str | None:
    """The evidence that `later` carries `earlier` on, if it is strong. `earlier` may itself be a `resumed` piece."""
    if earlier.run.turn and later.run.turn and earlier.run.turn.source == later.run.turn.source:
        return None  # they were cut apart
    if not may_agree(earlier, later) or not _steps_carry_on(earlier, later, resumed):
        return None
    if _loaded_another(earlier, later) or not (times := _times(earlier, later)):
        return None
    settings = _settings(earlier, later)
    return settings and f"steps carry on, {times}, {settings}"


def names_it(earlier: Outline, later: Outline) -> bool:
    """Whether the later one's checkpoint lies in the earlier's folder, or both are the same task of a job array."""
    folder = re.compile(rf"(?<![^/]){re.escape(posixpath.basename(earlier.run.path))}(?![^/])")
    config = later.run.config.items()
    if any(isinstance(value, str) and _is_resume_key(key) and folder.search(value) for key, value in config):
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
    if earlier.dates and later.dates:
        return "times do not overlap" if later.dates[0] >= earlier.dates[1] - _CLOCK_SLACK else None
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
    (own, command), (other_own, other_command) = one.fingerprint, other.fingerprint
    return (
        (own == other_own or not (own and other_own))
        and (command == other_command or not (command and other_command))
        and (one.seeds == other.seeds or not (one.seeds and other.seeds))
    )


def settings_differ(one: Run, other: Run) -> bool:
    """Whether a setting that both have, such as the seed, has another value in each."""
    common = (key for key in one.config.keys() & other.config.keys() if not _may_change(key))
    pairs = ((key, one.config[key], other.config[key]) for key in common)
    return any(setting(key, ours) != setting(key, theirs) and not _is_date(ours) for key, ours, theirs in pairs)


def _settings(earlier: Outline, later: Outline) -> str | None:
    constants = earlier.constants.keys() & later.constants.keys()
    if not all(np.isclose(earlier.constants[name], later.constants[name], rtol=1e-4, atol=0) for name in constants):
        return None
    agreed = sum(len(ours) for ours, theirs in zip(earlier.settings, later.settings, strict=True) if theirs)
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


@lru_cache(maxsize=4096)
def _may_change(key: str) -> bool:
    """As a run's id or the folder that it writes to does. Another path may be a model to fine-tune, and counts."""
    return _is_resume_key(key) or noise_by_name(key) not in (None, "seed")


def _is_date(value: Value) -> bool:
    return isinstance(value, float) and DATED < value < 2 * DATED and not value.is_integer()


@lru_cache(maxsize=4096)
def _is_resume_key(key: str) -> bool:
    return bool(_RESUME_KEY.search(key_words(key))) and key_words(key) not in _PER_UPDATE


def _stands_still(series: Series) -> bool:
    return bool(series.value[0] == series.value[-1] == series.value[len(series) // 2]) and len(series) > 1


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

"""The runs arranged by folder and sweep, with what their names share taken out."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rltui.analysis.runs import parted
from rltui.analysis.shortening import shared_ends, shared_start
from rltui.model import printable
from rltui.project import natural

SHORT = 20  # runs that are listed as they are: about one screen
MOST_KEPT = 4  # running runs that stay in view under a closed fold; more are only counted, with the time they end
_SWEEP = "\0"  # before a sweep's key, where it stands among the folders of a path


class Entry(NamedTuple):
    """What places a run. It stays the same while the run grows."""

    key: str
    name: str
    label: str
    sweep: str  # its key, if it is in one
    sweep_name: str


@dataclass(frozen=True, eq=False)
class Fold:
    key: str  # unlike any run's
    title: str  # its folder within the fold above, or the name of its sweep
    pattern: str  # what the names inside share beyond that, as in `ppo_*.csv`
    inside: Sequence[Fold | str]  # folds, and the keys of runs
    names: Mapping[str, str]  # of all its runs, by key and in order, without its folder
    shortened: Mapping[str, str]  # likewise, and without the pattern
    is_sweep: bool


class Line(NamedTuple):
    """A row of the table."""

    text: str
    depth: int
    parent: str  # the key of the fold that it is in
    fold: Fold | None = None  # None for a run
    is_open: bool = False


def outline(entries: Sequence[Entry], folding: bool, descending: bool) -> Fold:
    """All runs as one fold. Unless `folding`, it holds no others, and the runs keep their order."""
    paths = {one.key: tuple(f"{part}/" for part in one.name.split("/")[:-1]) for one in entries}
    for sweep, members in parted(entries, lambda one: one.sweep).items():
        if sweep:
            path = *shared_start([paths[one.key] for one in members]), _SWEEP + sweep
            paths |= {one.key: path for one in members}

    def fold(members: Sequence[Entry], above: int) -> Fold:
        path = shared_start([paths[one.key] for one in members]) if len(members) > 1 else ()
        folders = [part for part in path if not part.startswith(_SWEEP)]
        names = {one.key: _within(one, "".join(folders)) for one in members}
        inside: list[Fold | str] = list(names)
        if folding and len(members) > SHORT:
            parts = parted(members, lambda one: paths[one.key][len(path) : len(path) + 1] or one.key)
            inside = [fold(part, len(path)) if len(part) > 1 else part[0].key for part in parts.values()]
            inside.sort(key=lambda one: natural(one.title if isinstance(one, Fold) else names[one]), reverse=descending)
            names = {key: names[key] for one in inside for key in (one.names if isinstance(one, Fold) else [one])}
        pattern, shortened = _without_shared(members, names) if len(inside) == len(members) else ("", names)
        is_sweep = len(folders) < len(path)
        title = "".join(folders[above:])
        if is_sweep and not title and len(members) < len(entries):
            title = f"sweep {printable(members[0].sweep_name)} "
        return Fold("\0" + "".join(path[: above + 1]), title, pattern, inside, names, shortened, is_sweep)

    return fold(entries, 0)


def _within(entry: Entry, folder: str) -> str:
    return entry.label.removeprefix(folder) if entry.label == entry.name else entry.label


def _without_shared(members: Sequence[Entry], names: dict[str, str]) -> tuple[str, dict[str, str]]:
    """A title that was given to one run does not bring back what all the others share."""
    untitled = [one.key for one in members if one.label == one.name]
    keys = untitled if len(untitled) > 1 else list(names)
    head, tail = shared_ends([names[key] for key in keys])
    shortened = names | {key: names[key].removeprefix(head).removesuffix(tail) for key in keys}
    return f"{head}*{tail}" if head or tail else "", shortened


def lines_of(top: Fold, opened: Mapping[str, bool], live: Collection[str], baseline: str) -> dict[str, Line]:
    """The table's rows, by the key of their run or fold. A closed fold still shows the baseline and a few live runs."""

    def walk(fold: Fold, depth: int) -> Iterator[tuple[str, Line]]:
        parent = fold.key if depth else ""
        lone = sum(isinstance(one, Fold) for one in fold.inside) == 1
        for one in fold.inside:
            if isinstance(one, str):
                yield one, Line(fold.shortened[one], depth, parent)
            elif opened.get(one.key, lone and (one.is_sweep or len(one.inside) <= SHORT)):
                yield one.key, Line(one.title + one.pattern, depth, parent, one, True)
                yield from walk(one, depth + 1)
            else:
                yield one.key, Line(one.title, depth, parent, one)
                few = sum(key in live for key in one.names) <= MOST_KEPT
                for key, name in one.names.items():
                    if key == baseline or (few and key in live):
                        yield key, Line(name, depth + 1, one.key)

    return dict(walk(top, 0))


def folds_around(top: Fold, key: str) -> list[Fold]:
    """Those that hold this run, the outermost first."""
    inner = next((one for one in top.inside if isinstance(one, Fold) and key in one.names), None)
    return [inner, *folds_around(inner, key)] if inner else []

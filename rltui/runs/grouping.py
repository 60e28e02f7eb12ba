"""Stage 1: which files belong together, by their places and claims and by where their processes write."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rltui.formats.base import Claim, Format, Rank, Role
from rltui.formats.registry import BUILT_IN
from rltui.formats.schema.steps import SPLIT_WORDS
from rltui.model import Recording, Series
from rltui.model.record import FileSort
from rltui.model.text import regex
from rltui.scan.file_names import process_of, unrotated

Place = tuple[str, ...]  # a path below the folder that was given
_LOG_ROLES = (Role.MEMBER, Role.SOLO)  # other files only speak of a run
_NEST_DEPTH = 3  # as in run/tb/PPO_1/ or a tracker's run/tracker/run-.../
_PART_FOLDER = regex(r"(?i:.*tensorboard.*|tb|tb[_-].*|.*[_-]tb|eval\w*|logs?)|[A-Z][A-Z\d]{1,9}_\d+")
_SPLIT_WORD = regex(rf"(?<![a-z])(?:{'|'.join(SPLIT_WORDS)})(?![a-z])")


class Claimed(NamedTuple):
    place: Place
    format: Format
    claim: Claim
    current: str = ""  # of a rotated file: the name of the one beside it that is written now

    @property
    def is_log(self) -> bool:
        return self.claim.role in _LOG_ROLES


class Link(NamedTuple):
    """What is known of the processes that wrote to a console."""

    owners: tuple[str, ...]  # a log of each run whose output the console ends with
    claims: int  # how many runs have written to it
    at_once: bool = False  # and not one after the other


@dataclass
class Plan:
    """A run is a folder, or a file (with its namesakes) in a folder that holds several."""

    place: Place
    home: Place
    files: list[Claimed] = field(default_factory=list)


class Part(NamedTuple):
    """One file's share in a run."""

    name: str  # below the run's folder
    path: str
    format: Format
    claim: Claim
    recording: Recording
    size: int
    mtime: float
    grew_at: float | None

    @property
    def is_log(self) -> bool:
        return self.claim.role in _LOG_ROLES

    @property
    def sort(self) -> FileSort:
        return FileSort(self.format.name, self.claim.reader_name, self.claim.rank, self.claim.identity)

    @property
    def track(self) -> Series | None:
        """Its progress, in the unit that it counts in first."""
        return next((track.series() for track in self.recording.tracks.values()), None)


def group(files: Iterable[Claimed]) -> list[Plan]:
    files = sorted(files, key=lambda file: file.place)
    places = {file.place for file in files}
    files = [_with_current(file, places) for file in files]
    holders = [Plan(file.place, file.place[:-1], [file]) for file in files if file.claim.holds_runs]
    files = [file for file in files if not file.claim.holds_runs]
    homes = _homes(files)
    logs: defaultdict[Place, list[Claimed]] = defaultdict(list)
    beside: defaultdict[Place, list[Claimed]] = defaultdict(list)
    for file in files:
        (logs if file.is_log else beside)[homes[file.place]].append(file)
    plans = [plan for home, found in logs.items() for plan in _divide(home, found)]
    for plan in plans:
        plan.files += _companions(plan, beside.get(plan.home, []))
    plans = _nest(plans)
    indexes = {homes[file.place]: [file] for file in files if file.claim.role is Role.INDEX}
    for plan in plans:
        above = beside.get(plan.home[:-1], ()) if plan.home else ()
        uppers = (file for n in range(len(plan.home)) for file in indexes.get(plan.home[:n], ()))
        plan.files += list(uppers)[-1:]  # the nearest, and there the newest by its name
        # As with run/logs/ under run/config.yaml.
        if plan.home and plan.home[:-1] not in logs and _is_part_folder(plan.home[-1]):
            plan.files += [file for file in above if file.claim.role is Role.COMPANION and not _is_console(file)]
    return plans + holders


def adopt(
    plans: list[Plan],
    links: Mapping[str, Link],
    files: Mapping[str, Claimed],
    recording: Callable[[Claimed], Recording],
) -> set[Place]:
    """Move each linked console into its run's plan. One that several wrote to at once is taken out of all.

    `files` are by real path. Returns the places of the consoles that were taken.
    """
    holder = {file.place: plan for plan in plans for file in plan.files if file.is_log}
    taken = set()
    for path, link in links.items():
        console = files.get(path)
        owners = [holder[files[log].place] for log in link.owners if log in files and files[log].place in holder]
        if not (console and owners and _is_console(console)) or recording(console).parts:
            continue
        alone = len(owners) == 1 and (link.claims == 1 or _is_one_launch(recording(console)))
        if alone and console in owners[0].files:
            continue
        if not alone and not link.at_once and not _is_one_launch(recording(console)):
            continue  # it is cut into its launches, and their points tell whose each is
        for plan in plans:
            plan.files = [file for file in plan.files if file is not console]
        if alone:
            owners[0].files.append(console)
        taken.add(console.place)
    plans[:] = [plan for plan in plans if any(file.is_log for file in plan.files)]
    return taken


def _is_one_launch(recording: Recording) -> bool:
    return all((np.diff(track.series().step) >= 0).all() for track in recording.tracks.values())


def _with_current(file: Claimed, places: Collection[Place]) -> Claimed:
    """Numbered logs with no unnumbered one beside them are seeds or ranks."""
    name = unrotated(file.place[-1])
    return file._replace(current=name) if name != file.place[-1] and (*file.place[:-1], name) in places else file


def _companions(plan: Plan, beside: list[Claimed]) -> list[Claimed]:
    """Config serves every run of its folder. Console text serves its namesake, or a run that has no other."""
    stems = {_stem(file) for file in plan.files}
    consoles = [file for file in beside if _is_console(file)]
    # A script may write a log.txt by itself, but only a shell or a scheduler writes nohup.out or job.err.
    streams = [file for file in consoles if not file.place[-1].endswith((".log", ".txt"))]
    texts = {_stem(file) for file in streams or consoles}
    if len(texts) == 1 and plan.place == plan.home and not any(map(_is_console, plan.files)):
        stems |= texts
    return [f for f in beside if f.claim.role is Role.COMPANION and (not _is_console(f) or _stem(f) in stems)]


def _homes(files: list[Claimed]) -> dict[Place, Place]:
    """The folder of each file's run."""
    homes = {file.place: file.place[: max(len(file.place) - 1 - file.claim.up, 0)] for file in files}
    homes.update(_annexed(files, homes))
    owned = {(*homes[file.place], folder) for file in files for folder in file.claim.owns}
    resumed: dict[Place, Place] = {}
    first: dict[tuple[Place, str], Place] = {}
    # A folder that is named for the id comes before a copy of it, such as `latest-run`.
    for file in sorted(files, key=lambda file: file.claim.identity not in "/".join(file.place[-2:-1])):
        if file.claim.identity:
            home = homes[file.place]
            resumed[home] = first.setdefault((home[:-1], file.claim.identity), home)
    if owned or resumed:
        for place, home in homes.items():
            owner = next((place[: n - 1] for n in range(1, len(place)) if place[:n] in owned), home)
            homes[place] = resumed.get(owner, owner)
    return homes


def _annexed(files: list[Claimed], homes: Mapping[Place, Place]) -> dict[Place, Place]:
    """The run above of each annex that its process wrote. Several with settings of their own are a sweep's trials."""
    annexes = [file for file in files if file.claim.annex and process_of(file.place[-1])]
    if not annexes:
        return {}
    hosts = {(homes[file.place], process_of(file.place[-1])) for file in files if not file.claim.annex}
    found = {}
    for file in annexes:
        home, process = homes[file.place], process_of(file.place[-1])
        uppers = (home[:-n] for n in range(1, min(_NEST_DEPTH, len(home)) + 1))
        if (upper := next((upper for upper in uppers if (upper, process) in hosts), None)) is not None:
            found[file.place] = upper, file.claim.scope
    # A folder in which the process trained is a run, whatever lies above it.
    trials = Counter(found.values())
    return {
        place: key[0]
        for place, key in found.items()
        if trials[key] == 1 and (homes[place], process_of(place[-1])) not in hosts
    }


def _divide(home: Place, files: list[Claimed]) -> list[Plan]:
    """The runs of one folder. A freely named file joins the folder's run if it is the only one of its kind."""
    folder = Plan(home, home, [file for file in files if file.claim.role is Role.MEMBER or file.place[:-1] != home])
    if len(folder.files) == len(files):
        return [folder]
    stems = {_stem(file) for file in folder.files}
    namesakes: defaultdict[str, list[Claimed]] = defaultdict(list)
    for file in files:
        if file.claim.role is Role.SOLO and file.place[:-1] == home:
            joins = _stem(file) in stems and _compatible([*folder.files, file])
            (folder.files if joins else namesakes[_stem(file)]).append(file)
    for stem, found in list(namesakes.items()):
        if not _compatible(found):
            namesakes.update({f"{stem}/{file.place[-1]}": [file] for file in namesakes.pop(stem)})
    of_kind = [
        sum(any(_is_console(f) == kind for f in found) for found in namesakes.values()) for kind in (False, True)
    ]
    only = [found for found in namesakes.values() if all(of_kind[_is_console(file)] == 1 for file in found)]
    joining = [file for found in only for file in found]
    if (folder.files or len(only) == len(namesakes)) and _compatible(folder.files + joining):
        folder.files += joining
    else:
        only = []
    apart = [Plan(max(found, key=_is_output).place, home, found) for found in namesakes.values() if found not in only]
    return [folder, *apart] if folder.files else apart


def _is_console(file: Claimed) -> bool:
    return file.claim.rank is Rank.CONSOLE


def _is_output(file: Claimed) -> bool:
    return not file.current and not file.place[-1].endswith(".err")


def _stem(file: Claimed) -> str:
    """`job.out` goes with `job.err`, and `train_log.csv` with `eval_log.csv`."""
    if file.claim.kin:
        return file.claim.kin
    stem = re.sub(r"\.[a-z]{1,6}$", "", (file.current or file.place[-1]).lower().removesuffix(".gz"))
    return _SPLIT_WORD.sub("train", stem) if file.claim.scope else stem


def _is_part_folder(name: str) -> bool:
    return bool(_PART_FOLDER.fullmatch(name)) or any(name.lower() == format.folder for format in BUILT_IN)


def _compatible(files: Iterable[Claimed]) -> bool:
    return len({file.format.name for file in files if not file.format.generic}) <= 1


def _nest(plans: list[Plan]) -> list[Plan]:
    """Event files and the like in a sub-folder of a run belong to it, unless several such folders lie below it."""
    folders: Mapping[Place, Plan] = {plan.home: plan for plan in plans if plan.place == plan.home}
    nested: defaultdict[tuple[Place, str], list[Plan]] = defaultdict(list)
    for plan in folders.values():
        if all(file.claim.nests for file in plan.files if file.claim.role is Role.MEMBER) and plan.files[0].claim.nests:
            uppers = (plan.home[:-n] for n in range(1, min(_NEST_DEPTH, len(plan.home)) + 1))
            if (upper := next((home for home in uppers if home in folders), None)) is not None:
                nested[upper, plan.files[0].format.name].append(plan)
    moved: set[Place] = set()
    for (upper, format), (plan, *others) in sorted(nested.items(), key=lambda item: -len(item[0][0])):
        host = [file for file in folders[upper].files if file.is_log]
        if others or any(file.format.name == format and file.claim.nests for file in host):
            continue
        if all(map(_is_console, host)) and any(file.is_log and file.claim.whole for file in plan.files):
            continue  # each launch writes such a file anew, so only its points tell which of a console's it is from
        named = any(file.claim.role is Role.MEMBER and not file.claim.nests for file in host)
        if named or _is_part_folder(plan.home[len(upper)]):
            folders[upper].files += plan.files
            moved.add(plan.home)
    return [plan for plan in plans if plan.place not in moved]

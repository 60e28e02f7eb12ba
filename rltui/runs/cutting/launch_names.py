"""What tells the launches of one file or folder apart.

Each is compared only with the one before it, and the first with the second, so that a later launch renames none.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence

from rltui.runs.cutting.restarts import Stretch
from rltui.vocabulary.config_keys import noise_by_name

_LONGEST = 60  # characters
_SETTINGS = 2  # in a name
_LAST_DATE = 2**33  # Unix time; beyond it the number is no date


def names_of(launches: Sequence[Stretch]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for index, launch in enumerate(launches):
        name = _name(launch, _neighbour(launches, index)) or f"launch {index + 1}"
        name = " ".join(name.replace("/", " of " if name == launch.banner.heading else " ").split())[:_LONGEST]
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def repetition_of(launches: Sequence[Stretch], index: int) -> int | None:
    """Its number, where the log counts repetitions and its banner says nothing else that is new."""
    own, other = launches[index], _neighbour(launches, index)
    ours, theirs = own.repetition, other.repetition
    if not ours or not theirs or ours == theirs:
        return None
    # The first banner also has what the script prints once.
    first, second = sorted((own, other), key=launches.index)
    return ours[1] if set(second.banner.wording) <= set(first.banner.wording) else None


def _neighbour(launches: Sequence[Stretch], index: int) -> Stretch:
    return launches[index - 1 if index else 1]


def _name(launch: Stretch, other: Stretch) -> str:
    if launch.banner.heading and launch.banner.heading != other.banner.heading:
        return launch.banner.heading
    if (repetition := launch.repetition) and repetition != other.repetition:
        return f"{repetition[0].capitalize()} {repetition[1]}"
    ours, theirs = ({**one.file.part.recording.config, **one.banner.settings} for one in (launch, other))
    if launch.file is other.file:
        ours, theirs = launch.banner.settings, other.banner.settings
    changed = [key for key in ours if theirs.get(key, ours[key]) != ours[key] and noise_by_name(key) in (None, "seed")]
    if changed:
        return " ".join(f"{key.rpartition('/')[2]}={ours[key]}" for key in changed[:_SETTINGS])
    if launch.dates and launch.dates[0] < _LAST_DATE:
        return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(launch.dates[0]))
    return ""

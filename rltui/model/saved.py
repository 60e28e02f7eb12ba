"""What a training left on disk besides its logs: a record of its code, and its model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from rltui.model.config import Config


class SavedText(NamedTuple):
    """A source file or a patch. The text itself stays on disk until it is asked for."""

    name: str  # its path in the project; empty for the patch
    digest: str
    place: str = ""  # from the folder of the file that tells of it; empty where no copy was kept
    fingerprint: str = ""
    start: int = 0  # the byte at which it begins
    edits: tuple[tuple[str, str], ...] = ()  # as in `CodeFile`


@dataclass(frozen=True)
class SavedCode:
    """What one file says of its run's code."""

    commit: str | None = None
    edited: bool | None = None
    texts: tuple[SavedText, ...] = ()
    requirements: str = ""  # lines of the form name==version
    # Or the places of files of such lines. The first `*` stands for any folder, and a further one repeats its name.
    requirements_at: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()


@dataclass(frozen=True)
class SavedModel:
    """What a model's file says of the call that trained it."""

    started: float  # Unix time
    first_step: float
    step: float
    total: float
    complete: bool  # it was saved after the call had used up its budget
    config: Config
    log_folder: str  # as the script named it
    pace: str  # the metric that has the steps a second since `started`, rounded down

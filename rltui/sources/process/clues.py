"""What a search for a run's process is given, and what it answers."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from rltui.sources.process.sighting import Sighting

if TYPE_CHECKING:
    from rltui.sources.process.trainer import TrainerProcess


class Clues(NamedTuple):
    paths: tuple[str, ...]
    sighting: Sighting | None  # from the record
    host: str  # as a tracker recorded it
    recent: bool  # it wrote so lately that a missing process is news
    active_at: float  # its last sign of life; infinite where unknown


class Answer(NamedTuple):
    key: str
    trainer: TrainerProcess | None
    gone: int  # the pid that it had, if that is no longer there

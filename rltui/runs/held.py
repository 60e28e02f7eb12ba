"""The runs inside one file that holds several, such as a tracker's database or a notebook."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from rltui.model import DATED, Origin, Recording, Run
from rltui.runs.assemble import Assembler
from rltui.runs.merge import Part
from rltui.runs.snapshot import Options


class HeldRuns:
    """Puts together only the runs that have changed, since a database may hold thousands."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._known: dict[str, tuple[Assembler, object, Run]] = {}

    def runs(self, blank: Run, file: Part, real_path: str) -> Iterator[Run]:
        """`blank` has the file's own name, key and faults."""
        known, self._known = self._known, {}
        labels: Counter[str] = Counter()
        for key, recording in file.recording.parts.items():
            if recording.deleted:
                continue
            labels[recording.label] += 1  # a tracker's names need not be unique
            label = recording.label + (f" ({labels[recording.label]})" if labels[recording.label] > 1 else "")
            facts = (recording, recording.revision, label, blank.name, blank.warnings, blank.loading, blank.unreachable)
            assembler, before, run = known.get(key) or (Assembler(self._options), None, blank)
            if facts != before:
                part = file._replace(recording=recording, mtime=_last_sign(recording) or file.mtime, grew_at=None)
                series = {name: column.series() for name, column in recording.columns.items()}
                origin = Origin(real_path, key, series, part.mtime)
                name = f"{blank.name}/{label}" if label else blank.name
                run = assembler.run(replace(blank, name=name, key=f"{blank.key}/{key}", origins=(origin,)), [part])
            self._known[key] = assembler, facts, run
            yield run


def _last_sign(recording: Recording) -> float | None:
    """The file's own time is that of whichever of its runs wrote last."""
    times = [float(column.series().time[-1]) for column in recording.columns.values() if column.unit != "samples"]
    return max((time for time in (*times, recording.started or 0.0) if time >= DATED), default=None)

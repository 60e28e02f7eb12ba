"""The reports of `ls` and `show`. A quiet run's findings are kept in the cache, as they cost more than loading it."""

from __future__ import annotations

import argparse
import dataclasses
import time
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
from google_crc32c import value as crc32c

from rltui.analysis.findings import Finding
from rltui.analysis.findings.course import Course
from rltui.analysis.findings.verdict import Learning
from rltui.analysis.peers import assess_all
from rltui.analysis.report import Examination, Report, examination_of, recall
from rltui.analysis.status.progress import Progress
from rltui.analysis.status.timeline import Cadence
from rltui.cli.common import read, runs_in
from rltui.model import Floats, Run
from rltui.runs.snapshot import Options, Snapshot
from rltui.scan.cache.edition import edition
from rltui.scan.cache.files import QUIET
from rltui.scan.cache.folder import CacheFolder
from rltui.scan.cache.packing import Packing

FEWEST_RUNS = 20  # fewer are examined in a few hundredths of a second
UNEXAMINED = ("origins", "record", "media")  # the fields of a run that no examination looks at
_SHOWN = [one.name for one in dataclasses.fields(Run) if one.name not in (*UNEXAMINED, "metrics", "track", "pieces")]
_PACKING = Packing((Examination, Progress, Cadence, Finding, Learning, Course))


def load_reports(args: argparse.Namespace, now: float) -> list[Report]:
    options = args.settings.reading(args.total)
    return reports_in(read(args, options=options), options, args, now)


def reports_in(snapshot: Snapshot, options: Options, args: argparse.Namespace, now: float) -> list[Report]:
    """Each run is set beside all the others, also those that the filter leaves out."""
    _examine_quiet(snapshot.runs, options.cache)
    wanted = set(runs_in(snapshot, args))
    return [one for one in assess_all(snapshot.runs, now) if one.run in wanted]


def _examine_quiet(runs: Sequence[Run], folder: CacheFolder | None) -> None:
    """Spare `assess` the quiet runs. Those that are not as they were the last time are examined, and kept."""
    now, stamp = time.time(), edition()
    quiet = [run for run in runs if all(now - origin.mtime >= QUIET for origin in run.origins)]
    if not (folder and stamp and len(quiet) >= FEWEST_RUNS):
        return
    name, digests = f"examinations of {runs[0].key}", {run: _digest(run) for run in quiet}
    known: dict[str, Examination] = _PACKING.fetch(folder, name, stamp) or {}
    for run, digest in digests.items():
        if digest in known:
            recall(run, known[digest])
    if not known.keys() >= set(digests.values()):
        _PACKING.keep(folder, name, stamp, {digest: examination_of(run) for run, digest in digests.items()})


def _digest(run: Run) -> str:
    """Of all that the run holds, whatever it was made from."""
    known: dict[int, int] = {}  # the metrics of a run mostly share their steps and times

    def checksum(array: Floats) -> int:
        return known.get(id(array)) or known.setdefault(id(array), crc32c(np.ascontiguousarray(array)))

    facts = [getattr(run, name) for name in _SHOWN]
    facts += [piece.run.config for piece in run.pieces]
    for name, one in run.metrics.items():
        facts += name, one.unit, len(one.step), checksum(one.step), checksum(one.time), checksum(one.value)
    if run.track:
        facts.append([checksum(one) if isinstance(one, np.ndarray) else one for one in vars(run.track).values()])
    return blake2b(ascii(facts).encode(), digest_size=16).hexdigest()

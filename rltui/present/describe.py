"""A run as `ls` and `show` give it: its JSON, and the same in words."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from typing import Any

from rltui.analysis.findings import Finding
from rltui.analysis.findings.checkpoints import best_checkpoint
from rltui.analysis.metrics import scores, summary
from rltui.analysis.report import Report
from rltui.analysis.wording import amount, count, percent
from rltui.model import Run, RunPiece, Series, printable
from rltui.present.code import code_json
from rltui.present.machine import job_json, process_json
from rltui.present.media import stream_json, whole_step
from rltui.present.sweeps import sweep_json
from rltui.runs.snapshot import Verdict


def describe_pieces(run: Run) -> list[str]:
    """A printable line for each piece: its name, its steps, how it ended, and why it was joined to the one before."""
    return [printable(_described(piece)) for piece in run.pieces]


def _described(piece: RunPiece) -> str:
    track, end = piece.run.track, piece.run.end
    facts = [f"{count(track.done[0])} to {count(track.reached)} {track.unit}" if track else "no point"]
    facts += [end.reason] if end and end.reason else []
    return f"{piece.run.name}: {', '.join(facts)}" + (f" ({piece.why})" if piece.why else "")


def describe_unread(files: Sequence[Verdict]) -> str:
    """Printable, as in "205 files look like results and were not read, such as 1_rewards.pkl"."""
    name = printable(files[0].path.rpartition("/")[2])
    if len(files) == 1:
        return f"{name} looks like results and was not read"
    return f"{len(files):,} files look like results and were not read, such as {name}"


def as_json(report: Report, whole: bool) -> dict[str, Any]:
    run, progress, learning = report.run, report.progress, report.learning
    return {
        "name": run.name,
        "path": run.path,
        "title": run.title,
        "tags": list(run.tags),
        "note": run.note,
        "hidden": run.hidden,
        "pieces": [{"name": one.run.name, "path": one.run.path, "why": one.why or None} for one in run.pieces],
        "mixed": run.mixed,
        "formats": list(run.formats),
        "kind": run.kind,
        "status": report.status.state,
        "evidence": report.status.evidence,
        "progress": {
            "done": whole_step(progress.done),
            "total": whole_step(progress.total),
            "total_source": report.total_source,
            "unit": progress.unit,
            "rate": progress.rate,
            "elapsed_seconds": progress.elapsed_seconds,
            "remaining_seconds": progress.remaining_seconds,
            "remaining_low": progress.remaining_low,
            "remaining_high": progress.remaining_high,
            "remaining_source": progress.shaped_by,
        },
        "primary": run.primary,
        "score": _score(run),
        "learning": {
            "state": learning.state,
            "since_step": whole_step(learning.since_step),
            "evidence": learning.evidence,
        },
        "doubts": [{"about": doubt.about, "message": doubt.with_remedy} for doubt in run.doubts],
        "process": process_json(run),
        "code": code_json(run),
        "job": job_json(run, time.time()),
        "sweep": sweep_json(report.sweep, time.time()),
        "best_checkpoint": best.checkpoint.path if (best := best_checkpoint(run)) else None,
        **(_details(run) if whole else {}),
        "findings": list(map(_finding, report.findings)),
        "warnings": list(run.warnings),
    }


def _score(run: Run) -> dict[str, Any] | None:
    """Of the headline. The best value's step is the first at which it was logged."""
    if not (run.primary and (found := scores(run))):
        return None
    series, known = run.metrics[run.primary], math.isfinite(found.best)
    return {
        "last": found.last,
        "best": found.best if known else None,
        "best_step": whole_step(series.step.item((series.value == found.best).argmax())) if known else None,
        "final": found.final if math.isfinite(found.final) else None,
    }


def _finding(one: Finding) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "kind": one.kind,
        "severity": one.severity,
        "metric": one.metric,
        "step": whole_step(one.step),
    }
    if one.kind in ("jump", "collapse"):
        facts["terms"] = [{"metric": name, "share": share} for name, share in one.terms]
    return facts | {"message": one.message} | ({"advice": one.advice} if one.advice else {})


def _details(run: Run) -> dict[str, Any]:
    return {
        "metrics": {name: _figures(series) for name, series in run.metrics.items()},
        "config": dict(run.config),
        "checkpoints": [{"path": one.path, "step": whole_step(one.step)} for one in run.checkpoints],
        "media": {name: stream_json(stream) for name, stream in run.media.items()},
    }


def _figures(series: Series) -> dict[str, Any]:
    found = summary(series)
    return {
        "count": found.count,
        "first": found.first,
        "last": found.last,
        "min": found.min,
        "max": found.max,
        "first_step": whole_step(found.first_step),
        "last_step": whole_step(found.last_step),
    }


def amount_done(report: Report) -> str:
    """`26% 2.6M/10M steps`, or `2.6M steps` where there is no total."""
    progress = report.progress
    if progress.done is None:
        return "-"
    if progress.fraction is None:
        return amount(progress.done, progress.unit)
    return f"{percent(report.share_done)} {count(progress.done)}/{count(progress.total)} {progress.unit}"

"""A run's process and job as `ls` and `show` give them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from rltui.analysis.machine import command_line, gauges, job_words
from rltui.charts.meter import meter
from rltui.model import Run, Usage

_METER = 20


def process_json(run: Run) -> dict[str, Any] | None:
    """The figures are the last readings, and null once a process that rltui measured has exited."""
    writer, usage = run.writer, run.usage or Usage()
    if not (writer or run.command or run.usage):
        return None
    if writer and writer.state == "exited" and not usage.source:
        usage = Usage()
    return {
        "pid": writer.pid if writer else None,
        "state": writer.state if writer else None,
        "exit_code": writer.exit_code if writer else None,
        "command": list(run.command) or None,
        "cpu_percent": round(usage.cpu[-1]) if usage.cpu else None,
        "memory_bytes": int(usage.memory[-1]) if usage.memory else None,
        "gpus": [asdict(gpu) | {"whole_gpu": list(gpu.whole_gpu)} for gpu in usage.gpus],
    }


def job_json(run: Run, now: float) -> dict[str, Any] | None:
    if (job := run.job) is None:
        return None
    left = job.remaining_seconds(now)
    return {
        "id": job.id,
        "state": job.state,
        "node": job.node,
        "remaining_seconds": None if left is None else round(left),
    }


def process_facts(run: Run, now: float, ascii: bool) -> Iterator[tuple[str, str]]:
    if run.command:
        yield "command", command_line(run)
    words = [f"pid {run.writer.pid}"] if run.writer and run.writer.state != "exited" else []
    for one in gauges(run.usage):
        history = meter(one.history, one.full, _METER, ascii).rstrip() if len(one.history) > 2 else ""
        words.append(f"{one.name} {one.reading} {history}".rstrip())
    if run.usage and run.usage.source:
        words.append(f"recorded by {run.usage.source}")
    if words:
        yield "process", ", ".join(words)
    if run.job:
        yield "SLURM", ", ".join(job_words(run.job, now))

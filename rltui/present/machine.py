"""A run's process and job in words and in JSON, for the screen and for `show`."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

from rltui.analysis.wording import duration
from rltui.charts.sparkline import meter
from rltui.model import Job, Run, Usage, printable
from rltui.model.process import MEMORY, UTILISATION
from rltui.present.code import code_facts

_METER = 20


class Gauge(NamedTuple):
    name: str
    reading: str
    history: tuple[float, ...]
    full: float  # the top of its sparkline; memory has no natural one, and its peak is put half way up


def size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


def gauges(usage: Usage | None) -> list[Gauge]:
    found = []
    if usage and usage.cpu:
        found.append(Gauge("CPU", f"{usage.cpu[-1]:.0f}%", usage.cpu, max(100, *usage.cpu)))
    if usage and usage.memory:
        found.append(Gauge("RAM", size(usage.memory[-1]), usage.memory, 2 * max(usage.memory)))
    if usage and (gpus := usage.gpus):
        name = f"GPU {gpus[0].index}" if len(gpus) == 1 else f"{len(gpus)} GPUs"
        found.append(Gauge(name, _gpu_reading(usage), usage.gpu, 100))
    return found


def _gpu_reading(usage: Usage) -> str:
    """The training's own figures, then those that are of the whole GPU."""
    held = sum(gpu.memory_bytes or 0 for gpu in usage.gpus)
    figures = {UTILISATION: f"{usage.gpu[-1]:.0f}%" if usage.gpu else "", MEMORY: size(held) if held else ""}
    of_whole = {name for gpu in usage.gpus for name in gpu.whole_gpu}
    words = [text for name, text in figures.items() if text and name not in of_whole]
    if whole := [text for name, text in figures.items() if text and name in of_whole]:
        words.append(f"(whole {'GPU' if len(usage.gpus) == 1 else 'GPUs'}: {' '.join(whole)})")
    return " ".join(words) or "use unknown"


def job_words(job: Job, now: float) -> list[str]:
    left = job.remaining_seconds(now)
    words = [
        f"job {job.id}" + (f" on {job.node}" if job.node else ""),
        job.state.lower().replace("_", " ") if left is None else f"time limit in {duration(left)}",
    ]
    return [printable(text) for text in words]


def command_line(run: Run) -> str:
    return printable(shlex.join(run.command))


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
    yield from code_facts(run)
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

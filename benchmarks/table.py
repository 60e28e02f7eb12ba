"""Results as rows of a Markdown table."""

from __future__ import annotations

from typing import NamedTuple

HEADER = "| Measure | rltui | Beside it | Target | Verdict |\n| --- | --- | --- | --- | --- |"


class Result(NamedTuple):
    measure: str
    ours: str
    beside: str = ""
    target: str = ""
    verdict: str = ""

    def __str__(self) -> str:
        return "| " + " | ".join(cell.replace("|", "/") for cell in self) + " |"


def figure(value: float, unit: str) -> str:
    digits = 0 if value >= 100 or unit in ("MB", "bytes") else 1 if value >= 10 else 2
    return f"{value:,.{digits}f} {unit}"


def at_most(measure: str, ours: float, limit: float | None, unit: str, beside: str = "") -> Result:
    if limit is None:
        return Result(measure, figure(ours, unit), beside)
    return Result(measure, figure(ours, unit), beside, f"≤ {figure(limit, unit)}", _verdict(ours <= limit))


def ratio(measure: str, ours: float, peer: str, theirs: float, factor: float | None, unit: str = "s") -> Result:
    beside = f"{peer} {figure(theirs, unit)}"
    shown = f"{figure(ours, unit)} ({ours / theirs:.2f}×)" if theirs else figure(ours, unit)
    if factor is None:
        return Result(measure, shown, beside)
    return Result(measure, shown, beside, f"≤ {factor:g}×", _verdict(ours <= factor * theirs))


def _verdict(met: bool) -> str:
    return "met" if met else "**missed**"

"""One thing that happened."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: Literal["warning", "note"]
    metric: str | None
    step: float | None  # on the metric's axis; without a metric, the amount done
    message: str  # safe to show
    related: tuple[str, ...] = ()  # the other metrics that moved at the same time

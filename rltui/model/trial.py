"""What a tuner's storage says of one of its trials."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Trial:
    study: str
    number: int
    started: float | None  # Unix time
    ended: float | None
    pruned: bool = False
    lower_is_better: Mapping[str, bool] = field(default_factory=dict, hash=False)  # by metric
    tie: str = ""  # why the run's logs are known to be this trial's; empty where it has none

    @property
    def tied_by(self) -> str:
        return f"by the time of its logs and {self.tie}"

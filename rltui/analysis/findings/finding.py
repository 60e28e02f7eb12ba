"""One thing that happened."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, get_args

from rltui.model import printable

WarningKind = Literal[  # the gravest first
    "crash",
    "time_limit",
    "nan",
    "explosion",
    "collapse",
    "length_collapse",
    "eval_drop",
    "kl_runaway",
    "entropy_collapse",
    "no_signal",
    "truncation",
    "stall",
    "slowdown",
]
FindingKind = WarningKind | Literal["jump", "spike", "plateau", "restart", "constant", "lagging"]
WARNINGS: tuple[FindingKind, ...] = get_args(WarningKind)

ADVICE = {
    "time_limit": "SLURM will kill it first. People make sure that it saves checkpoints, and queue a job to resume.",
    "collapse": "The policy lost what it had learned. People go back to a checkpoint, with a lower learning rate.",
    "length_collapse": "The model has stopped answering. People read its outputs, and see what an empty one scores.",
    "entropy_collapse": "The policy no longer explores. People lower the learning rate or raise the entropy bonus.",
    "kl_runaway": "The policy is moving too far. People lower the learning rate or tighten the KL penalty or target.",
    "eval_drop": "It may be overfitting or gaming its reward. People read its outputs and keep the best checkpoint.",
    "truncation": "Cut answers are scored unfinished. People raise the limit, penalise length or mask those answers.",
    "no_signal": "Equal rewards give no gradient. People check the reward, enlarge the groups or filter the prompts.",
    "lagging": "It may be an unlucky seed. People give it more time or add seeds, and report it with the others.",
}


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: Literal["warning", "note"]
    metric: str | None
    step: float | None  # on the metric's axis; without a metric, the amount done
    message: str  # safe to show
    related: tuple[str, ...] = ()  # the other metrics that moved at the same time, the clearest first
    terms: tuple[tuple[str, float], ...] = ()  # those of the reward that moved its way, by their share of the change
    between: tuple[float, float] | None = None  # the steps of that change

    @property
    def advice(self) -> str | None:
        """What it means, and what people usually try."""
        return ADVICE.get(self.kind)


def finding(
    kind: FindingKind, metric: str | None, step: float | None, message: str, related: tuple[str, ...] = ()
) -> Finding:
    severity: Literal["warning", "note"] = "warning" if kind in WARNINGS else "note"
    return Finding(kind, severity, metric, step, printable(message), related)

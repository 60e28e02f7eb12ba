"""What one line of a home-made console says: its pairs, its settings, and whether it is an evaluation."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from rltui.formats.grammars.bars import read_bar
from rltui.formats.grammars.pairs import Pairs, read_pairs
from rltui.formats.grammars.rows import squash
from rltui.formats.grammars.values import literal, typed

EVALUATION = re.compile(r"(?<![a-z])(?:eval|test|val(?:id|\b|_))", re.IGNORECASE)
_SETTING = re.compile(r"(?<!\S)(?:args\.|--)?([A-Za-z_][\w.]{0,80})=([^\s,]{1,300})")
_ONE_SETTING = re.compile(r"[\s\"]{0,20}([a-z_][\w.]{0,80})\"? {0,40}[:=]\s{1,40}(\S{1,300}?),?$")
_PRINTED = re.compile(r"\b(?:Namespace|\w{0,40}(?:Args|Arguments|Config))(?=\(\w+=)|(?=\{['\"])")
_LOG_PREFIX = re.compile(
    r".{0,120}?\bINFO\b(?::[\w.]{1,80}:|\W{1,9}[\w.:]{1,80} - |\]| [-|])?|\W?[\d/: ,.T-]{7,30}\d\]?"
)
# DrQ, TD-MPC and their kin. `S` is the step only where there is no `I`.
_LETTERS = {"F": "frame", "I": "step", "S": "step", "E": "episode", "R": "episode_reward", "L": "episode_length"}
_NUMBER_SET = re.compile(r"=[-+]?\d")


def unbarred(line: str) -> tuple[str | None, str]:
    """A bar as the pairs that it shows, with what tells its redraws from the next bar; and the rest of the line."""
    if not (bar := read_bar(line)):
        return None, line
    per_epoch = any(map(str.isdigit, bar.label))
    head = bar.label if per_epoch else f"iteration={bar.count}" + (f"/{bar.total}" if bar.total else "")
    return f"{head}\t{bar.tail}" if _NUMBER_SET.search(bar.tail) else None, bar.after


def message(line: str) -> str:
    """A line without what `logging` put in front."""
    prefix = _LOG_PREFIX.match(line)
    return line[prefix.end() :] if prefix else line


def settings_in(line: str) -> dict[str, Any]:
    if printed := _PRINTED.search(line):
        tree = literal(("Namespace" if printed[0] else "") + line[printed.end() :])
        if isinstance(tree, dict):
            return tree
    one = _ONE_SETTING.match(message(line))
    return {name: typed(text) for name, text in ([(one[1], one[2])] if one else _SETTING.findall(line))}


@lru_cache(maxsize=256)
def is_evaluation(lead: str, first: str) -> bool:
    first = squash(first)
    return bool(EVALUATION.search(lead)) or (first.startswith(("eval", "test")) and "episode" in first[-8:])


class Lines:
    """The pairs of each line, with letters spelt out and a count within the epoch made one of the whole training."""

    def __init__(self) -> None:
        self._last: tuple[float, float, float] | None = None  # epoch, count and the count's total
        self._first_epoch = 1.0
        self._before = 0.0  # steps in earlier epochs
        self._starts_over = True  # until an epoch is seen to carry the count on

    def read(self, line: str) -> Pairs | None:
        if not (pairs := read_pairs(line)):
            return None
        if "R" in pairs.values and pairs.lead.strip(" |") in ("train", "eval"):
            letters = _LETTERS | {"S": "S"} if "I" in pairs.values else _LETTERS
            pairs.values = {letters.get(name, name): value for name, value in pairs.values.items()}
        if pairs.in_epoch and not EVALUATION.search(pairs.lead):
            epoch = next((name for name in pairs.values if name.lower().endswith("epoch")), None)
            if epoch and "step" not in pairs.values:
                self._count_on(pairs, pairs.values[epoch], pairs.totals.get(epoch), *pairs.in_epoch)
        return pairs

    def _count_on(self, pairs: Pairs, epoch: float, epochs: float | None, count: float, total: float) -> None:
        self._first_epoch = min(self._first_epoch, epoch)
        if self._last and epoch > self._last[0]:
            self._starts_over = count <= self._last[1]
            self._before += self._last[2] * (epoch - self._last[0]) * self._starts_over
        elif self._last and epoch < self._last[0]:
            self._before = max(self._before - total * (self._last[0] - epoch), 0)
        self._last = epoch, count, total
        pairs.values["step"] = self._before + count
        if not self._starts_over:
            pairs.totals["step"] = total
        elif epochs:
            pairs.totals["step"] = self._before + (epochs - epoch + self._first_epoch) * total

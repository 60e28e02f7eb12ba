"""What marks a table's rows as episodes that were played to test a policy."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from rltui.formats.grammars.longform import Cells, Labels, label
from rltui.formats.grammars.numbers import number
from rltui.formats.schema.steps import is_length
from rltui.vocabulary import NAMES_CACHED, Kind, is_held_out, kind_of, words

_LEARNERS = (Kind.LOSS, Kind.KL, Kind.GRADIENT, Kind.UPDATES, Kind.SCHEDULE)
_OPENING = 4  # steps; episodes often share one length, but seldom so many in turn
_STEADY = 0.9  # of a counter's changes are upward, in spite of restarts


@lru_cache(NAMES_CACHED)
def is_learners(name: str) -> bool:
    """Whether only something that learns would log this."""
    return kind_of(name) in _LEARNERS and not is_held_out(name)


def names_a_test(path: str) -> bool:
    """By the file's own name. A folder called `test` is as often a first try."""
    name = path.rpartition("/")[2]
    return is_held_out(name) and not any(word.startswith("train") and word != "trained" for word in words(name))


def counts_lengths(rows: Sequence[Cells], step: str, labels: Labels) -> bool:
    """Whether what looks like the steps of many runs is the length of the episode that each seed began.

    Runs share their steps, or at least each one's keep rising. Such a seed recurs once under each condition.
    """
    if not (labels.apart and is_length(step)) or labels.name or any(map(is_learners, rows[0])):
        return False
    own: defaultdict[tuple[str, ...], list[Cells]] = defaultdict(list)
    for row in rows:
        own[labels.key(row)].append(row)
    steps = [_numbers(some, step) for some in own.values()]
    if 2 * len({tuple(one[:_OPENING]) for one in steps}) <= len(steps):
        return False
    changes = [after > before for one in steps for before, after in pairwise(one) if after != before]
    conditions = [[_words_of(row, labels) for row in some] for some in own.values()]
    once_each = all(len(set(some)) == len(some) for some in conditions)
    return sum(changes) < _STEADY * len(changes) or (once_each and len(own) > max(map(len, conditions)))


def sums_up(rows: Sequence[Cells], step: str, labels: Labels) -> bool:
    """Whether the rows name different things at one count, such as two policies that played 50 episodes each."""
    if len(rows) < 2 or len({row.get(step) for row in rows}) > 1 or labels.name or labels.splits:
        return False
    return len({_words_of(row, labels) for row in rows}) == len(rows) and not any(map(is_learners, rows[0]))


def repeats_a_test(rows: Sequence[Cells], step: str, labels: Labels) -> bool:
    """Whether the episodes are counted one by one, and anew for each policy, with nothing of a learner beside them."""
    if labels.name or any(map(is_learners, rows[0])):
        return False
    counts = _numbers(rows, step)
    again = labels.apart or any(after < before for before, after in pairwise(counts))
    return again and min(counts, default=2) <= 1 and all(after <= before + 1 for before, after in pairwise(counts))


def _numbers(rows: Sequence[Cells], name: str) -> list[float]:
    return [value for row in rows if (value := number(label(row.get(name, "")))) is not None]


def _words_of(row: Cells, labels: Labels) -> tuple[str, ...]:
    return tuple(text for name, cell in row.items() if name not in labels.runs and (text := str(cell))[:1].isalpha())

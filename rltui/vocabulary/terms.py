"""Which names are the terms of a reward. Each set of terms has one prefix, and what follows it is a term's label."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rltui.model.text import regex
from rltui.vocabulary.kinds import STATISTICS, is_held_out, words

# Isaac Lab and legged_gym log each term times its weight, under whichever trainer runs them.
WEIGHTED = (r"(?:Mean episode )?Episode[_ ]Reward/", r"(?:Mean episode |Episode/)rew_")
PLAIN = (r"(?i:rewards?[_ /](?:terms?|components?|parts|breakdown)/)",)
# Any script's `reward/forward` may as well be an agent's or a task's, so these count only if they add up to the total.
POSSIBLE = (r"(?i:(?:ep_|episode_)?(?:rewards?|rew)[/_])",)

FEWEST = 2
_WHOLE = frozenset((*STATISTICS, "total", "sum", "overall", "all", "reward", "rewards", "episode"))
_OF_PREFERENCES = frozenset(("chosen", "rejected", "margins", "accuracies"))  # DPO logs these under `rewards/`
_STATISTIC = regex(rf"(.+?) ?[/_] ?({'|'.join(STATISTICS)})")


def terms_after(prefix: str, names: Iterable[str]) -> dict[str, str]:
    """The label of each term, by its name. The prefix is a pattern, and may have folders before it.

    Of several such sets, the training's own is taken before an evaluation's, and then the largest.
    """
    pattern = re.compile(f"((?:.*?/ ?)??(?:{prefix}))(.+)")
    sets: dict[str, dict[str, str]] = {}
    for found in filter(None, map(pattern.fullmatch, names)):
        sets.setdefault(found[1], {})[found[0]] = found[2]
    best = sorted(sets, key=lambda start: (is_held_out(start), -len(sets[start])))
    return next((terms for start in best if len(terms := _means(sets[start])) >= FEWEST), {})


def _means(rests: dict[str, str]) -> dict[str, str]:
    """Without the total and the spreads. `dof_vel_max` is a term, unless there is a `dof_vel` that it is the max of."""
    split = {
        name: found.groups() if (found := _STATISTIC.fullmatch(rest)) else (rest, "") for name, rest in rests.items()
    }
    centred = {stem for stem, statistic in split.values() if STATISTICS.get(statistic, "mean") == "mean"}
    terms = {}
    for name, (stem, statistic) in split.items():
        if _WHOLE.issuperset(words(stem)) or stem in _OF_PREFERENCES:
            continue
        if STATISTICS.get(statistic) == "mean":
            terms[name] = stem
        elif not statistic or (stem not in centred and "/" not in rests[name]):
            terms[name] = rests[name]
    return terms

"""What a metric is, as far as its name tells."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache

from rltui.model.text import regex

NAMES_CACHED = 16384  # above the number of metrics that one run may have


class Kind(IntEnum):
    """In the order of display."""

    REWARD = 0
    LENGTH = 1
    LOSS = 2
    KL = 3
    POLICY = 4  # entropy, explained variance and the like
    GRADIENT = 5
    REWARD_TERM = 6
    ADVANTAGE = 7  # and the critic's other estimates, which are named like returns but say nothing of the result
    OTHER = 8
    SCHEDULE = 9
    CLOCK = 10  # times, speeds and the machine's load
    COUNTER = 11
    UPDATES = 12  # the counter that shows whether learning has begun

    @property
    def is_signal(self) -> bool:
        """Whether it tells of the learning, and not of the bookkeeping around it."""
        return self <= Kind.OTHER


_WORD = regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+|[#%]")
STATISTICS = {word: word for word in ("mean", "median", "std", "min", "max")}
STATISTICS |= {"average": "mean", "avg": "mean", "stdev": "std", "stddev": "std"}
_WHOLE = "|".join((*STATISTICS, "total", "sum"))
_TAIL = f"(?: (?:{'|'.join(STATISTICS)}))?$"
_COUNT_OF_RESULTS = r"^(?:number of|num|n) (?:returns|rewards|scores)$"

# Matched against the name's words in lower case, joined by spaces. The first match decides.
_RULES = [
    (Kind.REWARD_TERM, rf"^(?:info )?episode (?:reward|termination) (?!(?:{_WHOLE})$)|^(?:mean )?episode rew \w"),
    (Kind.REWARD_TERM, r"^(?:info )?metrics (?!(?:test )?ep (?:ret|len|cost)\b)"),
    (Kind.REWARD, r"\b(?:wins?|profit) (?:to |and |draw )?loss"),
    (Kind.REWARD, r"\b(?:rewards?|returns?|scores?) (?:minus|without|net of) (?!.*\b(?:baseline|values?|mean)\b)"),
    (Kind.COUNTER, _COUNT_OF_RESULTS),
    (Kind.CLOCK, r"^(?:perf|performance|sampler perf|system|sys)\b(?!.*\b(?:rewards?|returns?|score|success)\b)"),
    (Kind.CLOCK, r"\b(?:timers?|timings?|latency|fps|sps|throughput|runtime)\b"),
    (
        Kind.CLOCK,
        r"\b(?:per (?:second|sec|s)|seconds|elapsed|duration|eta|timestamp|walltime|cpu|gpu|ram|memory|computation)\b",
    ),
    (Kind.CLOCK, r"\b(?:updt|update|data|dataloading|prep|preprocessing|step|eval|smp) s$|\bmem gb$"),
    (Kind.UPDATES, r"\b(?:n|num|cum|total|grad) (?:grad )?updates\b(?! (?:vs|per))|^updates$|\bnum train calls$"),
    (
        Kind.SCHEDULE,
        r"\b(?:lr|learning ?rate|epsilon|eps|clip ?range|exploring|exploration rate|loss scale|grad scale)\b",
    ),
    (Kind.SCHEDULE, rf"\b(?:coef|coeff|coefficient|beta|gamma|e clip|weight){_TAIL}"),
    (
        Kind.COUNTER,
        r"\b(?:heatup|update target network|overflows?|flag|phase|grad steps|seq no)$|^er #|\bsum episodes\b",
    ),
    (
        Kind.COUNTER,
        r"^(?:num|n) (?:\w+ )+(?:tokens|samples)$|^(?:progress|percentage|smpl|epch|ep)\b(?: batch| done frac)?$",
    ),
    (Kind.SCHEDULE, r"^(?:alpha|temperature|tau|momentum|explore rate|exploration)$|\b(?:reward|rew) scale$"),
    (Kind.GRADIENT, r"^grdn$|\b(?:grads?|gradients?) (?:.* )?(?:g?norm|unclipped)\b|\bgradnorm\b|\bgrads?" + _TAIL),
    (Kind.KL, r"\b(?:kl|approxkl|kld)\b"),
    (
        Kind.POLICY,
        r"\b(?:entropy|explained (?:variance|var)|clip ?frac\w*|action (?:noise )?std|perplexity)\b|^train std$",
    ),
    (Kind.LOSS, r"loss(?:es)?\b|\b(?:td (?:abs )?err(?:or)?|r?mse|mae|nll)\b"),
    (Kind.ADVANTAGE, r"\badv(?:antages?)?\b|\bcritic (?:returns|values)\b|^value reward$|\breturns running\b"),
    (Kind.CLOCK, r"(?<!^)\btime\b(?! ?steps?)|^time\b(?!.*(?:steps?|episodes|iterations)$)|\b(?:ms|sec)$"),
    (Kind.REWARD, r"\b(?:rewards?|rew|returns?|ret|scores?|eprew\w*)\b"),
    (Kind.REWARD, r"\b(?:success\w*|fitness|win ?rate|won|elo|accuracy|accuracies|acc)\b"),
    (Kind.LENGTH, r"\b(?:len|length|lengths|eplen\w*)\b|^ep steps?$"),
    (Kind.COUNTER, r"\b(?:(?:time ?)?steps?|frames?|episodes|iter\w*|itr|epochs?|updates?|interacts|tokens)\b"),
    (Kind.COUNTER, r"^gen(?:erations?)?$"),
    (Kind.COUNTER, r"\b(?:num|n|cum|count|counters?|size|trajs|samples)\b|#|\b(?:episode|total|so far)$"),
]
_HELD_OUT = frozenset(("eval", "evaluation", "evaluate", "test", "testing", "val", "valid", "validation"))
_LEARNER = regex(rf"(?!{_COUNT_OF_RESULTS}).*(?:\b(?:lr|learning ?rate|epsilon|q)\b|reward|return|score|grad)")


@lru_cache(NAMES_CACHED)
def words(name: str) -> tuple[str, ...]:
    """`Diagnostics/CumTime (s)` gives diagnostics, cum, time, s."""
    return tuple(word.lower() for word in _WORD.findall(name))


@lru_cache(NAMES_CACHED)
def kind_of(name: str) -> Kind:
    return _kind_in(spaced_words(name))


def spaced_words(name: str) -> str:
    """The words with 0 for each number, so that the thousands of names of a network's layers are judged as one."""
    return " ".join(["0" if word.isdigit() else word for word in words(name)])


@lru_cache(NAMES_CACHED)
def _kind_in(text: str) -> Kind:
    return next((kind for kind, pattern in _RULES if re.search(pattern, text)), Kind.OTHER)


def is_held_out(name: str) -> bool:
    """Whether it is measured on evaluation, validation or test data."""
    return not _HELD_OUT.isdisjoint(words(name))


@lru_cache(NAMES_CACHED)
def tells_of_learning(name: str) -> bool:
    """Whether a log with this name in it is likely one of training: a result, a loss, or a learner's own setting."""
    kind = kind_of(name)
    return (kind.is_signal and kind not in (Kind.LENGTH, Kind.OTHER)) or bool(_LEARNER.match(" ".join(words(name))))

"""Which metric says best how a run is doing and which way is better, where no framework or user has said so."""

from __future__ import annotations

import re
from collections.abc import Mapping
from enum import IntEnum
from functools import lru_cache

import numpy as np

from rltui.model import Series
from rltui.model.series import SeriesMemo
from rltui.model.text import regex
from rltui.vocabulary.kinds import NAMES_CACHED, Kind, is_held_out, kind_of, spaced_words, words

_COST = regex(r"loss(?:es)?\b|errors?\b(?! free)|regret|perplexity|\b(?:costs?|err|ppl)\b")
_TURNED = regex(r"\bneg(?:ative)? (?!log)|^(?:one |1 )?minus ")
# In `return_minus_cost` and `reward_cost_ratio`, what comes first is what is measured.
_SUBJECT = regex(r"(.+?) (?:(?:minus|less|plus|per|over|to|with|without|net of|after|under|at|vs) |\w+ ratio$)")


@lru_cache(NAMES_CACHED)
def is_cost(name: str) -> bool:
    """Whether the name says that lower is better. A term of the reward is a reward, whatever it penalises."""
    kind, text = kind_of(name), " ".join(words(name))
    if (subject := _SUBJECT.match(text)) and kind_of(subject[1]) is Kind.REWARD and not text.endswith(" loss"):
        kind, text = Kind.REWARD, subject[1]
    if kind is Kind.REWARD and "loss" in text:  # of games or money, as in `win_loss_ratio`
        return False
    if kind is Kind.REWARD_TERM and "rew" in text:
        return False
    return (kind in (Kind.LOSS, Kind.KL) or bool(_COST.search(text))) and not _TURNED.search(text)


class Merit(IntEnum):
    """Best first."""

    EPISODE_RETURN = 0
    REWARD = 1
    SCORE = 2
    SUCCESS = 3
    REWARD_TERM = 4
    ACCURACY = 5
    SIDE_FIGURE = 6  # a result's record high, its spread, or a value that was logged once
    LOSS = 7
    SIDE_LOSS = 8
    UNKNOWN = 9
    DIAGNOSTIC = 10  # entropy, KL, a gradient's norm
    BOOKKEEPING = 11


_REASONS = {
    Merit.EPISODE_RETURN: "its name says that it is the episodes' return",
    Merit.REWARD: "it is the plainest reward or return by name",
    Merit.SCORE: "it is a score by name, and no reward is logged",
    Merit.SUCCESS: "it is a rate of success by name, and no reward or score is logged",
    Merit.REWARD_TERM: "it is a part of the reward by name, and no total is logged",
    Merit.ACCURACY: "it is an accuracy by name, and no reward or score is logged",
    Merit.SIDE_FIGURE: "it is a figure about the result by name, and no mean is logged",
    Merit.LOSS: "it is the plainest loss by name, and no reward, score or accuracy is logged",
    Merit.SIDE_LOSS: "it is a figure about the loss by name, and no result is logged",
    Merit.UNKNOWN: "a guess: no name is known as a result or a loss",
    Merit.DIAGNOSTIC: "a guess: no name is known as a result or a loss",
    Merit.BOOKKEEPING: "a guess: only schedules, counters, timings and advantages vary",
}
_REWARD = r"(?:rewards?|rew|returns?|ret|eprew\w*|r)"
_RESULTS = [
    (merit, regex(pattern))
    for merit, pattern in (
        (Merit.EPISODE_RETURN, rf"\b(?:episod\w*|ep) (?:{_REWARD}|score)\b|\beprew"),
        (Merit.REWARD, r"reward|return|\b(?:rew|ret)\b|^(?:(?:average|avg|mean|last|total) )?r$"),
        (Merit.SCORE, r"score|fitness|\belo\b"),
        (Merit.SUCCESS, r"success|\b(?:wins?|winrate|won|profit)\b"),
        (Merit.ACCURACY, r"\bacc(?:uracy|uracies)?\b"),
    )
]
_SIDE = regex(
    r"\b(?:std\w*|var|variance|max\w*|min\w*|median|best|top|record|highest|lowest|worst|discount\w*|shaped|intrinsic"
    r"|hist\w*|norm\w*|scaled?|len|length|instantaneous|delta|count|threshold)\b|\b(?:rew|ret).*loss"
)
# What may follow "reward" in the name of the whole reward. Any other word names a term, as in `reward_forward`.
_OF_THE_WHOLE = regex(
    rf"\b{_REWARD}(?: (?:mean|avg|average|total|sum|overall|all|per|episodes?|ep|train\w*|eval\w*|test|val\w*|ma|ema"
    r"|smooth\w*|running|moving|rolling|last|raw|score|history|trace|curve|list|log|pct|\d+))*$"
)
_TOTAL = regex(r"\b(?:total|overall|sum|cumulative)\b")
_SPLIT = regex(r"\b(?:train(?:ing)?|eval(?:uation)?|test|val(?:id(?:ation)?)?)\b")
_MEAN = regex(r"mean|avg|average")


def best_by_name(metrics: Mapping[str, Series]) -> tuple[str | None, str]:
    """The plainest reward, else a score, success, accuracy or loss, else what varies and is no bookkeeping; and why."""
    has_curves = any(len(series) > 1 for series in metrics.values())

    def place(name: str) -> tuple[object, ...]:
        merit, *plainness = _standing(name)
        if merit < Merit.SIDE_FIGURE and has_curves and len(metrics[name]) == 1:
            merit = Merit.SIDE_FIGURE
        return merit, *plainness

    best = min(metrics, key=place, default=None)
    if best is not None and merit_of(best) >= Merit.UNKNOWN:
        best = next((name for name in sorted(metrics, key=place) if varies(metrics[name])), best)
    return best, _REASONS[merit_of(best)] if best else "there is no metric yet"


def is_training_result(name: str) -> bool:
    """Whether it is a reward or score of the training itself, which says more than any loss."""
    return merit_of(name) <= Merit.SCORE and not is_held_out(name)


_VARIES = SeriesMemo[bool]()


def varies(series: Series) -> bool:
    def extend(known: bool, _: int) -> bool:
        first, last = series.value.item(0), series.value.item(-1)
        return known or abs(last - first) > 0 or bool(np.fmax.reduce(series.value) > np.fmin.reduce(series.value))

    return _VARIES.extended(series, (), False, extend)


def merit_of(name: str) -> Merit:
    return _standing(name)[0]


@lru_cache(NAMES_CACHED)
def _standing(name: str) -> tuple[Merit, bool, bool, int, bool, str]:
    """The merit, and what decides between equals: a total, a mean, a short name, and then the split."""
    text = spaced_words(name)
    merit = _merit(kind_of(name), text)
    plain = len(text.split()) == 1 or bool(_TOTAL.search(text))
    length = len(_SPLIT.sub("", text)) if merit < Merit.UNKNOWN else 0
    # The training's reward is logged sooner and more often. A training loss or accuracy flatters the model.
    worse_split = is_held_out(name) == (merit <= Merit.REWARD_TERM)
    return merit, not plain, not _MEAN.search(text), length, worse_split, name


@lru_cache(NAMES_CACHED)
def _merit(kind: Kind, text: str) -> Merit:
    if kind is Kind.ADVANTAGE or not kind.is_signal:
        return Merit.BOOKKEEPING
    if kind is Kind.LOSS:
        return Merit.SIDE_LOSS if _SIDE.search(text) else Merit.LOSS
    if kind in (Kind.KL, Kind.POLICY, Kind.GRADIENT):
        return Merit.DIAGNOSTIC
    merit = next((merit for merit, pattern in _RESULTS if pattern.search(text)), Merit.UNKNOWN)
    if merit is Merit.UNKNOWN:
        return merit
    if _SIDE.search(text):
        return Merit.SIDE_FIGURE
    named = re.search(rf"\b{_REWARD}\b", text)
    return Merit.REWARD_TERM if merit <= Merit.REWARD and named and not _OF_THE_WHOLE.search(text) else merit

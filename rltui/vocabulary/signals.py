"""The metrics by which the known failures of RL show, under the names that most scripts give them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache

from rltui.model.text import regex
from rltui.vocabulary.kinds import NAMES_CACHED, Kind, is_held_out, kind_of, words


class Signal(Enum):
    ENTROPY = auto()
    ENTROPY_LOSS = auto()  # the entropy or its negative, perhaps times a coefficient
    ACTION_NOISE = auto()  # the deviation of a Gaussian policy
    UPDATE_KL = auto()  # between the policies before and after one update
    REFERENCE_KL = auto()  # from the model that training began with
    TRUNCATED = auto()  # the share of responses that hit the length limit
    RESPONSE_LENGTH = auto()  # the mean, in tokens
    EQUAL_GROUPS = auto()  # the share of groups whose rewards are all equal
    GROUP_SPREAD = auto()  # zero when every group's rewards are equal
    SUCCESS = auto()  # the share of training tasks that were solved
    TRAINING_SCORE = auto()
    HELD_OUT_SCORE = auto()


# All are matched against a name's words in lower case, joined by spaces.
_SIDE_FIGURE = regex(
    r"\b(?:std|stdev|stddev|var|min|max|median|best|worst|maj|pass (?!1\b)\d+|coef\w*|target|weight|time)\b"
)
_NO_POLICY = regex(r"\b(?:cross|prior|post|posterior|dyn|rep|model|vae|latent|mismatch|rollout corr|alpha)\b")
_RULES = [  # the first match decides
    (Signal.ACTION_NOISE, r"^train std$|\b(?:action|noise|policy) std$"),
    (Signal.EQUAL_GROUPS, r"\bfrac reward zero std$|\bzero (?:std|var\w*|adv\w*) (?:frac|ratio|rate)\w*$"),
    (Signal.GROUP_SPREAD, r"^(?:train )?reward std$|^critic advantages max$"),
    (Signal.TRUNCATED, r"\b(?:response length clip|completions clipped|truncated) ratio$|^rollout truncated$"),
    (None, _SIDE_FIGURE.pattern),
    (None, _NO_POLICY.pattern),
    (Signal.RESPONSE_LENGTH, r"\b(?:completions?|responses?) (?:mean |avg )?len(?:gths?)?(?: mean| avg)?$"),
    (Signal.ENTROPY_LOSS, r"\bentropy loss$"),
    (Signal.ENTROPY, r"\bentropy(?: mean| avg)?$"),
    (Signal.UPDATE_KL, r"\b(?:approx ?kl|kl approx|ppo kl)\b"),
    (Signal.REFERENCE_KL, r"\bkl(?: loss| divergence| div| mean)?$|\b(?:ref kl|kl ref|reward kl penalty)\b"),
]
_SUCCESS = regex(r"\b(?:success|accuracy|acc|correct\w*)\b")
_SCORE = regex(r"rewards?|rew|returns?|ret|scores?|success|accuracy|accuracies|acc")
_OF_THE_WHOLE = regex(r"mean|avg|average|total|sum|overall|episodes?|episodic|ep|rate|stat")
_AGENT_LOSS = regex(r"\b(?:policy|value|actor|critic|pg|pi|vf|v|q|qf|td|surrogate|act|cri)\b")


def signals_among(names: Iterable[str]) -> dict[Signal, list[str]]:
    """The metrics by what their names alone show, the shortest name first."""
    found: dict[Signal, list[str]] = {}
    for name in sorted(names, key=len):
        for signal in _signals_of(name):
            found.setdefault(signal, []).append(name)
    return found


def one_for_each_data_set(held_out: Iterable[str], training: Iterable[str]) -> list[str]:
    """Of the held-out names, each data set's mean score: no other statistic, and no term of a reward."""
    terms = {_parts_of(name)[1] for name in training if not {"reward", "rewards"}.isdisjoint(words(name))}
    scores = [name for name in held_out if kind_of(name) in (Kind.REWARD, Kind.OTHER)]
    scores = [name for name in scores if not _SIDE_FIGURE.search(" ".join(words(name)))]
    known = set(scores)
    folders: dict[tuple[str, ...], dict[tuple[str, ...], str]] = {}
    for name in sorted(scores, key=len):
        folder, detail = _parts_of(name)
        extends_another = any(name[:at] in known for at, letter in enumerate(name) if letter in "/-")
        if not extends_another and not (detail and detail in terms):
            folders.setdefault(folder, {}).setdefault(detail, name)
    # Beside a plain score, one with more to its name is a part of it. Without one, that tells the data sets apart.
    return [name for found in folders.values() for name in ([found[()]] if () in found else found.values())]


def _parts_of(name: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The words that say where a score was measured, and those that make it one score of several there."""
    parts = [words(part) for part in name.partition("@")[0].split("/")]  # `@32` counts the samples
    first = next((at for at, part in enumerate(parts) if any(map(_SCORE.fullmatch, part))), len(parts))
    rest = [word for part in parts[first:] for word in part]
    folder = [word for part in parts[:first] for word in part] + [word for word in rest if is_held_out(word)]
    detail = [word for word in rest if not (_SCORE.fullmatch(word) or _OF_THE_WHOLE.fullmatch(word) or word in folder)]
    return tuple(folder), tuple(detail)


@lru_cache(NAMES_CACHED)
def _signals_of(name: str) -> tuple[Signal, ...]:
    text, scored = " ".join(words(name)), kind_of(name) is Kind.REWARD
    if is_held_out(name):
        return (Signal.HELD_OUT_SCORE,) if scored and not _SIDE_FIGURE.search(text) else ()
    for signal, pattern in _RULES:
        if re.search(pattern, text):
            return (signal,) if signal else ()
    if not scored:
        return ()
    return (Signal.TRAINING_SCORE, Signal.SUCCESS) if _SUCCESS.search(text) else (Signal.TRAINING_SCORE,)


def tells_of_skill(name: str) -> bool:
    """Whether its curve can show learning. An agent's losses cannot: they often grow as it gets better."""
    kind = kind_of(name)
    if kind is Kind.LOSS:
        return not _AGENT_LOSS.search(" ".join(words(name)))
    return kind in (Kind.REWARD, Kind.LENGTH, Kind.REWARD_TERM, Kind.OTHER) or "perplexity" in words(name)

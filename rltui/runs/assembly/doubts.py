"""The checks of a run's reading against itself. The user's word on a choice ends the doubt about it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from rltui.model import Floats, Interpretation, LineShape, Overrides, Series
from rltui.model.run import Doubt, Turn
from rltui.model.text import regex
from rltui.runs.assembly.interpretation import Evidence
from rltui.runs.assembly.merge import Source
from rltui.vocabulary import Kind, is_cost, kind_of, words
from rltui.vocabulary.merit import Merit, merit_of
from rltui.vocabulary.signals import tells_of_skill

_SAMPLE = 256  # points that a check looks at, so that an append costs the same in a run of any length
_FEWEST = 12  # points; with fewer, neither a rise nor a standstill shows
_CLEAR = 2.0  # times the spread within a quarter of the curve; white noise stays far below it
_LEVEL = 0.01  # of a loss; one that is being trained from the start falls by far more
_ZERO, _SMALL = 1e-6, 0.01  # of a loss: zero but for rounding, and what a KL term adds in the first updates
_BONUS_WORDS = frozenset(("intr", "intrinsic", "bonus", "curiosity", "novelty", "shaping", "aux", "rnd", "icm"))
_SIDE = regex(r"\b(?:(?:player|team|side) (?:\d|[abxo])|black|white|red|blue)\b")


def doubts_of(
    chosen: Interpretation, evidence: Evidence, shapes: Sequence[LineShape], overrides: Overrides, turn: Turn | None
) -> tuple[Doubt, ...]:
    """An evaluation has none, as it gets no verdict or rank anyway."""
    name = chosen.headline.value
    if name is None or name not in evidence.metrics or chosen.kind.value == "evaluation":
        return ()
    found: list[Doubt] = []
    series = evidence.metrics[name]
    source = min(evidence.sources, key=lambda source: series not in source.metrics.values())
    # A name that the file lacks has settled nothing. Where the container fixes the step, any word accepts it.
    schema = source.parts[0].recording.schema
    step_given = schema.step.basis == "user" if schema else bool(overrides.step)
    if message := _about_headline(name, chosen, evidence):
        found.append(Doubt("headline", message, "--headline NAME"))
    if not step_given and (message := _about_step(name, series, source)):
        found.append(Doubt("step", message, "--step NAME"))
    if not step_given and (message := _about_rows(source)):
        found.append(Doubt("values", message, "--step NAME"))
    # The numbers that were left out may hold the real result, unless the user has said which that is.
    if not (overrides.lines or chosen.headline.basis == "user") and (message := _about_numbers(name, shapes)):
        found.append(Doubt("values", message, "--line TEMPLATE"))
    if not overrides.kind and turn and turn.number > 1 and _only_measures(name, evidence):
        message = f"it follows a training in one process and {name} stays level, so it may be a validation pass"
        found.append(Doubt("values", message, "--kind KIND"))
    return tuple(found)


@np.errstate(all="ignore")
def _only_measures(name: str, evidence: Evidence) -> bool:
    """Whether a process that a tracker recorded logs a loss that ends where it began."""
    values = _sample(evidence.metrics[name].value)
    tracked = any(part.recording.launch for part in evidence.parts)
    if not tracked or kind_of(name) is not Kind.LOSS or len(values) < _FEWEST:
        return False
    early, *_, late = np.array_split(values, 4)
    return bool(abs(late.mean() - early.mean()) < _LEVEL * abs(early.mean()))


def _sums_agent_losses(name: str, evidence: Evidence) -> bool:
    """Whether a loss with a plain name stands beside a policy's or a critic's. Those get no verdict by their names."""
    losses = [one for one in evidence.metrics if kind_of(one) is Kind.LOSS]
    return name in losses and tells_of_skill(name) and not all(map(tells_of_skill, losses))


def _is_policy_loss(name: str, loss: Series) -> bool:
    """A policy gradient's loss starts at zero or keeps crossing it, as advantages cancel. An error starts high."""
    if kind_of(name) is not Kind.LOSS or not tells_of_skill(name) or len(loss) < _FEWEST:
        return False
    early, *_, late = np.array_split(_sample(loss.value), 4)
    # One zero may only stand in for a loss that was not computed yet.
    starts_at_zero = abs(loss.value[0]) < _ZERO and abs(loss.value[1]) < min(_SMALL, np.abs(late).max())
    return bool(starts_at_zero or all(part.min() < 0 < part.max() for part in (early, late)))


def _about_headline(name: str, chosen: Interpretation, evidence: Evidence) -> str | None:
    # A trainer that names its loss as the result does so whatever it optimises.
    if chosen.headline.basis != "user" and _is_policy_loss(name, evidence.metrics[name]):
        return f"the headline {name} starts at or swings about 0 like a policy gradient's loss, which shows no skill"
    if chosen.headline.basis in ("user", "stated"):
        return None
    if opponent := _opponent(name, evidence.metrics):
        return f"the headline {name} is one side's, and the learner's may be {opponent}"
    if _sums_agent_losses(name, evidence):
        return f"the headline {name} is an agent's loss, which does not show its skill, and no reward was found"
    if not _BONUS_WORDS.isdisjoint(words(name)):
        flaw = "looks like a bonus"
    elif not kind_of(name).is_signal:
        flaw = "looks like bookkeeping"  # which is all that many a log has until its first episode ends
    elif merit_of(name) is Merit.REWARD_TERM and not _rises(evidence.metrics[name]):
        flaw = "looks like one part of the reward"
    elif chosen.headline.basis == "guess" and not is_cost(name) and chosen.lower_is_better.basis != "user":
        return f"the headline {name} is a guess"
    else:
        return None
    rising = next(_rising(evidence.metrics, name), None)
    return rising and f"the headline {name} {flaw}, while {rising} rises"


def _opponent(headline: str, metrics: Mapping[str, Series]) -> str | None:
    """The same figure for another side of a game, as `team2_wins` is beside `team1_wins`."""
    figure, sides = _SIDE.subn("#", " ".join(words(headline)))
    others = (name for name in metrics if name != headline and _SIDE.sub("#", " ".join(words(name))) == figure)
    return next(others, None) if sides else None


def _rising(metrics: Mapping[str, Series], headline: str) -> Iterator[str]:
    """The other series that rise and could be the result."""
    for name, series in metrics.items():
        may_be_result = kind_of(name) in (Kind.REWARD, Kind.OTHER) and merit_of(name) is not Merit.REWARD_TERM
        if may_be_result and name != headline and _rises(series):
            yield name


@np.errstate(all="ignore")
def _rises(series: Series) -> bool:
    values = _sample(series.value)
    values = values[np.isfinite(values)]
    if len(values) < _FEWEST:
        return False
    early, *_, late = np.array_split(values, 4)
    return bool(late.mean() - early.mean() > _CLEAR * min(early.std(), late.std()) + 1e-9 * abs(early.mean()))


def _sample(values: Floats) -> Floats:
    return values[:: len(values) // _SAMPLE + 1]


def _about_step(name: str, series: Series, source: Source) -> str | None:
    steps, called = _sample(series.step), source.parts[0].recording.steps_from
    step = f"the step ({called})" if called else "the step"
    if len(steps) >= _FEWEST and (steps[len(steps) // 4 :] == steps[-1]).all():
        return f"{step} stands still at {steps[-1]:g} for most points of {name}"
    fractions = steps[steps != np.rint(steps)]
    # Trainers count epochs in fractions, and `1.1k` may be a hair away from a whole number.
    fractions = fractions[np.abs(fractions - np.rint(fractions)) > 1e-6]
    if series.unit in ("steps", "episodes", "iterations") and 2 * len(fractions) > len(steps):
        return f"{step} is fractional, as in {fractions[0]:g}"
    return None


def _about_rows(source: Source) -> str | None:
    skipped = sum(part.recording.skipped for part in source.parts)
    if skipped and skipped > max(map(len, source.metrics.values())):
        return f"most rows of {source.parts[0].name} were left out ({skipped:,})"
    return None


def _about_numbers(headline: str, shapes: Sequence[LineShape]) -> str | None:
    for shape in shapes:
        # Numbers with only a colon between them are a time of day.
        joined = {at for at, text in enumerate(shape.texts) if text == ":" and 0 < at < len(shape.names)}
        names = [name for at, name in enumerate(shape.names) if name or joined.isdisjoint((at, at + 1))]
        if headline in names and 2 * names.count(None) > len(names):
            return f"{names.count(None)} of the {len(names)} numbers in the lines with {headline} were not read"
    return None

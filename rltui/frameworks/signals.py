"""Which of a run's metrics is which signal, and whether it began with a trained model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache

from rltui.frameworks.catalogue import recognise
from rltui.frameworks.entry import names_of
from rltui.model import Run
from rltui.vocabulary import is_held_out
from rltui.vocabulary.config_keys import loads_checkpoint
from rltui.vocabulary.signals import Signal, one_for_each_data_set, signals_among


def signals_of(run: Run) -> Mapping[Signal, Sequence[str]]:
    """For each signal the names that its framework's entry gives, or else those that the vocabulary knows."""
    return _signals(tuple(run.metrics), tuple(run.config))


def starts_trained(run: Run) -> bool:
    """Whether its first scores are those of a model that could already do something."""
    if _of_language(tuple(run.metrics), tuple(run.config)):
        return True
    # The config of a run that was resumed is its last launch's, and names a checkpoint of its own.
    first = run.pieces[0].run if run.pieces else run
    return loads_checkpoint(first.config) and not (first.track and first.track.launches)


@lru_cache(256)
def _of_language(metrics: tuple[str, ...], config_keys: tuple[str, ...]) -> bool:
    if any(framework.tunes_language_models for framework, _ in recognise(metrics, config_keys, ())):
        return True
    return Signal.RESPONSE_LENGTH in signals_among(metrics)


@lru_cache(256)
def _signals(metrics: tuple[str, ...], config_keys: tuple[str, ...]) -> Mapping[Signal, Sequence[str]]:
    names = names_of(metrics)
    stated: dict[Signal, list[str]] = {}
    for framework, _ in recognise(metrics, config_keys, ()):
        for signal, wanted in framework.signals.items():
            matches = (name for one in wanted for name in names.find(one))
            if present := [name for name in matches if is_held_out(name) == (signal is Signal.HELD_OUT_SCORE)]:
                stated.setdefault(signal, present)
    taken = {name for present in stated.values() for name in present}
    found = signals_among(name for name in metrics if name not in taken)
    if not _of_language(metrics, config_keys):
        # Then a bare `kl` is that of one update, and `reward_std` is not taken within groups.
        found.setdefault(Signal.UPDATE_KL, []).extend(found.pop(Signal.REFERENCE_KL, ()))
        found.pop(Signal.GROUP_SPREAD, None)
    found |= stated
    held_out, training = found.get(Signal.HELD_OUT_SCORE, ()), found.get(Signal.TRAINING_SCORE, ())
    return found | {Signal.HELD_OUT_SCORE: one_for_each_data_set(held_out, training)}

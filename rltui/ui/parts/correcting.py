"""The questions by which the user corrects a reading: what is right, and for which runs that holds."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from rltui.analysis.wording import count
from rltui.formats.grammars.templates import parse_template
from rltui.model import LineShape, Run, Series, printable
from rltui.ui.parts.context import Context
from rltui.ui.parts.dialogs import Choice, Picker, Prompt
from rltui.ui.parts.expression_prompt import ExpressionPrompt
from rltui.userdata import RecordError, corrections
from rltui.userdata.corrections import Scope

_AROUND = 18  # characters of its line on each side of a number
_RECENT = 50  # points that show whether a metric counts up


class Target(NamedTuple):
    """A run, or a file that is not one yet."""

    run: Run | None
    files: tuple[str, ...]  # spelled like the keys of runs
    shapes: Sequence[LineShape]

    @classmethod
    def of(cls, run: Run) -> Target:
        return cls(run, tuple(dict.fromkeys(origin.path for origin in run.origins)), run.shapes)

    @property
    def key(self) -> str:
        return self.run.key if self.run else self.files[0]

    @property
    def scope(self) -> Scope:
        return corrections.only([self.run]) if self.run else Scope(self.files, alone=False)


def store(context: Context, change: Callable[[], None], done: str) -> None:
    try:
        change()
    except RecordError as error:
        return context.say(printable(str(error)), "bad")
    return context.say(printable(done))


def _folders(context: Context, target: Target) -> list[str]:
    """Those around it, from the nearest up to the one that was opened."""
    tops = corrections.under(context.paths).places
    if target.key in tops:
        return [posixpath.dirname(target.key) if target.key in target.files else target.key]
    found, place = [], target.key
    while any(place.startswith(f"{top}/") for top in tops):
        place = place.rpartition("/")[0]
        found.append(place)
    return found or [posixpath.dirname(target.key)]


def _all_in(folder: str) -> str:
    return f"all in {posixpath.basename(folder) or folder}, later ones too"


def ask_where(context: Context, target: Target, said: str, values: Mapping[str, object]) -> None:
    """`said` is the correction in words, and `values` the same as fields of `Overrides`."""

    def for_all(folder: str) -> None:
        corrections.correct(Scope((folder,), alone=False), values)
        # What was said of a deeper place would win, and the run in view would not change.
        for one in corrections.listed(target.scope):
            deeper = one.alone or len(one.place) > len(folder)
            if deeper and one.name in values and one.name != "lines":
                corrections.undo(one)

    def choice(where: str, note: str, change: Callable[[], None]) -> Choice:
        return Choice(f"For {where}", note, partial(store, context, change, f"{said}, for {where}."))

    own = choice("this run" if target.run else "this file", "", partial(corrections.correct, target.scope, values))
    wider = [choice(_all_in(folder), folder, partial(for_all, folder)) for folder in _folders(context, target)]
    context.ask(Picker(said, [own, *wider]))


def make_headline(context: Context, target: Target, name: str, **more: object) -> None:
    ask_where(context, target, f"The headline is {name}", {"headline": name, **more})


def _make_step(context: Context, target: Target, name: str, **more: object) -> None:
    ask_where(context, target, f"The step is {name}", {"step": name, **more})


def _ask_name(context: Context, shape: LineShape, index: int, take: Callable[..., None]) -> None:
    """`take` is given the name, and as `lines` the template that reads the number under it."""

    def accept(text: str) -> None:
        name = text.strip()
        if not name or set(name) & set("{}"):
            raise ValueError("type a name, with no { or }")
        template = shape.naming(index, name)
        parse_template(template)
        take(name, lines=[template])

    context.ask(Prompt(f"name for {printable(shape.numbers[index])}", "", accept, lambda: "such as return or frames"))


def _number(context: Context, shape: LineShape, index: int, take: Callable[..., None]) -> Choice:
    pieces = [piece for pair in zip(shape.texts, (*shape.numbers, ""), strict=True) for piece in pair]
    before, after = "".join(pieces[: 2 * index + 1]), "".join(pieces[2 * index + 2 :])
    text = f"{before[-_AROUND:]:>{_AROUND}}‹{shape.numbers[index]}›{after[:_AROUND]}"
    return Choice(text, shape.names[index] or "not read", partial(_ask_name, context, shape, index, take))


def _unnamed(context: Context, target: Target, take: Callable[..., None]) -> Iterator[Choice]:
    for shape in target.shapes:
        yield from (_number(context, shape, index, take) for index, name in enumerate(shape.names) if not name)


def _metrics(target: Target, take: Callable[..., None]) -> dict[str, Choice]:
    metrics = target.run.metrics if target.run else {}
    return {
        name: Choice(name, f"{count(series.value[0])} to {count(series.value[-1])}", partial(take, name))
        for name, series in metrics.items()
    }


def _pick(context: Context, title: str, choices: Sequence[Choice], start: int = 0) -> None:
    if choices:
        context.ask(Picker(title, choices, start))
    else:
        context.say("There is no number to choose from.")


def ask_number(context: Context, target: Target, shape: LineShape) -> None:
    def take(name: str, **more: object) -> None:
        ask_where(context, target, f"That number is {name}", more)

    choices = [_number(context, shape, index, take) for index in range(len(shape.numbers))]
    _pick(context, "The number to name", choices, shape.names.index(None) if None in shape.names else 0)


def ask_headline(context: Context, target: Target) -> None:
    take = partial(make_headline, context, target)
    choices = [*_metrics(target, take).values(), *_unnamed(context, target, take)]
    if (run := target.run) and run.metrics:
        typed = Choice(
            "An expression", "to type", lambda: context.ask(ExpressionPrompt(context, "headline", [run], take))
        )
        choices.append(typed)
    _pick(context, "The headline", choices)


def _counts_up(series: Series) -> bool:
    return bool(np.all(np.diff(series.value[-_RECENT:]) > 0))


def ask_step(context: Context, target: Target) -> None:
    """The likeliest come first: counters, and numbers that have no name yet."""
    take = partial(_make_step, context, target)
    metrics = _metrics(target, take)
    axes = dict.fromkeys(name for shape in target.shapes for name in shape.names if name and name not in metrics)
    counters = [metrics.pop(name) for name in list(metrics) if target.run and _counts_up(target.run.metrics[name])]
    named = [Choice(name, "", partial(take, name)) for name in axes]
    _pick(context, "The step", [*counters, *named, *_unnamed(context, target, take), *metrics.values()])


def turn_direction(context: Context, run: Run) -> None:
    if run.primary is None:
        return context.say("The run has no headline yet.")
    lower = not run.lower_is_better
    said = f"{'Lower' if lower else 'Higher'} {run.primary} is better"
    # With the headline, since other runs of the folder may have another, of which nothing was said.
    return ask_where(context, Target.of(run), said, {"headline": run.primary, "lower_is_better": lower})


def turn_kind(context: Context, run: Run) -> None:
    kind = "training" if run.kind == "evaluation" else "evaluation"
    ask_where(context, Target.of(run), f"The kind is {kind}", {"kind": kind})


def ask_seeds(context: Context, run: Run) -> None:
    alone = corrections.only([run])

    def pool(scope: Scope) -> None:
        corrections.correct(scope, {"seeds": corrections.pool_name(scope)})
        if any(one.alone and one.name == "seeds" for one in corrections.listed(alone)):
            corrections.correct(alone, {"seeds": None})

    choices = []
    if run.pool:
        leave = partial(corrections.correct, alone, {"seeds": ""})
        choices.append(Choice("Take this run out of its pool", "", partial(store, context, leave, "No longer pooled.")))
    for folder in _folders(context, Target.of(run)):
        change, where = partial(pool, Scope((folder,), alone=False)), _all_in(folder)
        choices.append(Choice(f"Pool {where}", folder, partial(store, context, change, f"Pooled {where}.")))
    context.ask(Picker("Seeds of one setting", choices))

"""The last stage of a run: its named expressions become metrics, and one may become its headline."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rltui.analysis.expressions import UnknownError, mistake, with_metrics, with_named
from rltui.formats.headline import matching
from rltui.model import Run, printable
from rltui.model.choice import Choice
from rltui.model.expression import ExpressionError, in_order, is_expression
from rltui.model.run import Checkpoint, Doubt
from rltui.runs.snapshot import Options


def with_expressions(run: Run, options: Options) -> Run:
    """The same object where none is asked for."""
    logged = run.metrics
    if run.overrides.metrics:
        run = _with_named(run)
    said = [(run.overrides.headline, f"{run.overrides.source('headline')} says")]
    said += [(text, "`headline` in your settings names it") for text in options.headlines]
    for text, reason in said:
        if not text:
            continue
        if any(matching([text], logged)):  # it is the headline already
            break
        having = with_metrics(run, text)
        if name := next(matching([text], having.derived), None):
            return _with_headline(having, Choice(name, reason, "user"), options)
    return run


def _with_named(run: Run) -> Run:
    """A logged metric keeps its name. An expression that needs what the run lacks is left out without a word."""
    named = {name: text for name, text in run.overrides.metrics.items() if name not in run.metrics}
    order, faults = in_order(named)
    for name in order:
        try:
            run = with_named(run, name, named[name])
        except UnknownError:
            continue
        except ExpressionError as error:
            faults[name] = str(error)
    warnings = [printable(f"the expression {name} is left out: {fault}") for name, fault in faults.items()]
    return replace(run, warnings=(*run.warnings, *warnings))


def _with_headline(run: Run, headline: Choice[str | None], options: Options) -> Run:
    name, chosen, checkpoints = headline.value or "", run.interpretation, run.checkpoints
    lower = _direction(run, name, options)
    doubts = [doubt for doubt in chosen.doubts if doubt.about != "headline"]
    if lower.basis == "guess":
        doubts.append(Doubt("headline", f"nothing tells which way {name} is better", "--better higher|lower"))
    else:
        run = replace(run, derived={**run.derived, name: (run.derived[name][0], -1 if lower.value else 1)})
    if (unit := run.metrics[name].unit) != chosen.unit.value:
        chosen = replace(chosen, unit=Choice(unit, "the headline's metrics count them", "stated"))
        checkpoints = Checkpoint.ordered(Checkpoint(one.path, None) for one in checkpoints)
    chosen = replace(chosen, headline=headline, lower_is_better=lower, doubts=tuple(doubts))
    return replace(run, interpretation=chosen, checkpoints=checkpoints)


def _direction(run: Run, name: str, options: Options) -> Choice[bool]:
    said = run.overrides
    if said.lower_is_better is not None and any(matching([said.headline or name], [name])):
        return Choice(said.lower_is_better, f"{said.source('lower_is_better')} says", "user")
    for glob, lower in options.lower_is_better.items():
        if any(matching([glob], [name])):
            return Choice(lower, "`lower_is_better` in your settings says so", "user")
    if sign := run.derived[name][1]:
        return Choice(sign < 0, "it follows from the metrics in the expression", "inferred")
    return Choice(False, "it does not follow from the expression", "guess")


def unmet(runs: Iterable[Run]) -> Iterator[str]:
    """The corrections that name what none of their runs has."""
    lacking: dict[tuple[str, str, str], list[Run]] = {}
    met = set()
    for run in (run for run in runs if run.overrides.headline or run.overrides.step):
        said, chosen = run.overrides, run.interpretation
        for name, wanted, choice in (("headline", said.headline, chosen.headline), ("step", said.step, chosen.unit)):
            if wanted and run.metrics:
                which = said.source(name), name, wanted
                lacking.setdefault(which, []).append(run)
                if run.loading or which[0] in choice.reason:
                    met.add(which)
    for (source, name, wanted), own in lacking.items():
        if (source, name, wanted) not in met:
            why = f": {mistake(own, wanted)}" if name == "headline" and is_expression(wanted) else ""
            yield f"{source} names the {name} {wanted!r}, which none of its runs here has{why}"

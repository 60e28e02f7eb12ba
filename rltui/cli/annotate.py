"""`rltui annotate`: tags, a note, a title, hiding and joining for each run, and corrections for a path."""

from __future__ import annotations

import argparse
import difflib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from rltui import userdata
from rltui.analysis.compare.differences import differences
from rltui.analysis.expressions import direction, mistake, refusal
from rltui.cli.common import Failure, checking, load_runs, note, print_table, read, runs_in
from rltui.formats.grammars.templates import fields_in, parse_template
from rltui.formats.headline import matching
from rltui.model import Overrides, Run
from rltui.model.expression import is_expression
from rltui.runs.trainings import resumes
from rltui.runs.trainings.resumes import has_restart
from rltui.userdata import checked_text, corrections, split_tags
from rltui.userdata.project_file import checked

_CORRECTIONS = ("headline", "better", "step", "lines", "kind", "seeds")
_OFFERED = 6  # names, in place of one that no run has


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--tag", action="append", default=[], metavar="T", help="add a tag, or several with commas between them")
    add("--untag", action="append", default=[], metavar="T", help="remove a tag")
    add("--note", metavar="TEXT", help="set the note; an empty one removes it")
    add("--title", metavar="TEXT", help="set the title; an empty one removes it")
    hiding = parser.add_mutually_exclusive_group()
    hiding.add_argument("--hide", action="store_const", const=True, help="leave the runs out of lists and rankings")
    hiding.add_argument("--unhide", dest="hide", action="store_const", const=False, help="show them again")
    joining = parser.add_mutually_exclusive_group()
    joining.add_argument("--join", action="store_true", help="take the runs as pieces of one training")
    joining.add_argument(
        "--split", action="store_true", help="cut each run at its restarts and joins, into runs of their own"
    )
    add = parser.add_argument_group("corrections", "They hold for the runs under PATH, also later ones.").add_argument
    add("--headline", metavar="NAME", help="the metric, glob of metrics or expression by which the runs are judged")
    add("--better", choices=("higher", "lower"), help="which way the headline is better")
    add("--step", metavar="NAME", help="the name in the logs that counts the steps")
    add(
        "--line",
        action="append",
        dest="lines",
        metavar="TEMPLATE",
        help="read console lines with this text, in which {name} reads a number and {} skips one; may be repeated",
    )
    add("--kind", choices=("training", "evaluation"), help="say what the runs are")
    add("--seeds", action="store_const", const=True, help="pool the runs as seeds of one setting")
    add("--reset", action="store_true", help="remove the corrections there")
    parser.set_defaults(hidden=True)
    parser.epilog = "With no change given, it lists annotations and corrections. No run's folder is written to."


def run(args: argparse.Namespace) -> int:
    with checking():
        add, remove = split_tags(",".join(args.tag)), split_tags(",".join(args.untag))
        texts = {name: getattr(args, name) for name in ("note", "title")}
        values: dict[str, object] = {name: checked_text(name, text) for name, text in texts.items() if text is not None}
        said = dict(checked(key, value) for key in _CORRECTIONS if (value := getattr(args, key)) is not None)
    if (args.tag and not add) or (args.untag and not remove):
        raise Failure("a tag cannot be empty")
    if both := sorted(set(add) & set(remove)):
        raise Failure(f"{both[0]} is given to both --tag and --untag")
    if args.hide is not None:
        values["hidden"] = args.hide
    annotating = bool(add or remove or values or args.join or args.split)
    if not (annotating or said or args.reset):
        return _list(args)
    if not (args.paths_given or args.filter):
        raise Failure("name the runs with a PATH or --filter; `.` means all under this folder")
    if args.reset and not args.filter:  # first, since a wrong correction may be why no run is found
        _reset(args)
        if not (annotating or said):
            return 0
    # With a filter it holds only for the runs that match now.
    filtered = args.filter and (said or args.reset)
    scope = corrections.only(load_runs(args)) if filtered else corrections.under(args.paths)
    # With the correction in force, since it may be what makes a file a run.
    trial = Overrides(**{name: value for name, value in said.items() if name in ("headline", "step", "lines")})
    if said.keys() & {"headline", "kind"} and all(map(os.path.isfile, args.paths)):
        trial = replace(trial, is_log=True)
    snapshot = read(args, options=replace(args.settings.reading(args.total), trial=trial))
    if trial.headline and not any(one.metrics for one in snapshot.runs) and (refused := refusal((), trial.headline)):
        raise Failure(f"--headline: {refused}")
    if not (snapshot.runs or annotating or snapshot.problems):
        for verdict in snapshot.verdicts:
            if (trial.step or trial.lines) and verdict.path in args.paths and verdict.reason != "empty":
                raise Failure(f"{verdict.path} is no run with that correction either, so nothing was changed", 1)
        _correct(scope, said, [], args)
        note(f"no run is in {', '.join(args.paths)} yet; the correction holds for those that appear")
        return 0
    runs = runs_in(snapshot, args)
    _check_names(runs, trial)
    if args.join and len(runs) == 1 and not (runs[0].pieces or runs[0].mixed or resumes.decision(runs[0])):
        raise Failure(f"--join needs two runs or more, and found only {runs[0].name}")
    for one in runs:
        note(*(f"{one.name}: {problem}" for problem in one.record.problems))
        with _storing(f"{one.name}: "):
            if add or remove:
                userdata.retag(one, add, remove)
            if values:
                userdata.remember(one, **values)
            if args.split:
                resumes.split(one)
    _correct(scope, said, runs, args)
    if trial.headline and not args.better and any(one.primary and not direction(one, one.primary) for one in runs):
        note("nothing tells which way it is better, so the runs get no verdict or rank until --better says so")
    if args.join:
        with _storing():
            resumes.join(runs)
    named = _named([one.name for one in runs])
    if args.split and not any(map(has_restart, runs)):
        note(f"found no restart to split {named} at; later ones will be split, and nothing joined unasked")
        return 0
    note(f"{'joined' if args.join else 'split' if args.split else 'annotated'} {named}")
    return 0


@contextmanager
def _storing(about: str = "") -> Iterator[None]:
    try:
        yield
    except userdata.RecordError as error:
        raise Failure(f"{about}{error}", 1) from None


@_storing()
def _reset(args: argparse.Namespace) -> None:
    scope, known = corrections.under(args.paths), corrections.Corrections()
    known.refresh()
    if not known.any_in(scope):
        note(f"no correction was made in {', '.join(args.paths)}")
    else:
        corrections.correct(scope, None)
        note(f"removed the corrections in {', '.join(args.paths)}")
    for place in known.above(scope):
        note(f"those for all of {place} still hold")


def _list(args: argparse.Namespace) -> int:
    """The user's corrections also where they leave no run; the project's for each run that they hold for."""
    snapshot, own = read(args), corrections.listed(corrections.under(args.paths))
    runs = runs_in(snapshot, args) if snapshot.runs or not own else []
    if runs:
        notes = ((one.name, one.title or "", ", ".join(one.tags), "yes" * one.hidden, one.note or "") for one in runs)
        print_table(("RUN", "TITLE", "TAGS", "HIDDEN", "NOTE"), notes)
    rows = [(*_shown(one.name, one.value), one.place + " alone" * one.alone, "you") for one in own]
    held: dict[tuple[str, str, str], list[str]] = {}
    for one in runs:
        for name, said in one.overrides.said.items():
            for value in corrections.each_of(name, said):
                source = corrections.source_of(one.overrides, name, value)
                if not source.startswith(corrections.YOURS):
                    held.setdefault((*_shown(name, value), source), []).append(one.name)
    rows += [(key, value, _named(names), source) for (key, value, source), names in held.items()]
    if rows:
        if runs:
            print()
        print_table(("CORRECTION", "VALUE", "FOR", "FROM"), rows)
    return 0


def _shown(name: str, value: object) -> tuple[str, str]:
    key, value = corrections.as_written(name, value)
    return key, value if isinstance(value, str) else json.dumps(value).removesuffix(".0")


def _named(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{len(names)} runs"


def _check_names(runs: Sequence[Run], trial: Overrides) -> None:
    """A slip must not replace a correction that was right. Runs with no point yet cannot show one."""
    if not (runs := [one for one in runs if one.metrics]):
        return
    metrics = list(dict.fromkeys(name for one in runs for name in one.metrics))
    if trial.headline and not any(matching([trial.headline], metrics)):
        if is_expression(trial.headline):
            raise Failure(f"--headline: {mistake(runs, trial.headline)}")
        raise _unknown(f"--headline: no run has a metric {trial.headline!r}", trial.headline, metrics)
    stepped = any(one.interpretation.unit.basis == "user" for one in runs)
    if trial.step and not stepped:
        raise _unknown(f"--step: no run can be counted by {trial.step!r}", trial.step, metrics)
    for template in trial.lines:
        if any(any(fields_in(line, [template])) for one in runs for line in one.log):
            continue
        if set(parse_template(template).names).isdisjoint(metrics):
            raise Failure(f"--line: {template!r} reads nothing from any run's lines, so nothing was changed", 1)
        note(f"{template!r} fits none of the last lines of any run")


def _unknown(fault: str, name: str, metrics: Sequence[str]) -> Failure:
    closest = difflib.get_close_matches(name, metrics, n=_OFFERED, cutoff=0)
    return Failure(f"{fault}, so nothing was changed; the closest names are {', '.join(closest)}", 1)


@_storing()
def _correct(scope: corrections.Scope, said: dict[str, Any], runs: Sequence[Run], args: argparse.Namespace) -> None:
    if args.reset and args.filter:
        corrections.correct(scope, None)
    if said:
        corrections.correct(scope, said | ({"seeds": corrections.pool_name(scope)} if args.seeds else {}))
    if args.seeds and (keys := [one.key for one in differences(runs) if not one.noise]):
        note(f"these runs are pooled although they differ in {', '.join(keys[:3])}; --reset takes that back")

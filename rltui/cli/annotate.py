"""`rltui annotate`: tags, a note, a title, hiding and joining for each run, and corrections for a path."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from rltui import userdata
from rltui.analysis.compare.differences import differences
from rltui.cli.common import Failure, checking, load_runs, note, print_table
from rltui.model import Run
from rltui.runs import resumes
from rltui.runs.restarts import has_restart
from rltui.userdata import corrections
from rltui.userdata.changes import checked_text, split_tags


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
    add("--seeds", action="store_true", help="pool the runs as seeds of one setting, and those that appear there later")
    add("--kind", choices=("training", "evaluation"), help="say what the runs are, and those that appear there later")
    add("--reset", action="store_true", help="remove the corrections there: what --seeds and --kind have said")
    parser.set_defaults(hidden=True)
    parser.epilog = "With no change given, it lists the runs' annotations. Nothing is written into a run's folder."


def run(args: argparse.Namespace) -> int:
    with checking():
        add, remove = split_tags(",".join(args.tag)), split_tags(",".join(args.untag))
        texts = {name: getattr(args, name) for name in ("note", "title")}
        values: dict[str, object] = {name: checked_text(name, text) for name, text in texts.items() if text is not None}
    if (args.tag and not add) or (args.untag and not remove):
        raise Failure("a tag cannot be empty")
    if both := sorted(set(add) & set(remove)):
        raise Failure(f"{both[0]} is given to both --tag and --untag")
    if args.hide is not None:
        values["hidden"] = args.hide
    correcting = bool(args.seeds or args.kind or args.reset)
    changing = correcting or bool(add or remove or values or args.join or args.split)
    if changing and not (args.paths_given or args.filter):
        raise Failure("name the runs with a PATH or --filter; `.` means all under this folder")
    if args.reset and not args.filter:  # first, since a wrong correction may be why no run is found
        _reset(args)
        if not (add or remove or values or args.join or args.split or args.seeds or args.kind):
            return 0
    runs = load_runs(args)
    if not changing:
        rows = ((one.name, one.title or "", ", ".join(one.tags), "yes" * one.hidden, one.note or "") for one in runs)
        print_table(("RUN", "TITLE", "TAGS", "HIDDEN", "NOTE"), rows)
        return 0
    if args.join and len(runs) == 1 and not (runs[0].pieces or runs[0].mixed or resumes.decision(runs[0])):
        raise Failure(f"--join needs two runs or more, and found only {runs[0].name}")
    for one in runs:
        for problem in one.record.problems:
            note(f"{one.name}: {problem}")
        try:
            if add or remove:
                userdata.retag(one, add, remove)
            if values:
                userdata.remember(one, **values)
            if args.split:
                resumes.split(one)
        except userdata.RecordError as error:
            raise Failure(f"{one.name}: {error}", 1) from None
    if correcting:
        _correct(runs, args)
    if args.join:
        try:
            resumes.join(runs)
        except userdata.RecordError as error:
            raise Failure(str(error), 1) from None
    named = runs[0].name if len(runs) == 1 else f"{len(runs)} runs"
    if args.split and not any(map(has_restart, runs)):
        note(f"found no restart to split {named} at; later ones will be split, and nothing joined unasked")
        return 0
    note(f"{'joined' if args.join else 'split' if args.split else 'annotated'} {named}")
    return 0


def _reset(args: argparse.Namespace) -> None:
    scope, known = corrections.under(args.paths), corrections.Corrections()
    known.refresh()
    if not known.any_in(scope):
        note(f"no correction was made in {', '.join(args.paths)}")
    else:
        _store(scope, None)
        note(f"removed the corrections in {', '.join(args.paths)}")
    for place in known.above(scope):
        note(f"those for all of {place} still hold")


def _correct(runs: Sequence[Run], args: argparse.Namespace) -> None:
    """With a filter they hold only for the runs that match now."""
    scope = corrections.only(runs) if args.filter else corrections.under(args.paths)
    if args.reset and args.filter:
        _store(scope, None)
    said = {"kind": args.kind, "seeds": corrections.pool_name(scope) if args.seeds else None}
    if values := {name: value for name, value in said.items() if value is not None}:
        _store(scope, values)
    if args.seeds and (keys := [one.key for one in differences(runs) if not one.noise]):
        note(f"these runs are pooled although they differ in {', '.join(keys[:3])}; --reset takes that back")


def _store(scope: corrections.Scope, values: dict[str, object] | None) -> None:
    try:
        corrections.correct(scope, values)
    except userdata.RecordError as error:
        raise Failure(str(error), 1) from None

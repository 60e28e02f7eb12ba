"""`rltui annotate`: tags, a note, a title, hiding and joining, kept in each run's record."""

from __future__ import annotations

import argparse

from rltui import userdata
from rltui.cli.common import Failure, checking, load_runs, note, print_table
from rltui.runs import resumes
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
    joining.add_argument("--split", action="store_true", help="show each piece of a joined run as a run of its own")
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
    changing = bool(add or remove or values or args.join or args.split)
    if changing and not (args.paths_given or args.filter):
        raise Failure("name the runs with a PATH or --filter; `.` means all under this folder")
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
    if args.join:
        try:
            resumes.join(runs)
        except userdata.RecordError as error:
            raise Failure(str(error), 1) from None
    named = runs[0].name if len(runs) == 1 else f"{len(runs)} runs"
    note(f"{'joined' if args.join else 'split' if args.split else 'annotated'} {named}")
    return 0

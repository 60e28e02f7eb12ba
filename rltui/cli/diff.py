"""`rltui diff`: the config keys that differ."""

from __future__ import annotations

import argparse

from rltui.analysis.compare.differences import differences, sameness
from rltui.analysis.compare.effects import Effects, effects
from rltui.cli.common import (
    Failure,
    add_options,
    load_runs,
    note,
    note_readings,
    present_state,
    print_json,
    print_table,
)
from rltui.cli.compare import tasks_of
from rltui.present.comparisons import difference_table, effect_records, effect_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="also list per-run values such as paths and timestamps")
    parser.add_argument("--json", action="store_true", help="print JSON, with every key that differs")
    parser.add_argument("--effects", action="store_true", help="only what mattered: the mean final score at each value")
    add_options(parser, "--task")


def run(args: argparse.Namespace) -> int:
    every = load_runs(args)
    note_readings(every)
    found = differences(every)
    runs = [one for one in every if one.config or one.command or any(one.name in d.values for d in found)]
    if len(every) < 2 and not args.json:
        raise Failure(f"diff needs two runs or more, and found only {every[0].name}")
    if bare := [one.name for one in every if not (one.config or one.command)]:
        note(f"no config in {', '.join(bare[:3])}" + (f" and {len(bare) - 3} more" if bare[3:] else ""))
    tasks = tasks_of(every, args)
    if args.effects:
        _print_effects(effects(every, present_state(), tasks), args.json)
        return 0
    if args.json:
        print_json({one.key: dict(one.values) for one in found})
        return 0
    shown = [one for one in found if args.all or one.noise in (None, "seed")]
    if shown:
        if (mattered := effects(every, present_state(), tasks)).found:
            _print_effects(mattered, as_json=False)
            print()
        print_table(*difference_table(runs, shown))
    else:
        note(sameness(every))
    if hidden := [one.key for one in found[len(shown) :]]:
        more = ", ..." if hidden[3:] else ""
        note(f"per-run values also differ ({', '.join(hidden[:3])}{more}); --all lists them")
    return 0


def _print_effects(mattered: Effects, as_json: bool) -> None:
    if as_json:
        print_json(effect_records(mattered))
    elif mattered.found:
        print_table(*effect_table(mattered))
    note(mattered.method if mattered.found else "no setting that varies has a value that several scored runs share")

"""`rltui diff`: the config keys that differ, or the lines of code."""

from __future__ import annotations

import argparse
import os

from rltui.analysis.compare.code import CODE, code_doubt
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
from rltui.model import Run
from rltui.present.code import code_diff, not_compared
from rltui.present.comparisons import difference_table, effect_records, effect_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="also list per-run values such as paths and timestamps")
    parser.add_argument("--json", action="store_true", help="print JSON, with every key that differs")
    parser.add_argument("--effects", action="store_true", help="only what mattered: the mean final score at each value")
    parser.add_argument("--code", action="store_true", help="a unified diff of the code of two runs")
    add_options(parser, "--task")


def run(args: argparse.Namespace) -> int:
    if args.code and (args.json or args.effects):
        raise Failure("--code goes with neither --json nor --effects")
    every = load_runs(args)
    if args.code:
        return _print_code(every, args.paths)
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
        if any(one.key.startswith(CODE) for one in shown):
            note("their own code differs; `rltui diff --code A B` shows the lines")
        elif doubt := code_doubt(every):
            note(doubt)
    else:
        note(sameness(every))
    if hidden := [one.key for one in found[len(shown) :]]:
        more = ", ..." if hidden[3:] else ""
        note(f"per-run values also differ ({', '.join(hidden[:3])}{more}); --all lists them")
    return 0


def _print_code(runs: list[Run], paths: list[str]) -> int:
    if len(runs) != 2:
        raise Failure(f"--code needs two runs, and found {len(runs)}")
    if unknown := [run.name for run in runs if not run.code]:
        raise Failure(f"the code of {' and '.join(unknown)} is unknown: no process was seen, and no tracker kept it", 1)
    first = paths[0] if "://" in paths[0] else os.path.abspath(paths[0])
    old, new = sorted(runs, key=lambda run: -len(os.path.commonpath([f"/{run.key}", f"/{first}"])))
    if lines := code_diff(old, new):
        print("\n".join(lines))
    else:
        note("what is known of their code is the same")
    note(*not_compared(old, new))
    return 0


def _print_effects(mattered: Effects, as_json: bool) -> None:
    if as_json:
        print_json(effect_records(mattered))
    elif mattered.found:
        print_table(*effect_table(mattered))
    note(mattered.method if mattered.found else "no setting that varies has a value that several scored runs share")

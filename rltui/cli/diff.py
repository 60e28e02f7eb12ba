"""`rltui diff`: the config keys that differ."""

from __future__ import annotations

import argparse

from rltui.analysis.compare.differences import Difference, differences, short_keys
from rltui.analysis.compare.effects import NOT_SET, Effects, effects
from rltui.analysis.compare.names import titled
from rltui.analysis.wording import config_text, number
from rltui.cli.across import tasks_of
from rltui.cli.common import Failure, add_task, load_runs, note, print_json, print_table
from rltui.model import Run, printable

# With more runs than fit across a terminal, and fewer keys than runs, each run gets a row.
SIDE_BY_SIDE = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="also list per-run values such as paths and timestamps")
    parser.add_argument("--json", action="store_true", help="print JSON, with every key that differs")
    parser.add_argument("--effects", action="store_true", help="only what mattered: the mean final score at each value")
    add_task(parser)


def run(args: argparse.Namespace) -> int:
    every = load_runs(args)
    found = differences(every)
    runs = [one for one in every if one.config or one.command or any(one.name in d.values for d in found)]
    if len(every) < 2 and not args.json:
        raise Failure(f"diff needs two runs or more, and found only {printable(every[0].name)}")
    if bare := [one.name for one in every if not (one.config or one.command)]:
        note(printable(f"no config in {', '.join(bare[:3])}" + (f" and {len(bare) - 3} more" if bare[3:] else "")))
    tasks = tasks_of(every, args)
    if args.effects:
        _print_effects(effects(every, tasks), args.json)
        return 0
    if args.json:
        print_json({one.key: dict(one.values) for one in found})
        return 0
    shown = [one for one in found if args.all or one.noise in (None, "seed")]
    if shown:
        if (mattered := effects(every, tasks)).found:
            _print_effects(mattered, as_json=False)
            print()
        print_table(*_table(runs, shown))
    elif len(runs) > 1:
        note("the settings are the same")
    if hidden := [one.key for one in found[len(shown) :]]:
        note(
            printable(
                f"per-run values also differ ({', '.join(hidden[:3])}{', ...' * bool(hidden[3:])}); --all lists them"
            )
        )
    return 0


def _print_effects(mattered: Effects, as_json: bool) -> None:
    if as_json:
        print_json(
            [
                {
                    "key": one.key,
                    "spread": one.spread,
                    "values": [{"value": level.label, "n": level.n, "mean": level.mean} for level in one.levels],
                    "alongside": one.alongside,
                }
                for one in mattered.found
            ]
        )
    elif mattered.found:
        rows = [
            [
                *(("", "") if at else (", ".join([one.key, *one.alongside]), number(one.spread))),
                *(level.label, number(level.mean) + " *" * (level is one.best), str(level.n)),
            ]
            for one in mattered.found
            for at, level in enumerate(one.levels)
        ]
        print_table(["what mattered", "spread", "value", "mean", "runs"], rows)
    note(mattered.method if mattered.found else "no setting that varies has a value that several scored runs share")


def _cell(difference: Difference, name: str) -> str:
    if name in difference.values:
        return config_text(difference.values[name])
    return "(unknown)" if name in difference.unknown else NOT_SET


def _table(runs: list[Run], found: list[Difference]) -> tuple[list[str], list[list[str]]]:
    names = list(map(printable, titled(runs).values()))
    cells = [[_cell(one, run.name) for run in runs] for one in found]
    if len(runs) <= max(SIDE_BY_SIDE, len(found)):
        return ["key", *names], [[printable(one.key), *row] for one, row in zip(found, cells, strict=True)]
    keys = short_keys([one.key for one in found])
    return ["run", *map(printable, keys.values())], [list(row) for row in zip(names, *cells, strict=True)]

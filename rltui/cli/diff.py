"""`rltui diff`: the config keys that differ."""

from __future__ import annotations

import argparse

from rltui.analysis.differences import Difference, differences, short_keys
from rltui.analysis.wording import config_text
from rltui.cli.common import Failure, load_runs, note, print_json, print_table
from rltui.model import Run, printable

# With more runs than fit across a terminal, and fewer keys than runs, each run gets a row.
SIDE_BY_SIDE = 4
ABSENT = "(not set)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="also list per-run values such as paths and timestamps")
    parser.add_argument("--json", action="store_true", help="print JSON, with every key that differs")


def run(args: argparse.Namespace) -> int:
    every = load_runs(args)
    runs = [one for one in every if one.config]
    if len(every) < 2 and not args.json:
        raise Failure(f"diff needs two runs or more, and found only {printable(every[0].name)}")
    if bare := [one.name for one in every if not one.config]:
        note(printable(f"no config in {', '.join(bare[:3])}" + (f" and {len(bare) - 3} more" if bare[3:] else "")))
    found = differences(runs)
    if args.json:
        print_json({one.key: dict(one.values) for one in found})
        return 0
    shown = [one for one in found if args.all or one.noise in (None, "seed")]
    if shown:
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


def _table(runs: list[Run], found: list[Difference]) -> tuple[list[str], list[list[str]]]:
    names = [printable(one.name) for one in runs]
    cells = [[config_text(one.values[r.name]) if r.name in one.values else ABSENT for r in runs] for one in found]
    if len(runs) <= max(SIDE_BY_SIDE, len(found)):
        return ["key", *names], [[printable(one.key), *row] for one, row in zip(found, cells, strict=True)]
    keys = short_keys([one.key for one in found])
    return ["run", *map(printable, keys.values())], [list(row) for row in zip(names, *cells, strict=True)]

"""The tables of `diff`."""

from __future__ import annotations

from typing import Any

from rltui.analysis.compare.differences import Difference, short_keys
from rltui.analysis.compare.effects import NOT_SET, Effects
from rltui.analysis.compare.names import titled
from rltui.analysis.wording import config_text, number
from rltui.model import Run, printable
from rltui.present.listing import Table

# With more runs than fit across a terminal, and fewer keys than runs, each run gets a row.
SIDE_BY_SIDE = 4


def effect_records(mattered: Effects) -> list[dict[str, Any]]:
    return [
        {
            "key": one.key,
            "spread": one.spread,
            "values": [
                {"value": level.label, "n": level.n, "mean": level.mean, "diverged": level.diverged}
                for level in one.levels
            ],
            "alongside": one.alongside,
            "best": one.best and one.best.label,
            "confounded_with": one.confounded_with,
        }
        for one in mattered.found
    ]


def effect_table(mattered: Effects) -> Table:
    rows = []
    for one in mattered.found:
        about = [", ".join([one.key, *one.alongside]), number(one.spread)]
        doubt = one.doubt
        for level in one.levels:
            mark = " *" if level is one.best else ""
            rows.append([*about, level.label, number(level.mean) + mark, level.runs, doubt])
            about, doubt = ["", ""], ""
    header = ["what mattered", "spread", "value", "mean", "runs", "notes"]
    columns = len(header) if any(one.doubt for one in mattered.found) else -1
    return header[:columns], [row[:columns] for row in rows]


def _cell(difference: Difference, name: str) -> str:
    if name in difference.values:
        return config_text(difference.values[name])
    return "(unknown)" if name in difference.unknown else NOT_SET


def difference_table(runs: list[Run], found: list[Difference]) -> Table:
    names = list(map(printable, titled(runs).values()))
    cells = [[_cell(one, run.name) for run in runs] for one in found]
    if len(runs) <= max(SIDE_BY_SIDE, len(found)):
        return ["key", *names], [[printable(one.key), *row] for one, row in zip(found, cells, strict=True)]
    keys = short_keys([one.key for one in found])
    return ["run", *map(printable, keys.values())], [list(row) for row in zip(names, *cells, strict=True)]

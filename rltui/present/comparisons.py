"""The tables of `diff` and `compare`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rltui.analysis.compare.differences import Difference, short_keys
from rltui.analysis.compare.effects import NOT_SET, Effects
from rltui.analysis.compare.names import titled
from rltui.analysis.compare.ranking import Ranking
from rltui.analysis.compare.statistics import INTERVAL_NAMES
from rltui.analysis.wording import config_text, number
from rltui.model import Run, printable
from rltui.present.listing import Table
from rltui.present.typesetting import Datum, Sheet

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


def ranking_method(ranking: Ranking, statistic: str) -> str:
    rivals = ranking.rivals
    if not rivals.places:
        return f"Not ranked: {rivals.title}."
    order = f"{'lowest' if rivals.lower_is_better else 'highest'} {'IQM' if statistic == 'iqm' else 'mean'} first"
    task = f" on {rivals.task}" if rivals.task else ""
    objective = f" ({rivals.objective})" if rivals.objective else ""
    return printable(f"Final {rivals.metric}{objective}{task} (last tenth of the {rivals.unit}), {order}.")


def ranking_notes(found: Sequence[Ranking]) -> list[str]:
    """Where there are several rankings, each note names its own."""
    return [f"{one.rivals.title}: {note}" if found[1:] else note for one in found for note in one.notes]


def ranking_sheet(ranking: Ranking, statistic: str) -> Sheet:
    standings = ranking.standings
    columns = {
        "#": [str(one.rank or "-") for one in standings],
        "group": [printable(one.group.name) for one in standings],
        "n": [str(one.n) for one in standings],
        "mean": [number(one.mean) for one in standings],
        "IQM": [number(one.iqm) for one in standings],
        INTERVAL_NAMES[statistic]: [
            "-" if one.low is None else f"{number(one.low)} to {number(one.high)}" for one in standings
        ],
        "notes": [", ".join(one.notes) for one in standings],
    }
    if not any(columns["notes"]):
        del columns["notes"]
    words = [at for at, name in enumerate(columns) if name in ("group", "notes")]
    return Sheet(list(columns), [list(map(Datum, row)) for row in zip(*columns.values(), strict=True)], words=words)

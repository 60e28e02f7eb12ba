"""The tables of `diff` and `compare`."""

from __future__ import annotations

from typing import Any

from rltui.analysis.compare.differences import Difference, short_keys
from rltui.analysis.compare.effects import NOT_SET, Effects
from rltui.analysis.compare.names import titled
from rltui.analysis.compare.ranking import Ranking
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
            "values": [{"value": level.label, "n": level.n, "mean": level.mean} for level in one.levels],
            "alongside": one.alongside,
        }
        for one in mattered.found
    ]


def effect_table(mattered: Effects) -> Table:
    rows = []
    for one in mattered.found:
        about = [", ".join([one.key, *one.alongside]), number(one.spread)]
        for level in one.levels:
            mark = " *" if level is one.best else ""
            rows.append([*about, level.label, number(level.mean) + mark, str(level.n)])
            about = ["", ""]
    return ["what mattered", "spread", "value", "mean", "runs"], rows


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
    metrics = {one.metric for one in ranking.standings if one.n}
    subject = printable(str(*metrics)) if len(metrics) == 1 else "headline"
    order = "lowest" if ranking.lower_is_better else "highest"
    return f"Final {subject} (last tenth of the steps), {order} {'IQM' if statistic == 'iqm' else 'mean'} first."


def ranking_sheet(ranking: Ranking, statistic: str) -> Sheet:
    standings = ranking.standings
    columns = {
        "#": [str(place) if one.n else "-" for place, one in enumerate(standings, 1)],
        "group": [printable(one.group.name) for one in standings],
        "metric": [printable(one.metric or "-") for one in standings],
        "n": [str(one.n) for one in standings],
        "mean": [number(one.mean) for one in standings],
        "IQM": [number(one.iqm) for one in standings],
        "95% interval of IQM" if statistic == "iqm" else "95% interval": [
            "-" if one.low is None else f"{number(one.low)} to {number(one.high)}" for one in standings
        ],
        "notes": [", ".join(one.notes) for one in standings],
    }
    if len({one.metric for one in standings if one.n}) <= 1:
        del columns["metric"]
    if not any(columns["notes"]):
        del columns["notes"]
    words = [at for at, name in enumerate(columns) if name in ("group", "metric", "notes")]
    return Sheet(list(columns), [list(map(Datum, row)) for row in zip(*columns.values(), strict=True)], words=words)

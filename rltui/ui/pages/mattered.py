"""Which settings mattered: in brief under the table of differences, and in full."""

from __future__ import annotations

from rltui.analysis.compare.differences import short_keys
from rltui.analysis.compare.effects import Effect, Effects
from rltui.analysis.wording import number
from rltui.ui.rows import Row, fit, join, plain, rule, shorten, span, table


def _title(one: Effect) -> str:
    return ", ".join(short_keys([one.key, *one.alongside]).values())


def mattered_rows(effects: Effects, width: int, most: int, key: str) -> list[Row]:
    """A rule, and a row for each of the first settings with as many of its values as fit whole."""
    shown = effects.found[: max(most - 1, 0)]
    if not shown:
        return []
    titles = [shorten(_title(one), width // 4) for one in shown]
    wide = max(map(len, titles))
    score = "normalised score" if effects.normalised else "final"
    hidden = len(effects.found) - len(shown)
    more = [(key, "accent bold"), (f" {hidden} more" if hidden else " in full", "muted")]
    rows = [rule(width, [("What mattered", "bold"), (f" · mean {score} (runs)", "muted")], more)]
    for title, one in zip(titles, shown, strict=True):
        parts: list[Row] = [
            [
                (f"{shorten(level.label, width // 4)}: ", "string"),
                (number(level.mean), "good bold" if level is one.best else ""),
                (f" ({level.runs})", "muted"),
            ]
            for level in one.levels
        ]
        if one.doubt:
            parts.insert(0, [("confounded", "warning")])
        values = join(parts, width=width - wide - 5)
        rest = [(" …", "muted")] if plain(values) != plain(join(parts)) else []
        rows.append([(" ", ""), *fit([span(title, "bold")], wide + 2), *values, *rest])
    return rows


def mattered_text(effects: Effects) -> str:
    blocks = [effects.method]
    for one in effects.found:
        cells = [
            [
                span(level.label),
                (number(level.mean), ""),
                (f"({level.runs})", ""),
                ("best" if level is one.best else "", ""),
            ]
            for level in one.levels
        ]
        head = ", ".join([one.key, *one.alongside]) + f": spread {number(one.spread)}"
        if one.doubt:
            head += f"; {one.doubt}, so no value is named best"
        blocks.append("\n".join([span(head)[0], *(plain(row).rstrip() for row in table(cells, (1, 2)))]))
    return "\n\n".join(blocks)

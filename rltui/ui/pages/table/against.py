"""How a run in the table differs from the baseline, in its scores and its settings."""

from __future__ import annotations

import math

from rltui.analysis.compare.differences import differences, short_keys
from rltui.analysis.compare.rivals import SHORT, find_rivals
from rltui.analysis.metrics import scores
from rltui.analysis.wording import number
from rltui.model import Run
from rltui.ui.looks import value_span
from rltui.ui.parts.baseline import baseline_of
from rltui.ui.parts.context import Context
from rltui.ui.rows import Row, Span, join, span, width_of
from rltui.vocabulary.config_keys import setting

_MORE = len(" · 99 more")


def _gains(context: Context, run: Run, baseline: Run) -> dict[str, Span]:
    """By score; none unless the two are rivals. Where one is much the shorter, they are neither good nor bad."""
    tasks = context.run_list.tasks
    found, *others = find_rivals([baseline, run], context.run_list.states.__getitem__, tasks)
    own, base = scores(run), scores(baseline)
    if others or {*found.unranked.values()} - {SHORT} or tasks.of.get(run.name) != tasks.of.get(baseline.name):
        return {}
    gains = {}
    for name in ("final", "best"):
        if own and base and math.isfinite(gain := getattr(own, name) - getattr(base, name)):
            role = "muted" if found.unranked or not gain else "good" if (gain < 0) == found.lower_is_better else "bad"
            gains[name] = ("+" if gain > 0 else "") + number(gain), role
    return gains


def gain_cell(context: Context, run: Run) -> Span:
    baseline = baseline_of(context)
    if baseline is run:
        return "baseline", "accent bold"
    return _gains(context, run, baseline).get("final", ("", "")) if baseline else ("", "")


def differs(run: Run, baseline: Run, key: str) -> bool:
    """Only where both have logged the key."""
    both = key in run.config and key in baseline.config
    return both and setting(key, run.config[key]) != setting(key, baseline.config[key])


def against_line(context: Context, run: Run, width: int) -> Row:
    """As in "vs ppo/seed1 · final +12 · lr 0.001→0.01 · best +3"."""
    baseline = baseline_of(context)
    if baseline is None or baseline is run:
        return [("the baseline", "accent")] if baseline else []

    def settings() -> list[Row]:
        found = sorted(differences([baseline, run]), key=lambda one: one.noise is not None)
        keys = [one.key for one in found if one.noise in (None, "seed") and differs(run, baseline, one.key)]
        return [
            [span(f"{short} ", "muted"), value_span(baseline.config[key]), ("→", "muted"), value_span(run.config[key])]
            for key, short in short_keys(keys).items()
        ]

    name = context.run_list.short_names(width // 4)[baseline.name]
    gains = [[(f"{score} ", "muted"), gain] for score, gain in _gains(context, run, baseline).items()]
    parts = [[("vs ", "muted"), (name, "accent")], *(gains[:1] or [[("scores not comparable", "muted")]])]
    parts += [*context.frame_cache.get("against", (run.config, baseline.config), settings), *gains[1:]]
    if width_of(whole := join(parts)) <= width:
        return whole
    kept = next((count for count in range(len(parts)) if width_of(join(parts[: count + 1])) > width - _MORE), 0)
    return join([*parts[:kept], [(f"{len(parts) - kept} more", "muted")]])

"""What the table says when it has no run to list."""

from __future__ import annotations

from collections import Counter

from rltui.analysis.query import HINT
from rltui.ui.parts.context import Context
from rltui.ui.rows import Row, paragraph, shorten, span, width_of

LOOKED_FOR = (
    "rltui looks in every folder below for TensorBoard event files; the runs of W&B, MLflow and other trackers; CSV,"
    " JSON and JSON-lines logs; and the saved console output of Stable-Baselines3, RLlib, rlpyt, Coach, JoyRL,"
    " Spinning Up, rsl_rl, verl, TRL and scripts that print key=value."
)
MOST_LISTED = 200


def no_runs(context: Context, width: int) -> list[Row]:
    snapshot = context.run_list.update.snapshot
    places = ", ".join("the current folder" if path == "." else f"'{path}'" for path in context.paths)
    if context.run_list.loading and not snapshot.problems:
        return [[], *paragraph(f"Looking for runs in {places}", width, "muted")]
    rows: list[Row] = [
        [],
        *paragraph(f"No run yet. Watching {places}: a run shows here as soon as it writes.", width, "bold"),
        [],
    ]
    for problem in snapshot.problems:
        rows += [*paragraph(f"! {problem}", width, "warning"), []]
    rows += [*paragraph(LOOKED_FOR, width), []]
    rows += paragraph("To see it at work: rltui --demo. A format of your own can be set in the settings.", width)
    passed = [verdict for verdict in snapshot.verdicts if verdict.format is None]
    if passed:
        hint = [("  ", ""), (context.key("reading"), "accent bold"), (" to name the numbers in one", "muted")]
        rows += [[], [(f" Passed over ({len(passed)})", "bold"), *hint]]
        # The rarest reasons first: a thousand source files say less than the one log that was not understood.
        frequency = Counter(verdict.reason for verdict in passed)
        for verdict in sorted(passed, key=lambda verdict: frequency[verdict.reason])[:MOST_LISTED]:
            row = [("  " + shorten(verdict.path, width - 3), ""), span(f"  {verdict.reason}", "muted")]
            rows += [row] if width_of(row) < width else [row[:1], *paragraph(verdict.reason, width, "muted", 4)]
    return rows


def none_listed(context: Context, width: int) -> list[Row]:
    """There are runs, but all are hidden or filtered out."""
    if not context.state.filter:
        return [[], *paragraph(f"All runs are hidden. {context.key('show_hidden')} shows them.", width, "muted", 3)]
    problem = context.run_list.query.problem(context.run_list.runs)
    return [
        [],
        *paragraph(f"No run matches.\n{problem or ''}", width, "warning", 3),
        *paragraph(f"A filter takes {HINT}. {context.key('back')} clears it.", width, "muted", 3),
    ]

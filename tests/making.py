"""Made-up runs."""

from dataclasses import replace

from rltui.model import Budget
from rltui.model.choice import Choice


def changed(run, **fields):
    """Like `replace`, and it also takes `primary`, `lower_is_better`, `total` and `total_source`."""
    primary = fields.pop("primary", run.primary)
    lower_is_better = fields.pop("lower_is_better", run.lower_is_better)
    total, source = fields.pop("total", run.total), fields.pop("total_source", run.total_source) or ""
    run = replace(run, **fields)
    interpretation = replace(
        run.interpretation,
        headline=Choice(primary, "made up", "stated"),
        lower_is_better=Choice(lower_is_better, "made up", "stated"),
        budget=Choice(None if total is None else Budget(total, run.total_unit, source=source), source, "stated"),
    )
    return replace(run, interpretation=interpretation)

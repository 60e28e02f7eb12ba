"""Made-up runs."""

from dataclasses import replace


def changed(run, **fields):
    """Like `replace`, and it also takes `primary`, `lower_is_better`, `total` and `total_source`."""
    return replace(run, **fields)

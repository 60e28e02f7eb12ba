"""One line on each well-known metric."""

from __future__ import annotations


def explain(metric: str) -> str | None:
    return {"approx_kl": "How far one update moved the policy."}.get(metric.rpartition("/")[2])

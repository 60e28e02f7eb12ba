"""How statuses, findings and config values look. Each has a sign or a word, so none depends on colour."""

from __future__ import annotations

from rltui.analysis.findings import Finding
from rltui.analysis.report import Report
from rltui.analysis.wording import config_text, number
from rltui.model import Value
from rltui.ui.rows import Span

# In the order in which they matter to someone who is watching.
STATES: dict[str, Span] = {
    "running": ("●", "accent"),
    "stalled": ("◐", "warning"),
    "unreachable": ("?", "warning"),
    "crashed": ("✗", "bad"),
    "stopped": ("■", "muted"),
    "ended": ("□", "muted"),
    "finished": ("✓", "good"),
    "inactive": ("○", "muted"),
}
VERDICTS: dict[str, Span] = {
    "collapsed": ("↘", "bad"),
    "flat": ("_", "warning"),
    "improving": ("↗", "good"),
    "plateaued": ("→", ""),
    "unknown": ("", "muted"),
}


def state_span(state: str) -> Span:
    sign, role = STATES[state]
    return f"{sign} {state}", role


def is_gamed(report: Report) -> bool:
    """Whether the headline looks well while the held-out score falls."""
    return report.learning.state in ("improving", "plateaued") and any(f.kind == "eval_drop" for f in report.findings)


def verdict_sign(report: Report) -> Span:
    if report.run.doubts:
        return "?", "warning"
    sign, role = VERDICTS[report.learning.state]
    return sign, "warning" if is_gamed(report) else role


def verdict_span(report: Report) -> Span:
    """Empty where there is no verdict."""
    if report.run.kind == "evaluation":
        return "evaluation", "muted"
    sign, role = verdict_sign(report)
    state = "in doubt" if report.run.doubts else report.learning.state
    return f"{sign} {state}" if sign else "", role


def finding_sign(finding: Finding) -> Span:
    return ("!", "warning bold") if finding.severity == "warning" else ("i", "accent")


def badge(report: Report) -> Span:
    """The number of warnings about the training or its files."""
    warnings = sum(finding.severity == "warning" for finding in report.findings) + len(report.run.warnings)
    return f"!{min(warnings, 99)}" if warnings else "", "warning bold"


def from_to(low: float, high: float) -> str:
    """A range, with as many digits as tell its ends apart; a float32 has no more than seven."""
    ends = ((number(low, digits), number(high, digits)) for digits in (3, 4, 5, 6))
    return next((f"{start} … {end}" for start, end in ends if start != end), f"about {number(low)}")


def type_name(value: Value) -> str:
    return "none" if value is None else type(value).__name__


def value_span(value: Value) -> Span:
    roles = {"bool": "constant", "none": "constant", "int": "number", "float": "number", "str": "string"}
    return config_text(value), roles.get(type_name(value), "")


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"

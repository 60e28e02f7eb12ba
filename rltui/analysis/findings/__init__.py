"""What happened in a training that its owner would want to know."""

from rltui.analysis.findings.finding import Finding

__all__ = ["Finding"]

"""What each framework means by its metrics and config, whatever container they came in."""

from rltui.frameworks.catalogue import FRAMEWORKS, STEP_NAMES, event_name, recognise
from rltui.frameworks.entry import Counting, Framework, Logged, Saves, Share, Total

__all__ = [
    "FRAMEWORKS",
    "STEP_NAMES",
    "Counting",
    "Framework",
    "Logged",
    "Saves",
    "Share",
    "Total",
    "event_name",
    "recognise",
]

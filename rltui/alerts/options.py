"""Which alerts the user wants, from the command line or the settings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

ALERT_EVENTS = ("finished", "crashed", "stopped", "ended", "stalled", "warning")


@dataclass(frozen=True)
class Alerts:
    exec: tuple[str, ...] = ()  # shell commands
    notify: tuple[str, ...] = ()  # Apprise URLs
    on: tuple[str, ...] = ALERT_EVENTS


def alert_events(texts: Sequence[str], source: str) -> tuple[str, ...]:
    """Each text may name several, with commas. The ValueError for a wrong name begins with `source`."""
    names = {name.strip().lower() for text in texts for name in text.split(",")} - {""}
    if not names or not names <= set(ALERT_EVENTS):
        raise ValueError(f"{source} takes one or more of {', '.join(ALERT_EVENTS)}")
    if "stopped" in names:  # a run that has ended may have stopped short
        names.add("ended")
    return tuple(name for name in ALERT_EVENTS if name in names)


def alerts_from(table: Mapping[str, object]) -> Alerts:
    """From `[alerts]`. A ValueError names the key."""
    lists = {}
    for key, value in table.items():
        if key not in ("exec", "notify", "on"):
            raise ValueError(f"unknown key 'alerts.{key}'; the keys are exec, notify, on")
        texts = [value] if isinstance(value, str) else value
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise ValueError(f"alerts.{key} must be text, or a list of texts")
        lists[key] = alert_events(texts, "alerts.on") if key == "on" else tuple(filter(str.strip, texts))
    return Alerts(**lists)

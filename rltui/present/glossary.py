"""One line on each well-known metric. The lines are in glossary.toml."""

from __future__ import annotations

from functools import cache, lru_cache
from pathlib import Path

from rltui.vocabulary import STATISTICS, words

_NOTES = {
    "std": "Standard deviation over the logging interval.",
    "min": "Lowest value in the logging interval.",
    "max": "Highest value in the logging interval.",
}


@lru_cache(1024)
def explain(metric: str) -> str | None:
    """The entry that matches most of the name's end, with or without a statistic such as `Max`."""
    parts = metric.split("/")
    for start in range(len(parts)):
        name = words("/".join(parts[start:]))
        if text := _entries().get("".join(name)):
            return text
        for statistic, stem in ((name[-1], name[:-1]), (name[0], name[1:])) if name else ():
            if statistic in STATISTICS and (text := _entries().get("".join(stem))):
                return f"{text} {_NOTES.get(STATISTICS[statistic], '')}".rstrip()
    # A name such as `Episode_Reward/feet_air_time` is known by its section alone.
    sections = ("".join(words("/".join(parts[:stop]))) + "*" for stop in range(len(parts) - 1, 0, -1))
    return next((_entries()[section] for section in sections if section in _entries()), None)


@cache
def _entries() -> dict[str, str]:
    import tomli

    entries = tomli.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["metric"]
    return {
        "".join(words(name)) + ("*" if name.endswith("/*") else ""): entry["text"]
        for entry in entries
        for name in entry["names"]
    }

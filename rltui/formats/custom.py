"""Formats that users define in their settings: a glob, and regular expressions with named groups."""

from __future__ import annotations

import glob
import json
import re
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from rltui.formats.base import BUFFERED, Claim, Format, Probe, console_claim
from rltui.formats.grammars.console import ConsoleReader
from rltui.formats.grammars.dates import Clock, unix_seconds
from rltui.formats.grammars.numbers import AmbiguousError
from rltui.formats.grammars.rows import Axes
from rltui.formats.headline import first_of
from rltui.formats.schema.writer import Writer
from rltui.formats.text.values import NAN
from rltui.model import Budget, Recording

_KEYS = ("files", "pattern", "step", "time", "total", "unit", "headline", "finished")


class Definition(NamedTuple):
    patterns: tuple[re.Pattern[str], ...]
    step: str
    time: str
    total: str
    unit: str
    finished: re.Pattern[str] | None


class Console(ConsoleReader):
    def __init__(self, out: Recording, definition: Definition) -> None:
        super().__init__(out)
        self.definition = definition
        self.rows = Writer(Axes({definition.step: definition.unit} if definition.step else {}, hide_axes=True))
        self._clock = Clock()

    def line(self, line: str) -> None:
        known = self.definition
        texts = {k: v for p in known.patterns if (found := p.search(line)) for k, v in found.groupdict().items() if v}
        values = {name: value for name, text in texts.items() if (value := self._number(name, text)) is not None}
        if total := values.pop(known.total, None):
            self.out.budget = Budget(total, known.unit)
        time = unix_seconds(values.pop(known.time, NAN))
        if values:
            self.rows.write(self.out, values, time)
            self.advanced(self.rows.step)
        if known.finished and known.finished.search(line):
            self.endings.close("finished", "the log has its closing line")

    def _number(self, name: str, text: str) -> float | None:
        timed = name == self.definition.time
        try:
            value = self._clock.read(name, text) if timed else self._units.read(name, text)
        except AmbiguousError as error:
            self.out.warn(f"the times in {name} are left out: {error}" if timed else f"{name}: {error}")
            return None
        if value is None:
            self.out.warn(f"the group {name} matched {text[:30]!r}, which is not a number")
        return value


def define(name: str, entry: Any) -> Format:
    """The format that a `[formats.<name>]` table describes. A fault is a ValueError that names the key."""
    if not isinstance(entry, dict):
        raise ValueError(f"formats.{name} must be a table")

    def texts(key: str, several: bool = False) -> list[str]:
        value = entry.get(key, [])
        values = value if isinstance(value, list) and (several or key not in entry) else [value]
        if not all(isinstance(text, str) and text for text in values):
            wanted = "text or a list of texts" if several else "text"
            raise ValueError(f"formats.{name}.{key} must be {wanted}")
        return values

    def compiled(key: str, several: bool = False) -> list[re.Pattern[str]]:
        try:
            return [re.compile(text, re.MULTILINE) for text in texts(key, several)]
        except re.error as error:
            raise ValueError(f"formats.{name}.{key} is not a regular expression: {error}") from None

    for key in entry:
        if key not in _KEYS:
            raise ValueError(f"unknown key formats.{name}.{key}; the keys are {', '.join(_KEYS)}")
    globs, patterns = texts("files", several=True), compiled("pattern", several=True)
    if not globs or not patterns:
        raise ValueError(f"formats.{name}.{'pattern' if globs else 'files'} is missing")
    groups = {group for pattern in patterns for group in pattern.groupindex}
    roles = {key: "".join(texts(key)) or (key if key in groups else "") for key in ("step", "time", "total")}
    for key, group in roles.items():
        if group and group not in groups:
            raise ValueError(f"formats.{name}.{key} names the group {group!r}, which the pattern does not have")
    if not groups - set(roles.values()):
        raise ValueError(f"formats.{name}.pattern has no group for a metric; write one as (?P<reward>\\S+)")
    unit = "".join(texts("unit")) or ("steps" if roles["step"] else "records")
    definition = Definition(tuple(patterns), **roles, unit=unit, finished=next(iter(compiled("finished")), None))

    def by_name(probe: Probe) -> Claim | None:
        path = "/".join(("", *probe.folders, probe.name))
        named = any(fnmatchcase(path, f"*/{text}") if "/" in text else fnmatchcase(probe.name, text) for text in globs)
        return console_claim(Console, definition, slack=BUFFERED) if named else None

    def by_content(probe: Probe) -> Claim | None:
        claim = by_name(probe)
        return claim if claim and any(p.search(line) for line in probe.text.split("\n") for p in patterns) else None

    headline = first_of(*map(glob.escape, texts("headline")))
    return Format(name, by_content, by_name, tuple(patterns), by_name, headline=headline, definition=json.dumps(entry))

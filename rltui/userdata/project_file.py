"""`rltui.toml`: a team's corrections, and the faults in them.

It arrives with other people's repositories. So its values are only compared with paths, names and lines, or read as
expressions within their limits.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from rltui.formats.grammars.templates import parse_template
from rltui.model import Overrides
from rltui.model.expression import LONGEST, MOST_NAMED, ExpressionError, check_named, in_order, is_expression
from rltui.model.secrets import masked_text
from rltui.model.text import regex
from rltui.userdata.corrections import Scope, pool_name, way_to
from rltui.userdata.typed import is_a

NAME, VERSION = "rltui.toml", 1
LARGEST = 64_000  # bytes
_TABLES = 200  # each is tried on every file
_LONGEST = 200  # characters of a name or a glob
_TEMPLATES = 100  # in all, since each may be tried on every line of a console
_FAULTS = 10  # that are told
_WORDS = {"better": ("higher", "lower"), "kind": ("training", "evaluation")}
KEYS = ("match", "headline", "better", "step", "lines", "total", "kind", "seeds", "hidden")
# An array, or is no statement. A text that `=` follows is a key.
_CARRIES_ON = regex(r"""\s*(?!(?:"[^"]*"|'[^']*')\s*=)(?:["'\]{}#,]|$)""")


class ProjectFile(NamedTuple):
    tables: tuple[tuple[str, Overrides], ...] = ()  # each with its glob
    problems: tuple[str, ...] = ()

    def of(self, paths: Sequence[str]) -> Overrides:
        """For what goes by any of these paths below the file. A glob that names a folder holds for all in it."""
        found = Overrides()
        places = {place for path in paths for place in (".", *way_to(path)) if place} if self.tables else ()
        for glob, said in self.tables:
            globs = {glob, glob.replace("**/", "")}  # which also stands for no folder
            if any(fnmatchcase(place, one) for place in places for one in globs):
                found = said.over(replace(found, lines=()) if said.lines else found)
        return found


def checked(key: str, value: Any) -> tuple[str, Any]:
    """A key and value of a table, or a flag of `annotate`, as a field of `Overrides`. Raises ValueError."""
    if key not in KEYS:
        raise ValueError(f"unknown key {key!r:.60}; the keys are {', '.join(KEYS)}")
    if key in _WORDS:
        if value not in _WORDS[key]:
            raise ValueError('{} must be "{}" or "{}"'.format(key, *_WORDS[key]))
        return ("lower_is_better", value == "lower") if key == "better" else (key, value)
    if key == "lines":
        if not is_a(list[str], value):
            raise ValueError("lines must be a list of templates, each in quotes")
        for template in value:
            parse_template(template)
        return key, tuple(map(masked_text, value))
    if key == "total":
        if not is_a(float, value) or not 0 < value < sys.float_info.max:
            raise ValueError("total must be a number above 0")
        return key, float(value)
    if key in ("seeds", "hidden"):
        if not isinstance(value, bool):
            raise ValueError(f"{key} must be true or false")
        return key, value
    longest = LONGEST if key == "headline" and is_expression(str(value)) else _LONGEST
    if not (isinstance(value, str) and value.strip() and len(value) <= longest):
        raise ValueError(f"{key} must be text of 1 to {longest} characters")
    return key, value if key == "match" else masked_text(value)


def parse(data: bytes, path: str) -> ProjectFile:
    """Never raises: what is at fault is left out. `path` is how messages name the file."""
    faults: list[tuple[int, str]] = []
    tables: list[tuple[str, Overrides]] = []
    templates = 0
    of_runs, metrics = _tables(data.decode("utf-8-sig", errors="replace"), faults)
    for line, entries in of_runs:
        if len(tables) == _TABLES:
            faults.append((line, f"more than the limit of {_TABLES} tables; the rest are left out"))
            break
        values, sources = {}, {}
        for key, (at, written) in entries.items():
            try:
                name, value = checked(key, written)
                if name == "lines" and (templates := templates + len(value)) > _TEMPLATES:
                    raise ValueError(f"more than the limit of {_TEMPLATES} templates")
            except ValueError as error:
                faults.append((at, str(error)))
            else:
                values[name], sources[name] = value, f"line {at} of {path}"
        if "match" not in values:
            faults.append((line, 'this table is left out: it needs a match, such as "*" for all runs'))
            continue
        glob = values.pop("match").removeprefix("./").rstrip("/") or "."
        if "seeds" in values:
            values["seeds"] = pool_name(Scope((path, glob), alone=False)) if values["seeds"] else ""
        tables.append((glob, Overrides(**values, sources=sources)))
    if named := _named(metrics, faults):
        sources = {f"{{{name}}}": f"line {metrics[name][0]} of {path}" for name in named}
        tables.append((".", Overrides(metrics=named, sources=sources)))
    problems = [masked_text(f"{path}: line {at}: {fault}") for at, fault in sorted(faults)[:_FAULTS]]
    if len(faults) > _FAULTS:
        problems.append(f"{path}: {len(faults) - _FAULTS:,} more faults")
    return ProjectFile(tuple(tables), tuple(problems))


_Entries = dict[str, tuple[int, Any]]  # the line and value of each key
_Table = tuple[int, _Entries]  # with its own line


def _named(entries: _Entries, faults: list[tuple[int, str]]) -> dict[str, str]:
    named: dict[str, str] = {}
    for name, (line, text) in entries.items():
        if len(named) == MOST_NAMED:
            faults.append((line, f"more than the limit of {MOST_NAMED} metrics; the rest are left out"))
            break
        try:
            check_named(name, text)
        except ExpressionError as error:
            faults.append((line, f"{name:.60}: {error}"))
        else:
            named[name] = text
    order, cycles = in_order(named)
    faults += [(entries[name][0], f"{name}: {fault}") for name, fault in cycles.items()]
    return {name: named[name] for name in order}


def _tables(text: str, faults: list[tuple[int, str]]) -> tuple[list[_Table], _Entries]:
    """Each of `[[runs]]`, and `[metrics]`."""
    tables: list[_Table] = []
    metrics: _Entries = {}
    entries: _Entries | None = None  # of the present table; None above the first
    for line, is_header, said in _statements(text, faults):
        if is_header:
            entries = {}  # under a header that is at fault, they go nowhere
        for key, value in said.items():
            if entries is not None and not is_header:
                if key in entries:
                    faults.append((line, f"{key:.60} is given twice in one table; is a [[runs]] missing above it?"))
                    entries = {} if key == "match" else entries
                entries.setdefault(key, (line, value))
            elif key == "runs" and isinstance(value, list) and all(isinstance(one, dict) for one in value):
                tables += [(line, {name: (line, inner) for name, inner in one.items()}) for one in value]
                entries = tables[-1][1] if is_header else None
            elif key == "metrics" and isinstance(value, dict):
                metrics |= {name: (line, inner) for name, inner in value.items()}
                entries = metrics if is_header else None
            elif key != "version":
                faults.append(
                    (line, f"{key!r:.60} is not known here; the file holds a version, [[runs]] and [metrics]")
                )
            elif type(value) is int and value > VERSION:
                faults[:] = [(line, f"version {value} is for a newer rltui, so the file is left out")]
                return [], {}
            elif value != VERSION:
                faults.append((line, f"version must be {VERSION}"))
    return tables, metrics


def _statements(text: str, faults: list[tuple[int, str]]) -> Iterator[tuple[int, bool, Mapping[str, Any]]]:
    """Each is parsed alone, since tomli stops at the first fault and does not tell on which line a key stood."""
    import tomli

    statements: dict[int, list[str]] = {}
    start, in_text = 1, False
    for number, line in enumerate(text.split("\n"), 1):
        if not (in_text or _CARRIES_ON.match(line)):
            start = number
        statements.setdefault(start, []).append(line)
        in_text ^= not line.lstrip().startswith("#") and (line.count('"""') + line.count("'''")) % 2 == 1
    for number, lines in statements.items():
        try:
            said = tomli.loads("\n".join(lines) + "\n")
        except (ValueError, RecursionError) as error:
            said = {}
            faults.append((number, f"not valid TOML: {str(error).partition(' (at ')[0]:.100}"))
        yield number, lines[0].lstrip().startswith("["), said

"""A run's code in words and in JSON, and what changed between the code of two runs."""

from __future__ import annotations

import difflib
import hashlib
import re
from collections.abc import Iterator
from typing import Any

from rltui.analysis.compare.code import code_doubt, versions
from rltui.model import Code, CodeFile, Run, printable

UNSURE = "unsure: it changed after the run began"


def _fingerprint(run: Run) -> str | None:
    """Of all its own files together; None unless each is sure."""
    own = versions(run)
    if not own or not run.code or any(file.unsure for file in run.code.files.values()):
        return None
    return hashlib.sha256(ascii(sorted(own.items())).encode()).hexdigest()[:16]


def code_json(run: Run) -> dict[str, Any] | None:
    if (code := run.code) is None:
        return None
    return {"commit": code.commit, "edited": code.edited, "fingerprint": _fingerprint(run), "source": code.source}


def code_words(code: Code) -> list[str]:
    """The most telling first."""
    edits = {True: " with edits", False: ", no edits", None: ""}[code.edited]
    words = [f"commit {code.commit[:7]}{edits}"] if code.commit else []
    if unsure := [path for path, file in code.files.items() if file.unsure]:
        words.append(f"unsure of {', '.join(unsure)}")
    if code.files:
        script, *modules = code.files
        words.append(f"{script} and {len(modules)} more" if modules else script)
    return [*words, "from its process" if code.source == "process" else f"from {code.source}"]


def code_facts(run: Run) -> Iterator[tuple[str, str]]:
    if run.code:
        yield "code", ", ".join(code_words(run.code))
        yield from (("not kept", line) for line in run.code.left_out)


def code_diff(old: Run, new: Run) -> list[str]:
    """Printable but for tabs: a unified diff, then the packages and remarks on lines that begin with `#`."""
    if not (old.code and new.code):
        return []
    before, after = old.code, new.code
    lines = []
    pairs = _pairs(before, after)
    for first, second in pairs:
        lines += _file_diff(old.name, first, before.files.get(first), new.name, second, after.files.get(second))
    compared = {path for pair in pairs for path in pair}
    lines += _edits(old.name, before, after, compared) + _edits(new.name, after, before, compared)
    if before.packages and after.packages:
        for name in sorted({*before.packages, *after.packages}):
            was, now = before.packages.get(name, "not listed"), after.packages.get(name, "not listed")
            if was != now:
                lines.append(f"# package {name}: {was} -> {now}")
    if before.commit and after.commit and before.commit != after.commit:
        lines.append(f"# commit {before.commit[:12]} -> {after.commit[:12]}")
    if doubt := code_doubt([old, new]):
        lines.append(f"# {doubt}")
    return ["\t".join(map(printable, line.split("\t"))) for line in lines]


def not_compared(old: Run, new: Run) -> Iterator[str]:
    """What `code_diff` could not look at."""
    if not (old.code and new.code):
        return
    compared = {path for pair in _pairs(old.code, new.code) for path in pair}
    for name, code in ((old.name, old.code), (new.name, new.code)):
        if not code.files:
            yield f"{name}: none of its files is known"
        elif alone := [path for path in code.files if path not in compared]:
            yield f"{name}: only it has {', '.join(alone)}"
        if not code.packages:
            yield f"{name}: its packages are unknown"
        yield from (f"{name}: {line}" for line in code.left_out)


def _pairs(before: Code, after: Code) -> list[tuple[str, str]]:
    """The paths to compare. A module that one lacks counts as added or removed only where both were kept whole."""
    if not (before.files and after.files):
        return []
    first, second = next(iter(before.files)), next(iter(after.files))
    renamed = [(first, second)] if first not in after.files and second not in before.files else []
    whole = before.source == after.source and not (before.left_out or after.left_out)
    paths = [path for path in {**before.files, **after.files} if not (renamed and path in (first, second))]
    pairs = [(path, path) for path in paths if whole or (path in before.files and path in after.files)]

    def does_the_same(pair: tuple[str, str]) -> bool:
        was, now = before.files.get(pair[0]), after.files.get(pair[1])
        return bool(was and now and was.fingerprint == now.fingerprint)

    return sorted(renamed + pairs, key=does_the_same)


def _lines(file: CodeFile | None) -> list[str]:
    text = file.read() if file else ""
    return re.split(r"\r?\n", text.removesuffix("\n").removesuffix("\r")) if text else []


def _file_diff(old: str, first: str, was: CodeFile | None, new: str, second: str, now: CodeFile | None) -> list[str]:
    sides = (old, first, was), (new, second, now)
    marks = [f"# {name}/{path} is {UNSURE}" for name, path, file in sides if file and file.unsure]
    if was and now and was.digest == now.digest:
        return marks
    titles = [f"{name}/{path}" if file else "/dev/null" for name, path, file in sides]
    try:
        return [*marks, *difflib.unified_diff(_lines(was), _lines(now), titles[0], titles[1], lineterm="")]
    except OSError as error:
        return [*marks, f"# {second} differs, but its text cannot be read: {error.strerror or error}"]


def _edits(name: str, code: Code, other: Code, compared: set[str]) -> list[str]:
    """The parts of a run's patch that the other's lacks, but for the files that are compared whole."""
    if not code.patch or code.patch == other.patch:
        return []
    try:
        own, theirs = (re.split(r"\n(?=diff --git )", "\n".join(_lines(one.patch))) for one in (code, other))
    except OSError as error:
        return [f"# the edits of {name} cannot be compared: {error.strerror or error}"]
    parts = [part for part in own if part not in theirs and part.partition("\n")[0].split(" b/")[-1] not in compared]
    text = "\n".join(parts)
    doubt = f" ({UNSURE})" if code.patch.unsure else ""
    return [f"# uncommitted edits that only {name} had{doubt}:", *text.split("\n")] if text else []

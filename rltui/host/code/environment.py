"""Where a process's Python finds its modules, and which packages are installed there."""

from __future__ import annotations

import ast
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from rltui.formats.text.arguments import is_python, program_of
from rltui.model.text import regex

SITES = ("site-packages", "dist-packages")
_INSTALLED = regex(r"([\w.]+)-(\d[^-]*)(?:-py.*)?\.(?:dist|egg)-info")
_MAPPING = regex(r"^MAPPING\b.*?= (\{.*\})$", re.MULTILINE)  # in the finder that setuptools writes for `pip install -e`


class Start(NamedTuple):
    """All that decides which code a process runs. The processes of a sweep share it."""

    program: str  # a script's path or a module's name; empty for a notebook or `-c`
    is_module: bool
    folder: Path
    python: Path | None  # with its links unresolved, since a virtual environment is known by them
    python_path: tuple[Path, ...]


def start_of(process: psutil.Process, command: Sequence[str], variables: Mapping[str, str]) -> Start | None:
    """None unless it is Python, and its paths mean the same here, as those of a container may not."""
    folder, executable = Path(process.cwd()), process.exe()
    named = command[0] if command and is_python(command[0]) else ""
    if not (named or is_python(executable)) or not _is_the_processes(folder, process, "cwd"):
        return None
    name, is_module, _ = program_of(command if named else ())
    entry = name.partition(".")[0] if is_module else name
    # Hydra and Ray move to the run's folder, while PWD still names the one that the shell started them in.
    folders = [folder, Path(variables.get("PWD", folder))]
    folder = next((one for one in folders if (one / entry).exists() or (one / f"{entry}.py").exists()), folder)
    named = named or process.cmdline()[0]
    found = shutil.which(folder / named if "/" in named else named, path=variables.get("PATH"))
    python = Path(os.path.abspath(found)) if found and _is_the_processes(Path(found), process, "exe") else None
    python_path = tuple(folder / one for one in variables.get("PYTHONPATH", "").split(os.pathsep) if one)
    return Start(name, is_module, folder, python, python_path)


def _is_the_processes(path: Path, process: psutil.Process, link: str) -> bool:
    own = Path(f"/proc/{process.pid}/{link}")
    return path.exists() and (not own.exists() or path.samefile(own))


def sites_of(start: Start) -> list[Path]:
    """The folders of installed packages, in Python's order."""
    sites = [one for one in start.python_path if one.name in SITES]
    if start.python is None:
        return sites
    real, near = start.python.resolve(), start.python.parent.parent
    prefixes = [Path.home() / ".local", real.parent.parent / "local", real.parent.parent]
    if (settings := near / "pyvenv.cfg").is_file():
        shares = "include-system-site-packages = true" in settings.read_text(errors="replace")
        prefixes = [near, *prefixes] if shares else [near]
    for prefix in prefixes:
        version = "python3.*" if prefix == near and not re.search(r"\d\.\d", real.name) else real.name
        sites += [*prefix.glob(f"lib*/{version}/*-packages"), *prefix.glob("lib/python3/dist-packages")]
    return [*sites, *(place for _, place in editable_in(sites) if place.name in SITES)]


def packages_in(sites: Sequence[Path]) -> dict[str, tuple[str, float]]:
    """The version of each, and when it was installed."""
    found: dict[str, tuple[str, float]] = {}
    for site in sites:
        for path in sorted(site.glob("*-info")):
            if named := _INSTALLED.fullmatch(path.name):
                found.setdefault(re.sub(r"[_.]+", "-", named[1]).lower(), (named[2], path.lstat().st_mtime))
    return found


def editable_in(sites: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """Each package that is installed from its source, with its place. With no name, the place holds any number."""
    for site in sites:
        for path in sorted([*site.glob("*.pth"), *site.glob("__editable__*_finder.py")]):
            with suppress(OSError, ValueError, SyntaxError):
                text = path.read_text() if path.is_file() else ""
                if path.suffix == ".pth":
                    yield from (("", Path(line)) for line in text.splitlines() if line.startswith("/"))
                elif mapping := _MAPPING.search(text):
                    yield from ((name, Path(place)) for name, place in ast.literal_eval(mapping[1]).items())

"""The script of a process, and the project's own modules that it imports."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from rltui.host.code.environment import SITES, Start, editable_in
from rltui.host.script import LONGEST_SCRIPT
from rltui.model.python import NO_PYTHON, python_tree
from rltui.model.source_secrets import is_secret_file, masked_source
from rltui.model.text import regex
from rltui.vocabulary.fingerprint import fingerprint

MOST_FILES, MOST_BYTES = 300, 2 << 20  # of one run; a library that is installed from its source can have thousands
# As in Gymnasium's `register` and `make`. With neither a dot nor a capital, it is as likely a label, like "eval:loss".
_ENTRY_POINT = regex(r"(?=\w*\.|\w+:[A-Z])(\.?[A-Za-z_][\w.]*):[A-Za-z_][\w.-]*")


class Module(NamedTuple):
    name: str  # its path from the folder that it is imported from
    text: str  # masked
    fingerprint: str
    changed: float


def own_modules(start: Start, sites: Sequence[Path], left_out: list[str]) -> dict[Path, Module]:
    """By real path: the script first, and the others by how near to it they are."""
    script = (start.folder / start.program).resolve()
    folders = list(filter(_is_own, [start.folder if start.is_module else script.parent, *start.python_path]))
    places = [("", folder) for folder in folders]
    places += [(name, place) for name, place in editable_in(sites) if _is_own(place)]
    if start.is_module:
        queue = list(_find(f"{start.program}.__main__", places))[::-1]
    else:
        queue = [(script, script.name)] if start.program and _is_own(script) else []
    if not queue:
        left_out.append("its modules: it runs a notebook, `-c` or an installed package, and no script of a project")
    found: dict[Path, Module] = {}
    seen, asked, room = set(), set(), MOST_BYTES
    for path, name in queue:  # it grows meanwhile
        if (real := path.resolve()) in seen:
            continue
        seen.add(real)
        try:
            source = _source(real)
        except OSError as error:
            left_out.append(f"{name}: {error.strerror or error}")
            continue
        room -= len(source)
        if room < 0 or len(found) == MOST_FILES:
            left_out.append(f"{name} and further modules: more than {MOST_FILES} files or {MOST_BYTES >> 20} MB")
            break
        text, meaning, imports = _parsed(source)
        found[real] = Module(name, text, meaning, changed_at(real))
        if "sys.path" in text:  # what it adds is computed, and is nearly always one of these
            near = [start.folder, *real.parents[:3]]
            places += [("", one) for folder in near for one in (folder, folder / "src") if ("", one) not in places]
        for wanted in imports:
            if wanted.startswith("."):
                queue += _find_relative(wanted, path, name)
            elif wanted not in asked:
                asked.add(wanted)
                is_standard = wanted.partition(".")[0] in sys.stdlib_module_names  # only the first folders hide those
                queue += _find(wanted, places[: len(folders)] if is_standard else places)
    return found


def _is_own(path: Path) -> bool:
    return set(SITES).isdisjoint(path.parts)


def changed_at(path: Path) -> float:
    """A file that was moved or copied into place keeps its mtime."""
    info = path.lstat()
    return max(info.st_mtime, info.st_ctime)


def _source(path: Path) -> bytes:
    if is_secret_file(path.name):
        raise OSError("files of credentials are never kept")
    if not path.is_file():
        raise OSError("no such file")
    if path.stat().st_size > LONGEST_SCRIPT:
        raise OSError(f"larger than {LONGEST_SCRIPT >> 10} KB")
    return path.read_bytes()


@lru_cache(maxsize=MOST_FILES)
def _parsed(source: bytes) -> tuple[str, str, tuple[str, ...]]:
    """Its masked text, its fingerprint, and the dotted names that it may import."""
    text = source.decode("utf-8-sig", errors="replace")
    try:
        trees = [python_tree(source)]
    except NO_PYTHON:  # its Python may be newer than this one
        trees = list(_import_lines(text))
    imports = (name for tree in trees for node in ast.walk(tree) for name in _imported(node))
    return masked_source(text), fingerprint(text), tuple(dict.fromkeys(imports))


def _import_lines(text: str) -> Iterator[ast.Module]:
    for line in map(str.strip, text.splitlines()):
        if line.startswith(("import ", "from ")):
            with suppress(*NO_PYTHON):
                yield python_tree(line.replace("(", "*") if line.endswith("(") else line)


def _imported(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import(names=names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module=module, names=names, level=level):
            yield from ("." * level + (f"{module}." if module else "") + alias.name for alias in names)
        case ast.Call(
            func=ast.Attribute(attr="import_module") | ast.Name(id="import_module"),
            args=[ast.Constant(value=str(name)), *_],
        ):
            yield name
        case ast.Constant(value=str(text)) if named := _ENTRY_POINT.fullmatch(text):
            yield named[1]


def _find(dotted: str, places: Sequence[tuple[str, Path]]) -> list[tuple[Path, str]]:
    """The files that importing it runs, each with its name."""
    top, *rest = dotted.split(".")
    tops = (place if name else place / top for name, place in places if name in ("", top))
    return next(filter(None, (list(_along(one, Path(top), rest)) for one in tops)), [])


def _find_relative(dotted: str, path: Path, name: str) -> Iterator[tuple[Path, str]]:
    rest = dotted.lstrip(".")
    folder, shown = path, Path(name)
    for _ in range(len(dotted) - len(rest)):
        folder, shown = folder.parent, shown.parent
    return _along(folder, shown, rest.split("."))


def _along(path: Path, name: Path, rest: Sequence[str]) -> Iterator[tuple[Path, str]]:
    """os.path answers False where pathlib would raise, as for a folder that may not be entered."""
    if os.path.isfile(path / "__init__.py"):
        yield path / "__init__.py", str(name / "__init__.py")
    elif os.path.isfile(f"{path}.py"):
        yield Path(f"{path}.py"), f"{name}.py"
        return
    if rest and rest[0].isidentifier() and os.path.isdir(path):
        yield from _along(path / rest[0], name / rest[0], rest[1:])

"""The code of the processes that were just found, gathered once for all that were started alike."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rltui.host.code.environment import Start, packages_in, sites_of
from rltui.host.code.modules import own_modules
from rltui.model import Code, CodeFile
from rltui.model.secrets import masked_text
from rltui.userdata.code_store import keep_code, keep_text

if TYPE_CHECKING:
    from rltui.host.code.repository import Checkout

_MOST_NOTES = 20


class Capture:
    def __init__(self, start: Start) -> None:
        """Reads the files as they are now and stores their texts. It may hang on a dead mount. Raises OSError."""
        self._left_out: list[str] = []
        sites = sites_of(start)
        self._packages = packages_in(sites)
        if start.python is None:
            self._left_out.append("the packages: its Python was not found")
        modules = own_modules(start, sites, self._left_out)
        # A command that pip installed is only the way into the project.
        own = [path for path in modules if not (start.python and path.parent == start.python.parent.resolve())]
        root = _repository_of(own[0].parent if own else start.folder)
        inside = [path for path in own if root and _repository_of(path.parent) == root]
        self._checkout = self._read_checkout(root, inside) if root else None
        self._patch = keep_text(self._checkout.patch) if self._checkout and self._checkout.patch else None
        if self._checkout and (outside := [modules[path].name for path in own if path not in inside]):
            self._left_out.append(f"the commit of the modules outside its repository, such as {outside[0]}")
        imported_from = start.folder if start.is_module or not own else own[0].parent
        self._folder = os.path.relpath(start.folder, root or imported_from)
        self._files: dict[str, tuple[CodeFile, float]] = {}
        for path, module in modules.items():
            name = str(path.relative_to(root)) if root and path in inside else module.name
            file = replace(keep_text(module.text), fingerprint=module.fingerprint)
            self._files[str(path) if name in self._files else name] = file, module.changed

    def _read_checkout(self, root: Path, used: list[Path]) -> Checkout | None:
        from rltui.host.code.repository import checkout_of

        try:
            return checkout_of(root, used, self._left_out)
        except Exception as error:  # dulwich's errors have no common base
            self._left_out.append(f"the commit: {root} has none that can be read ({type(error).__name__})")
            return None

    def keep(self, started: float) -> str:
        """Store it as the code of a process that started then, and return its digest. Raises OSError."""
        files = {name: replace(file, unsure=changed > started) for name, (file, changed) in self._files.items()}
        unsure = any(file.unsure for file in files.values())
        packages = {name: version for name, (version, installed) in self._packages.items() if installed <= started}
        code, notes = Code("process", files=files, packages=packages, folder=self._folder), self._left_out[:_MOST_NOTES]
        if more := len(self._left_out) - len(notes):
            notes.append(f"and {more} more")
        if later := sorted(self._packages.keys() - packages.keys()):
            notes.append(f"the versions of {', '.join(later[:_MOST_NOTES])}: installed after the process started")
        if (checkout := self._checkout) and checkout.moved > started and (unsure or not files):
            notes.append("the commit: it changed after the process started")
        elif checkout:
            late = [changed > started for changed in checkout.edits]
            edited = True if not all(late) else None if late or unsure else False
            patch = self._patch and replace(self._patch, unsure=any(late))
            code = replace(code, commit=checkout.commit, edited=edited, patch=patch)
        return keep_code(replace(code, left_out=tuple(map(masked_text, notes))))


def _repository_of(folder: Path) -> Path | None:
    """One in the home folder itself holds the user's dotfiles, and no project."""
    root = next((one for one in (folder, *folder.parents) if os.path.exists(one / ".git")), None)
    return None if root == Path.home().resolve() else root

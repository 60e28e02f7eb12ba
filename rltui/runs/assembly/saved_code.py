"""A run's code, from what its files have said of it. Texts and lists of packages are read only on request."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import cast

from rltui.formats.saved_code import source_of, too_large
from rltui.formats.text.lines import Decoder
from rltui.model import Code, CodeFile, limits
from rltui.model.saved import SavedCode, SavedText
from rltui.model.saved_patch import masked_patch
from rltui.model.source_secrets import is_secret_file, masked_source
from rltui.model.text import regex
from rltui.runs.grouping import Part
from rltui.scan.tree import Tree
from rltui.storage.store import Store

_PINNED = regex(r"(?m)^(\w[\w.-]{0,100})(?:\[[\w,-]*\])? ?== ?([\w.+!-]{1,100})")


@dataclass(frozen=True)
class _Packages(Mapping[str, str]):
    listed: str
    patterns: tuple[str, ...]
    store: Store = field(compare=False, repr=False)

    @cached_property
    def _versions(self) -> dict[str, str]:
        text = self.listed
        for path in (path for pattern in self.patterns for path in _matches(self.store, pattern)):
            with suppress(OSError):
                text += "\n" + Decoder().decode(_bytes(self.store, path))
        return dict(_PINNED.findall(text))

    def __getitem__(self, name: str) -> str:
        return self._versions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._versions)

    def __len__(self) -> int:
        return len(self._versions)


def code_of(parts: Sequence[Part], tree: Tree, store: Store) -> Code | None:
    """That of one writer's latest launch, since a patch fits no other's commit. `store` serves any thread."""
    launches: defaultdict[tuple[str, int, str, str], list[tuple[str, SavedCode]]] = defaultdict(list)
    for part in parts:
        if saved := part.recording.code:
            home = part.path.rsplit("/", 1 + part.claim.up)[0]
            which = part.format.name, part.claim.rank, home, part.claim.stream
            launches[which].append((posixpath.dirname(part.path), saved))
    latest = {which[0]: launches[which] for which in sorted(launches)}
    codes = [code for source, told in latest.items() if (code := _code(source, told, tree, store))]
    return max(codes, key=lambda code: (bool(code.files), bool(code.commit), bool(code.patch)), default=None)


def _code(source: str, told: Sequence[tuple[str, SavedCode]], tree: Tree, store: Store) -> Code | None:
    said = [saved for _, saved in told]
    texts = [(folder, text) for folder, saved in told for text in saved.texts if not is_secret_file(text.name)]
    files = {text.name: _file(folder, text, tree, store) for folder, text in texts}
    commit = next((saved.commit for saved in said if saved.commit), None)
    edited = next((saved.edited for saved in said if saved.edited is not None), None)
    listed = "\n".join(saved.requirements for saved in said)
    if not (files or commit or edited is not None or listed.strip()):
        return None
    patterns = tuple(dict.fromkeys(f"{folder}/{place}" for folder, saved in told for place in saved.requirements_at))
    left_out = tuple(line for saved in said for line in saved.left_out)
    patch = files.pop("", None)
    return Code(source, commit, edited, files, patch, _Packages(listed, patterns, store), left_out)


def _file(folder: str, text: SavedText, tree: Tree, store: Store) -> CodeFile:
    path = text.place and posixpath.normpath(posixpath.join(folder, text.place))
    # A copy that several runs share is followed by itself, unless it lies above the folder that was opened.
    copy, known = tree.files.get(path), text
    if copy and copy.content and (saved := copy.content.recording.code):
        known = next(iter(saved.texts), text)
    elif path and not text.fingerprint and (tree.only or not path.startswith(tree.top.rstrip("/") + "/")):
        with suppress(OSError):
            known = _shared(cast(Hashable, tree.store), path)
    return CodeFile(known.digest, partial(_masked, store, path, text), fingerprint=known.fingerprint, edits=text.edits)


@lru_cache(maxsize=256)  # such a copy is named after its content, and never changes
def _shared(store: Store, path: str) -> SavedText:
    return source_of(_bytes(store, path), "", "")


def _masked(store: Store, path: str, saved: SavedText) -> str:
    if not path:
        raise OSError("its tracker kept no copy of the text")
    text = Decoder().decode(_bytes(store, path)[saved.start :])
    # GitPython drops the end of a patch's last line, without which git refuses it.
    return masked_source(text, saved.name) if saved.name else masked_patch(text.removesuffix("\n") + "\n")


def _bytes(store: Store, path: str) -> bytes:
    size = store.stat(path).size
    if size > limits.SAVED_TEXT:
        raise OSError(too_large(posixpath.basename(path)))
    return store.read(path, 0, size)


def _matches(store: Store, pattern: str) -> list[str]:
    folder, star, _ = pattern.partition("/*/")
    with suppress(OSError):
        names = sorted(entry.name for entry in store.list(posixpath.normpath(folder))) if star else [""]
        return [posixpath.normpath(pattern.replace("/*/", f"/{name}/")) for name in names]
    return []

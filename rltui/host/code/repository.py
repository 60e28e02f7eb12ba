"""A repository's commit and edits, from its refs, index and objects.

`git status` would run the filters and the file monitor that the repository names, and so would dulwich's.
"""

from __future__ import annotations

import difflib
import io
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from dulwich.index import IndexEntry
from dulwich.object_store import iter_tree_contents
from dulwich.objects import S_ISGITLINK, Commit, TreeEntry
from dulwich.repo import Repo

from rltui.host.code.modules import changed_at
from rltui.host.script import LONGEST_SCRIPT
from rltui.model.secrets import MASK
from rltui.model.source_secrets import is_secret_file, masked_source

LONGEST_PATCH = 1 << 20  # characters
LONGEST_FILE = 64 << 20  # bytes that are read to see whether a file with a new time has changed
_LFS_POINTER = re.compile(rb"version https://git-lfs.*\noid .*\nsize (\d+)")  # committed in place of a large file


class Checkout(NamedTuple):
    commit: str
    moved: float  # when HEAD last did
    edits: list[float]  # when each edited file changed
    patch: str  # masked


def checkout_of(root: Path, used: Sequence[Path], left_out: list[str]) -> Checkout:
    """Of the files that git does not track, only the `used` ones count as edits."""
    with Repo(root) as repo:
        head = repo[repo.head()]
        assert isinstance(head, Commit)
        committed = {entry.path: entry for entry in iter_tree_contents(repo.object_store, head.tree)}
        index = {name: entry for name, entry in repo.open_index().items() if isinstance(entry, IndexEntry)}
        edits, patch = [], ""
        own = [os.fsencode(path.relative_to(root)) for path in used]
        for key in dict.fromkeys([*own, *committed, *index]):  # its own files first, should the patch grow too long
            name, old = os.fsdecode(key), committed.get(key)
            path = root / name
            if old and _is_untouched(path, old, index.get(key)):
                continue
            try:
                before = repo[old.sha].as_raw_string() if old else None
                if (pointer := _LFS_POINTER.match(before or b"")) and int(pointer[1]) == path.stat().st_size:
                    continue
                after = _content(path)
                if before == after or (after and before == after.replace(b"\r\n", b"\n")):
                    continue
                patch += _patch(name, before, after, LONGEST_PATCH - len(patch), left_out)
            except (OSError, ValueError, KeyError) as error:
                left_out.append(f"the edits to {name}: {getattr(error, 'strerror', None) or error}")
            edits.append(changed_at(next(one for one in (path, *path.parents) if os.path.lexists(one))))
        logs = [Path(repo.controldir(), name) for name in ("HEAD", "logs/HEAD")]
        return Checkout(head.id.decode(), max(log.stat().st_mtime for log in logs if log.exists()), edits, patch)


def _is_untouched(path: Path, committed: TreeEntry, staged: IndexEntry | None) -> bool:
    """By its size and time, as git judges it. That also holds for a file that a filter has rewritten."""
    if S_ISGITLINK(committed.mode) or (staged and staged.skip_worktree):
        return True
    if not (staged and staged.sha == committed.sha and os.path.lexists(path)):
        return False
    info = path.lstat()
    return staged.size == info.st_size % (1 << 32) and staged.mtime == divmod(info.st_mtime_ns, 10**9)


def _content(path: Path) -> bytes | None:
    if path.is_symlink():
        return os.fsencode(path.readlink())
    if not path.is_file():
        return None
    if path.stat().st_size > LONGEST_FILE:
        raise ValueError(f"larger than {LONGEST_SCRIPT >> 10} KB")
    return path.read_bytes()


def _patch(name: str, before: bytes | None, after: bytes | None, room: int, left_out: list[str]) -> str:
    """Raises ValueError for edits that cannot be kept."""
    if is_secret_file(name):
        raise ValueError("files of credentials are never kept")
    if max(len(before or b""), len(after or b"")) > LONGEST_SCRIPT:
        raise ValueError(f"larger than {LONGEST_SCRIPT >> 10} KB")
    if b"\0" in (before or b"") + (after or b""):
        raise ValueError("not text")
    patch = "".join(_diff(name, before, after)) if room > 0 else ""
    if len(patch) >= room:
        raise ValueError(f"the patch would be larger than {LONGEST_PATCH >> 20} MB")
    if MASK in patch:
        left_out.append(f"a secret among the edits to {name}: it is masked, so the patch needs it put back")
    return patch


def _diff(name: str, before: bytes | None, after: bytes | None) -> Iterator[str]:
    old, new = (list(io.StringIO(masked_source((one or b"").decode(), name), newline="\n")) for one in (before, after))
    if old == new and None not in (before, after):
        raise ValueError("only a secret has changed")
    yield f"diff --git a/{name} b/{name}\n"
    if before is None or after is None:
        yield f"{'new' if before is None else 'deleted'} file mode 100644\n"
    names = "/dev/null" if before is None else f"a/{name}", "/dev/null" if after is None else f"b/{name}"
    for context in (3, 2, 1):  # with a masked line in the context, the patch would not apply
        lines = list(difflib.unified_diff(old, new, *names, n=context))
        if not any(MASK in line for line in lines):
            break
    for line in lines:
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"

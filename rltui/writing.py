"""All writing of files: each appears whole or not at all, and none that the user has is lost.

A file counts as rltui's own while it has the very bytes that rltui put at that path, of which a receipt keeps the
digest. A mark in the file would not do: CSV has no room for one, and it would outlast the user's edits.
"""

from __future__ import annotations

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

RECEIPT_VERSION = 1
_PIECE = 1 << 20  # bytes hashed at a time


class NotOursError(FileExistsError):
    def __init__(self) -> None:
        super().__init__(errno.EEXIST, "a file exists there that rltui did not write, or that has changed since")


@contextmanager
def replacing(path: Path, *, mode: int = 0o600, durable: bool = False, suffix: str = "") -> Iterator[Path]:
    """An empty draft to fill, which takes the place of `path` unless the block fails. `durable` also syncs it."""
    draft = path.with_name(f".draft-{os.urandom(8).hex()}{suffix}")  # hidden, so never taken for a log
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        yield draft
        if durable:
            os.fsync(descriptor)
        draft.replace(path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise
    finally:
        os.close(descriptor)


def put(path: Path, text: str, durable: bool = False) -> None:
    """Write one of rltui's own stores, for the user alone to read."""
    with replacing(path, durable=durable) as draft:
        draft.write_text(text, encoding="ascii")


@contextmanager
def user_file(path: Path, force: bool = False) -> Iterator[Path]:
    """The path at which to write a file that the user asked for. It has the same ending as `path`.

    NotOursError, unless `force`, if a file would be lost. A pipe or a device is written to directly.
    """
    if _is_stream(path):
        yield path
        return
    target = Path(os.path.realpath(path))
    exists = target.exists()
    if exists and not force and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    with replacing(target, mode=0o666, durable=exists, suffix=path.suffix) as draft:
        if exists:
            shutil.copymode(target, draft)
        yield draft
        digest = _digest(draft)
        # Checked last, since a file may have appeared meanwhile. One with the same bytes loses nothing.
        if not force and not may_replace(target) and _digest(target) != digest:
            raise NotOursError
        _keep_receipt(target, digest)


def may_replace(path: Path) -> bool:
    """Whether there is nothing at the path, an empty file, or one that is as rltui wrote it."""
    if not path.is_file() or path.stat().st_size == 0:
        return True
    written = _written(path)
    return bool(written) and _digest(path) in written


def _is_stream(path: Path) -> bool:
    """/dev/stdout may lead to a plain file, but whoever opened that would not see another put in its place."""
    descriptor = str(path) in ("/dev/stdout", "/dev/stderr") or path.parent.resolve() == Path("/dev/fd").resolve()
    return descriptor or (path.exists() and not path.is_file())


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while piece := file.read(_PIECE):
            digest.update(piece)
    return digest.hexdigest()


def _receipt(path: Path) -> Path:
    name = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:32]
    return platformdirs.user_state_path("rltui") / "written" / f"{name}.json"


def _written(path: Path) -> list[str]:
    """The digests of what rltui last wrote there, newest first."""
    try:
        stored = json.loads(_receipt(path).read_bytes())
        return list(stored["sha256"]) if stored["version"] == RECEIPT_VERSION else []
    except (OSError, ValueError, KeyError, TypeError):
        return []


def _keep_receipt(path: Path, digest: str) -> None:
    """The digest before stays good, as the file may yet fail to take its place. A lost receipt only costs a --force."""
    receipt = _receipt(path)
    with suppress(OSError):
        receipt.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        put(receipt, json.dumps({"version": RECEIPT_VERSION, "sha256": [digest, *_written(path)[:1]]}))

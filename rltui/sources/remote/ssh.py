"""A machine that is reached by SSH, as a store."""

from __future__ import annotations

import os
import posixpath
import stat
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from fsspec import AbstractFileSystem
from paramiko import SFTPAttributes, SFTPClient

from rltui.sources.remote.openssh import BROKEN, Session
from rltui.sources.store import Entry, Info, UnreachableError

REQUEST_BYTES = 255 * 1024  # the most that OpenSSH serves in one round trip; older servers just send less

_KINDS: dict[str, Literal["file", "folder", "other"]] = {"file": "file", "directory": "folder", "other": "other"}


class SshFileSystem(AbstractFileSystem):  # type: ignore[misc]
    """Read-only, and connected on demand.

    fsspec's own SFTP file system ignores the user's SSH config, cuts a path at `?` or `#`, and takes a named pipe for
    a file.
    """

    cachable = False

    def __init__(self, destination: Sequence[str]) -> None:
        super().__init__()
        self._destination = destination
        self._session: Session | None = None
        self._turn = threading.Lock()  # a thread that was given up as hung may still be waiting for its answer

    def ls(self, path: str, detail: bool = True, **kwargs: Any) -> list[Any]:
        with self._sftp() as sftp:
            real = sftp.normalize(_on_server(path))
            listing = sftp.listdir_attr(_on_server(real))  # type: ignore[arg-type]
        items = [
            _item(posixpath.join(path, found.filename), posixpath.join(real, found.filename), found)
            for found in listing
        ]
        return items if detail else [item["name"] for item in items]

    def info(self, path: str, **kwargs: Any) -> dict[str, Any]:
        with self._sftp() as sftp:
            found = sftp.stat(_on_server(path))
            return _item(path, sftp.normalize(_on_server(path)), found)

    def cat_file(self, path: str, start: int = 0, end: int | None = None, **kwargs: Any) -> bytes:
        with self._sftp() as sftp, sftp.open(_on_server(path), "rb") as file:
            file.MAX_REQUEST_SIZE = REQUEST_BYTES
            file.seek(start)
            return file.read(None if end is None else end - start)

    @contextmanager
    def _sftp(self) -> Iterator[SFTPClient]:
        with self._turn:
            session = self._session = self._session or Session(self._destination)
            try:
                yield session.sftp
            except BROKEN as error:
                self._session = None
                raise session.failure(error) from error


class SshStore:
    local = False
    # SFTP's times are whole seconds, so a folder can change unseen. A listing brings every file's info anyway.
    folder_times = False

    def __init__(self, destination: Sequence[str]) -> None:
        self._machine = " ".join(destination)
        self._files = SshFileSystem(destination)

    def list(self, path: str) -> list[Entry]:
        return [self._entry(item) for item in self._files.ls(path)]

    def stat(self, path: str) -> Info:
        return self._info(self._files.info(path))

    def read(self, path: str, offset: int, size: int) -> bytes:
        return self._files.cat_file(path, offset, offset + size)

    def _entry(self, item: dict[str, Any]) -> Entry:
        name = posixpath.basename(item["name"])
        try:
            info = self.stat(item["name"]) if item["islink"] else self._info(item)
        except UnreachableError:
            raise
        except OSError:  # a link that leads nowhere
            return Entry(name, "other", link=True)
        return Entry(name, info.kind, item["islink"], info)

    def _info(self, item: dict[str, Any]) -> Info:
        # SFTP has no inode or ctime. The mode shows that a file was made readable again.
        identity = self._machine, item["real"]
        return Info(_KINDS[item["type"]], item["size"], item["mtime"], identity, item["mode"], exact=False)


def _on_server(path: str) -> bytes:
    """A session starts in the home folder, so that `/~/runs` is `./runs`."""
    return os.fsencode("." + path[2:] if f"{path}/".startswith("/~/") else path)


def _item(name: str, real: str, found: SFTPAttributes) -> dict[str, Any]:
    mode = found.st_mode or 0
    return {
        "name": name,
        "real": real,
        "type": "file" if stat.S_ISREG(mode) else "directory" if stat.S_ISDIR(mode) else "other",
        "islink": stat.S_ISLNK(mode),
        "size": found.st_size or 0,
        "mtime": float(found.st_mtime or 0),
        "mode": mode,
    }

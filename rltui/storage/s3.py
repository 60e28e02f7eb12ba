"""A bucket of S3, or of a service like it, as a store."""

from __future__ import annotations

import posixpath
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from aiohttp import ClientError as TransferError
from botocore import exceptions
from s3fs import S3FileSystem

from rltui.storage.store import Entry, Info, LoginError, UnreachableError

CONNECT_SECONDS = 5  # s3fs's own default
SILENCE_SECONDS = 15  # likewise; the longest pause within one answer
PAUSES = (0.1, 0.5, 2.0)  # seconds before each further try; S3 turns some requests away, and expects them again

_LOST = (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError, TransferError)
_BESIDE = "(object) "
_REMEDY = "check that `aws s3 ls` works with the same AWS_PROFILE or AWS_ACCESS_KEY_ID"


class S3Store:
    local = False
    folder_times = False  # a folder is only a prefix of keys

    def __init__(self, bucket: str) -> None:
        self._bucket = bucket
        self._files = _file_system()
        self._plain: set[str] = set()  # the paths last seen to be an object and no prefix
        self._keys: dict[str, str] = {}  # the real paths of the objects that are listed under another name

    def list(self, path: str) -> list[Entry]:
        """A key `h` may stand beside a prefix `h/`. The folder then has the name, and the object is `(object) h`."""
        prefix = f"{self._bucket}{path}".rstrip("/") + "/"
        with self._faults(path):
            found = _with_retries(self._files.ls, prefix, detail=True, refresh=True)
        if found and not found[0]["name"].startswith(prefix):
            raise NotADirectoryError(f"{path} is an object")
        named = [(item["name"].removeprefix(prefix), _info(item)) for item in found]
        infos = {name: info for name, info in named if info.kind == "folder"}
        for name, info in named:
            inner = posixpath.join(path, name)
            if name not in infos:
                infos[name] = info
                self._plain.add(inner)
            elif info.kind == "file":
                self._plain.discard(inner)
                if info.size:  # an empty one only marks the folder
                    infos[_BESIDE + name], self._keys[posixpath.join(path, _BESIDE + name)] = info, inner
        # Consoles mark a folder with an empty object that is named after it, slash included.
        return [Entry(name, info.kind, info=info) for name, info in infos.items() if name not in ("", ".", "..")]

    def stat(self, path: str) -> Info:
        with self._faults(path):
            item = _with_retries(self._files.info, self._bucket + self._keys.get(path, path), refresh=True)
            if item["type"] == "file" and path not in self._plain and path not in self._keys:
                below = _with_retries(
                    self._files.call_s3, "list_objects_v2", Bucket=self._bucket, Prefix=path[1:] + "/", MaxKeys=1
                )
                if below.get("Contents"):
                    return _info(item | {"type": "directory"})
                self._plain.add(path)
            return _info(item)

    def read(self, path: str, offset: int, size: int) -> bytes:
        if size == 0:  # HTTP has no empty range, and would send everything
            return b""
        with self._faults(path):
            try:
                key = self._bucket + self._keys.get(path, path)
                return bytes(_with_retries(self._files.cat_file, key, start=offset, end=offset + size))
            except OSError as error:
                if _status(error) != 416:  # the range starts past the end
                    raise
                return b""

    @contextmanager
    def _faults(self, path: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise FileNotFoundError(2, "No such bucket or key", path) from None
        except (OSError, exceptions.BotoCoreError, TransferError, ValueError) as error:
            reason = " ".join(str(error).split()) or "no answer in time"
            status = _status(error)
            if isinstance(error, (*_LOST, ConnectionError, TimeoutError)) or _is_busy(error):
                raise UnreachableError(f"S3 does not answer: {reason}") from error
            if status in (400, 401, 403) or isinstance(error, exceptions.BotoCoreError):
                self._files = _file_system()  # so that renewed credentials are read
                kind = PermissionError if status == 403 else LoginError  # a policy may deny just this key
                raise kind(f"S3: {reason.rstrip('.')}; {_REMEDY}") from error
            raise OSError(f"S3: {reason}") from error


def _file_system() -> Any:
    # The libraries would also repeat a request that met silence, and so hide a lost connection for minutes.
    config = {"connect_timeout": CONNECT_SECONDS, "read_timeout": SILENCE_SECONDS, "retries": {"total_max_attempts": 1}}
    files = S3FileSystem(use_listings_cache=False, skip_instance_cache=True, config_kwargs=config)
    files.retries = 1
    return files


def _with_retries(request: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    for pause in PAUSES:
        try:
            return request(*arguments, **options)
        except OSError as error:
            if not _is_busy(error):
                raise
        time.sleep(pause)
    return request(*arguments, **options)


def _is_busy(error: Exception) -> bool:
    status = _status(error)
    return status in (408, 429) or status >= 500


def _status(error: Exception) -> int:
    """The HTTP status behind an error of s3fs, or 0."""
    cause = error.__cause__
    return int(cause.response["ResponseMetadata"]["HTTPStatusCode"]) if isinstance(cause, exceptions.ClientError) else 0


def _info(item: dict[str, Any]) -> Info:
    # Every upload replaces the object, so the key is the identity, or each append would look like another file.
    identity = ("s3", item["type"], item["name"].rstrip("/"))
    if item["type"] == "directory":
        return Info("folder", 0, 0.0, identity)
    # A listing may have milliseconds, but the headers of an object never do.
    return Info("file", item["size"], float(int(item["LastModified"].timestamp())), identity, item["ETag"])

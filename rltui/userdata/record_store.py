"""The records on disk: a folder for each log, and in it a small file for each change.

An entry is written under a name of its own, renamed into place and never changed. So writers need no lock, which
NFS may not give, cannot overwrite each other, and leave nothing half written when they are killed.
"""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import platformdirs

from rltui.model.config import masked
from rltui.model.secrets import masked_text
from rltui.model.text import regex
from rltui.writing import put

VERSION = 1
DAMAGED = ".damaged"
_ENTRY = regex(r"\d{8}-\d{20}-[0-9a-f]+\.json")  # turn, time, chance: they sort in the order of writing
_KINDS = {"values": dict, "tags": dict, "event": dict, "once": str, "mark": dict}


class RecordError(OSError):
    """A change could not be stored. The message says where and why."""


@dataclass(frozen=True)
class Change:
    values: Mapping[str, Any] = field(default_factory=dict)
    tags: Mapping[str, bool] = field(default_factory=dict)
    event: Mapping[str, Any] = field(default_factory=dict)
    once: str = ""  # events that share it are one event, reported by several rltui
    mark: Mapping[str, Any] = field(default_factory=dict)  # which training it is about; see marks.py

    def without_secrets(self) -> Change:
        return replace(
            self,
            values={name: masked(name, value) for name, value in self.values.items()},
            tags={masked_text(tag): has for tag, has in self.tags.items()},
            event={name: masked(name, value) for name, value in self.event.items()},
            once=masked_text(self.once),
        )


def folder_name(path: str, part: str = "") -> str:
    return hashlib.sha256(json.dumps([path, part]).encode()).hexdigest()[:24]


class RecordStore:
    def __init__(self) -> None:
        self.path = platformdirs.user_data_path("rltui") / "runs"

    def token(self) -> bytes:
        """Differs after any write. It is read, not `stat`ed, because NFS caches times but checks a file on opening."""
        try:
            return (self.path / "changed").read_bytes()
        except OSError:
            return b""

    def names(self, folder: str = "") -> list[str]:
        try:
            return sorted(os.listdir(self.path / folder))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def read(self, folder: str, name: str) -> Change | str | None:
        """An entry, or why it cannot be used. None for what is no entry, such as a killed writer's draft."""
        path = self.path / folder / name
        if name.endswith(DAMAGED):
            return f"a damaged part of its record was set aside as {path}"
        if not _ENTRY.fullmatch(name):
            return None
        try:
            stored = json.loads(path.read_bytes())
            if (version := stored.pop("version")) > VERSION:
                return f"a part of its record is from a newer rltui (version {version}) and is left out: {path}"
            if any(type(value) is not _KINDS[key] for key, value in stored.items()):
                raise TypeError
            return Change(**stored).without_secrets()  # its writer may have known fewer kinds of secret
        except FileNotFoundError:  # another rltui has just set it aside
            return None
        except OSError as error:
            return f"a part of its record cannot be read: {path}: {error.strerror}"
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            with suppress(OSError):
                path = path.rename(path.with_name(name + DAMAGED))
            return f"a damaged part of its record was set aside as {path}"

    def write(self, copies: Mapping[str, Change]) -> None:
        """Store one change in each of these folders, under one name, so that a reader of several counts it once."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.mkdir(mode=0o700, exist_ok=True)
            name = f"{self._next_turn(copies):08d}-{time.time_ns():020d}-{os.urandom(6).hex()}.json"
            for folder, entry in copies.items():
                (self.path / folder).mkdir(mode=0o700, exist_ok=True)
                fields = vars(entry.without_secrets())
                stored = {"version": VERSION} | {key: value for key, value in fields.items() if value}
                put(self.path / folder / name, json.dumps(stored), durable=True)
            put(self.path / "changed", name, durable=False)
        except OSError as error:
            raise RecordError(f"cannot keep it in {self.path}: {error.strerror or error}") from error

    def _next_turn(self, folders: Iterable[str]) -> int:
        """Changes are ordered by count first, since the clocks of machines that share a home may disagree."""
        return 1 + max((int(name[:8]) for one in folders for name in self.names(one) if _ENTRY.match(name)), default=0)

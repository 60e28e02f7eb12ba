"""The records on disk: a folder for each record, and in it a small file for each change.

Records are found through a folder for each key, which has an empty file named after each record with that key.
Version 1 had only the key of a log's path, and kept the changes in that folder.

An entry is written under a name of its own, renamed into place and never changed. So writers need no lock, which
NFS may not give, cannot overwrite each other, and leave nothing half written when they are killed.
"""

from __future__ import annotations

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
from rltui.userdata.identity import Mark
from rltui.writing import put

VERSION = 2
DAMAGED, LINK = ".damaged", ".record"
_ENTRY = regex(r"\d{8}-\d{20}-[0-9a-f]+\.json")  # turn, time, chance: they sort in the order of writing
_SET_ASIDE = "a damaged part of its record was set aside as {}"
_KINDS = {"values": dict, "tags": dict, "event": dict, "mark": dict, "scope": dict}


class RecordError(OSError):
    """A change could not be stored. The message says where and why."""


@dataclass(frozen=True)
class Change:
    values: Mapping[str, Any] = field(default_factory=dict)
    tags: Mapping[str, bool] = field(default_factory=dict)
    event: Mapping[str, Any] = field(default_factory=dict)
    mark: Mark | None = None  # the log as it was then
    old_mark: Mapping[str, Any] = field(default_factory=dict)  # the same, in version 1
    scope: Mapping[str, Any] = field(default_factory=dict)  # what a correction holds for

    def without_secrets(self) -> Change:
        return replace(
            self,
            values={name: masked(name, value) for name, value in self.values.items()},
            tags={masked_text(tag): has for tag, has in self.tags.items()},
            event={name: masked(name, value) for name, value in self.event.items()},
        )


class RecordStore:
    def __init__(self, name: str = "runs") -> None:
        self.path = platformdirs.user_data_path("rltui") / name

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
            return _SET_ASIDE.format(path)
        if not _ENTRY.fullmatch(name):
            return None
        try:
            stored = json.loads(path.read_bytes())
            if (version := stored.pop("version")) > VERSION:
                return f"a part of its record is from a newer rltui (version {version}) and is left out: {path}"
            if any(type(value) is not _KINDS[key] for key, value in stored.items()):
                raise TypeError
            mark = stored.pop("mark", {})
            if "scope" not in stored:  # a correction holds for a path, whichever log lies there
                stored |= {"old_mark": mark} if version == 1 else {"mark": Mark.stored(mark)}
            return Change(**stored).without_secrets()  # its writer may have known fewer kinds of secret
        except FileNotFoundError:  # another rltui has just set it aside
            return None
        except OSError as error:
            return f"a part of its record cannot be read: {path}: {error.strerror}"
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError):
            with suppress(OSError):
                path = path.rename(path.with_name(name + DAMAGED))
            return _SET_ASIDE.format(path)

    def write(self, copies: Mapping[str, Change], links: Iterable[tuple[str, str]], name: str) -> None:
        """Store one change in each of these records, under one name, so that a reader of several counts it once.

        `links` has keys, each with a record. They come first, so that no change is stored where it cannot be found.
        """
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.mkdir(mode=0o700, exist_ok=True)
            for key, record in links:
                (self.path / key).mkdir(mode=0o700, exist_ok=True)
                (self.path / key / f"{record}{LINK}").touch(mode=0o600)
            for folder, entry in copies.items():
                (self.path / folder).mkdir(mode=0o700, exist_ok=True)
                fields = vars(replace(entry.without_secrets(), old_mark={}))
                stored = {"version": VERSION} | {key: value for key, value in fields.items() if value}
                put(self.path / folder / name, json.dumps(stored, default=vars), durable=True)
            put(self.path / "changed", os.urandom(8).hex(), durable=False)
        except OSError as error:
            raise RecordError(f"cannot keep it in {self.path}: {error.strerror or error}") from error

    def next_name(self, folders: Iterable[str]) -> str:
        """Changes are ordered by count first, since the clocks of machines that share a home may disagree."""
        turn = 0
        with suppress(OSError):  # writing reports it
            turn = max((int(name[:8]) for one in folders for name in self.names(one) if _ENTRY.match(name)), default=0)
        return f"{turn + 1:08d}-{time.time_ns():020d}-{os.urandom(6).hex()}.json"

"""The source files and patches that trackers and frameworks save with a run."""

from __future__ import annotations

from functools import lru_cache
from hashlib import sha256

from rltui.formats.base import Claim, Role
from rltui.formats.grammars.documents import DocumentReader
from rltui.formats.text.lines import Decoder
from rltui.model import Recording, limits
from rltui.model.saved import SavedCode, SavedText
from rltui.model.text import regex
from rltui.vocabulary.edits import edits_in
from rltui.vocabulary.fingerprint import fingerprint

_COMMIT = regex(r"[0-9a-f]{7,64}")
_EXTENT = limits.SAVED_TEXT + 1  # the further byte shows that it is too large


def commit_in(value: object) -> str | None:
    """Only a hash, since it goes into a command that the user may paste."""
    return value.strip() if isinstance(value, str) and _COMMIT.fullmatch(value.strip()) else None


def text_claim(read: object, *args: object, up: int = 0, role: Role = Role.COMPANION) -> Claim:
    return Claim(DocumentReader, (read, *args), role, up, whole=True, extent=_EXTENT)


def read_source(data: bytes, out: Recording, file: str, name: str) -> None:
    """`name` is its path in the project."""
    if len(data) > limits.SAVED_TEXT:
        out.code = SavedCode(left_out=(too_large(name),))
    else:
        out.code = SavedCode(texts=(source_of(data, file, name),))


def source_of(data: bytes, file: str, name: str) -> SavedText:
    return SavedText(name, sha256(data).hexdigest(), file, _fingerprint(data))


def read_patch(data: bytes, out: Recording, file: str, start: int = 0, commit: str | None = None) -> None:
    if len(data) > limits.SAVED_TEXT:
        out.code = SavedCode(commit, True, left_out=(too_large(file),))
    elif data[start:].strip():
        patch = SavedText("", sha256(data[start:]).hexdigest(), file, start=start, edits=_edits(data[start:]))
        out.code = SavedCode(commit, True, (patch,))
    else:
        out.code = SavedCode(commit, False)


def too_large(name: str) -> str:
    return f"{name}: larger than the limit of {limits.SAVED_TEXT // limits.MIB} MiB"


@lru_cache(maxsize=16)  # the runs of a sweep each have a copy of one script
def _fingerprint(data: bytes) -> str:
    return fingerprint(Decoder().decode(data))


@lru_cache(maxsize=16)
def _edits(patch: bytes) -> tuple[tuple[str, str], ...]:
    return tuple(edits_in(Decoder().decode(patch)))

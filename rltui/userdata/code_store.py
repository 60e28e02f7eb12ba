"""The code of runs on disk: each text once, under its digest. A run's record has the digest of a list of them."""

from __future__ import annotations

import hashlib
import json
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

import platformdirs

from rltui.model import Code, CodeFile
from rltui.writing import put

VERSION = 1


def _folder() -> Path:
    return platformdirs.user_data_path("rltui") / "code"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def keep_text(text: str) -> CodeFile:
    """The text must be masked already. Raises OSError."""
    folder, digest = _folder(), _digest(text)
    try:
        _read(folder, digest)
    except OSError:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        put(folder / f"{digest}.json", json.dumps({"version": VERSION, "text": text}))
    return CodeFile(digest, partial(_read, folder, digest))


def keep_code(code: Code) -> str:
    """The digest by which `kept_code` finds it. Its files are those of `keep_text`. Raises OSError."""
    listed = {
        "commit": code.commit,
        "edited": code.edited,
        "files": {name: (file.digest, file.unsure, file.fingerprint) for name, file in code.files.items()},
        "patch": code.patch and (code.patch.digest, code.patch.unsure),
        "packages": keep_text(json.dumps(code.packages, sort_keys=True)).digest,
        "folder": code.folder,
        "left_out": code.left_out,
    }
    return keep_text(json.dumps(listed)).digest


def kept_code(digest: str) -> Code:
    """Runs with the same code share one object, and no text is read until it is asked for."""
    try:
        return _code(_folder(), digest)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        return Code("process", left_out=(f"its code was kept, but cannot be read: {error}",))


@lru_cache(maxsize=1024)
def _code(folder: Path, digest: str) -> Code:
    def file(digest: str, unsure: bool, fingerprint: str = "") -> CodeFile:
        return CodeFile(digest, partial(_read, folder, digest), unsure=unsure, fingerprint=fingerprint)

    listed = json.loads(_read(folder, digest))
    files = {name: file(*entry) for name, entry in listed["files"].items()}
    patch = file(*listed["patch"]) if listed["patch"] else None
    packages = _packages(folder, listed["packages"])
    plain = {name: listed[name] for name in ("commit", "edited", "folder")}
    return Code("process", files=files, patch=patch, packages=packages, left_out=tuple(listed["left_out"]), **plain)


@lru_cache(maxsize=64)
def _packages(folder: Path, digest: str) -> dict[str, str]:
    return dict(json.loads(_read(folder, digest)))


def _read(folder: Path, digest: str) -> str:
    path = folder / f"{digest}.json"
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        stored = json.loads(path.read_bytes())
        if stored["version"] > VERSION:
            raise OSError(f"{path} is from a newer rltui")
        if _digest(stored["text"]) == digest:
            return str(stored["text"])
    raise OSError(f"{path} is damaged")

"""What is passed over by name alone, and which unread files are worth a word because they are named like results."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection
from functools import cache, lru_cache

from rltui.formats.base import MEDIA_MARK
from rltui.formats.registry import BUILT_IN, installed
from rltui.model.text import regex
from rltui.vocabulary import NAMES_CACHED, words

_KINDS = {
    "source code": "py pyc pyi pyx c cc cpp cu h hpp rs go java js jsx ts tsx cs lua jl r m sh bash zsh bat ps1 "
    "sbatch slurm cmake mk toml ini cfg conf lock xml urdf xacro sql proto css patch diff meta typed in "
    "pl pm rb php swift kt scala vim el tcl scss vue mjs cuh glsl shader ac am m4 map",
    "a document": "md rst tex bib pdf doc docx html htm rtf ppt pptx xls xlsx ps eps po mo pod sty cls adoc",
    "a pickle, which could run code if it were loaded": "pkl pickle joblib",
    "a checkpoint": "pt pth ckpt safetensors bin onnx pb h5 hdf5 keras msgpack index distcp model tar zip",
    "media": "png jpg jpeg gif bmp svg webp ico mp4 avi mov mkv webm wav mp3 flac obj stl dae usd usda ttf",
    "data": "npy npz parquet arrow feather tfrecord tfrecords mat lmdb",
    "a program or archive": "so o a dll dylib exe whl egg jar tgz bz2 xz zst 7z",
    "a temporary copy": "tmp swp bak orig part db-wal db-shm db-journal sqlite-wal sqlite-shm sqlite-journal",
}
_SUFFIXES = {suffix: kind for kind, suffixes in _KINDS.items() for suffix in suffixes.split()}
_PROJECT_FILE = regex(
    r"(?:readme|licen[cs]e|copying|changelog|changes|notice|authors|makefile|dockerfile|cmakelists|environ|requirements[\w-]*)"
    r"(?:\.txt)?"
)
_TOOL_FOLDERS = {"__pycache__", "node_modules", "site-packages", "dist-packages"}
VIDEO_FOLDERS = ("videos", "gifs")
_STRUCTURED = ("csv", "tsv", "json", "jsonl", "ndjson", "yaml", "yml", "npz", "npy", "ipynb")
_DATABASES = (".db", ".sqlite", ".sqlite3")
_TRANSITIONS = regex(r"(?:^|_)(?:obs|observations?|states?|actions?|dones?|terminals?)(?:_.*)?\.npy$")

_BINARY = ("pkl", "pickle", "p", "joblib", "npy", "npz", "mat", "h5", "hdf5", "parquet", "feather", "xls", "xlsx")
_TEXT = ("csv", "tsv", "txt", "dat", "json", "jsonl", "log")
_CURVE = regex(r"rewards?\b|\b(?:returns|scores|losses)\b|\b(?:learning|train\w*) (?:curves?|history)\b")
# In a text file that is no log, these are mostly a summary of the runs beside it.
_RECORD = regex(r"\b(?:results?|metrics|history|loss|score|return|(?:train\w*|episodes?) (?:logs?|stats))\b")
_TABLES = ("csv", "tsv", "jsonl")
_LOG = regex(r"^log\b|\b(?:train\w*|episodes?) logs?\b")  # in a table's name; other text so named is mostly messages
_RESULTS_FOLDER = regex(r"\b(?:runs|results?|logs?|curves)$")
_OTHER = regex(
    r"\b(?:models?|net|network|weights?|checkpoint|ckpt|\w*norm\w*|scaler|rms|fn|func\w*|buffer|config\w*|cfg"
    r"|\w*params|prompts?|templates?|schema|summary|table|matrix|map)\b"
)


def suffix(name: str) -> str:
    return name.lower().removesuffix(".gz").rpartition(".")[2]


@cache
def _own_paths() -> re.Pattern[str]:
    return re.compile("|".join(format.own_paths for format in (*installed()[0], *BUILT_IN) if format.own_paths))


def _is_a_formats(path: str) -> bool:
    return bool(_own_paths().search(path.removesuffix(".gz")))


def file_reason(path: str) -> str | None:
    name = path.rpartition("/")[2]
    if name.startswith(".") or name.endswith("~"):
        return "hidden"
    if _PROJECT_FILE.fullmatch(name.lower().removesuffix(".gz")):
        reason: str | None = "a document"
    else:
        reason = _SUFFIXES.get(suffix(name)) if "." in name else None
    return reason if reason and not _is_a_formats(path) else None


def is_database(path: str) -> bool:
    return path.lower().endswith(_DATABASES) and not _is_a_formats(path)


def in_replay_buffer(name: str, siblings: Collection[str]) -> bool:
    """`rewards.npy` beside `actions.npy` has the reward of each step, and is no curve."""
    return name.endswith(".npy") and any(map(_TRANSITIONS.search, siblings))


def holds_rows(name: str) -> bool:
    return suffix(name) in ("csv", "tsv", "jsonl", "ndjson")


def may_be_console(path: str) -> bool:
    return suffix(path.rpartition("/")[2]) not in _STRUCTURED and not _is_a_formats(path)


def folder_reason(path: str, siblings: Collection[str]) -> str | None:
    parts = tuple(path.split("/"))
    name = parts[-1]
    if name.startswith(".") and not _is_a_formats(path + "/"):
        return "hidden"
    if name in _TOOL_FOLDERS or name.endswith((".egg-info", ".dist-info")):
        return "holds no logs"
    reasons = (format.passes_over(parts, siblings) for format in (*installed()[0], *BUILT_IN))
    return next(filter(None, reasons), None)


def contents_reason(names: Collection[str]) -> str | None:
    """Why a folder with these entries is passed over."""
    if MEDIA_MARK in names:
        return "media that rltui exported"
    return "a virtual environment" if "pyvenv.cfg" in names or "conda-meta" in names else None


def is_job_log(name: str) -> bool:
    return suffix(name) in ("log", "out", "err")


def family(name: str) -> str | None:
    """What the numbered files of a data set have in common. None for job logs, which are each worth a look."""
    return None if is_job_log(name) else re.sub(r"[0-9a-f]{8,}|\d+", "#", name)


@lru_cache(NAMES_CACHED)
def looks_like_results(name: str) -> bool:
    ending = suffix(name)
    if name.startswith(".") or not (ending in _BINARY or ending in _TEXT):
        return False
    text = " ".join(words(name))
    named = _CURVE.search(text) or (ending in _BINARY and _RECORD.search(text))
    return bool(named or (ending in _TABLES and _LOG.search(text))) and not _OTHER.search(text)


def is_array_among_results(folder: str, name: str) -> bool:
    """An array in a folder such as `results` is often named only after its experiment."""
    if name.startswith(".") or suffix(name) not in ("npy", "npz"):
        return False
    place = " ".join(words(posixpath.basename(folder)))
    return bool(_RESULTS_FOLDER.search(place)) and not _OTHER.search(" ".join(words(name)))

"""Files and folders that are passed over by name alone."""

from __future__ import annotations

import re
from collections.abc import Collection

from rltui.formats.base import MEDIA_MARK
from rltui.formats.registry import BUILT_IN
from rltui.model.text import regex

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
_VIDEO_FOLDERS = ("videos", "gifs")
_STRUCTURED = ("csv", "tsv", "json", "jsonl", "ndjson", "yaml", "yml", "npz", "npy", "ipynb", "wandb", "swanlab")
_DATABASES = ("db", "sqlite", "sqlite3")
_MLFLOW_RUN = regex(r"/[0-9a-f]{32}/(?:metrics|params|tags)(?:/|$)")
_TRANSITIONS = regex(r"(?:^|_)(?:obs|observations?|states?|actions?|dones?|terminals?)(?:_.*)?\.npy$")


def suffix(name: str) -> str:
    return name.lower().removesuffix(".gz").rpartition(".")[2]


def file_reason(name: str) -> str | None:
    if name.startswith(".") or name.endswith("~"):
        return "hidden"
    if name == "evaluations.npz" or ("tfevents" in name and suffix(name) not in ("tmp", "part", "zip", "tar")):
        return None  # an event file's name ends in a host's, which can be anything
    if _PROJECT_FILE.fullmatch(name.lower().removesuffix(".gz")):
        return "a document"
    return _SUFFIXES.get(suffix(name)) if "." in name else None


def is_database(name: str) -> bool:
    return name.lower().rpartition(".")[2] in _DATABASES and "." in name and "tfevents" not in name


def has_free_names(folder: str) -> bool:
    """MLflow names a file after its metric or parameter, such as `data.model`, so no suffix tells what it is."""
    return bool(_MLFLOW_RUN.search(folder))


def in_replay_buffer(name: str, siblings: Collection[str]) -> bool:
    """`rewards.npy` beside `actions.npy` has the reward of each step, and is no curve."""
    return name.endswith(".npy") and any(map(_TRANSITIONS.search, siblings))


def holds_rows(name: str) -> bool:
    return suffix(name) in ("csv", "tsv", "jsonl", "ndjson")


def may_be_console(name: str) -> bool:
    return suffix(name) not in _STRUCTURED and "tfevents" not in name


def folder_reason(parts: tuple[str, ...], siblings: Collection[str]) -> str | None:
    name = parts[-1]
    if name.startswith(".") and name not in (".hydra", ".summary"):
        return "hidden"
    if name in _TOOL_FOLDERS or name.endswith((".egg-info", ".dist-info")):
        return "holds no logs"
    if name in ("ckpt", "replay", "scope") and "metrics.jsonl" in siblings:
        return "checkpoints and replay data"
    if re.fullmatch(r"checkpoint_\d+", name) and "result.json" in siblings:
        return "a checkpoint"
    if name in ("artifacts", "inputs", "outputs") and re.fullmatch(r"[0-9a-f]{32}", parts[-2]):
        return "MLflow's artifacts"
    return "the tracker's own files" if any(format.passes_over(parts, siblings) for format in BUILT_IN) else None


def holds_only_videos(name: str) -> bool:
    return name in _VIDEO_FOLDERS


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

"""Which files look like a training's results by name, so that it is worth a word when they are not read."""

from __future__ import annotations

import posixpath
from functools import lru_cache

from rltui.model.text import regex
from rltui.scan.skip import suffix
from rltui.vocabulary import NAMES_CACHED, words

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

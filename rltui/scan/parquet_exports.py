"""Which Parquet files `rltui export` wrote, among those that their names would make completions or unread results."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Mapping

from rltui.formats.media import loose
from rltui.scan import skip
from rltui.storage.store import Store

_MOST_OPENED = 32  # a folder with more such files is a training's or a data set, and each costs a host three calls
_TAIL = 8  # bytes at the file's end: the length of its footer, and a mark
_SCHEMA_BYTES = 200
# The footer begins with the schema, in Thrift: a list of six parts, which are the root and five columns.
_COLUMNS = re.compile(
    rb"\x15.\x19\x6c.{0,40}\x03run\b.{0,20}\x06metric.{0,20}\x04step.{0,20}\x04time.{0,20}\x05value\0", re.DOTALL
)


def exports_among(store: Store, folder: str, names: Collection[str], known: Mapping[str, bool]) -> dict[str, bool]:
    """For each doubtful name, whether it is an export. A file that is `known` is not opened again."""
    parquets = (name for name in names if name.lower().endswith(".parquet"))
    doubtful = [name for name in parquets if loose.by_name(name) or skip.looks_like_results(name)]
    if len(doubtful) > _MOST_OPENED:
        return {name: known.get(name, False) for name in doubtful}
    return {
        name: known[name] if name in known else _is_export(store, posixpath.join(folder, name)) for name in doubtful
    }


def _is_export(store: Store, path: str) -> bool:
    try:
        info = store.stat(path)
        if info.kind != "file" or info.size < _TAIL:
            return False
        end = info.size - _TAIL
        footer = end - int.from_bytes(store.read(path, end, _TAIL)[:4], "little")
        return footer > 0 and bool(_COLUMNS.match(store.read(path, footer, _SCHEMA_BYTES)))
    except (FileNotFoundError, PermissionError):
        return False

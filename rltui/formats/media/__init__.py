"""Media in logs: which records and files hold an item, and how one is decoded when it is asked for."""

from __future__ import annotations

from collections.abc import Callable

from rltui.formats.media import summaries, wandb_rows
from rltui.formats.media.contents import Reach
from rltui.model.media import MediaContent, MediaKey

# By `MediaKey.codec`: from the record at a byte of a log to its item.
RECORD_CODECS: dict[str, Callable[[Reach, MediaKey, int], MediaContent]] = {
    summaries.CODEC: summaries.load,
    wandb_rows.CODEC: wandb_rows.load,
}

"""rltui: a terminal browser for reinforcement-learning runs."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rltui.model import Run

__version__ = "0.1.0"
__all__ = ["load"]


def load(path: str | os.PathLike[str] = ".", *more: str | os.PathLike[str], total: float | None = None) -> list[Run]:
    """Read every run under the given folders, files or URLs, with the user's settings.

    `total` is the budget for logs that state none. A missing path raises FileNotFoundError.
    """
    from rltui.settings import load_settings
    from rltui.sources import read_once

    return list(read_once([os.fspath(p) for p in (path, *more)], load_settings().reading(total)).runs)

"""Finding runs, following files, noticing change. The only code that touches run folders."""

from rltui.sources.live import Watcher, read_once
from rltui.sources.snapshot import Options, Snapshot, Verdict

__all__ = ["Options", "Snapshot", "Verdict", "Watcher", "read_once"]

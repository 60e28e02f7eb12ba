"""What every section is given: workloads, programs, and a home folder that is not the user's."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.workloads import workload

# terminalboard 0.5.3 crashes with plotext 6.
PEERS = ("wandb>=0.32,<0.33", "terminalboard==0.5.3", "plotext<6", "tensorboard>=2.22,<2.23", "pandas")
RLTUI = Path(sys.executable).with_name("rltui")
BASELINES = Path(__file__).with_name("baselines")


@dataclass(frozen=True)
class Bench:
    cache: Path
    sizes: tuple[str, ...]
    repeats: int
    slow_peers: bool
    sample_seconds: float  # for which a share of a core is measured

    def workload(self, size: str, kind: str) -> Path:
        return workload(self.cache, size, kind)

    def peer(self, program: str) -> Path:
        folder = self.cache / "peers"
        receipt, wanted = folder / "installed.txt", "\n".join(PEERS)
        if not receipt.exists() or receipt.read_text() != wanted:
            print(f"Installing the peers into {folder}", file=sys.stderr)
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            subprocess.run([folder / "bin/python", "-m", "pip", "install", "-q", *PEERS], check=True, stdout=sys.stderr)
            receipt.write_text(wanted)
        return folder / "bin" / program

    def rust_server(self) -> Path:
        return next(self.peer("python").parents[1].glob("lib/*/site-packages/tensorboard_data_server/bin/server"))

    @contextlib.contextmanager
    def home(self) -> Iterator[tuple[Path, dict[str, str]]]:
        """An empty folder, and an environment in which no program finds earlier state or reports to anyone."""
        with tempfile.TemporaryDirectory(dir=self.cache) as folder:
            ours = ("XDG_", "WANDB_", "RLTUI_", "TMUX", "NO_COLOR", "PYTHONDONTWRITEBYTECODE")
            inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
            offline = {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}
            yield Path(folder), inherited | offline | {"HOME": folder, "LC_ALL": "C.UTF-8", "COLORTERM": "truecolor"}

"""Follow a real local Ray Tune experiment while it runs, and compare what rltui says with what happened.

Run it with `make ray-check`; it takes about a minute and a half. Of four trials, one reaches its budget, one returns
before that, one fails and is restored from a checkpoint, and one fails on both of its tries.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from ray_experiment import BATCH, CHECKPOINT_AT, FAIL_AT, ITERATIONS, RETURN_AT

from rltui.analysis.report import assess
from rltui.live import Watcher
from rltui.model import Run
from rltui.project import read_once
from rltui.runs.snapshot import Options, Snapshot

HEADLINE = "env_runners/episode_return_mean"
SETTLE_SECONDS = 5  # after Ray has exited, for the last writes to be noticed

FAILURES = {"restored": 1, "broken": 2}
FIRST_TRY = list(range(1, FAIL_AT))
# By trial: its last status, and the iterations that it reported.
EXPECTED = {
    "steady": ("finished", list(range(1, ITERATIONS + 1))),
    "early": ("finished", list(range(1, RETURN_AT))),
    "restored": ("finished", FIRST_TRY + list(range(CHECKPOINT_AT + 1, ITERATIONS + 1))),
    "broken": ("crashed", FIRST_TRY + list(range(CHECKPOINT_AT + 1, FAIL_AT))),
}


class View:
    """One path, followed as the interface follows it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.snapshot = Snapshot()
        self.history: dict[str, list[str]] = {}
        self.watcher = Watcher([str(path)], Options(), self._take)

    def _take(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    def look(self) -> None:
        for run in self.snapshot.runs:
            state, states = _state(run), self.history.setdefault(run.key, [])
            if states[-1:] != [state]:
                states.append(state)
                print(time.strftime("%X"), self.path.name, run.name, state, flush=True)

    def faults(self) -> Iterator[str]:
        runs = {run.config.get("fate"): run for run in self.snapshot.runs}
        if len(self.snapshot.runs) != len(EXPECTED) or runs.keys() != EXPECTED.keys():
            yield f"the runs are {[run.name for run in self.snapshot.runs]}"
            return
        fresh = {run.key: run for run in read_once([str(self.path)], Options()).runs}
        for fate, (state, iterations) in EXPECTED.items():
            run, states = runs[fate], self.history[runs[fate].key]
            steps = [iteration * BATCH for iteration in iterations]
            if fate in FAILURES and self.path.is_dir():
                steps = _without_dropped(steps, Path(run.path, "result.json"))
            checks = {
                "headline": (run.primary, HEADLINE),
                "steps": (_steps(run), steps),
                "steps when read afresh": (_steps(fresh[run.key]), steps),
                "last status": (states[-1], state),
                "status when read afresh": (_state(fresh[run.key]), state),
                "seen running": ("running" in states, True),
                "other statuses": (set(states) - {"running", "crashed", state}, set()),
                "crashed too often": (states.count("crashed") > FAILURES.get(fate, 0), False),
                "names its error": ("simulator died" in (run.end.reason if run.end else ""), fate == "broken"),
                "budget": (run.total, ITERATIONS * BATCH if self.path.is_dir() else None),  # the console omits it
                "warnings": (run.warnings, ()),
            }
            yield from (f"{fate}: {name} is {got}, not {want}" for name, (got, want) in checks.items() if got != want)


def _state(run: Run) -> str:
    return assess(run, time.time()).status.state


def _steps(run: Run) -> list[float]:
    return run.metrics[HEADLINE].step.tolist() if HEADLINE in run.metrics else []


def _without_dropped(reported: list[int], results: Path) -> list[int]:
    """On a busy machine a failure can overtake a try's last results, which then never reach Ray's own file."""
    logged = [json.loads(line)["num_env_steps_sampled_lifetime"] for line in results.read_text().splitlines()]
    kept: list[int] = []
    for step in reported:
        droppable = CHECKPOINT_AT < step / BATCH < FAIL_AT
        if not droppable or logged[len(kept) : len(kept) + 1] == [step]:
            kept.append(step)
    return kept


def _start(folder: Path, console: Path) -> subprocess.Popen[bytes]:
    # Even with usage reports off, Ray asks three clouds' metadata services where it is, unless this file tells it.
    (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    environment = os.environ | {
        "HOME": str(folder),
        "PYTHONUNBUFFERED": "1",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on Linux too, keeps Ray to loopback
    }
    command = [sys.executable, str(Path(__file__).with_name("ray_experiment.py")), str(folder)]
    with console.open("wb") as output:
        return subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, env=environment)


def main() -> int:
    with tempfile.TemporaryDirectory(dir="/tmp") as name:  # a short path, for Ray's sockets
        folder = Path(name)
        results, console = folder / "results", folder / "console.log"
        results.mkdir()
        views = [View(results), View(console)]
        with _start(folder, console) as ray:
            for view in views:
                view.watcher.start()
            alive_at = time.monotonic()
            while time.monotonic() - alive_at < SETTLE_SECONDS:
                time.sleep(0.5)
                if ray.poll() is None:
                    alive_at = time.monotonic()
                for view in views:
                    view.look()
        for view in views:
            view.watcher.stop()
        if ray.returncode:
            sys.exit(f"Ray itself failed:\n{console.read_text()}")
        faults = [f"{view.path.name}: {fault}" for view in views for fault in view.faults()]
    print("\n".join(faults) or "rltui followed all four trials, in their folders and on the console")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())

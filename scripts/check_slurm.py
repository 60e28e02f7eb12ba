"""Follow real SLURM jobs while they run, and compare what rltui says with what happened.

Run it with `make slurm-check`, where `sbatch` and `squeue` work and this folder is shared with the nodes. It submits
four one-core jobs and takes about three minutes once they start. One completes, one is cancelled, and one reaches its
time limit; the fourth is a task of an array, with a pattern for its output, and fails.
"""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from rltui.analysis.report import Report, assess
from rltui.live import Watcher
from rltui.project import read_once
from rltui.runs.snapshot import Options, Snapshot

PATIENCE = 900  # seconds, with the wait in the queue
PACE = 100  # steps a second
# Its output is a console, and it says nothing of how it ends: that must come from SLURM.
TRAINING = f"""
import sys, time
start = time.time()
for second in range(1, int(sys.argv[1]) + 1):
    time.sleep(max(start + second - time.time(), 0))
    print(f"step={{second * {PACE}}} reward={{second}} loss={{1 / second:.4f}} elapsed={{second}}", flush=True)
sys.exit(int(sys.argv[2]))
"""
TOTAL = 1000 * PACE
# By name: options for sbatch, seconds of training, exit code, the job's last state, and the run's.
JOBS = {
    "completes": (["--time=30"], 80, 0, "COMPLETED", "stopped"),  # short of TOTAL
    "cancelled": (["--time=30", "--output=cancelled.log"], 1000, 0, "CANCELLED", "stopped"),
    "cut": (["--time=2"], 1000, 0, "TIMEOUT", "crashed"),
    "fails": (["--time=30", "--array=3", "--output=%x-%a.log"], 80, 1, "FAILED", "crashed"),
}


def submit(folder: Path, name: str) -> str:
    options, seconds, code, *_ = JOBS[name]
    command = shlex.join([sys.executable, "-c", TRAINING, str(seconds), str(code)])
    words = ["sbatch", "--parsable", f"--job-name={name}", f"--chdir={folder}", *options, f"--wrap={command}"]
    number = subprocess.run(words, check=True, capture_output=True, text=True).stdout.strip().partition(";")[0]
    return number + "_3" * ("--array=3" in options)


def by_job(snapshot: Snapshot) -> dict[str, Report]:
    return {run.job.id: assess(run, time.time()) for run in snapshot.runs if run.job}


def follow(folder: Path, ids: dict[str, str]) -> Iterator[str]:
    """Yields each fault."""
    snapshots, history, cut_at = [Snapshot()], {name: [] for name in ids}, {}
    watcher = Watcher([str(folder)], Options(TOTAL), snapshots.append)
    watcher.start()
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline and any(JOBS[name][3] not in history[name] for name in ids):
        time.sleep(1)
        reports = by_job(snapshots[-1])
        for name in (name for name in ids if ids[name] in reports):
            report = reports[ids[name]]
            job = report.run.job
            cut_at.update((name, one.step) for one in report.findings if one.kind == "time_limit")
            if job.state not in history[name]:
                history[name].append(job.state)
                print(time.strftime("%X"), name, job, report.status.state, report.status.evidence, flush=True)
                if job.state == "RUNNING" and not (job.node and job.deadline):
                    yield f"{name}: no node or no time limit in {job}"
                if job.state == "RUNNING" and name == "cancelled":
                    subprocess.run(["scancel", job.id], check=True)
    watcher.stop()
    remembered = by_job(read_once([str(folder)], Options(TOTAL, slurm=False)))
    for name, (*_, last, state) in JOBS.items():
        if history[name][:1] + history[name][-1:] != ["RUNNING", last]:
            yield f"{name}: its job went through {history[name]}"
        for when, found in (("live", reports), ("afresh", by_job(read_once([str(folder)], Options(TOTAL))))):
            if ids[name] not in found or found[ids[name]].status.state != state:
                yield f"{name}: {when}, it is not {state}"
    if remembered:
        yield "jobs show although SLURM is turned off"
    if cut_at.keys() != {"cut"} or abs(cut_at["cut"] - 120 * PACE) > 15 * PACE:
        yield f"the warnings of a time limit were at the steps {cut_at}"


def main() -> int:
    if not all(map(shutil.which, ("sbatch", "squeue", "scancel"))):
        sys.exit("this check needs a running SLURM, and its commands on the PATH")
    with tempfile.TemporaryDirectory(dir=".", prefix=".slurm-check-") as name:
        folder = Path(name).resolve()
        os.environ["XDG_DATA_HOME"] = str(folder / ".data")
        ids: dict[str, str] = {}
        try:
            for job in JOBS:
                ids[job] = submit(folder, job)
            faults = list(follow(folder, ids))
        finally:
            subprocess.run(["scancel", "--quiet", *ids.values()], check=False)
    print(*faults or ["rltui agrees with SLURM."], sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())

"""Make the workloads, install the peers, measure them beside rltui and print a Markdown table. Needs Linux and tmux."""

from __future__ import annotations

import argparse
import os
import platform
import shutil
import sys
import time
import traceback
from pathlib import Path

import platformdirs
import psutil

from benchmarks import (
    busy_machine,
    crowd,
    everyday,
    exporting,
    expressions,
    live,
    loading,
    media,
    page,
    paths,
    stores,
    strays,
    study,
)
from benchmarks.bench import Bench
from benchmarks.table import HEADER, Result

SECTIONS = {
    "headless": loading.headless,
    "warm": loading.warm,
    "everyday": everyday.reading,
    "strays": strays.beside_runs,
    "export": exporting.writing,
    "report": page.opening,
    "screen": loading.screen,
    "database": stores.database,
    "scaling": loading.scaling,
    "live": live.watching,
    "crowd": crowd.comparing,
    "saturated": crowd.saturated,
    "study": study.opening,
    "expressions": expressions.computing,
    "paths": paths.following,
    "processes": busy_machine.watching,
    "media": media.viewing,
    "append": live.append_cost,
    "leak": live.leak,
    "polling": live.polling,
}
SIZES = ("small", "long", "many")


def _machine() -> str:
    models = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")]
    processor = models[0].partition(":")[2].strip() if models else platform.machine()
    memory = psutil.virtual_memory().total / (1 << 30)
    return f"{processor}, {os.cpu_count()} cores, {memory:.0f} GiB, Python {platform.python_version()}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="sections to run")
    parser.add_argument(
        "--sizes", nargs="+", choices=SIZES, default=SIZES, help="for headless, warm, screen and scaling"
    )
    parser.add_argument("--repeats", type=int, default=3, help="the median of how many runs to take (default: 3)")
    parser.add_argument("--skip", nargs="+", choices=SECTIONS, default=[], help="sections to leave out")
    # CPU time is counted in hundredths of a second, and a round may take five seconds.
    parser.add_argument(
        "--sample-seconds", type=float, default=30, help="how long a share of a core is measured (default: 30)"
    )
    parser.add_argument("--skip-slow-peers", action="store_true", help="leave out the peers that take minutes")
    parser.add_argument(
        "--cache",
        type=Path,
        default=platformdirs.user_cache_path("rltui-benchmarks"),
        help="where about 8 GB of workloads and peers are kept (default: %(default)s)",
    )
    args = parser.parse_args()
    if args.repeats < 1 or args.sample_seconds < 1:
        parser.error("--repeats and --sample-seconds must be at least 1")
    if not shutil.which("tmux"):
        parser.error("tmux is needed as the terminal; install it with the system's package manager")
    args.cache.mkdir(parents=True, exist_ok=True)
    sizes = tuple(size for size in SIZES if size in args.sizes)
    bench = Bench(args.cache.resolve(), sizes, args.repeats, not args.skip_slow_peers, args.sample_seconds)
    print(f"{_machine()}; load average {os.getloadavg()[0]:.1f} at the start.\n\n{HEADER}", flush=True)
    started, status = time.monotonic(), 0
    for name in (name for name in args.only if name not in args.skip):
        try:
            for result in SECTIONS[name](bench):
                print(result, flush=True)
        except Exception as error:
            traceback.print_exc()
            reason = " ".join(str(error).split()) or type(error).__name__
            print(Result(f"The rest of `{name}`", reason, verdict="**failed**"), flush=True)
            status = 1
        print(f"`{name}` ended after {(time.monotonic() - started) / 60:.1f} minutes in all.", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())

"""How large the HTML report of 500 runs is, and how soon Chromium shows it."""

from __future__ import annotations

import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator

from benchmarks.bench import RLTUI, Bench
from benchmarks.table import Result, at_most

LARGEST, TARGET = 10, 3.0  # MB and seconds


def opening(bench: Bench) -> Iterator[Result]:
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        raise RuntimeError("chromium is needed; install it with the system's package manager")
    seconds = []
    with bench.home() as (home, environment), sync_playwright() as driver:
        path, runs = home / "report.html", bench.workload("many", "csv")
        started = time.monotonic()
        subprocess.run([RLTUI, "report", runs, "-o", path], env=environment, check=True)
        written = time.monotonic() - started
        size = path.stat().st_size / 1e6
        browser = driver.chromium.launch(executable_path=chromium)
        for _ in range(bench.repeats):
            with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
                started = time.monotonic()
                page.goto(path.as_uri())
                page.wait_for_selector(".plot .js-line", state="attached")
                seconds.append(time.monotonic() - started)
    yield at_most("The HTML report of 500 runs", size, LARGEST, "MB", f"{size:.2f} MB, written in {written:.1f} s")
    yield at_most("That report open in Chromium, with its first chart", statistics.median(seconds), TARGET, "s")

"""How soon a key shows with an expression over a million points on screen."""

from __future__ import annotations

import random
import re
import statistics
import time
from collections.abc import Callable, Iterator
from itertools import islice

from benchmarks.bench import RLTUI, Bench
from benchmarks.live import HELP, TRIALS
from benchmarks.loading import CHART, PATIENCE
from benchmarks.table import Result, at_most
from benchmarks.terminal import Terminal, terminal

POINTS = 10**6
# The costliest kind: the two have unlike steps, so pandas is imported, aligns them and rolls the result.
EXPRESSION = "smooth({reward}/{loss},100)"


def _row(step: int, noise: random.Random) -> str:
    loss = "" if step % 1000 == 500 else f"{1 + noise.random():.4f}"
    return f"{step},{step / POINTS + noise.random():.4f},{loss}\n"


def _delay(window: Terminal, key: str, shown: Callable[[str], object]) -> float:
    started = time.monotonic()
    window.press(key)
    return window.wait(shown) - started


def _typing(window: Terminal) -> Iterator[float]:
    """At a quick typist's pace, so that pandas is still being imported during the first keys."""
    window.press("e")
    window.wait_for("an expression such as")
    for length, key in enumerate(EXPRESSION, 1):
        echo = re.compile(" show " + re.escape(EXPRESSION[:length]))
        if echo.search(window.screen()):  # the prompt suggests this letter, so its arrival cannot be seen
            window.press(key)
        else:
            yield _delay(window, key, echo.search)
        time.sleep(0.08)


def _switching(window: Terminal, before_each: Callable[[], object]) -> Iterator[float]:
    """The slowest of three keys: through both pages of the help, and back to the expression's panel.

    Not with Escape, after which Textual waits 0.1 s for the rest of a sequence.
    """
    for trial in range(TRIALS):
        before_each()
        time.sleep(0.03 * trial)  # so that the keys fall before, during and after the work on a new row
        yield max(
            _delay(window, "?", lambda screen: HELP in screen),
            _delay(window, "?", lambda screen: HELP not in screen),
            _delay(window, "?", lambda screen: EXPRESSION in screen),
        )


def _result(when: str, delays: list[float]) -> Result:
    label = f"Key {when} an expression over a million points"
    return at_most(label, statistics.median(delays), 0.1, "s", f"slowest of {len(delays)}: {max(delays):.2f} s")


def computing(bench: Bench) -> Iterator[Result]:
    noise = random.Random(0)
    rows = (_row(step, noise) for step in range(1, 2 * POINTS))
    with bench.home() as (home, environment):
        (home / "run").mkdir()
        with (home / "run/progress.csv").open("w", buffering=1) as log:
            log.write("step,reward,loss\n")
            log.writelines(islice(rows, POINTS))
            with terminal([RLTUI, home / "run"], environment) as window:
                window.wait_for(CHART, PATIENCE)
                window.wait_until_quiet(PATIENCE)
                yield _result("while typing", list(_typing(window)))
                window.press("Enter")
                window.wait_until_quiet(PATIENCE)
                yield _result("beside", list(_switching(window, lambda: None)))
                yield _result("while rows are added to", list(_switching(window, lambda: log.write(next(rows)))))

"""`rltui wait`: block until all runs have ended, and say how in the exit status."""

from __future__ import annotations

import argparse
import math
import time

from rltui.analysis.report import Report, assess
from rltui.cli.common import note, runs_in
from rltui.cli.following import ENDED, exit_status, follow, picker
from rltui.model import printable

TIMED_OUT = 124
_TICK = 1.0  # seconds; silence changes a status with no snapshot


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--timeout", type=_seconds, default=math.inf, metavar="SECONDS", help="give up with status 124")
    parser.add_argument("--until-found", action="store_true", help="also wait for the first run to appear")
    parser.set_defaults(hidden=True)
    parser.epilog = "exit status: 0 all finished, 1 one crashed, 3 one is stopped, ended or inactive, 124 timed out"


def _seconds(text: str) -> float:
    if not float(text) >= 0:
        raise argparse.ArgumentTypeError("must be zero or more")
    return float(text)


def run(args: argparse.Namespace) -> int:
    deadline, picks = time.monotonic() + args.timeout, picker(args.filter)
    with follow(args, must_exist=not args.until_found) as following:
        while args.until_found and not any(picks(assess(one, time.time())) for one in following.latest.runs):
            if (left := deadline - time.monotonic()) <= 0:
                note(printable("; ".join(["timed out with no run found", *following.latest.problems])))
                return TIMED_OUT
            following.next(min(left, _TICK))
        # The filter picks once: `status=running` would otherwise drop each run as it ends, and with it its verdict.
        picked = {one.key for one in runs_in(following.latest, args)}
        reports: dict[str, Report] = {}
        while True:
            runs = [one for one in following.latest.runs if not args.filter or one.key in picked]
            reports = _told({one.key: assess(one, time.time()) for one in runs}, reports)
            if (status := exit_status(list(reports.values()))) is not None:
                return status
            if (left := deadline - time.monotonic()) <= 0:
                going = sum(report.status.state not in ENDED for report in reports.values())
                note(f"timed out with {going} of {len(reports)} runs not ended")
                return TIMED_OUT
            following.next(min(left, _TICK))


def _told(reports: dict[str, Report], before: dict[str, Report]) -> dict[str, Report]:
    for key, report in reports.items():
        state = report.status.state
        if state in ENDED and (key not in before or before[key].status.state != state):
            needs_total = state not in ("finished", "crashed") and not report.run.total
            hint = "; with --total, a run that reaches it counts as finished" if needs_total else ""
            note(printable(f"{report.run.name} {state}: {report.status.evidence}{hint}"))
    return reports

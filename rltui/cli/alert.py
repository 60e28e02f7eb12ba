"""`rltui alert`: follow runs with no interface, and tell of each ending and warning."""

from __future__ import annotations

import argparse
import json
import signal
import sys
import threading
import time
from dataclasses import replace

from rltui.alerts.delivery import COMMAND_SECONDS, Post, as_json
from rltui.alerts.dispatch import Audience, Batch, Dispatcher
from rltui.alerts.events import digest
from rltui.alerts.ledger import Ledger
from rltui.alerts.options import ALERT_EVENTS, alert_events
from rltui.analysis.wording import amount
from rltui.cli.common import checking, note
from rltui.cli.wait import exit_status, follow, picker, with_awaited_sweeps

_TICK = 0.5  # seconds
_RETRY_SECONDS = 10.0  # after the last run has ended
_TERMINATED = 143  # as a shell reports SIGTERM


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    variables = "RLTUI_EVENT, RLTUI_RUN, RLTUI_PATH and RLTUI_MESSAGE"
    add("--exec", action="append", default=[], metavar="COMMAND", help=f"run this with sh -c, with {variables} set")
    add("--notify", action="append", default=[], metavar="URL", help="send to this Apprise URL: Slack, ntfy, mail, ...")
    add("--on", action="append", metavar="EVENT,...", help=f"only these of {', '.join(ALERT_EVENTS)}")
    add("--until-ended", action="store_true", help="exit when all runs and sweeps have ended, as `wait` does")
    parser.epilog = "Without --exec and --notify, those under [alerts] in the settings are used."


def run(args: argparse.Namespace) -> int:
    said: set[str] = set()

    def complain(text: str) -> None:
        if text not in said:
            said.add(text)
            note(text)

    alerts = args.settings.alerts
    if args.exec or args.notify:
        alerts = replace(alerts, exec=tuple(args.exec), notify=tuple(args.notify))
    with checking():
        alerts = replace(alerts, on=alert_events(args.on, "--on")) if args.on else alerts
        post = Post(alerts, args.paths, complain, echo=True)
    # Two calls that send to the same places are the same watch, and share their lines too.
    lines = Ledger(args.paths, digest("lines", alerts.exec, alerts.notify), complain, alerts.on)
    dispatcher = Dispatcher([*post.audiences, Audience(lines, alerts.on, _print), post.seen], picker(args.filter))
    stopped = threading.Event()
    in_main = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGTERM, lambda *_: stopped.set()) if in_main else None
    try:
        with follow(args, must_exist=False) as following:
            dispatcher.step(following.latest, time.time())
            note(f"watching {amount(len(dispatcher.picked), 'runs')} under {', '.join(args.paths)}")
            while not stopped.is_set():
                post.take_abandoned()
                for problem in following.latest.problems:
                    complain(problem)
                if args.until_ended and dispatcher.picked and (status := _status(dispatcher, args.paths)) is not None:
                    dispatcher.flush(time.time())
                    post.close(_RETRY_SECONDS, COMMAND_SECONDS + 1)
                    return status
                time.sleep(_TICK)
                dispatcher.step(following.next(0), time.time())
            dispatcher.flush(time.time())  # by the next start, a relaunch may have hidden what is waiting
            return _TERMINATED
    finally:
        post.close()
        if in_main:
            signal.signal(signal.SIGTERM, before)


def _status(dispatcher: Dispatcher, paths: list[str]) -> int | None:
    now = time.time()
    reports = with_awaited_sweeps(dispatcher.reports.values(), paths, now)
    return exit_status([report for report in reports if report.run.key in dispatcher.picked], now)


def _print(batch: Batch) -> None:
    for run, event in batch:
        print(json.dumps(as_json(run, event)))
    sys.stdout.flush()

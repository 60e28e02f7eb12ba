"""What the commands share: options, loading runs, printing and writing files."""

from __future__ import annotations

import argparse
import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rltui.analysis.expressions import mistake, refusal, with_metrics
from rltui.analysis.query import Query, parse
from rltui.analysis.report import state_at
from rltui.model import Run, printable
from rltui.model.expression import is_expression
from rltui.present.describe import describe_unread
from rltui.present.export import chosen, strict
from rltui.present.listing import as_text
from rltui.project import read_once
from rltui.runs.snapshot import Options, Snapshot
from rltui.writing import NotOursError, user_file

_PROGRESS_AFTER = 0.5  # seconds; a quicker command shows none
_MOST_NOTES = 5  # lines of one kind, so that they do not push the answer off the screen

# Those that several commands take.
_OPTIONS: dict[str, dict[str, Any]] = {
    "--json": {"action": "store_true", "help": "print JSON"},
    "--force": {"action": "store_true", "help": "replace a file that rltui did not write"},
    "--task": {"metavar": "KEY", "help": "the config key that holds the task, name:N for a part of the name, or none"},
    "--baselines": {"metavar": "FILE", "help": "normalise a study by this table of task,low,high"},
    "--group-by": {
        "metavar": "KEY[,KEY]",
        "type": lambda text: [key.strip() for key in text.split(",") if key.strip()],
        "action": "extend",
        "default": [],
        "help": "group by these config keys, not over seeds",
    },
    "--statistic": {"choices": ("mean", "iqm"), "default": "mean", "help": "over a group (default: mean)"},
    "--across": {"action": "store_true", "help": "a study: the settings over all tasks, by normalised scores"},
    "--common-step": {"action": "store_true", "help": "cut the runs of a task at the last step that all have reached"},
    "--better": {"choices": ("higher", "lower"), "help": "which way is up (default: as the metric says)"},
}
COMPARING = ("--group-by", "--statistic", "--across", "--task", "--baselines", "--common-step", "--better")


def add_options(parser: argparse.ArgumentParser, *names: str) -> None:
    for name in names:
        parser.add_argument(name, **_OPTIONS[name])


class Failure(Exception):
    """Ends the command with one line on standard error."""

    def __init__(self, message: str, status: int = 2) -> None:
        super().__init__(message)
        self.status = status


def whole_number(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError("must be a whole number above zero")
    return int(text)


def note(*messages: str) -> None:
    for message in messages:
        print(f"rltui: {printable(message)}", file=sys.stderr)


@contextmanager
def checking(option: str = "") -> Iterator[None]:
    """A wrong value or a missing path is a wrong call. `option` is the one that gave it."""
    try:
        yield
    except (FileNotFoundError, ValueError) as error:
        raise Failure(f"{option}: {error}" if option else str(error)) from None


def read(args: argparse.Namespace, explain: bool = False, options: Options | None = None) -> Snapshot:
    start, shown, options = time.monotonic(), False, options or args.settings.reading(args.total)

    def on_progress(share: float) -> None:
        nonlocal shown
        if sys.stderr.isatty() and time.monotonic() - start > _PROGRESS_AFTER:
            shown = True
            print(f"\rreading {share:4.0%}", end="", file=sys.stderr, flush=True)

    try:
        with checking():
            return read_once(args.paths, options, explain=explain, on_progress=on_progress)
    finally:
        if shown:
            print("\r" + " " * 12 + "\r", end="", file=sys.stderr)


def load_runs(args: argparse.Namespace) -> list[Run]:
    return runs_in(read(args), args)


def with_expressions(runs: Sequence[Run], option: str, *texts: str) -> list[Run]:
    """The runs with the expressions among their metrics. A text that names or matches a metric is none."""
    wanted = [text for text in texts if is_expression(text) and not any(chosen(run.metrics, [text]) for run in runs)]
    for text in wanted:
        if fault := mistake(runs, text):
            raise Failure(f"{option}: {fault}")
        refused = {run.name: [f"{text}: {fault}"] for run in runs if (fault := refusal([run], text))}
        _note_briefly(refused, "without it")
    return [with_metrics(run, *wanted) for run in runs]


def note_readings(runs: Sequence[Run], metric_named: bool = False) -> None:
    """Pass on each run's first doubt and first warning. One about the headline is moot where a metric is named."""
    doubts = {
        run.name: [one.with_remedy for one in run.doubts if not (metric_named and one.about == "headline")]
        for run in runs
    }
    _note_briefly(doubts, "in doubt")
    _note_briefly({run.name: run.warnings for run in runs}, "with reading warnings")


def _note_briefly(messages: Mapping[str, Sequence[str]], what: str) -> None:
    """Runs with the same message share a line."""
    alike: dict[str, list[str]] = {}
    for name, own in messages.items():
        if own:
            more = f" (and {len(own) - 1} more: see `rltui show`)" if own[1:] else ""
            alike.setdefault(own[0] + more, []).append(name)
    lines = list(alike.items())
    for message, (first, *others) in lines[:_MOST_NOTES]:
        note(f"{first} and {len(others):,} more: {message}" if others else f"{first}: {message}")
    if rest := sum(len(names) for _, names in lines[_MOST_NOTES:]):
        note(f"{rest:,} more {what}: see `rltui show`")


def runs_in(snapshot: Snapshot, args: argparse.Namespace) -> list[Run]:
    """The runs that the filter lets through. What could not be read is said on standard error."""
    problems = list(snapshot.problems)
    reason = problems.pop() if problems and not snapshot.runs else None
    note(*problems)
    if snapshot.unread:
        note(f"{describe_unread(snapshot.unread)}; `rltui show --explain` says why")
    if not snapshot.runs:
        if not reason and len(snapshot.verdicts) == 1:
            reason = f"no run in {snapshot.verdicts[0].path}: {snapshot.verdicts[0].reason}"
        hint = "; `rltui show --explain` says why each file was passed over" if snapshot.verdicts else ""
        raise Failure(reason or f"no run found in {', '.join(args.paths)}{hint}", 1)
    query = query_of(args.filter)
    runs = _matching(snapshot.runs, query, args.filter) if args.filter else list(snapshot.runs)
    return runs if args.hidden or query.asks_for_hidden else _without_hidden(runs)


def present_state() -> Callable[[Run], str]:
    return state_at(time.time())


def query_of(text: str) -> Query:
    query = parse(text)
    if query.error:
        raise Failure(f"--filter: {query.error}")
    return query


def _matching(runs: Sequence[Run], query: Query, text: str) -> list[Run]:
    if refused := query.refusal(runs):
        raise Failure(f"--filter: {refused}")
    state = present_state()
    if found := [run for run in runs if query.matches(run, state(run))]:
        return found
    raise Failure(query.problem(runs) or f"no run matches {text!r}, of {len(runs)} found", 1)


def _without_hidden(runs: list[Run]) -> list[Run]:
    shown = [run for run in runs if not run.hidden]
    if hidden := len(runs) - len(shown):
        message = f"{hidden} {'run is' if hidden == 1 else 'runs are'} hidden; --hidden includes them"
        if not shown:
            raise Failure(message, 1)
        note(message)
    return shown


def print_json(value: Any) -> None:
    """An array has one element a line, which keeps it readable and the encoder on its fast path."""
    if isinstance(value, list) and value:
        print("[" + ",\n ".join(map(_encoded, value)) + "]")
    else:
        print(_encoded(value))


def _encoded(value: Any) -> str:
    try:
        return json.dumps(value, allow_nan=False)
    except ValueError:
        return json.dumps(strict(value))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(as_text(header, rows))


def baselines_of(args: argparse.Namespace) -> dict[str, tuple[float, float]] | None:
    from rltui.userdata.baselines import read_baselines

    with checking("--baselines"):
        return read_baselines(args.baselines) if args.baselines else None


@contextmanager
def output_file(name: str | Path, force: bool) -> Iterator[Path]:
    """As `user_file`, with each fault as a Failure that names the file."""
    try:
        with user_file(Path(name), force) as path:
            yield path
    except NotOursError as error:
        raise Failure(f"{name}: {error.strerror}; choose another name, or give --force") from None
    except OSError as error:
        raise Failure(f"{name}: {error.strerror}") from None

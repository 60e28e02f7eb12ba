"""The `rltui` command: which command is meant, and how it ends."""

from __future__ import annotations

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from dataclasses import replace

from rltui import __version__
from rltui.analysis.wording import parse_amount
from rltui.cli.common import Failure, note
from rltui.settings import SettingsError, load_settings

COMMANDS = {
    "ls": "one row a run: status, progress, ETA, headline and its sparkline",
    "show": "progress, metrics, config and findings",
    "export": "every point, or fewer, as CSV, JSON lines or Parquet",
    "plot": "a chart on standard output, or a figure as PNG, PDF or SVG",
    "diff": "the config keys that differ",
    "compare": "runs grouped over seeds, best group first",
    "report": "a short summary for people and coding agents",
    "wait": "block until all runs have ended",
    "alert": "follow runs, and tell of each ending and warning",
    "annotate": "tag, note, title and hide runs",
}
INTERRUPTED, BROKEN_PIPE = 130, 141  # as a shell reports death by SIGINT and SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    name = words.pop(0) if words and words[0] in COMMANDS else None
    command = importlib.import_module(f"rltui.cli.{name or 'browse'}")
    if name in ("wait", "alert"):  # they run for days, in which garbage adds up
        gc.set_threshold(50_000)
    parser = _parser(name)
    command.add_arguments(parser)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        args = parser.parse_intermixed_args(words)
        args.paths_given, args.paths = bool(args.paths), args.paths or ["."]
        args.settings = replace(load_settings(), cache_mb=0) if args.no_cache else load_settings()
        args.ascii = args.ascii or args.settings.ascii
        status: int = command.run(args)
        sys.stdout.flush()
    except SystemExit as exit:
        return int(exit.code or 0)
    except (Failure, SettingsError) as error:
        note(str(error))
        return error.status if isinstance(error, Failure) else 2
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit complains again
        return BROKEN_PIPE
    return status


def _parser(name: str | None) -> argparse.ArgumentParser:
    listing = "\n".join(f"  rltui {command:<8} {summary}" for command, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog=f"rltui {name}" if name else "rltui",
        description=COMMANDS[name] if name else "Browse reinforcement-learning runs, live, in the terminal.",
        epilog=None if name else f"commands without the interface, each with its own --help:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="a folder, a log file, or an s3:// or ssh:// URL (default: .)")
    add("--total", type=_amount, metavar="N", help="the budget for logs that state none, such as 1e6 or 10M")
    add("--filter", default="", metavar="QUERY", help="only the runs that match, such as 'ppo status=running lr>=1e-3'")
    add("--hidden", action="store_true", help="include the runs that were hidden")
    add("--no-cache", action="store_true", help="neither read nor write the cache of parsed files")
    add("--ascii", action="store_true", help="draw with ASCII characters only")
    add("--version", action="version", version=f"rltui {__version__}")
    return parser


def _amount(text: str) -> float:
    try:
        return parse_amount(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None

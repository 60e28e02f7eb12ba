"""`rltui [PATH ...]`: the interface, or `ls` where there is no terminal."""

from __future__ import annotations

import argparse
import difflib
import os
import sys
from dataclasses import replace

from rltui.alerts.options import Alerts
from rltui.cli.common import Failure, add_options, baselines_of, checking


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--demo", action="store_true", help="replay the sample runs live, in a temporary folder")
    parser.add_argument("--theme", metavar="NAME|FILE", help="dark, light, colourblind, terminal, or a TOML file")
    add_options(parser, "--task", "--baselines")
    parser.set_defaults(json=False)


def run(args: argparse.Namespace) -> int:
    if not args.demo:
        return _browse(args)
    if args.paths != ["."]:
        raise Failure("--demo shows the samples, and takes no PATH")
    from rltui.cli.demo import own_records, replay

    with replay() as folder, own_records():
        # Nobody wants its alerts sent, and its files are gone before a second look.
        args.paths, args.settings = [folder], replace(args.settings, alerts=Alerts(), cache_mb=0)
        return _browse(args)


def _browse(args: argparse.Namespace) -> int:
    for path in args.paths:
        _check(path)
    if not (sys.stdout.isatty() and sys.stdin.isatty()):
        from rltui.cli import ls

        return ls.run(args)
    from rltui.ui.app import run_app

    return run_app(
        args.paths,
        args.settings,
        total=args.total,
        theme=args.theme,
        ascii=args.ascii,
        query=args.filter,
        remember=not args.demo,
        hidden=args.hidden,
        task=args.task,
        baselines=baselines_of(args),
    )


def _check(path: str) -> None:
    if "://" in path:
        from rltui.storage.remote import open_remote

        with checking():
            open_remote(path)
    elif not os.path.exists(path):
        from rltui.cli.main import COMMANDS

        if path in COMMANDS:
            raise Failure(f"the command comes first: rltui {path} [OPTION ...] [PATH ...]")
        near = difflib.get_close_matches(path, [*COMMANDS, "--help", "--version", "--demo"], 1)
        meant = "".join(f"; did you mean `rltui {name}`?" for name in near)
        raise Failure(f"{path}: no such file or folder{meant}")

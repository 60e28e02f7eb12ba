"""Writing the files that a command was asked for."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rltui.cli.common import Failure
from rltui.writing import NotOursError, user_file


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace a file that rltui did not write")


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

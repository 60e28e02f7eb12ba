"""`rltui export`: every point, or with --media each item as `DIR/<run>/<stream>/<step>.<suffix>`."""

from __future__ import annotations

import argparse
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rltui.cli.common import (
    Failure,
    add_options,
    checking,
    note,
    note_readings,
    output_file,
    read,
    runs_in,
    whole_number,
    with_expressions,
)
from rltui.formats.base import MEDIA_MARK
from rltui.model import MediaError, MediaStream, Run
from rltui.model.text import regex
from rltui.present.export import check_parquet, chosen, curves_of, save_points, write_points
from rltui.present.media import as_files, step_words, whole_step

_FORMATS = {".jsonl": "jsonl", ".parquet": "parquet"}
_UNSAFE = regex(r"[^\w.@=+,-]|^[.-]")
_LONGEST_NAME = 60  # characters, each of up to four bytes; file systems take 255 bytes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--metric",
        action="append",
        default=[],
        metavar="GLOB",
        help="only these metrics, expressions or streams; may be repeated",
    )
    parser.add_argument("--last", type=whole_number, default=0, metavar="N", help="only each metric's last N points")
    parser.add_argument(
        "--bins",
        type=whole_number,
        default=0,
        metavar="N",
        help="at most N points a metric, each the mean of the points up to its step since the one before; "
        "a NaN makes its bin nan, and points that a restart went back over are left out",
    )
    parser.add_argument("--format", choices=("csv", "jsonl"), help="default: by the ending of FILE, or else csv")
    parser.add_argument("-o", "--output", metavar="FILE", help="a .csv, .jsonl or .parquet (default: standard output)")
    parser.add_argument("--media", metavar="DIR", help="write texts, tables, histograms, images and videos as files")
    add_options(parser, "--force")


def run(args: argparse.Namespace) -> int:
    format = args.format or _FORMATS.get(os.path.splitext(args.output or "")[1], "csv")
    if format == "parquet":
        with checking(args.output):
            check_parquet(Path(args.output))
    # A log that is still empty is about to be written by its trainer.
    overwrites = bool(args.output) and os.path.isfile(args.output) and not args.force
    snapshot = read(args, explain=overwrites)
    runs = runs_in(snapshot, args)
    if overwrites and os.path.realpath(args.output) in {
        os.path.realpath(v.path) for v in snapshot.verdicts if v.format
    }:
        raise Failure(f"{args.output} is a file of a run; choose another name")
    if args.media is not None:
        status = export_media(runs, snapshot.runs, args.media, args.metric, args.force)
        if status or args.output is None:
            return status
    runs = with_expressions(runs, "--metric", *args.metric)
    if args.metric and not any(chosen(one.metrics, args.metric) for one in runs):
        raise Failure(f"no metric matches {' or '.join(args.metric)}; `rltui show` lists them", 1)
    note_readings(runs, metric_named=True)
    curves = curves_of(runs, args.metric, args.last, args.bins)
    if args.output in (None, "-"):
        write_points(curves, sys.stdout, format=format)
        return 0
    with output_file(args.output, args.force) as path:
        save_points(curves, path, format)
    return 0


def export_media(runs: Sequence[Run], every_run: Sequence[Run], folder: str, globs: Sequence[str], force: bool) -> int:
    """An item that cannot be read gets a line on standard error. The exit status is 1 if none could."""
    streams = [(run, name) for run in runs for name in chosen(run.media, globs)]
    if not streams:
        what = (
            f"stream of media matches {' or '.join(globs)}" if globs else "text, table, histogram, image or video found"
        )
        raise Failure(f"no {what}; `rltui show` lists what each run has", 1)
    places = _places(streams)
    homes = {os.path.realpath(run.key) + os.sep: run for run in every_run if "://" not in run.key}
    for place in places:
        path = os.path.join(os.path.realpath(folder), *place, "")
        if owner := next((run for home, run in homes.items() if path.startswith(home)), None):
            raise Failure(f"--media {folder} would write into the run {owner.name}; choose a folder outside it")
    written = faults = 0
    for (run, name), place in zip(streams, places, strict=True):
        try:
            for result in _write_stream(run.media[name], _made(Path(folder), place), force):
                if result:
                    note(f"{run.name}: {name} {result}")
                written, faults = written + (not result), faults + bool(result)
        except OSError as error:
            raise Failure(f"{os.path.join(folder, *place)}: {error.strerror}") from None
    note(f"wrote {written:,} {'file' if written == 1 else 'files'} to {folder}")
    return int(faults > 0 and not written)


def _places(streams: Sequence[tuple[Run, str]]) -> list[tuple[str, ...]]:
    """A folder for each stream. No name can lead out, and no two streams share one, whatever the letter case."""
    places, taken = [], set()
    for run, name in streams:
        *above, last = (*map(_safe, run.name.strip("/").split("/")), _safe(name))
        place, number = (*above, last), 1
        while "/".join(place).casefold() in taken:
            number += 1
            place = (*above, f"{last}~{number}")
        taken.add("/".join(place).casefold())
        places.append(place)
    return places


def _safe(name: str) -> str:
    return _UNSAFE.sub("_", name[-_LONGEST_NAME:]) or "_"


def _made(folder: Path, place: Sequence[str]) -> Path:
    """A stream's folder, reached without following any link that lies in DIR."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in place:
        folder /= name
        if folder.is_symlink():
            raise Failure(f"{folder} is a link, and none in the folder of --media is followed")
        folder.mkdir(exist_ok=True)
    if not any(folder.iterdir()):  # a folder that was in use may hold logs, which the mark would hide
        (folder / MEDIA_MARK).mkdir()
    return folder


def _write_stream(stream: MediaStream, folder: Path, force: bool) -> Iterator[str]:
    """Yields an empty text for each file that is written, and a line for each fault."""
    seen: Counter[str] = Counter()
    for item in stream:
        step = whole_step(item.step)
        stem, place = "item" if step is None else f"{step:08}", f"at {step_words(item.step, stream.unit) or 'no step'}"
        try:
            content = item.load()
        except MediaError as error:
            yield f"{place} is left out: {error}"
            continue
        yield from (f"{place}: {warning}" for warning in getattr(content, "warnings", ()))
        captions = [picture.caption for picture in content] if isinstance(content, tuple) else [""]
        for (suffix, data), caption in zip(as_files(content), captions, strict=True):
            seen[stem] += 1
            name = stem if seen[stem] == 1 else f"{stem}-{seen[stem]}"
            _write(folder / (name + suffix), data, force)
            yield ""
            if caption:
                _write(folder / f"{name}.caption.txt", caption.encode(errors="replace"), force)
                yield ""


def _write(path: Path, data: bytes, force: bool) -> None:
    """The user did not name this file, so a link in its place is never written through: it makes way."""
    if path.is_symlink():
        path.unlink()
    with output_file(path, force) as draft:
        draft.write_bytes(data)

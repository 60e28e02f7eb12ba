"""How a run was read, or a file that is no run yet, and the place to put that right."""

from __future__ import annotations

import glob
import posixpath
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from rltui.analysis.wording import amount
from rltui.formats.consoles.shapes import shapes_in
from rltui.formats.text.lines import Decoder
from rltui.model import LineShape, Run
from rltui.model.choice import Choice
from rltui.model.secrets import masked_text
from rltui.storage.store import LocalStore, Store
from rltui.ui.looks import plural
from rltui.ui.parts import correcting
from rltui.ui.parts.context import Context
from rltui.ui.parts.correcting import Target
from rltui.ui.parts.list_page import ListPage
from rltui.ui.rows import Row, beside, flow, paragraph, shorten, span, wrap
from rltui.userdata import corrections
from rltui.userdata.corrections import Correction

_SAMPLE = 1 << 17  # bytes from the start of a file that is no run: many hundred lines, and quick over a network
_LABEL = 12  # cells, for the longest label and its margins
_MOST_FILES = 12  # of a run that are named; a tracker may keep a file for each metric


class Entry(NamedTuple):
    """What the cursor can be on."""

    item: Hashable
    rows: list[Row]
    verb: str = ""  # what Enter does, for the footer
    take: Callable[[], object] = lambda: None


def _shapes_of_file(path: str, templates: Sequence[str]) -> tuple[Sequence[LineShape], str]:
    """With what to say of them."""
    store: Store = LocalStore()
    try:
        if "://" in path:
            from rltui.storage.remote import open_remote

            store, path = open_remote(path)
        if store.stat(path).kind != "file":
            return (), "It is not a file."
        text = Decoder().decode(store.read(path, 0, _SAMPLE))
    except OSError as error:
        return (), f"It cannot be read: {error.strerror or error}."
    if "\0" in text:
        return (), "It is not text, so no number in it can be named."
    shapes = shapes_in(masked_text(text.rpartition("\n")[0]), templates)
    return shapes, "Name a number to have it read." if shapes else "No line with a number recurs in it."


class ReadingPage(ListPage[Hashable]):
    name = "reading"

    def __init__(self, context: Context, file: str | None = None, why: str = "") -> None:
        """Of the current run; or of a file that was not read, and of its run as soon as it has one."""
        super().__init__(context)
        self.of_a_run = file is None
        self._file, self._why = file, why
        self._file_keys = corrections.under([file]).places if file else ()
        self._work = context.picture_state.background()
        self._entries: dict[Hashable, Entry] = {}
        self._toml: list[str] = []

    def items(self) -> list[Hashable]:
        return list(self._entries)

    def _run(self) -> Run | None:
        if self._file is None:
            return self.run
        runs = self.run_list.update.snapshot.runs
        return next((run for run in runs if any(one.path in self._file_keys for one in run.origins)), None)

    def _corrections(self, target: Target) -> list[Correction]:
        """Looked up again after each answer of the user's, and each second, since any rltui may change them."""
        scope = target.scope
        moment = self.run_list.update.snapshot, int(self.context.clock()), self.context.picture_state.covered
        done = self._work.get("corrections", (scope, moment), lambda: (scope, corrections.listed(scope)))
        return done.value[1] if done and done.value and done.value[0] == scope else []

    def draw(self, width: int, height: int) -> list[Row]:
        run, room = self._run(), width - 2
        target = Target.of(run) if run else Target(None, self._file_keys, ())
        said = self._corrections(target)
        self._toml = _toml(self.context, target, said)
        if run:
            title = f"How {shorten(self.run_list.labels.get(run.name, run.name), width // 2)} was read"
            top, choices = list(self._doubts(run, room)), list(self._choices(run, room))
            files = list(self._files(run, room))
            (top if self.of_a_run and self.run_list.update.snapshot.unread else files).append(self._unread())
        else:
            title = f"{shorten(self._file or '', width // 2)} is no run yet"
            target, note = self._sampled(target, said)
            top = [Entry(None, paragraph(f"Passed over: {self._why}. {note}", room))]
            choices = list(self._open_choices(target, room)) if target.shapes else []
            files = []
        sections = {
            "": top,
            "Choices": choices,
            f"Lines that recur at the log's {'end' if run else 'start'}": list(self._shapes(target, room)),
            "Corrections": [
                *(self._correction(target, one, room) for one in said),
                *(Entry(None, _said(*one, room)) for one in _from_project(run, said)),
            ],
            "For your team, paste into rltui.toml": list(self._to_paste(room)),
            "Files": files,
        }
        self._entries = {one.item: one for entries in sections.values() for one in entries if one.item is not None}
        blocks: list[tuple[Hashable, list[Row]]] = []
        for heading, entries in sections.items():
            if entries and heading:
                gap: list[Row] = [[]] if blocks else []
                blocks.append((None, [*gap, [(heading, "bold")]]))
            blocks += [(one.item, one.rows) for one in entries]
        return [self.heading(width, title), *self.blocks(blocks, 1, width, height - 1)]

    def _sampled(self, target: Target, said: Sequence[Correction]) -> tuple[Target, str]:
        """The file with its shapes, and what to say of them."""
        templates = [one.value for one in said if one.name == "lines"]
        done = self._work.get("shapes", templates, partial(_shapes_of_file, self._file or "", templates))
        if done is None or done.value is None:
            return target, done.fault if done else "Reading it."
        shapes, note = done.value
        return target._replace(shapes=shapes), note

    def _doubts(self, run: Run, width: int) -> Iterator[Entry]:
        context, target = self.context, Target.of(run)
        takes = {
            "--headline": partial(correcting.ask_headline, context, target),
            "--step": partial(correcting.ask_step, context, target),
            "--kind": partial(correcting.turn_kind, context, run),
        }
        if shape := next((shape for shape in run.shapes if None in shape.names), None):
            takes["--line"] = partial(correcting.ask_number, context, target, shape)
        for index, doubt in enumerate(run.doubts):
            rows = _labelled(("? doubt", "warning bold"), paragraph(doubt.message, width - _LABEL, "warning", 0))
            entry = Entry(("doubt", doubt.about, index), rows)
            take = takes.get(doubt.flag.split()[0])
            yield entry._replace(verb="settle it", take=take) if take else entry

    def _choices(self, run: Run, width: int) -> Iterator[Entry]:
        context, read, target = self.context, run.interpretation, Target.of(run)
        report = self.run_list.reports.get(run.key)
        limit = report.budget if report else read.budget
        seeds = Choice(run.pool, "you said so" if run.pool else "told from its config and its name", "inferred")
        choices: dict[str, tuple[str, Choice[Any], Callable[[], object]]] = {
            "headline": (run.primary or "none", read.headline, partial(correcting.ask_headline, context, target)),
            "step": (read.unit.value, read.unit, partial(correcting.ask_step, context, target)),
            "better": (
                "lower" if run.lower_is_better else "higher",
                read.lower_is_better,
                partial(correcting.turn_direction, context, run),
            ),
            "kind": (run.kind, read.kind, partial(correcting.turn_kind, context, run)),
            "seeds": ("pooled" if run.pool else "automatic", seeds, partial(correcting.ask_seeds, context, run)),
        }
        if self.of_a_run:
            total = amount(limit.value.total, limit.value.unit) if limit.value else "unknown"
            choices["total"] = (total, limit, partial(context.act, "total"))
        column = min(max(len(value) for value, _, _ in choices.values()), width // 3) + 2
        for label, (value, choice, take) in choices.items():
            guessed = choice.basis == "guess" and choice.value is not None and run.primary is not None
            role = "warning" if guessed else "accent" if choice.basis == "user" else ""
            reason = paragraph(
                f"a guess: {choice.reason}" if guessed else choice.reason, width - _LABEL - column, "muted", 0
            )
            rows = beside([[[(shorten(value, column - 2), f"{role} bold")]], reason], [column, width - _LABEL - column])
            yield Entry(label, _labelled((label, ""), rows), "change", take)

    def _open_choices(self, target: Target, width: int) -> Iterator[Entry]:
        for label, ask in (("headline", correcting.ask_headline), ("step", correcting.ask_step)):
            rows = _labelled((label, ""), paragraph("choose one of its numbers", width - _LABEL, "muted", 0))
            yield Entry(label, rows, "choose", partial(ask, self.context, target))

    def _shapes(self, target: Target, width: int) -> Iterator[Entry]:
        for index, shape in enumerate(target.shapes):
            if index:
                yield Entry(None, [[]])
            take = partial(correcting.ask_number, self.context, target, shape)
            yield Entry(("shape", index), _shape_rows(shape, width), "name a number", take)

    def _correction(self, target: Target, one: Correction, width: int) -> Entry:
        own = "this run" if target.run else "this file"
        where = own if _is_own(target, one) else f"all in {posixpath.basename(one.place)}"
        rows = _said(one.name, one.value, f"for {where}", width)
        undo = partial(correcting.store, self.context, partial(corrections.undo, one), "Undone.")
        return Entry(one._replace(value=str(one.value)), rows, "undo", undo)

    def _to_paste(self, width: int) -> Iterator[Entry]:
        if self._toml:
            rows = [row for line in self._toml for row in paragraph(line, width)]
            yield Entry("toml", rows, "copy", partial(self.context.act, "copy"))

    def _files(self, run: Run, width: int) -> Iterator[Entry]:
        origins = {one.path: one for one in run.origins}
        rows: list[Row] = []
        for path, origin in list(origins.items())[:_MOST_FILES]:
            facts = f"  as {origin.sort.format}, {plural(len(origin.series), 'metric')}"
            rows.append([(" " + shorten(path, max(width - len(facts) - 1, 10)), ""), span(facts, "muted")])
        if len(origins) > _MOST_FILES:
            rows.append([(f" and {len(origins) - _MOST_FILES:,} more", "muted")])
        if (trial := run.trial) and trial.tie:
            rows += paragraph(f"They are trial {trial.number} of {trial.study}, {trial.tied_by}.", width, "muted")
        for warning in run.warnings:
            rows += paragraph(f"! {warning}", width, "warning")
        yield Entry(None, rows)

    def _unread(self) -> Entry:
        unread = len(self.run_list.update.snapshot.unread)
        text = f"{plural(unread, 'file')} of results not read" if unread else "The files that were not read"
        show = partial(self.context.act, "unread")
        return Entry("unread", [[(f" {text} ›", "warning" if unread else "accent")]], "list them", show)

    def hints(self) -> Sequence[str]:
        entry = self._entries.get(self.chosen)
        return (
            "back",
            f"open {entry.verb}" if entry and entry.verb else "",
            "up/down move",
            "copy copy for rltui.toml" if self._toml else "",
            "next_run" if self.of_a_run else "",
        )

    def copied(self) -> str | None:
        return "\n".join(self._toml) or None

    def do_open(self) -> None:
        if entry := self._entries.get(self.chosen):
            entry.take()

    def do_headline(self) -> None:
        if entry := self._entries.get("headline"):
            entry.take()


def _shape_rows(shape: LineShape, width: int) -> list[Row]:
    """An example, and under it what became of each number."""
    room = width - _LABEL
    line: list[Row] = []
    for text, number, name in zip(shape.texts, shape.numbers, shape.names, strict=False):
        line += [*([span(part)] for part in _words(text, room)), [span(number, "good" if name else "warning")]]
    line += [[span(part)] for part in _words(shape.texts[-1], room)]
    rows = _labelled((plural(shape.count, "line"), "muted"), flow(line, room, ("", "")))
    pairs = list(zip(shape.names, shape.numbers, strict=True))
    read = [[span(f"{name} "), span(number, "good")] for name, number in pairs if name]
    unread = [[span(number, "warning")] for name, number in pairs if not name]
    for label, parts in (("read", read), ("not read", unread)):
        rows += _labelled((f" {label}", "muted"), flow(parts, room)) if parts else []
    return rows


def _words(text: str, width: int) -> list[str]:
    """Pieces after which a line may break, with every space kept."""
    return [
        word[at : at + max(width, 1)]
        for word in re.findall(r"\S*\s*", text)
        for at in range(0, len(word), max(width, 1))
    ]


def _labelled(label: tuple[str, str], rows: Sequence[Row]) -> list[Row]:
    text, role = label
    return [[(f" {'' if at else text}".ljust(_LABEL), role), *row] for at, row in enumerate(rows)]


def _said(name: str, value: object, where: str, width: int) -> list[Row]:
    label, written = corrections.as_written(name, value)
    if isinstance(written, dict):
        written = ", ".join(f"{key} = {text}" for key, text in written.items())
    text = ("yes" if written else "no") if isinstance(written, bool) else str(written)
    parts = [*([(line, "")] for line in wrap(text, width - _LABEL)), [(shorten(where, width - _LABEL), "muted")]]
    return _labelled((label, ""), flow(parts, width - _LABEL))


def _is_own(target: Target, one: Correction) -> bool:
    return one.alone or one.place in target.files


def _from_project(run: Run | None, said: Sequence[Correction]) -> Iterator[tuple[str, Any, str]]:
    """The name, value and source of what holds for the run and is none of the user's corrections."""
    if run is None:
        return
    own = [(one.name, one.value) for one in said]
    for name, values in run.overrides.said.items():
        for value in corrections.each_of(name, values):
            if (name, value) not in own:
                yield name, value, run.overrides.source(value if name == "lines" else name)


def _toml(context: Context, target: Target, said: Sequence[Correction]) -> list[str]:
    """A table for each folder that was corrected, from the top down, and one for the run itself."""
    tables: dict[str, dict[str, Any]] = {}
    named: dict[str, str] = {}
    # A later table's templates take the place of an earlier one's, so each repeats those before it.
    templates = [value for name, value, _ in _from_project(target.run, said) if name == "lines"]
    for one in sorted(said, key=lambda one: (_is_own(target, one), len(one.place))):
        match = _match(context, target, target.key if _is_own(target, one) else one.place)
        if one.name == "metrics":  # the file has one table of them, for all its runs
            named |= one.value
            continue
        if one.name == "lines":
            templates = [*templates, one.value]
        tables.setdefault(match, {})[one.name] = templates if one.name == "lines" else one.value
    each = [*tables.items(), *([("", {"metrics": named})] if named else [])]
    lines = [line for match, values in each for line in ("", *corrections.toml_lines(match, values))]
    return lines[1:]


def _match(context: Context, target: Target, place: str) -> str:
    """The glob for a place: its path below the project's file, or below the opened folder where there is none."""
    runs = [target.run] if target.run else context.run_list.runs
    bases = [_project_folder(run) for run in runs] or corrections.under(context.paths).places
    base = next((base for base in bases if target.key.startswith(f"{base}/") or target.key == base), None)
    if base is None or base in target.files:
        base = posixpath.dirname(target.key)
    return glob.escape(place.removeprefix(f"{base}/")) if place.startswith(f"{base}/") else "*"


def _project_folder(run: Run) -> str:
    below = run.project_path
    return run.key.removesuffix(below[1:] if below.partition("#")[0] == "." else below).rstrip("/")

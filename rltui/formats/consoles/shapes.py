"""The kinds of line that recur in a console, for people to see what was read and to name what was not."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from rltui.formats.consoles.keyvalue_bulk import kinds_of
from rltui.formats.consoles.keyvalue_lines import Lines, Style, general_name, message
from rltui.formats.grammars.pairs import plain_signs
from rltui.formats.grammars.rows import squash
from rltui.formats.grammars.templates import AMOUNT, UNIT, fields_in
from rltui.formats.text.lines import clean
from rltui.model import LineShape
from rltui.model.text import regex

_NUMBER = regex(rf"(?<![\w.]){AMOUNT}{UNIT}?|(?P<in_word>\d+)")
_MOST = 40  # shapes; more would not be looked through
_LONGEST = 1500  # characters; a longer line is data
_COMPARED = 6  # lines of a shape, which show whether the digits in a word are a count


def shapes_in(text: str, templates: Sequence[str] = (), read: Collection[str] = ()) -> tuple[LineShape, ...]:
    """The commonest first. `read` has the names of the metrics and axes that came of the text, if it is a run's."""
    text = clean(text)
    groups: defaultdict[bytes, list[str]] = defaultdict(list)
    for kind, line in zip(kinds_of(text + "\n"), text.split("\n"), strict=True):
        if len(line) <= _LONGEST:
            groups[kind].append(line)
    recurring = sorted((lines for lines in groups.values() if len(lines) > 1), key=len, reverse=True)
    known = {squash(name.rpartition("/")[2]): name for name in read} | {squash(name): name for name in read}
    shapes = (_shape(lines, templates, known) for lines in recurring[: 2 * _MOST])
    return tuple(shape for shape in shapes if shape.numbers)[:_MOST]


def _shape(lines: list[str], templates: Sequence[str], known: dict[str, str]) -> LineShape:
    line = plain_signs(lines[-1].rstrip())
    places = list(_places(line, templates, known))
    at = len(line) - len(_without_stamp(line))
    others = [[found[0] for found in _NUMBER.finditer(_without_stamp(other))] for other in lines[-_COMPARED:]]
    texts, numbers, names = [], [], []
    for index, found in enumerate(_NUMBER.finditer(line, at)):
        name = next((name for name, place in places if place.start < found.end() and found.start() < place.stop), None)
        # The 2 of `l2_loss` and of `agent2` is part of a name, unlike the 15 of `model_15.pt`.
        if found["in_word"] and not name and len({tuple(own[index : index + 1]) for own in others}) < len(others):
            continue
        texts.append(line[at : found.start()])
        numbers.append(found[0])
        names.append(name)
        at = found.end()
    return LineShape((*texts, line[at:]), tuple(numbers), tuple(names), len(lines))


def _without_stamp(line: str) -> str:
    rest = message(line)
    return rest.lstrip() if ":" in line[: len(line) - len(rest)] else line.lstrip()


def _places(line: str, templates: Sequence[str], known: dict[str, str]) -> Iterator[tuple[str, slice]]:
    yield from fields_in(line, templates)
    reader = Lines(Style(counted=True))
    if not reader.read(line) or not reader.plan:
        return
    for key, place in zip(reader.names, reader.plan.places, strict=True):
        if name := known.get(squash(key)) or known.get(squash(general_name(key))):
            yield name, place.value
            if place.total:
                yield f"{name} total", place.total
    if reader.plan.in_epoch:
        yield from zip(("step", "step total"), reader.plan.in_epoch, strict=True)

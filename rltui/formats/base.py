"""What a format is: which files it claims, how they make up a run, and how their bytes are read."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from functools import cached_property
from typing import Any, Protocol, TypeVar

from rltui.formats.text.lines import Decoder, clean
from rltui.model import Overrides, Recording, Series

PROBE_BYTES = 1 << 16
BUFFERED = 300.0  # seconds of slack for unflushed prints, which reach a redirected file 8 KB at a time
T = TypeVar("T")

# In each folder of exported media, whose tables and texts may look like logs. It is itself an empty folder, so that a
# script that goes through the files meets only items.
MEDIA_MARK = ".rltui-export"
_EXPORTED_CSV = rb"run,metric,step,time,value"
_EXPORTED_JSON = (
    rb'\{"run": "(?:[^"\\]|\\.)*", "metric": "(?:[^"\\]|\\.)*", '
    rb'"step": [^,]+, "time": [^,]+, "value": [^,]+?\}'
)
_EXPORT_START = re.compile(rb"(?:%b|%b)\r?\n" % (_EXPORTED_CSV, _EXPORTED_JSON))


class Reader(Protocol):
    """Made as `reader(recording, *claim.args)`. The same bytes must give the same recording however they are split."""

    def feed(self, data: bytes) -> None:
        """Read the next bytes, and hold back what is not yet whole."""

    def provisional(self) -> Recording | None:
        """A fork of the recording as it would be if the file ended here; None if that changes nothing."""


class Probe:
    """A file that may be claimed. Its start is fetched only if a format asks for it."""

    def __init__(self, parts: tuple[str, ...], fetch: Callable[[], bytes], overrides: Overrides | None = None) -> None:
        self.folders = parts[:-1]  # from the top of the file system down
        self.folder = parts[-2] if len(parts) > 1 else ""
        self.name = parts[-1]  # without `.gz`
        self.overrides = overrides or Overrides()  # the user's word on how to read it
        self.declined = ""  # why a format that knows its shape does not take it, for `show --explain`
        self._fetch = fetch
        self._shared: dict[object, Any] = {}

    @cached_property
    def head(self) -> bytes:
        """PROBE_BYTES, or the first rows if they are wider. A shorter file is offered again each time it grows."""
        return self._fetch()

    @cached_property
    def text(self) -> str:
        """The head with plain line ends, and without colour codes or process prefixes."""
        return clean(Decoder().decode(self.head))

    def shared(self, study: Callable[[Probe], T]) -> T:
        """`study(self)`, worked out once for all the formats that ask."""
        if study not in self._shared:
            self._shared[study] = study(self)
        result: T = self._shared[study]
        return result


class Role(Enum):
    MEMBER = auto()  # a name that the framework fixes: the file makes its folder a run
    SOLO = auto()  # a name that the user chose: a run of its own where it has siblings of its kind
    COMPANION = auto()  # config or an error report: read only beside a run
    INDEX = auto()  # speaks of the runs below, in parts named by a piece of each folder's name, or "" for any
    SAVED = auto()  # a model, or code that runs share: what it holds tells whose it is, and its place does not


class Rank(IntEnum):
    """Of the files that hold one metric, those of the highest rank supply it."""

    ECHO = 10  # repeats another file's numbers, late or in part
    CONSOLE = 20  # rounded for people
    SINGLE = 30  # float32
    FULL = 40
    COMPLETE = 50  # full precision, and has names that the run's other files lack


class Join(Enum):
    """How a format's files of one rank become one series. The files of a stream follow each other by name."""

    APART = auto()  # they do not: each is a source of its own, and the one with more points comes first
    SEQUENCE = auto()  # all files follow each other by name
    BY_STEP = auto()  # streams interleave by step
    SUM = auto()  # each file counts its own steps: streams interleave by time, and the counts add up
    FURTHEST = auto()  # the files are copies of one history: the longest counts


@dataclass(frozen=True)
class Claim:
    """A format's word on one file. If a later look at the file gives an unequal claim, it is read anew."""

    reader: Callable[..., Any]  # makes a Reader, or for a database a DatabaseReader
    args: tuple[Any, ...] = ()
    role: Role = Role.MEMBER
    up: int = 0  # how many folders above the file's own the run's folder is
    rank: Rank = Rank.FULL
    join: Join = Join.APART
    stream: str = ""  # which worker wrote it
    scope: str = ""  # goes in front of a metric's name where files of several scopes have that name
    identity: str = ""  # sibling run folders with the same identity are one run, resumed
    owns: tuple[str, ...] = ()  # sub-folders of the run's folder whose files are all part of the run
    nests: bool = False  # may lie in a sub-folder of a run that another format wrote
    whole: bool = False  # a document that is rewritten, not appended to: only `provisional` yields its content
    unread: bool = False  # only its being there matters
    extent: int | None = None  # only so many bytes of its start are read
    lags: bool = False  # written seldom: later points are taken from the next best file
    slack: float = 0.0  # seconds for which the writer may hold back its output
    annex: bool = False  # part of the run in a folder above, if the same process wrote an event file there
    holds_runs: bool = False  # each of its parts is a run of its own, and no other file belongs to them
    tentative: bool = False  # only the whole file shows whether it is a log: with no point in it, it is none
    kin: str = ""  # freely named files of one folder with the same kin are one run; of saved ones, one is read
    copy: int | None = None  # its number among the copies of one history, of which only the latest is read
    reader_name: str = field(default="", compare=False)  # outlasts `reader`, which the cache does not keep

    def __post_init__(self) -> None:
        object.__setattr__(self, "reader_name", getattr(self.reader, "__name__", self.reader_name))


def console_claim(reader: Callable[..., Reader], *args: Any, slack: float = 0.0) -> Claim:
    """The usual claim on redirected output."""
    return Claim(reader, args, Role.SOLO, rank=Rank.CONSOLE, slack=slack)


def named_role(probe: Probe, *fixed_names: str) -> Role:
    return Role.MEMBER if probe.name.lower() in fixed_names else Role.SOLO


Headline = Callable[[Mapping[str, Series]], "str | None"]


@dataclass(frozen=True)
class Service:
    """A process of the tracker's own writes the run's file, so the trainer is found through another."""

    ending: str  # of the file that the service holds
    trainer_log: str  # the file that the trainer keeps open, from that file's folder
    trainer_pid: re.Pattern[str]  # near that log's start: a date, and the trainer's pid


@dataclass(frozen=True)
class Format:
    name: str
    claim: Callable[[Probe], Claim | None] = lambda probe: None
    marker: Callable[[Probe], Claim | None] = lambda probe: None  # asked, by name alone, about checkpoints and the like
    # Console output has no fixed start. The format whose signature matches first, anywhere in the cleaned
    # text, gets the file through `console`. A signature spans at most a few lines; begin it with a literal.
    signatures: tuple[re.Pattern[str], ...] = ()
    console: Callable[[Probe], Claim | None] = lambda probe: None
    last_resort: Callable[[str, Overrides], Claim | None] | None = None  # for console text that no signature matches
    headline: Headline = lambda metrics: None  # None leaves the choice to the general rule
    event_name: Callable[[str], str] = lambda name: name  # the same metric's name in the run's event files
    generic: bool = False  # written by any framework, so it may share a run with any other format
    # Asked about each SQLite file, with its tables' columns. The claim's reader is a `database.DatabaseReader`.
    database: Callable[[Mapping[str, frozenset[str]]], Claim | None] = lambda schema: None
    definition: str = ""  # all that a format from the settings was made of, by which the cache notices a change
    folder: str = ""  # that its writer makes in the working folder, which several scripts may share
    service: Service | None = None
    # Why a folder of its writer holds no log, by its path and the names beside it. None where it may hold one.
    passes_over: Callable[[tuple[str, ...], Collection[str]], str | None] = lambda parts, siblings: None
    # What an unclaimed file of its writer is, if the run's log is missing. By its path and the names beside its folder.
    stranded: Callable[[str, Collection[str]], str | None] = lambda path, names: None
    # A pattern for the paths of files that are its writer's whatever their suffix says, so that they are never passed
    # over, opened as a database or searched for console output. With a closing slash, of its hidden folders.
    own_paths: str = ""
    database_signs: tuple[bytes, ...] = ()  # in the name or the first pages of its database, where SQLite is not asked


def is_export(head: bytes) -> bool:
    """Whether `rltui export` wrote it. Read as a log, it would show each of its runs a second time.

    The first line tells, so that it holds for any name, on any machine, and for output that a shell redirected.
    """
    return _EXPORT_START.match(head) is not None

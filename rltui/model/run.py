"""One training, as a frozen snapshot."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from rltui.model.choice import Basis, Choice, Kind, Overrides
from rltui.model.code import Code
from rltui.model.config import Config
from rltui.model.media import MediaStream
from rltui.model.process import Job, Launch, Usage, Writer
from rltui.model.record import Origin, Record
from rltui.model.secrets import masked_text
from rltui.model.series import Floats, Series
from rltui.model.sweep import Membership
from rltui.model.text import LineShape
from rltui.model.trial import Trial

if TYPE_CHECKING:
    import pandas as pd

# Only the training's own end mark is `finished`. `exited` is an exit code of 0, which counts unless the run fell short.
# `closed` is a mark that is also written after Ctrl-C or a failure, so only the budget can show that it finished.
Outcome = Literal["finished", "crashed", "stopped", "exited", "closed"]
_GRAVITY = ("crashed", "stopped", "finished", "exited", "closed")


@dataclass(frozen=True)
class End:
    """How the log says that the run ended."""

    outcome: Outcome
    reason: str = ""  # one short line, such as "CUDA out of memory"
    detail: str = ""  # the traceback or notice itself
    stamp: float | None = None  # the date in the log, read as local time
    by_tracker: bool = False  # a library wrote it, whatever the training did, so it casts no doubt on an exit code

    def __post_init__(self) -> None:
        object.__setattr__(self, "reason", masked_text(self.reason))
        object.__setattr__(self, "detail", masked_text(self.detail))


def gravest(ends: Iterable[End | None]) -> End | None:
    return min(filter(None, ends), key=lambda end: (_GRAVITY.index(end.outcome), not end.detail), default=None)


class SharedFailure(NamedTuple):
    """The process ran several runs in turn and then failed, and nothing shows that this run was the cause."""

    reason: str
    last_resort: bool  # the run is taken for the cause after all, unless it reached its own end


class BudgetRank(IntEnum):
    """Of the budgets that are named for one run, that of the highest rank holds."""

    SCRIPT = auto()  # read from the code that its process runs
    OPTION = auto()  # `--total`, which speaks of all runs at once
    COMMAND = auto()  # its own command line
    FILES = auto()  # its log or config
    USER = auto()  # given for this run


_BASIS: Mapping[BudgetRank, Basis] = {
    BudgetRank.SCRIPT: "inferred",
    BudgetRank.OPTION: "user",
    BudgetRank.COMMAND: "inferred",
    BudgetRank.FILES: "stated",
    BudgetRank.USER: "user",
}


@dataclass(frozen=True)
class Budget:
    total: float
    unit: str = "steps"
    fallback: bool = False  # a line in the log that gives way to a budget in the config
    source: str = field(default="", compare=False)  # for people, such as "config: total_timesteps"
    others: tuple[Budget, ...] = ()  # further limits, where the training ends at whichever it reaches first
    rank: BudgetRank = BudgetRank.FILES


class Doubt(NamedTuple):
    """A check that a run's reading has failed. Such a run shows its curves, but gets no verdict and no rank."""

    about: Literal["headline", "step", "values"]
    message: str  # raw text
    flag: str  # of `rltui annotate`, which settles it

    @property
    def with_remedy(self) -> str:
        return f"{self.message}; `rltui annotate {self.flag}` settles it"


@dataclass(frozen=True)
class Interpretation:
    """How a run's numbers are read. `rltui.runs.assembly.interpretation` makes it."""

    headline: Choice[str | None] = field(default=Choice(None, "there is no metric yet", "guess"))
    lower_is_better: Choice[bool] = field(default=Choice(False, "there is no headline", "guess"))
    unit: Choice[str] = field(default=Choice("steps", "there is no point yet", "guess"))  # what the steps count
    budget: Choice[Budget | None] = field(default=Choice(None, "nothing gives one", "guess"))
    kind: Choice[Kind] = field(default=Choice("training", "nothing marks it as a test", "inferred"))
    doubts: tuple[Doubt, ...] = ()

    def offered(self, budget: Budget) -> Interpretation:
        """With this budget, unless it has one of a higher rank. Some are known only after the files are read."""
        if self.budget.value and self.budget.value.rank > budget.rank:
            return self
        if self.kind.value == "evaluation" and budget.rank < BudgetRank.FILES:  # those are meant for the training
            return self
        return replace(self, budget=Choice(budget, budget.source, _BASIS[budget.rank]))


class Phase(NamedTuple):
    """A named stretch of steps, such as Coach's heat-up."""

    name: str
    start: float
    stop: float


@dataclass(frozen=True, eq=False)
class Track:
    """How much was done at which time, in the unit of the budget. Never empty.

    Both arrays fall back at a restart, and `time` is as in `Series`: dated, elapsed or NaN.
    """

    done: Floats
    time: Floats
    unit: str
    reached: float  # the last of `done`, or more where another file of the run is ahead
    watched: bool = False  # the log has no clock: these are the times at which rltui saw it grow
    launches: tuple[int, ...] = ()  # the indices at which the files of a later launch take over


@dataclass(frozen=True)
class Turn:
    """Which of the launches a run is, where one file, folder or cell holds several that followed each other."""

    source: str  # the same for all of them: the key that the whole would have
    number: int  # from 1, oldest first
    last: bool  # no later one has begun there
    repetition: int | None = None  # where the log numbers it as one, as in `Run 2/5`
    blended: bool = False  # it has a tracker's history that the other launches wrote to as well


@dataclass(frozen=True)
class Checkpoint:
    """A saved model, known by its name. It is never loaded."""

    path: str  # in the form of `Run.path`
    step: float | None  # in the unit of the run's headline

    @staticmethod
    def ordered(found: Iterable[Checkpoint]) -> tuple[Checkpoint, ...]:
        """By step, and those with none last. Each path comes once, with a step if any has one."""
        by_path: dict[str, Checkpoint] = {}
        for one in sorted(found, key=lambda one: (one.step is None, one.step or 0, one.path)):
            by_path.setdefault(one.path, one)
        return tuple(by_path.values())


class RunPiece(NamedTuple):
    """One launch of a training that was resumed into other files."""

    run: Run  # as its own files give it
    why: str  # it carries on the piece before it; empty for the first


@dataclass(frozen=True, eq=False)
class Run:
    """A run that has not changed stays the same object from one snapshot to the next."""

    name: str  # unique among the runs that are shown together
    path: str
    key: str = ""  # lasts while the run does, and across starts: its absolute path or URL
    formats: tuple[str, ...] = ()
    metrics: Mapping[str, Series] = field(default_factory=dict)  # none is empty
    # Those of the metrics that were not logged: each one's expression, and 1 or -1 for the better way, or 0 if unknown.
    derived: Mapping[str, tuple[str, int]] = field(default_factory=dict, repr=False)
    interpretation: Interpretation = field(default=Interpretation(), repr=False)
    config: Config = field(default_factory=dict)
    track: Track | None = None
    end: End | None = None
    shared_failure: SharedFailure | None = field(default=None, repr=False)
    phases: tuple[Phase, ...] = ()
    active_at: float | None = None  # Unix time of the last sign of training: seen, the log's own date, or mtime
    slack: float = 0.0  # seconds for which this kind of writer may hold back its output
    writer: Writer | None = None
    unreachable: str | None = None  # why the files cannot be reached just now; the rest is as last read
    loading: bool = False  # not yet read to its end
    log: tuple[str, ...] = ()  # the last lines of the console log
    shapes: tuple[LineShape, ...] = field(default=(), repr=False)  # that recur there, if it is home-made
    warnings: tuple[str, ...] = ()
    title: str | None = None  # the tracker's or the user's name for it
    tags: tuple[str, ...] = ()
    leading: tuple[str, ...] = ()  # the metrics that its framework shows first, after the headline
    note: str | None = None  # the user's
    hidden: bool = False
    pool: str | None = None  # the user says that the runs which share this are seeds of one setting
    overrides: Overrides = field(default=Overrides(), repr=False)  # all that the user and the project's file say of it
    project_path: str = ""  # its path below the project's file, or below the opened folder where there is none
    origins: tuple[Origin, ...] = field(default=(), repr=False)  # its logs
    record: Record = field(default_factory=Record, repr=False)  # what rltui keeps about it
    media: Mapping[str, MediaStream] = field(default_factory=dict, repr=False)  # texts, tables, pictures, ...
    pieces: tuple[RunPiece, ...] = field(default=(), repr=False)  # oldest first; none unless several were joined
    turn: Turn | None = field(default=None, repr=False)  # None where it is the only launch in its place
    mixed: bool = False  # two trainings wrote its log at once, so its scores are neither's
    command: tuple[str, ...] = ()  # that started it, with secrets masked; empty where unknown
    program: str = ""  # the script or module in that command
    usage: Usage | None = field(default=None, repr=False)  # of CPU, memory and GPUs
    job: Job | None = None
    launch: Launch | None = field(default=None, repr=False)  # a tracker's record of its process
    code: Code | None = field(default=None, repr=False)
    sweep: Membership | None = None
    trial: Trial | None = None
    checkpoints: tuple[Checkpoint, ...] = field(default=(), repr=False)  # by step
    counts_calls: bool = False  # its steps may only number the calls of its logger, so no usual budget fits them

    @property
    def primary(self) -> str | None:
        """The headline metric's name."""
        return self.interpretation.headline.value

    @property
    def logged(self) -> Mapping[str, Series]:
        """Its metrics without the expressions, whose names tell nothing of the training. The headline stays."""
        if not self.derived:
            return self.metrics
        return {name: one for name, one in self.metrics.items() if name not in self.derived or name == self.primary}

    @property
    def kind(self) -> Kind:
        return self.interpretation.kind.value

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        return self.interpretation.doubts

    @property
    def lower_is_better(self) -> bool:
        return self.interpretation.lower_is_better.value

    @property
    def total(self) -> float | None:
        budget = self.interpretation.budget.value
        return budget.total if budget else None

    @property
    def total_source(self) -> str | None:
        """Where the budget came from, such as "config: total_timesteps"."""
        budget = self.interpretation.budget.value
        return (budget.source or None) if budget else None

    @property
    def total_unit(self) -> str:
        """What its progress is counted in."""
        counted = self.track or self.interpretation.budget.value
        return counted.unit if counted else self.interpretation.unit.value

    def offered(self, total: float, source: str, rank: BudgetRank) -> Run:
        """The run with this budget, unless it has one of a higher rank."""
        budget = Budget(total, self.total_unit, source=source, rank=rank)
        return replace(self, interpretation=self.interpretation.offered(budget))

    def without_points(self) -> Run:
        bare = Interpretation(unit=self.interpretation.unit, budget=self.interpretation.budget)
        return replace(self, metrics={}, track=None, interpretation=bare)

    def to_frame(self) -> pd.DataFrame:
        """Every point, as the columns run, metric, step, time and value."""
        import pandas as pd

        series = list(self.metrics.values())
        step, time, value = (
            np.concatenate([np.empty(0), *(getattr(one, axis) for one in series)]) for axis in ("step", "time", "value")
        )
        whole = bool(np.all((step == np.rint(step)) & (np.abs(step) < 2**63)))
        names = np.repeat(np.array(list(self.metrics), dtype=object), [len(one) for one in series])
        return pd.DataFrame(
            {
                "run": pd.Series(self.name, index=range(len(step)), dtype=object),
                "metric": pd.Series(names, dtype=object),
                "step": step.astype(np.int64) if whole else step,
                "time": time,
                "value": value,
            }
        )

"""The one inference of a file's schema: its step, its clock, its labels, and whether it is a log at all."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, NamedTuple

from rltui.formats.grammars.dates import DateOrder
from rltui.formats.grammars.longform import Cells, Labels, may_name_runs, study
from rltui.formats.grammars.numbers import Mark, may_be_number, measure
from rltui.formats.grammars.rows import RECORDS, Axes, squash
from rltui.formats.schema.steps import AXES, SPLIT_WORDS, USERS, fitted, is_clock, is_length, is_step, is_users, rises
from rltui.formats.schema.testing import counts_lengths, names_a_test, repeats_a_test, sums_up
from rltui.model import Choice, Overrides, Recording, Schema
from rltui.model.text import regex
from rltui.vocabulary import Kind, kind_of, tells_of_learning, words
from rltui.vocabulary.config_keys import is_seed
from rltui.vocabulary.merit import Merit, merit_of

_STATE = regex(r"(?:obs|observation|state|action|joint|qpos|qvel|pos|position|vel|velocity|torque|[xyz])[xyz\d]*")
_ENDS = {"done", "dones", "terminal", "terminated"}
_TRANSITIONS = {"obs", "observation", "observations", "state", "states", "action", "actions", "done", "dones"}
_SAMPLE_KEYS = {"prompt", "question", "input", "output", "response", "completion", "messages", "obs", "observation"}
_OWN_STEP = regex(r"^ep$|episode|epoch|global|timestep|envstep|agentstep")
_TIME_OF_DAY = regex(r"\d:\d\d:\d")
_ALGORITHM = r"(?i:a[23]c|(?:ma|i)?(?:ddpg|ppo)|d?dqn|td3|sac|trpo|reinforce|sarsa|qmix)"
# An algorithm or a Gym environment, with nothing or a number at the end: `ppo`, `sac_hopper_2`, `Hopper-v4_0`.
_RUN_NAME = regex(rf"(?:.*[-_ ])?{_ALGORITHM}(?:[-_ ].*\d)?|.*[A-Za-z\d]-v\d(?:.*\d)?")
_NO_CURVE = {"weights", "matrix", "mask"}
_OF_A_MODEL = {"params", "model", "policy", "actor", "critic", "q", "table", "buffer", "layer", "bias", "mean", "std"}
_PROSE = 200  # characters; a longer text is a prompt or an answer
_FEWEST_POINTS = 3  # of one printed metric; fewer are a result, not a training
_FEWEST_LISTED = 5  # entries of a list that has no step; a shorter one is a set of results or weights
_FEWEST_INDEXED = 20  # rows of a table that has no step; a shorter one is a summary
_UNNAMED = ("", "Unnamed: 0")  # pandas' index, as saved and as saved again
_FEWEST_IN_CELL = 10  # points with no step, as a notebook's cell also prints when it tries out an environment


class Shape(Enum):
    """What the rows were cut from. That says how much it takes to believe in a log, and what else it may be."""

    TABLE = auto()  # a delimited file
    RECORDS = auto()  # JSON lines
    DOCUMENT = auto()  # records within a JSON document, which is seldom a log
    PRINTED_TABLE = auto()  # amid other output
    PRINTED_PAIRS = auto()  # the same, with other names from line to line
    LISTS = auto()  # of a JSON document, with no step beside them
    ARRAY = auto()  # one list in a binary file, with the file's name


@dataclass(frozen=True)
class Sample:
    """The start of a file, as its tokeniser cut it."""

    shape: Shape
    rows: Sequence[Cells] = ()
    mark: Mark = "."
    dates: DateOrder = "?"
    records: Sequence[Mapping[str, Any]] = ()  # the JSON objects whose leaves the rows are
    lengths: Mapping[str, int] = field(default_factory=dict)  # of each list, in the place of rows
    name: str = ""  # of the file


class Inferred(NamedTuple):
    axes: Axes  # with the schema, which the writer keeps on the recording
    labels: Labels
    is_log: Choice[bool]


def word_on_file(said: Overrides, of_path: Overrides, of_folder: Overrides) -> Overrides:
    """What of the user's word bears on reading a file, so that no other correction has it read again.

    A headline or kind makes a log only of a file that was itself named: a folder has summaries with those names too.
    """
    is_log = said.is_log or (of_path.headline, of_path.kind) != (of_folder.headline, of_folder.kind)
    headline = said.headline if may_name_runs(said.headline or "") else None
    return replace(said.of_file(), headline=headline, is_log=is_log or None)


def infer(sample: Sample, overrides: Overrides) -> Inferred:
    """A step or clock that the user names counts wherever the rows have numbers under that name."""
    axes, labels = find_axes(sample, overrides)
    step = next(iter(axes.steps)) if axes else None
    if is_users(step, overrides.step):
        is_log = Choice(True, "you named its step", "user")
    elif not (fault := _fault(sample, step, labels) if step else _why_no_step(sample)):
        is_log = Choice(True, "it has a step that rises, beside measures", "inferred")
    elif curve := _curve_without_step(sample):
        axes, is_log = None, Choice(True, f"{curve} has the name of a result of training", "guess")
    elif overrides.is_log:
        is_log = Choice(True, "your correction names what it holds", "user")
        labels = labels if axes else Labels()
    else:
        is_log = Choice(False, fault, "inferred")
    if tests := bool(axes and is_log.basis == "inferred" and _lists_tests(sample, axes, labels, overrides)):
        axes, labels = None, Labels()
    axes = axes or Axes({})
    schema = Schema(_step(axes, overrides), _clock(axes, overrides), _labels(labels, overrides), is_log, tests)
    axes = replace(axes, schema=schema)
    if sample.shape in (Shape.RECORDS, Shape.DOCUMENT) and not axes.users_step:
        # Records of another kind may count in something else, so the other axes stay on as second choices.
        others = {name: unit for name, unit in AXES.steps.items() if unit not in axes.steps.values()}
        axes = replace(axes, steps={**axes.steps, **others})
    return Inferred(axes, labels, is_log)


def find_axes(sample: Sample, overrides: Overrides) -> tuple[Axes | None, Labels]:
    """The step, clock and labels alone, for a tokeniser that needs them to cut its rows."""
    if sample.shape is Shape.PRINTED_PAIRS:
        changing = {name: values for name, values in _recurring(sample).items() if len(set(values)) > 1}
        return fitted(changing, overrides), Labels()
    if not sample.rows:
        return None, Labels()
    axes, labels = study(sample.rows, sample.mark, sample.dates, overrides)
    if axes and not axes.clocks and sample.records:  # a quick writer's first records all fall in one second
        times = {(n, cell) for row in sample.rows for n, cell in row.items() if isinstance(cell, str) and is_clock(n)}
        axes = replace(axes, clocks=tuple(n for n, text in times if len(times) == 1 and _TIME_OF_DAY.search(text)))
    return axes, labels


def _lists_tests(sample: Sample, axes: Axes, labels: Labels, overrides: Overrides) -> bool:
    """Such a table is one evaluation with numbered rows, and not a run for each policy or seed in it."""
    step, unit = next(iter(axes.steps.items()))
    named = overrides.kind != "training" and names_a_test(sample.name)
    return named and unit == "episodes" and repeats_a_test(sample.rows, step, labels)


def _step(axes: Axes, overrides: Overrides) -> Choice[str | None]:
    name = next(iter(axes.steps), None)
    if is_users(name, overrides.step):
        return Choice(name, USERS, "user")
    reason = "the best-known counter that rises" if name else "it has no rising step, so its records are numbered"
    return Choice(name, reason + _missing(overrides.step), "inferred")


def _clock(axes: Axes, overrides: Overrides) -> Choice[str | None]:
    name = next(iter(axes.clocks), None)
    if is_users(name, overrides.clock):
        return Choice(name, USERS, "user")
    reason = "it has a clock's name, and does not fall" if name else "nothing with a clock's name rises"
    return Choice(name, reason + _missing(overrides.clock), "inferred")


def _missing(wanted: str | None) -> str:
    return f" (you named {wanted}, but the first rows have no such numbers)" if wanted else ""


def _labels(labels: Labels, overrides: Overrides) -> Choice[tuple[str, ...]]:
    reason = "they name a series, a split or a run" if labels.columns else "no column names a series, a split or a run"
    if named := next((name for name in (overrides.headline, overrides.step) if name and may_name_runs(name)), None):
        return Choice(labels.columns, f"{reason}; {named} does not, as you named it", "user")
    return Choice(labels.columns, reason, "inferred")


def _why_no_step(sample: Sample) -> str:
    step = AXES.layout(name for row in sample.rows for name in row).step
    return f"its {step} does not rise" if step else "nothing in it is named as a step, iteration, episode or epoch is"


def _fault(sample: Sample, step: str, labels: Labels) -> str:
    """What marks rows with a rising step as something else than a log. Nothing if they are one."""
    if sample.shape is Shape.PRINTED_PAIRS:
        return _fault_of_pairs(_recurring(sample), step)
    if sample.shape is Shape.DOCUMENT:
        keys = {key for record in sample.records for key in record}
        if not any(tells_of_learning(key) or key.lower() == "value" for key in keys):
            return "it has no measure of learning"
    if counts_lengths(sample.rows, step, labels):
        return f"its rows are test episodes, and {step} is their length"
    if sample.records:
        return _fault_of_records(sample, step, labels)
    names = {name for row in sample.rows for name in (*row, str(row.get(labels.name, "")) if labels.name else "")}
    if sample.shape is Shape.PRINTED_TABLE:
        return "" if any(map(tells_of_learning, names)) else "it has no measure of learning"
    if sums_up(sample.rows, step, labels):
        return f"it is a summary, with the same {step} in every row"
    return _fault_of_table(names, sample.rows[0], labels)


def _fault_of_table(names: set[str], first: Cells, labels: Labels) -> str:
    """A delimited file may be a data set, or a dump of states."""
    plain, columns = set(map(squash, names)), set(map(squash, first))
    state = any(map(_STATE.fullmatch, plain))
    learning = [name.lower() for name in names if tells_of_learning(name)]
    if state and columns & _ENDS:
        return "its rows are transitions"
    if any("score" not in name for name in learning):
        return ""
    if state:  # a detector scores its boxes frame by frame
        return "its rows are states or positions, with no measure of learning"
    texts = (str(cell) for name, cell in first.items() if name != labels.name and cell not in SPLIT_WORDS)
    wordy = not learning and any(text.strip().isalpha() and text.lower() != "nan" for text in texts)
    # A television series has episodes and scores too.
    return "it has columns of text, and no measure of learning" if wordy or columns & {"title", "season"} else ""


def _fault_of_records(sample: Sample, step: str, labels: Labels) -> str:
    """JSON records may be a model's samples, messages, or things with names of their own."""
    rows, records = sample.rows, sample.records
    cells = [(name, cell) for row in rows for name, cell in row.items()]
    texts = [(name, cell) for name, cell in cells if isinstance(cell, str)]
    unquoted = {name for name, cell in cells if not isinstance(cell, str)}
    # A log may carry an example of the model's text, but unlike a dump of samples it has one record a step.
    one_each = len({row.get(step) for row in rows}) == len(rows) > 1
    history = one_each and any(kind_of(name) in (Kind.REWARD, Kind.LOSS) for name in unquoted)
    wordy = sum(any(isinstance(value, str) and len(value) > _PROSE for value in r.values()) for r in records)
    sampled = any(key in _SAMPLE_KEYS and not isinstance(r[key], int | float) for r in records for key in r)
    if sampled or (2 * wordy > len(records) and not history):
        return "its records are samples, such as prompts or observations"
    numeric = unquoted | {name for name, text in texts if may_be_number(name, text) and measure(text)}
    if len(numeric) < 2:
        return "its records hold no number beside the step"
    spellings: defaultdict[str, set[str]] = defaultdict(set)
    for name, text in texts:
        if text[:1].isalpha() and name != labels.name and not is_clock(name):
            spellings[name].add(text)
    named = any(len(found) > max(len(rows) // 2, 2) for found in spellings.values())
    if (named or any("level" in row or "msg" in row for row in rows)) and not any(map(tells_of_learning, numeric)):
        return "its records are messages or named things, with no measure of learning"
    return ""


def _fault_of_pairs(recurring: dict[str, list[float]], step: str) -> str:
    """`step` alone counts many things. Beside a measure of learning or a count of episodes it is a training's."""
    others = {name for name in recurring if name != step}
    own = [name for name in recurring if is_step(name) and _OWN_STEP.search(squash(name)) and rises(recurring[name])]
    counted = bool(own) and bool(others - {own[0]}) and max(recurring[step]) < 1e9
    return "" if counted or any(map(tells_of_learning, others)) else "it has no measure of learning"


def _recurring(sample: Sample) -> dict[str, list[float]]:
    columns: defaultdict[str, list[float]] = defaultdict(list)
    for row in sample.rows:
        for name, value in row.items():
            columns[name].append(float(value))
    return {name: values for name, values in columns.items() if len(values) > 1}


def _curve_without_step(sample: Sample) -> str | None:
    """A name that alone makes a log of numbers with no step."""
    lengths = sample.lengths
    if sample.shape is Shape.PRINTED_PAIRS:
        found = (name for name, own in _recurring(sample).items() if is_result(name) and len(own) >= _FEWEST_POINTS)
    elif sample.shape is Shape.LISTS:
        seeds = [size for name, size in lengths.items() if is_seed(name)]  # a list as long has a result for each
        found = (
            n for n, size in lengths.items() if is_listed_curve(n) and size >= _FEWEST_LISTED and size not in seeds
        )
    elif sample.shape is Shape.TABLE:
        found = (name for name in _indexed(sample.rows) if is_listed_curve(name))
    else:
        found = (name for name in lengths if is_saved_curve(name) or is_named_after_run(name))
    return next(found, None)


def _indexed(rows: Sequence[Cells]) -> list[str]:
    """The columns of a table of numbers that pandas saved with its index, unless it lists settings or transitions."""
    if len(rows) < _FEWEST_INDEXED:
        return []
    index, *names = rows[0]
    counted = index in _UNNAMED and all(str(row.get(index)) == str(at) for at, row in enumerate(rows))
    if not counted or any(is_seed(name) or squash(name) in _TRANSITIONS for name in names):
        return []
    # In a sweep's summary the settings change from row to row.
    others = (name for name in names if kind_of(name) not in (Kind.REWARD, Kind.LOSS))
    varying = (name for name in others if len({row.get(name) for row in rows}) > 1)
    return names if all(tells_of_learning(name) or is_length(name) for name in varying) else []


def is_result(name: str) -> bool:
    """Whether a printed name alone shows a training. `return: 0` and `packet loss: 0%` do not."""
    if kind_of(name) is Kind.LOSS:
        return " " not in name and words(name)[-1] == "loss"
    return "reward" in name.lower() or (len(words(name)) > 1 and merit_of(name) <= Merit.REWARD)


def is_listed_curve(name: str) -> bool:
    """The same for a list in JSON. A detector's boxes and a game's players have scores too."""
    return kind_of(name) in (Kind.REWARD, Kind.LOSS) and not {"score", "weights", "coefs"} >= set(words(name)[-1:])


def is_saved_curve(name: str) -> bool:
    """The same for the name of an array's file."""
    return kind_of(name) in (Kind.REWARD, Kind.LOSS) and _NO_CURVE.isdisjoint(words(name))


def is_named_after_run(name: str) -> bool:
    """Whether an array's file says which run it is from, and nothing of what it holds."""
    says_more = kind_of(name) is not Kind.OTHER or (_NO_CURVE | _OF_A_MODEL) & set(words(name))
    return bool(_RUN_NAME.fullmatch(name)) and not says_more


def holds_transitions(names: Mapping[str, object]) -> bool:
    """Whether lists with these names are an episode's, whatever steps and rewards are among them."""
    return not _TRANSITIONS.isdisjoint(names)


def shows_training(out: Recording) -> bool:
    """Whether a piece of a notebook that was read as a home-made log has enough points to be one."""
    return any(c.size >= (_FEWEST_IN_CELL if c.unit == RECORDS else _FEWEST_POINTS) for c in out.columns.values())

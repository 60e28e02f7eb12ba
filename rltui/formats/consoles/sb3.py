"""Stable-Baselines3, its Zoo and the older baselines loggers: their consoles, and the files of their wrappers."""

from __future__ import annotations

import io
import re
from dataclasses import replace
from typing import Any

import numpy as np

from rltui.formats import sb3_model
from rltui.formats.base import Claim, Format, Join, Probe, Rank, Role, console_claim, named_role
from rltui.formats.grammars.console import PrintedConfig
from rltui.formats.grammars.delimited import DelimitedReader
from rltui.formats.grammars.documents import DocumentReader, companion, ending_marker, load_yaml
from rltui.formats.grammars.framed import FramedTables
from rltui.formats.grammars.jsonlines import JsonRows, first_records
from rltui.formats.grammars.numbers import NUMBER
from rltui.formats.grammars.rows import Axes, squash
from rltui.formats.grammars.tables import Table, find_table, headless
from rltui.formats.npy import read_array
from rltui.formats.schema import steps
from rltui.formats.schema.writer import Columns, add_columns
from rltui.formats.text.bars import last_redraws
from rltui.formats.text.values import NAN
from rltui.model import Budget, End, Floats, Recording, limits
from rltui.model.text import regex

_START = regex(r't_start"+: *(\d{1,12}(?:\.\d+)?)')
_ENV = regex(r'env_id"+: *"+([^"]+)')
_NAMES = {"r": "episode_return", "l": "episode_length"}
_ARRAYS = {"results": "eval/mean_reward", "ep_lengths": "eval/mean_ep_length", "successes": "eval/success_rate"}
_ZOO_SECTIONS = {"args.yml": "args", "config.yml": "hyperparameters"}

_OWN_STEPS = ("time/total_timesteps", "misc/total_timesteps", "TimestepsSoFar")
_OWN_REWARDS = ("rollout/ep_rew_mean", "ep_reward_mean", "ep_rew_mean", "EpRewMean", "mean 100 episode reward")
# Many projects borrow the logger and choose their own names.
_BORROWED_STEPS = ("num_timesteps", "timesteps", "global_step", "frames", "frame", "step")
AXES = Axes(
    steps={
        **dict.fromkeys((*_OWN_STEPS, "total_timesteps", "total/steps", "steps", *_BORROWED_STEPS), "steps"),
        "time/episodes": "episodes",
        "epoch": "epochs",
    },
    clocks=("time/time_elapsed", "misc/time_elapsed", "time_elapsed", "total/duration", "total_time"),
)

_REWARD = "eval/mean_reward"
_EVALUATION = {
    _REWARD: regex(rf"Eval num_timesteps=(?P<step>\d{{1,15}}), episode_reward=(?P<value>{NUMBER}) \+/-"),
    "eval/mean_ep_length": regex(rf"^Episode length: (?P<value>{NUMBER}) \+/-"),
    "eval/success_rate": regex(rf"^Success rate: (?P<value>{NUMBER})%"),
}
_BAR = regex(r"(\d{1,3})% [━╸╺ ]{0,400}(\d[\d,]{0,20})/(\d[\d,]{0,20})(…?) +\[")
_ZOO_TITLE = regex(r"={10} (\S+) ={10}$")
_ZOO_SEED = regex(r"Seed: (\d{1,20})$")
_ZOO_BUDGET = regex(r"Overwriting n_timesteps with n=(\d{1,15})")


class Monitor(DelimitedReader):
    """One row an episode. The step is the running sum of the lengths."""

    def __init__(self, out: Recording, table: Table) -> None:
        super().__init__(out, replace(table, names=tuple(map(str.lower, table.names))), Axes({"l": "steps"}, ("t",)))
        self._start = self._steps = 0.0

    def comment(self, line: str) -> None:
        if start := _START.search(line):
            self._start = float(start[1])
        if (env := _ENV.search(line)) and env[1] != "None":
            self.out.configure({"env_id": env[1]})
            if "NoFrameskip" in env[1]:  # the monitor sits below Atari's frame skip
                self.out.unit = "frames"

    def write(self, step: Floats, time: Floats, columns: Columns) -> None:
        step, time = self._steps + np.cumsum(step), self._start + time
        self._steps = step[-1]
        self.out.add_marks(step, time)
        add_columns(self.out, step, time, {_NAMES.get(name, name): own for name, own in columns.items() if name != "t"})


def _read_evaluations(data: bytes, out: Recording) -> None:
    import zipfile

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = {item.filename.removesuffix(".npy"): item for item in archive.infolist()}
            if sum(item.file_size for item in members.values()) > limits.DOCUMENT:
                raise limits.LimitError(f"unpacks to more than the limit of {limits.DOCUMENT // limits.MIB} MiB")
            arrays = {
                name: read_array(archive.read(members[name])) for name in ("timesteps", *_ARRAYS) if name in members
            }
        step = arrays.pop("timesteps").reshape(-1)
    except limits.LimitError:
        raise
    except Exception as error:  # zipfile and numpy raise a dozen kinds for a half-written archive
        raise ValueError(f"not a whole archive of plain arrays ({error})") from None
    if not np.isfinite(step).all() or any(array.ndim == 0 or len(array) != len(step) for array in arrays.values()):
        raise ValueError("its arrays do not have one row for each step")
    time = np.full(len(step), np.nan)
    out.add_marks(step, time)
    for name, array in arrays.items():
        if array.size:
            with np.errstate(all="ignore"):
                out.add(_ARRAYS[name], step, time, array.reshape(len(step), -1).mean(axis=1))


def saved_model(probe: Probe) -> Claim | None:
    if probe.name.endswith(".zip") and probe.folder.startswith(probe.name.removesuffix(".zip") + "_"):
        return ending_marker(End("closed", "the Zoo saved the model"))  # also after Ctrl-C
    return sb3_model.claim(probe) if probe.name.endswith(".zip") else None


def _wrapper_claim(probe: Probe) -> Claim | None:
    name = probe.name.lower()
    if name == "evaluations.npz":
        return Claim(DocumentReader, (_read_evaluations,), whole=True, nests=True)
    if name in _ZOO_SECTIONS and "collections.OrderedDict" in probe.text[:200]:
        below_run = len(probe.folders) > 1 and probe.folders[-2].startswith(probe.folder + "_")
        return companion(load_yaml, _ZOO_SECTIONS[name], up=int(below_run or probe.folder[-3:-1] == "-v"))
    table = probe.shared(find_table)
    if not table or not (table.has("r") and table.has("l") and table.has("t")):
        table = headless(probe, ("r", "l", "t")) if name.endswith("monitor.csv") else None
    if not table:
        return None
    # `0.monitor.csv` is one worker of the folder's run; `ppo.monitor.csv` may lie beside `dqn.monitor.csv`.
    role = (
        Role.MEMBER
        if re.fullmatch(r"(?:(?:env_?|rank_?|worker_?)?\d+\.)*monitor\.csv|monitor_?\d+\..*", name)
        else Role.SOLO
    )
    up = int(probe.folder in ("monitor", "monitors"))
    return Claim(Monitor, (table,), role, up, Rank.ECHO, Join.SUM, stream=name)


class Progress(DelimitedReader):
    carries_step = True  # callbacks dump records of their own, which have none


class Console(FramedTables):
    def __init__(self, out: Recording) -> None:
        super().__init__(out, AXES)
        self._evaluated: dict[str, float] = {}  # metric -> step, for those that the next table repeats, rounded
        self._zoo = False
        self._budget_since = 0  # so many starts had come when the budget was set; a later launch may have a smaller
        self._hyperparameters = PrintedConfig(out)

    def table(self, values: dict[str, float]) -> None:
        if self._evaluated:
            # Until 2021 the table of an evaluation had no step of its own.
            step = values.get("time/total_timesteps", values.get("time/total timesteps", self._evaluated.get(_REWARD)))
            values = {name: v for name, v in values.items() if self._evaluated.get(name, NAN) != step}
            self._evaluated = {}
        super().table(values)

    def lines(self, text: str) -> None:
        super().lines(last_redraws(text))

    def line(self, line: str) -> None:
        for name, pattern in _EVALUATION.items():
            if found := pattern.search(line):
                return self._evaluation(name, found)
        if bar := _BAR.search(line):
            return self._bar(bar)
        if title := _ZOO_TITLE.match(line):
            self._zoo = True
            self.out.configure({"env": title[1]}, "args")
        elif self._zoo:
            self._zoo_line(line)
        return None

    def _evaluation(self, name: str, found: re.Match[str]) -> None:
        if "step" in found.re.groupindex:
            self._evaluated = {name: float(found["step"])}
            self.reached(self._evaluated[name], NAN)
        if (step := self._evaluated.get(_REWARD)) is not None:
            self._evaluated[name] = step
            self.out.row(step, NAN, {name: float(found["value"]) / (100 if name.endswith("rate") else 1)})

    def _bar(self, bar: re.Match[str]) -> None:
        count, total = (float(text.replace(",", "")) for text in bar.group(2, 3))
        if bar[4]:  # the terminal cut the total short, so only a full bar shows it
            if bar[1] != "100" or not bar[2].startswith(bar[3]):
                return
            total = count
        # The bar counts one call of learn(). Steps from before that call show as a lead over it.
        lead = self.rows.step - count
        known = self.out.budget if self._budget_since == len(self.out.starts) else None
        if total and (known is None or known.total < max(total, self.rows.step)):
            self._budget_since = len(self.out.starts)
            self.out.budget = Budget(total + (lead if lead > 0.1 * total else 0))

    def _zoo_line(self, line: str) -> None:
        if values := self._hyperparameters.read(line, opens=line.startswith("OrderedDict(")):
            self.out.configure(values, "hyperparameters")
        elif seed := _ZOO_SEED.match(line):
            self.out.configure({"seed": int(seed[1])}, "args")
        elif budget := _ZOO_BUDGET.match(line):
            self.out.configure({"n_timesteps": int(budget[1])}, "args")
        elif line.startswith("Saving to "):
            self.endings.close("closed", "the Zoo saved the model")


class _Summary(JsonRows):
    """W&B's last values of the run, without its own bookkeeping."""

    def record(self, record: dict[str, Any]) -> None:
        super().record({key: value for key, value in record.items() if not key.startswith("_")})


def _claim(probe: Probe) -> Claim | None:
    if probe.name.endswith(".zip"):
        return sb3_model.claim(probe)
    if claim := _wrapper_claim(probe):
        return claim
    own = set(map(squash, _OWN_STEPS + _OWN_REWARDS))
    if any(own.intersection(map(squash, record)) for record in probe.shared(first_records)[:3]):
        reader = _Summary if probe.name == "wandb-summary.json" else JsonRows
        return Claim(reader, (AXES,), named_role(probe, "progress.json"))
    table = probe.shared(find_table)
    if not table or not table.has(*own):
        return None
    # A count under a name that is not known here is left to the general reader; with none, the rows are numbered.
    if AXES.layout(table.names).step or (probe.name == "progress.csv" and not steps.AXES.layout(table.names).step):
        return Claim(Progress, (table, AXES), named_role(probe, "progress.csv"))
    return None


FORMAT = Format(
    "sb3",
    _claim,
    saved_model,
    signatures=(
        # The first key is aligned left, or is a section; other loggers align theirs right.
        re.compile(
            r"-------[ \t]*\n\s{0,8}\| (?!Epoch +\|)[^ |\n][^|\n]{0,100}\| "
            r"(?:[-+.\w][^|\n]{0,100}| {0,100})\|[ \t]*\n\s{0,8}[-|]"
        ),
        re.compile(r"Eval num_timesteps=\d+, episode_reward="),
        re.compile(r"Wrapping the env (?:with a `Monitor`|in a DummyVecEnv)"),
        re.compile(r"========== \S+ ==========[ \t]*\nSeed: \d"),
    ),
    console=lambda probe: replace(console_claim(Console), role=named_role(probe, "log.txt")),
    own_paths=r"/evaluations\.npz$",
)

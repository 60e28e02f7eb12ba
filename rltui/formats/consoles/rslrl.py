"""The consoles of rsl_rl (legged_gym, Isaac Lab, Genesis) and rl_games."""

from __future__ import annotations

import re
from dataclasses import replace

from rltui.formats.base import BUFFERED, Claim, Format, Probe, Rank, console_claim
from rltui.formats.grammars.console import ConsoleReader
from rltui.formats.grammars.dates import DATE
from rltui.formats.grammars.numbers import NUMBER
from rltui.formats.grammars.rows import RECORDS
from rltui.formats.saved_code import commit_in, read_patch, text_claim
from rltui.formats.text.values import NAN
from rltui.model import Budget, Recording, limits
from rltui.model.text import regex

_HEADER = regex(r"Learning iteration (\d{1,15})/(\d{1,15})")
_STAMP = regex(rf"\[?{DATE}\S*(?: +[-|])? ")  # from `ts`, a container's log or a tee of one's own
_VALUE = regex(rf"({NUMBER})(?:s| steps/s.*)?")
_GAMES = regex(
    rf"fps step: ({NUMBER}) +(?:fps step and policy inference: ({NUMBER}) +)?fps total: ({NUMBER})"
    r"(?: +epoch: (\d{1,15})(?:/(\d{1,15}))?)?(?: +frames?: (\d{1,15})(?:/(\d{1,15}))?)?"
)
_GAMES_NAMES = ("fps step", "fps step and policy inference", "fps total")
_GAMES_BEST = regex(rf"saving next best rewards: +\[?({NUMBER})")
_GAMES_SAVED = regex(rf"saving checkpoint .{{0,1000}}ep_?\d+_?rew[_\[]{{0,2}}({NUMBER})")
_FINISH = regex(r"MAX (?:EPOCHS|FRAMES) NUM!|Maximum reward achieved|Network won!|Training time: [\d.]+ seconds")
_SECTIONS = re.compile(
    rb"\W*?(?:--- git commit ---\s+(\w+)\s+)?--- git status ---.*?[\r\n]--- git diff ---(?:\r\n?|\n|$)", re.DOTALL
)
_EVENT_NAMES = {
    "Mean reward": "Train/mean_reward",
    "Mean total reward": "Train/mean_reward",
    "Mean episode length": "Train/mean_episode_length",
    "Value function loss": "Loss/value_function",
    "Surrogate loss": "Loss/surrogate",
    "Mean action noise std": "Policy/mean_noise_std",
    "Mean action std": "Policy/mean_std",
    "Computation": "Perf/total_fps",
    "Steps per second": "Perf/total_fps",
    "Collection time": "Perf/collection time",
    "Learning time": "Perf/learning_time",
    "fps step": "performance/step_fps",
    "fps step and policy inference": "performance/step_inference_fps",
    "fps total": "performance/step_inference_rl_update_fps",
}


class Console(ConsoleReader):
    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self._block: dict[str, float] | None = None
        self._iteration = self._step = self._seconds = 0.0
        self._unit = RECORDS
        self._saved = NAN  # the step of the last checkpoint; a run's last epoch is saved twice

    def gap(self) -> None:
        self._block = None

    def holding(self) -> bool:
        return "Iteration time" in (self._block or ())

    def finish(self) -> None:
        if self._block and self.holding():
            self._end_block(self._block)

    def line(self, line: str) -> None:
        if header := _HEADER.search(line):
            self.finish()  # forks drop the ETA
            self._block, self._iteration = {}, float(header[1])
            self.out.budget = Budget(float(header[2]), "iterations")
        elif self._block is not None:
            stamp = _STAMP.match(line)
            label, _, text = line[stamp.end() if stamp else 0 :].strip().partition(": ")
            if label.startswith("ETA"):
                self._end_block(self._block)
            elif (value := _VALUE.fullmatch(text.strip())) and len(self._block) <= limits.METRICS:
                self._block[label] = float(value[1])
        elif games := _GAMES.search(line):
            self._epoch(games)
        elif best := _GAMES_BEST.search(line):
            self.out.row(self._step, NAN, {"best reward": float(best[1])}, self._unit)
        elif (saved := _GAMES_SAVED.search(line)) and self._saved != self._step:
            self._saved = self._step
            self.out.row(self._step, NAN, {"checkpoint reward": float(saved[1])}, self._unit)
        elif finish := _FINISH.match(line):
            self.endings.close("finished", f'the log says "{finish[0]}"')

    def _end_block(self, values: dict[str, float]) -> None:
        step = values.pop("Total timesteps", values.pop("Total steps", None))
        if step is not None:  # a resume goes on with the iterations, but counts its steps and its time from 0
            self._seconds, self._step = self._seconds if step >= self._step else 0.0, step
        # `Time elapsed` wraps at 24 hours in some versions, so the iterations' own times are added up instead.
        self._seconds = values.pop("Total time", self._seconds + values.get("Iteration time", NAN))
        if step is None:
            self.out.row(self._iteration, self._seconds, values, "iterations")
        else:
            self.out.row(step, self._seconds, values)
        self.reached(self._iteration, self._seconds, "iterations", head_start=1)
        self._block = None

    def _epoch(self, line: re.Match[str]) -> None:
        epoch, epochs, frames, frame_limit = (None if text is None else float(text) for text in line.group(4, 5, 6, 7))
        if frames is not None:
            self._step, self._unit = frames, "frames"
        else:
            self._step, self._unit = (self._step + 1, RECORDS) if epoch is None else (epoch, "epochs")
        rates = {name: float(text) for name, text in zip(_GAMES_NAMES, line.group(1, 2, 3), strict=True) if text}
        self.record(self._step, NAN, rates, self._unit)
        if epoch is not None and frames is not None:
            self.out.mark(epoch, NAN, "epochs")
        if epochs or frame_limit:
            self.out.budget = Budget(epochs, "epochs") if epochs else Budget(frame_limit or 0, "frames")


def _event_name(name: str) -> str:
    if name not in _EVENT_NAMES and (loss := re.fullmatch(r"Mean (.+) loss", name)):
        return f"Loss/{loss[1]}"
    return _EVENT_NAMES.get(name, name.replace("Mean episode ", "Episode/"))


def _read_diff(data: bytes, out: Recording, file: str) -> None:
    """Only newer versions give the commit."""
    if found := _SECTIONS.match(data):
        read_patch(data, out, file, found.end(), commit_in((found[1] or b"").decode()))
    elif data.startswith(b"--- git "):
        raise ValueError("it has no git status with a git diff below")


def _claim(probe: Probe) -> Claim | None:
    """`git/` has a file for each repository. rsl_rl's own counts only where it is the only one."""
    if probe.folder != "git" or not probe.name.endswith(".diff"):
        return None
    rank = Rank.ECHO if probe.name == "rsl_rl.diff" else Rank.FULL
    return replace(text_claim(_read_diff, probe.name, up=1), rank=rank, stream=probe.name)


FORMAT = Format(
    "rslrl",
    _claim,
    signatures=(re.compile(r"Learning iteration \d+/\d"), re.compile(r"fps step: [\d.]+ +fps (?:step and|total)")),
    console=lambda probe: console_claim(Console, slack=BUFFERED),
    event_name=_event_name,
    own_paths=r"/git/[^/]*\.diff$",
)

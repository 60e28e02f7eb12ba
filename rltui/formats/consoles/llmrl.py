"""The consoles of RL for language models: slime, OpenRLHF, tinker, AReaL, the Trainer, verl and EasyR1."""

from __future__ import annotations

import re

import numpy as np

from rltui.formats import trainer
from rltui.formats.base import BUFFERED, Claim, Format, Probe, console_claim
from rltui.formats.grammars.console import CONFIG_LINES, ConsoleReader, PrintedConfig
from rltui.formats.grammars.dates import DATE, local_date
from rltui.formats.grammars.documents import ignored, indented
from rltui.formats.grammars.framed import named_cells
from rltui.formats.grammars.numbers import NUMBER, plain_number, seconds
from rltui.formats.grammars.rows import RECORDS
from rltui.formats.headline import first_of
from rltui.formats.text.bars import Bar, read_bar
from rltui.formats.text.lines import PREFIX, clean, uncolour
from rltui.formats.text.values import NAN, numbers_in, typed
from rltui.model import Budget, Column, Recording, limits
from rltui.model.text import regex

_ITEM = regex(rf"'([^']{{1,300}})': '?(?:(?:np\.\w+|tensor)\()?({NUMBER})\)?'?(?=[,}}])")

SLIME_SIGNATURES = (
    re.compile(r"rollout \d{1,15}: \{'rollout/"),
    re.compile(r"perf \d{1,15}: \{'perf/"),
    re.compile(r"  num_rollout \.{3,} \S"),
)
OPENRLHF_SIGNATURES = (
    re.compile(r"Global step \d{1,15}: \{'"),
    re.compile(r"Episode \[\d{1,9}/\d{1,9}\]: +\d+%\|[^\n]{0,800}\bactor_lr="),
)

_DATE = regex(DATE)
_SLIME = regex(r"(?:^| - )(?:(\w{1,20})[- ])?(perf|rollout|eval|step|passrate|multi_turn) (\d{1,15}): (?=\{')")
_ARGUMENT = regex(r"  (\w{1,100}) \.{3,} (.{1,2000})$")
_OPENRLHF = regex(r"(?:Global step|global_step|Eval at step) (\d{1,15})(?:, eval_metrics)?: (?=\{')")
_EPISODE = regex(r"Episode \[(\d{1,9})/(\d{1,9})\]$")
_POSTFIX = regex(rf"([\w/]{{1,100}})=({NUMBER})(?=,|$)")
_TIME_OF_YEAR = regex(r"INFO (\d\d-\d\d \d\d:\d\d:\d\d) ")
_YEAR = 365 * 86400.0

TINKER_SIGNATURE = re.compile(r"tinker_cookbook\.utils\.ml_log:\d+ \[")
_TITLE = regex(r" {3,}Step (\d{1,15}) *$")
_ROW = regex(rf"│ (\S{{1,100}}) +│ ({NUMBER}) *│")

_FINISHES = r"Epoch \d{1,9}/(\d{1,9}) step \d{1,9}/(\d{1,9}) \(global step (\d{1,15})\) finishes"
_DONE = r"Epoch \d{1,9}/\d{1,9} Step \d{1,9}/\d{1,9} Train step (\d{1,15})/(\d{1,15}) done"
AREAL_SIGNATURES = (re.compile(_FINISHES), re.compile(_DONE))
_AREAL_TIME = regex(r"(\d{4})(\d\d)(\d\d)-(\d\d:\d\d:\d\d)")

TRAINER_SIGNATURE = re.compile(r"\{'(?:loss|eval_loss|train_runtime|eps|objective/kl)': [^\n{]{0,20000}'epoch': ")
_OWN_COUNT = regex(r"'global_step/max_steps': '(\d{1,15})/(\d{1,15})'(?:.{0,40}'elapsed_time': '([\ddhms ]{1,30})')?")
_SUMMARY = "train_runtime"

VERL_SIGNATURES = (
    re.compile(r"\{'actor_rollout_ref': "),
    re.compile(r"step:\d+ - [\w@()/.-]{1,200}/[\w@()/.-]{1,200}:[-\dn]"),
)
_STEP = regex(r"step:(\d{1,15}) - (?=\S{1,300}:\S)")
_PAIR = regex(rf"(\S{{1,300}}?):(?:np\.\w+\()?({NUMBER})")
_TOTAL = regex(r"Total training steps: (\d{1,15})$")

EASYR1_SIGNATURE = re.compile(
    r"\nStep \d{1,15}[ \t]*\n(?:actor|critic|global_seqlen|perf|reward|val)\w{0,30}:[ \t]*\n  \w"
)
_HEADING = regex(r"Step (\d{1,15})$|Config$")
_YAML_LINE = regex(r" |- |[\w@.-]{1,100}:(?: |$)")


class RayConsole(ConsoleReader):
    """Minds each line's process: model answers, which hold anything, come from workers; a crash from the driver."""

    flushes = True

    def said(self, pid: str | None, line: str) -> None:
        """Read one clean line of the process with this id, or of the driver."""

    def block(self, text: str) -> None:
        self.keep_tail(clean(text))
        watched = self.endings.concerned(text)
        for line in uncolour(text).split("\n")[:-1]:
            prefix = PREFIX.match(line := line.rstrip())
            pid, line = (prefix["pid"], line[prefix.end() :]) if prefix else (None, line)
            if not (watched and (pid is None or "CANCELLED AT" in line) and self.endings.line(line)):
                self.said(pid, line if line.isascii() else clean(line))
                self.read_templates(line)


def numbers_of_dict(text: str) -> dict[str, float]:
    """The numbers in a printed dict, also those in quotes. It need not be whole, nor a literal."""
    return {name: float(value) for name, value in _ITEM.findall(text)}


class Slime(RayConsole):
    """`step` counts the optimiser's updates and every other record the rollouts, each from 0."""

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self._arguments: dict[str, object] | None = None
        self._rollout = -1.0

    def said(self, pid: str | None, line: str) -> None:
        if line.startswith("-----") and " arguments -" in line:
            self.out.configure(self._arguments or {})
            self._arguments = None if "end of" in line else {}
        elif self._arguments is not None and (argument := _ARGUMENT.match(line)):
            self._arguments[argument[1]] = typed(argument[2])
        elif ": {'" in line and (record := _SLIME.search(line)):
            date = _DATE.search(line, 0, record.start())
            self._record(record[2], float(record[3]), self.dated(date[0] if date else None), line[record.end() :])

    def _record(self, word: str, count: float, time: float, text: str) -> None:
        self.out.row(count, time, numbers_of_dict(text), "updates" if word == "step" else None)
        if word == "rollout" and count != self._rollout:
            self._rollout = count
            self.reached(count, time, head_start=1)


class OpenRLHF(RayConsole):
    """An episode is one pass over the prompts, and its bar gives the budget. The other bars are of one batch."""

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self._start: float | None = None
        self._seconds: dict[int, float] = {}  # by episode

    def said(self, pid: str | None, line: str) -> None:
        if (bar := read_bar(line)) and bar.total and (episode := _EPISODE.search(bar.label)):
            self._pass(bar, bar.total, int(episode[1]), int(episode[2]))
        if ": {'" in line and (record := _OPENRLHF.search(line)):
            step, time = float(record[1]), self._elapsed(line[: record.start()])
            self.out.row(step, time, numbers_of_dict(line[record.end() :]))
            if record[0].startswith("Global"):
                self.reached(step, time)

    def _pass(self, bar: Bar, size: int, episode: int, episodes: int) -> None:
        done, self._seconds[episode] = (episode - 1) * size + bar.count, bar.seconds
        if bar.tail:  # older versions count steps here, and print a step's values nowhere else
            self.out.budget = Budget(episodes * size)
            if bar.count and done != self.last_step:
                values = {name: float(value) for name, value in _POSTFIX.findall(bar.tail)}
                self.record(done, sum(self._seconds.values()), values)
        elif done and self.last_step and (not self.out.budget or self.out.budget.unit == "prompts"):
            self.out.budget = Budget(episodes * size, "prompts")
            self.out.mark(done, sum(self._seconds.values()), "prompts")

    def _elapsed(self, lead: str) -> float:
        """Its times have no year, so they count from the first."""
        if not (found := _TIME_OF_YEAR.search(lead)):
            return NAN
        time = local_date(f"2001-{found[1]}")
        self._start = time if self._start is None and time == time else self._start
        return (time - (self._start or 0.0)) % _YEAR


class Tinker(ConsoleReader):
    flushes = True

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self._step: float | None = None  # of the table that is open

    def line(self, line: str) -> None:
        if title := _TITLE.match(line):
            self._step = float(title[1])
        elif self._step is None:
            return
        elif row := _ROW.match(line):
            self.out.row(self._step, NAN, {row[1].replace("…", "..."): float(row[2])})
        elif line.startswith("└"):
            self.reached(self._step, NAN, head_start=1)
            self._step = None
        elif not line.startswith(("┏", "┃", "┡", "│")):
            self._step = None


class AReaL(ConsoleReader):
    """Older versions print a step's boxes above the line that numbers it, and newer ones below."""

    flushes = True

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self._values: dict[str, float] = {}
        self._numbered: tuple[float, float] | None = None  # the step and time of the boxes that follow

    def line(self, line: str) -> None:
        if line.startswith("│"):
            for name, text in named_cells(line):
                if (value := plain_number(text)) is not None and len(self._values) < limits.METRICS:
                    self._values[name] = value
        elif line.startswith("╘") and self._numbered:
            self._write(*self._numbered)
        elif found := AREAL_SIGNATURES[0].search(line):
            self._write(*self._advance(float(found[3]), float(found[1]) * float(found[2]), line))
        elif found := AREAL_SIGNATURES[1].search(line):
            self._values, self._numbered = {}, self._advance(float(found[1]), float(found[2]), line)

    def _advance(self, step: float, total: float, line: str) -> tuple[float, float]:
        stamp = _AREAL_TIME.search(line)
        time = local_date("{}-{}-{} {}".format(*stamp.groups())) if stamp else NAN
        self.reached(step, time)
        self.out.budget = Budget(total) if total else None
        return step, time

    def _write(self, step: float, time: float) -> None:
        self.out.row(step, time, self._values)
        self._values = {}


class Trainer(ConsoleReader):
    """A dict has no step, and takes the training bar's count. Dicts that come in bunches are numbered instead."""

    flushes = True  # the bars, which alone tell of progress, go to stderr

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self._bars: dict[int, list[Bar]] = {}  # by total, until the first dict shows which one is training
        self._bar: Bar | None = None
        self._counts: list[float] = []  # the step of each training dict
        self._numbered = False
        out.writer = "the Hugging Face Trainer"

    def line(self, line: str) -> None:
        if (bar := read_bar(line)) and not bar.label and bar.total:
            if self._bar and bar.total == self._bar.total:
                self._advance(bar)
            elif not self._counts:
                self._bars.setdefault(bar.total, []).append(bar)
        start = line.find("{'")
        if start >= 0 and "'epoch': " in line and (values := numbers_of_dict(line[start:])):
            if own := _OWN_COUNT.search(line, start):  # ms-swift, whose bars have labels
                spent = seconds(own[3] or "")
                self._advance(Bar("", int(own[1]), int(own[2]), NAN if spent is None else spent, "", ""))
            self._record(values)

    def _advance(self, bar: Bar) -> None:
        if not self._bar or bar.count != self._bar.count:
            self.reached(bar.count, bar.seconds, "steps")
        self._bar, self.out.budget = bar, Budget(bar.total or 0)

    def _record(self, values: dict[str, float]) -> None:
        if self._bars and not self._bar:
            # Evaluation and loading bars have no label either, but they fill up, and take less time.
            for bar in max(self._bars.values(), key=lambda bars: (bars[-1].count != bars[-1].total, bars[-1].seconds)):
                self._advance(bar)
            self._bars = {}
        if _SUMMARY in values:
            self.endings.close("finished", "the Trainer printed its summary")
        elif not any(name.startswith("eval_") for name in values):
            if not self._numbered and (not self._bar or self._counts[-1:] == [self._bar.count]):
                self._renumber()
            self._counts.append(self._bar.count if self._bar else 0)
            if not self._bar:
                self.out.mark(len(self._counts), NAN, RECORDS)
        if self._numbered or not self._bar:
            self.out.row(len(self._counts), NAN, values, RECORDS)
        else:
            self.out.row(self._bar.count, self._bar.seconds, values)

    def _renumber(self) -> None:
        self._numbered = True
        self.out.flush()
        for name, column in self.out.columns.items():
            old, self.out.columns[name] = column.series(), Column(RECORDS)
            numbers = np.searchsorted(np.sort(self._counts), old.step, side="right").astype(float)
            self.out.columns[name].extend(numbers, np.full(len(old), NAN), old.value)


class Verl(RayConsole):
    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self._config = PrintedConfig(out)
        self._config_pid: str | None = None
        self._seconds = 0.0
        self._has_records = False  # of training; step 0 is a validation
        self._by_bar = 0  # the progress that only the bar has shown

    def said(self, pid: str | None, line: str) -> None:
        if opens := line.startswith("{'actor_rollout_ref': "):
            self._config_pid = pid
        if pid == self._config_pid and line.startswith((" ", "{")) and (config := self._config.read(line, opens)):
            self.out.configure(config)
        if bar := read_bar(line):
            line = PREFIX.sub("", bar.after.lstrip())
            if bar.label == "Training Progress" and bar.total:
                self._training_bar(bar, bar.total)
        if step := _STEP.match(line):
            pairs = (_PAIR.match(pair) for pair in line[step.end() :].split(" - "))
            self._record(float(step[1]), {pair[1]: float(pair[2]) for pair in pairs if pair})
        elif total := _TOTAL.match(line):
            self.out.budget = Budget(float(total[1]))
        elif line.lstrip("(\"'").startswith("Final validation metrics:"):
            self.endings.close("finished", "verl ran its final validation")

    def _training_bar(self, bar: Bar, total: int) -> None:
        """Without the console logger there is only the bar. With it, the bar is drawn at most a step ahead."""
        self.out.budget = self.out.budget or Budget(total)
        if not self._has_records and bar.seconds and bar.count > 1 and bar.count != self._by_bar:
            self._by_bar = bar.count
            self.reached(bar.count, bar.seconds)

    def _record(self, step: float, values: dict[str, float]) -> None:
        # The lines have no clock, but each says how long its step took.
        spent = [values[name] for name in ("timing_s/step", "timing/step") if name in values]
        self._seconds += sum(spent[:1])
        self.out.row(step, self._seconds if spent else NAN, values)
        self._has_records |= step > 0
        if step >= self._by_bar:  # records that Ray held back are no restart
            self._by_bar = 0
            self.reached(step, self._seconds if spent else NAN)


class EasyR1(Verl):
    """Prints its config and each step's metrics as nested YAML, under a heading and above an empty line."""

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self._heading: tuple[str | None, float | None] | None = None  # its process, and its step unless it is config
        self._yaml: list[str] = []

    def gap(self) -> None:
        self._heading, self._yaml = None, []

    def holding(self) -> bool:
        return any(line.startswith(("timing_s:", "val:")) for line in self._yaml)  # the keys are sorted

    def finish(self) -> None:
        if self.holding():
            self._close()

    def said(self, pid: str | None, line: str) -> None:
        if self._heading and pid == self._heading[0] and not read_bar(line):
            if _YAML_LINE.match(line) and len(self._yaml) < CONFIG_LINES:
                return self._yaml.append(line)
            self._close()
        if heading := _HEADING.match(line):
            self._heading, self._yaml = (pid, float(heading[1]) if heading[1] else None), []
        elif line.startswith(("Total training steps", "Final validation")):
            super().said(pid, line)
        return None

    def _close(self) -> None:
        step, tree = self._heading[1] if self._heading else None, indented(self._yaml)
        if step is None:
            self.out.configure(tree)
        # A model's answer has steps too, but no sections below them.
        elif values := {name: value for name, value in numbers_in(tree).items() if "/" in name}:
            self._record(step, values)
        self.gap()


_CLAIMS = {
    **dict.fromkeys(VERL_SIGNATURES, console_claim(Verl)),
    EASYR1_SIGNATURE: console_claim(EasyR1),
    TRAINER_SIGNATURE: console_claim(Trainer, slack=BUFFERED),
    **dict.fromkeys(SLIME_SIGNATURES, console_claim(Slime)),
    **dict.fromkeys(OPENRLHF_SIGNATURES, console_claim(OpenRLHF)),
    TINKER_SIGNATURE: console_claim(Tinker),
    **dict.fromkeys(AREAL_SIGNATURES, console_claim(AReaL)),
}


def _answers(probe: Probe) -> Claim | None:
    """EasyR1 keeps the model's answers beside its metrics. They hold anything, `Step 2: x = 5` too."""
    is_answers = probe.name == "generations.log" and probe.text.startswith("[prompt] ")
    return ignored() if is_answers else None


def _console(probe: Probe) -> Claim | None:
    return next((claim for signature, claim in _CLAIMS.items() if signature.search(probe.text)), None)


FORMAT = Format(
    "llmrl",
    _answers,
    signatures=tuple(_CLAIMS),
    console=_console,
    headline=first_of("ppo_actor/task_reward/avg", "grpo_actor/task_reward/avg"),
    event_name=trainer.event_name,
)

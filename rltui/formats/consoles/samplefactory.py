"""Sample Factory's `sf_log.txt`, which is also its console."""

from __future__ import annotations

import re
from dataclasses import replace

from rltui.formats.base import Format, console_claim, named_role
from rltui.formats.grammars.console import ConsoleReader
from rltui.formats.grammars.dates import DATE, local_date
from rltui.formats.grammars.numbers import NUMBER
from rltui.formats.text.endings import Endings
from rltui.frameworks import event_name
from rltui.model import Recording
from rltui.model.text import regex

_PREFIX = regex(rf"\[({DATE}),\d+\]\[\d+\] ")
_REPORT = regex(
    rf"Fps is \(10 sec: ({NUMBER}),.*?Total num frames: (\d{{1,15}})\. "
    rf"Throughput: 0: ({NUMBER}).*?Samples: (\d{{1,15}})"
)
_REWARD = regex(rf"\((\d{{1,4}}), '({NUMBER})'\)")
_COLLECTED = regex(r"\d: (\d{1,15})")


class _TrainingEndings(Endings):
    """Playback appends to the same log, and its tracebacks do not undo a training that is over."""

    over = False

    def line(self, line: str) -> bool:
        return not self.over and super().line(line)


class Log(ConsoleReader):
    flushes = True

    def __init__(self, out: Recording) -> None:
        super().__init__(out)
        self.endings: _TrainingEndings = _TrainingEndings(out)
        self._frames = 0.0

    def line(self, line: str) -> None:
        if not (prefix := _PREFIX.match(line)):
            return
        text, time = line[prefix.end() :], local_date(prefix[1])
        if report := _REPORT.match(text):
            if self.endings.over:  # the same experiment was started again
                self.endings.over, self.out.end = False, None
            if (frames := float(report[2])) != self._frames:  # they stand still while it starts up, and when it hangs
                self._frames = frames
                self.reached(frames, time)
            values = {"Fps": float(report[1]), "Throughput": float(report[3]), "Samples": float(report[4])}
            self.out.row(self._frames, time, values)
        elif text.startswith("Avg episode reward: ["):
            rewards = {"" if policy == "0" else f"{policy}/": float(value) for policy, value in _REWARD.findall(text)}
            self.out.row(self._frames, time, {f"{policy}Avg episode reward": v for policy, v in rewards.items()})
        elif text.startswith("Collected {"):  # also after Ctrl-C and after a failure
            self._frames = sum(map(float, _COLLECTED.findall(text.partition("}")[0])))
            self.out.mark(self._frames, time)
            self.endings.close("closed", "Sample Factory printed what it collected")
            self.endings.over = True


FORMAT = Format(
    "samplefactory",
    signatures=(re.compile(r"\] Fps is \(10 sec: "), re.compile(r"\] Rollout worker 0 uses device ")),
    console=lambda probe: replace(console_claim(Log), role=named_role(probe, "sf_log.txt")),
    event_name=event_name,
)

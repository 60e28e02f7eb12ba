"""Single lines that tell how a training ended: SLURM's, a shell's, a launcher's and the C++ runtime's."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum, auto

from rltui.formats.text.lines import has_any
from rltui.model import Outcome
from rltui.model.text import regex


class Telling(IntEnum):
    """How much a notice says about the cause. One failure prints several, and the first of the most telling counts."""

    WRAPPER = auto()  # only that something below it failed
    EXIT_CODE = auto()
    SYMPTOM = auto()  # a signal, or an error that another process's death also raises
    CAUSE = auto()
    CERTAIN = auto()  # the word of the kernel or the scheduler on why it killed


class Aftermath(IntEnum):
    """How many records of the same launch can still land behind a notice."""

    BUFFER = auto()  # the process lives to flush its output
    FEW = auto()  # those that were on their way
    NONE = auto()  # it was printed after the process had gone


@dataclass(frozen=True)
class Notice:
    outcome: Outcome
    reason: str
    telling: Telling = Telling.CAUSE
    aftermath: Aftermath = Aftermath.BUFFER


# The C library's names for three signals, which a shell prints in the user's language.
_KILLED = (
    "Killed|Zabit (SIGKILL)|Dræbt|Getötet|Terminado (killed)|Tapettu|Processus arrêté|Kilőve|Ucciso|強制終了|죽었음|"
    "Drept|Geëlimineerd|Unicestwiony|Morto|Убито|Dödad|Süreç durduruldu|Вбито|Bị buộc kết thúc|已杀死|強制結束"
)
_SEGFAULT = (
    "Segmentation fault|Neoprávněný přístup do paměti (SIGSEGV)|Segmentfejl|Speicherzugriffsfehler|"
    "Violación de segmento|Muistialueen ylitys|Erreur de segmentation|Szegmentálási hiba|Errore di segmentazione|"
    "세그멘테이션 오류|Minnesegmentsfeil|Segmentatiefout|Naruszenie ochrony pamięci|Falta de segmentação|"
    "Falha de segmentação|Ошибка сегментирования|Segmenteringsfel|Parçalama arızası|Помилка адресування|"
    "Lỗi phân đoạn|段错误|程式記憶體區段錯誤"
)
_TERMINATED = (
    "Terminated|Ukončen (SIGTERM)|Termineret|Beendet|Terminado|Päätetty|Complété|Befejeződött|Terminato|종료됨|"
    "Terminert|Beëindigd|Zakończony|Завершено|Avslutad|Sonlandırıldı|Припинено|Đã kết thúc|已终止|終止"
)
_SIGNAL_NAMES = {
    **dict.fromkeys(_KILLED.split("|"), 9),
    **dict.fromkeys(_SEGFAULT.split("|"), 11),
    **dict.fromkeys(_TERMINATED.split("|"), 15),
    "Hangup": 1,
    "Interrupt": 2,
    "Illegal instruction": 4,
    "Aborted": 6,
    "Bus error": 7,
    "HUP": 1,
    "INT": 2,
    "ILL": 4,
    "ABRT": 6,
    "BUS": 7,
    "KILL": 9,
    "SEGV": 11,
    "TERM": 15,
}
_BY_SIGNAL = {
    1: Notice("crashed", "its terminal was closed (SIGHUP)", Telling.SYMPTOM),
    2: Notice("stopped", "Ctrl-C"),
    4: Notice("crashed", "illegal instruction", Telling.SYMPTOM),
    6: Notice("crashed", "aborted", Telling.SYMPTOM),
    7: Notice("crashed", "bus error", Telling.SYMPTOM),
    9: Notice("crashed", "killed", Telling.SYMPTOM),
    11: Notice("crashed", "segmentation fault"),
    15: Notice("stopped", "terminated (SIGTERM)", Telling.EXIT_CODE),  # also how a launcher ends the other workers
}
_SIGNALLED = 128  # a shell's exit code for a signal is this plus its number
_OUT_OF_MEMORY = Notice("crashed", "out of host memory (OOM killer)", Telling.CERTAIN, Aftermath.FEW)
# SLURM puts a requeued job back by itself, and the next launch may append to the same file.
_DUE_TO = {
    "TIME LIMIT": Notice("crashed", "SLURM time limit"),
    "NODE": Notice("crashed", "node failure", aftermath=Aftermath.FEW),
    "TASK FAILURE": Notice("crashed", "a SLURM task failed", Telling.EXIT_CODE),
    "PREEMPTION": Notice("stopped", "preempted", aftermath=Aftermath.FEW),
    "JOB REQUEUE": Notice("stopped", "requeued", aftermath=Aftermath.FEW),
}


def by_signal(signal: int | str) -> Notice:
    """The signal's number or name."""
    number = _SIGNAL_NAMES.get(signal, 0) if isinstance(signal, str) else signal
    return _BY_SIGNAL.get(number) or Notice("crashed", f"ended by a signal ({signal})", Telling.SYMPTOM)


def by_exit_code(code: int, launcher: str) -> Notice:
    if code < 0 or _SIGNALLED < code <= _SIGNALLED + 31:
        notice = by_signal(-code if code < 0 else code - _SIGNALLED)
        return replace(notice, reason=f"{notice.reason}; {launcher}: exit code {code}")
    return Notice("crashed" if code else "exited", f"{launcher}: exit code {code}", Telling.EXIT_CODE)


def _gone(notice: Notice) -> Notice:
    return replace(notice, aftermath=Aftermath.NONE)


def _exit(launcher: str) -> Callable[[re.Match[str]], Notice]:
    return lambda found: _gone(by_exit_code(int(found[1]), launcher))


def _container(found: re.Match[str]) -> Notice:
    """A container that is told to stop may exit with 0 too."""
    notice = _gone(by_exit_code(int(found[1]), "the container"))
    return replace(notice, outcome="closed") if notice.outcome == "exited" else notice


def _cancelled(found: re.Match[str]) -> Notice:
    due = (notice for cause, notice in _DUE_TO.items() if f"DUE TO {cause}" in found[1].upper())
    return next(due, Notice("stopped", "job cancelled"))


def _task(found: re.Match[str]) -> Notice:
    """The job's other tasks may go on for a while."""
    if found[1].startswith("Out Of Memory"):
        return _OUT_OF_MEMORY
    if found[1].startswith("Exited"):
        return Notice("crashed", "a SLURM task failed", Telling.EXIT_CODE)
    return by_signal(found[1])


def _any_of(*lists: str) -> str:
    """A pattern for the words of these lists, in which `|` parts them."""
    words = "|".join(lists).split("|")
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_JOB = r"\*\*\* (?:JOB|STEP) \S+ (?:ON \S+ )?"
# Alone on a line, or behind a job's number, as an interactive shell prints them.
_BARE_WORDS = f"{_KILLED}|{_SEGFAULT}|Terminated".split("|")
_BARE = rf"(?:\[\d+\][-+ ] +)?({_any_of(*_BARE_WORDS)})(?: \([^()\n]+\))?(?: *$|  +\S)"
_BARE_LINE = regex(r"\n" + _BARE, re.MULTILINE)
_Rule = tuple[tuple[str, ...], str, "Notice | Callable[[re.Match[str]], Notice]"]
# (words of which the line must hold one, and each costs a search of all the text; the whole pattern, what it says)
_RULES: tuple[_Rule, ...] = (
    (("*** ",), _JOB + r"CANCELLED AT(.*)", _cancelled),
    (("*** ",), _JOB + r"FAILED \(", _DUE_TO["TASK FAILURE"]),
    (("*** ",), _JOB + "UNCORRECTABLE MEMORY ERROR", Notice("crashed", "the node's memory failed")),
    (("*** ",), _JOB + "STEPD TERMINATED", Notice("crashed", "SLURM could not end the job", Telling.WRAPPER)),
    (("kill event",), r"Detected \d+ oom[-_]kill event", _OUT_OF_MEMORY),
    (("memory limit",), r"error: .{0,40}[Ee]xceeded (?:job |step |virtual )?memory limit(?! at some)", _OUT_OF_MEMORY),
    (("srun: error",), r"srun: error: Node failure on", _DUE_TO["NODE"]),
    (("srun: error",), r": tasks? [\d,-]+: (?!Exited with exit code 0)([A-Z][^(]{2,60}?) *(?:\(|$)", _task),
    (("KeyboardInterrupt",), r"^(?:\^C)*KeyboardInterrupt\s*$", by_signal(2)),
    # `train.sh: line 6: 48113 Killed   python ...` keeps its shape in every language.
    (
        ("sh: ", "slurm_script: ", "Killed", "Segmentation fault", "(core dumped)"),
        r"\S: [^:\d]{0,12}\d{1,6}[^:\d]{0,4}[:\uff1a] {0,9}\d{2,8} "
        rf"({_any_of(_KILLED, _SEGFAULT, _TERMINATED)}|(?!Done|Exit|Broken)[^\W\d][^:]{{1,40}}?(?=  | \(core))",
        lambda found: _gone(by_signal(found[1])),
    ),
    (("sh: ",), rf"sh: +\d{{2,8}} ({_any_of(*_BARE_WORDS)})  ", lambda found: _gone(by_signal(found[1]))),
    (("Segmentation fault",), r"(?:^|\d |: )Segmentation fault", by_signal(11)),
    (("(core dumped)",), r"(Aborted|Bus error|Illegal instruction) +\(core dumped\)", lambda f: _gone(by_signal(f[1]))),
    (("Watchdog caught",), "collective operation timeout", Notice("crashed", "NCCL watchdog timeout")),
    (("what():",), r"what\(\): +(\S.{0,200})", lambda found: Notice("crashed", found[1].strip())),
    (("exit",), r"failed \(exitcode: (-?\d{1,3})\) local_rank", _exit("torchrun")),
    (("exit",), r"exitcode  : (-?\d{1,3}) \(pid: \d+\)", _exit("torchrun")),
    (("exit",), r"exits with return code = (-?\d{1,3})\s*$", _exit("DeepSpeed")),
    (("exit",), r"^Process finished with exit code (-?\d{1,10})", _exit("PyCharm")),
    (("Gracefully stopping",), r"^(?:\^C)*Gracefully stopping\.\.\.", by_signal(2)),
    (("exit",), r"^(?:\^C)*[\w.-]+ exited with code (\d{1,3})(?: \(restarting\))?\s*$", _container),
    (("exit",), r"code=exited, status=(\d{1,3})", _exit("systemd")),
    (("exit",), r"code=(?:killed|dumped), status=\d+/(\w+)", lambda found: _gone(by_signal(found[1]))),
    ((".service: ",), r"\.service: (?:Failed with result 'oom-kill'|.{0,60}killed by the OOM killer)", _OUT_OF_MEMORY),
)
_COMPILED = [(words, regex(pattern), says) for words, pattern, says in _RULES]
_WORDS = tuple({word for words, _, _ in _RULES for word in words})
_ANY_WORD = regex(_any_of(*_WORDS))
_LINE_END = 4000  # characters; a notice may be glued to a long record


def may_hold_notice(text: str) -> bool:
    return has_any(text, *_WORDS) or (has_any(text, *_BARE_WORDS) and bool(_BARE_LINE.search("\n" + text)))


def notice_in(line: str) -> Notice | None:
    line = line[-_LINE_END:]
    if bare := _BARE_LINE.match("\n" + line):
        return _gone(by_signal(bare[1]))
    if _ANY_WORD.search(line):
        for words, pattern, says in _COMPILED:
            if any(word in line for word in words) and (found := pattern.search(line)):
                return says if isinstance(says, Notice) else says(found)
    return None

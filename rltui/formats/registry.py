"""All formats, and which of them gets a file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from rltui.formats import config, csv, json_document, jsonl, notebook, npy
from rltui.formats.base import PROBE_BYTES, Claim, Format, Probe
from rltui.formats.consoles import (
    coach,
    keyvalue,
    lerobot,
    llmrl,
    pufferlib,
    rllib,
    rlpyt,
    rslrl,
    samplefactory,
    sb3,
    simplelog,
    spinup,
)
from rltui.formats.text.lines import Decoder, clean
from rltui.formats.trackers import mlflow, optuna, sacred, swanlab, tensorboard, trackio, wandb
from rltui.model import Overrides, limits
from rltui.model.text import regex

ENTRY_POINT_GROUP = "rltui.formats"
# The particular before the general: the first to claim a file has it.
BUILT_IN = tuple(
    module.FORMAT
    for module in (
        mlflow,
        tensorboard,
        wandb,
        swanlab,
        trackio,
        optuna,
        sacred,
        notebook,
        npy,
        sb3,
        rllib,
        coach,
        rlpyt,
        spinup,
        simplelog,
        rslrl,
        llmrl,
        lerobot,
        samplefactory,
        pufferlib,
        config,
        jsonl,
        json_document,
        keyvalue,
        csv,
    )
)
_TOLD_RESULT = regex(r"(?:loss|reward|return|score)s?\b[^\d\n]{1,40}\d{1,9}\.\d.*")
_KINDS = 2000  # of lines, that are remembered as searched
_OVERLAP = 4096  # characters searched again, for a signature that spans lines
# A last resort takes about a second a MB. So once text with the same words of training has been refused `_TRIES` times,
# as reviews with scores are, only one window in `_SAMPLED` is offered until another such word comes.
_TRIES, _SAMPLED = 3, 16
# A word of training or of counting, with the signs behind it: `reward `, `reward=0` and `reward: 0` are three terms.
_TERM = regex(rf"(?:{keyvalue.HINT_WORDS}|step|iter|frame|update|generation|t_env)[a-z_]{{0,20}}\W{{0,3}}0?")
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)

Claimed = tuple[Format, Claim]


@cache
def installed() -> tuple[tuple[Format, ...], tuple[str, ...]]:
    """The formats that other packages add, and a line on each that could not be loaded."""
    from importlib.metadata import entry_points

    formats, faults = [], []
    for point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            if not isinstance(found := point.load(), Format):
                raise TypeError("it is not a Format")
            formats.append(found)
        except Exception as error:  # another package's code
            faults.append(f"the format plugin {point.name} was not loaded: {error}")
    return tuple(formats), tuple(faults)


def first_claim(claims: Iterable[tuple[Format, Claim | None]]) -> Claimed | None:
    return next(((format, claim) for format, claim in claims if claim), None)


def _terms_in(text: str) -> set[str]:
    return set(_TERM.findall(text.encode().translate(_ZEROS).lower().decode()))


class ConsoleSearch:
    """Looks through text for the first sign of a framework, however far in. How the text is split does not matter."""

    def __init__(self, formats: Sequence[Format], parts: tuple[str, ...], overrides: Overrides) -> None:
        self.found: Claimed | None = None
        self.searching = True
        self.size = 0  # bytes seen
        self.told_results = 0  # lines that give a result in any wording, counted while no format has the text
        self._formats, self._parts, self._overrides = formats, parts, overrides
        self._decoder = Decoder()
        self._unended = self._searched = self._window = ""
        self._judged = self._windows = 0
        self._refused: Counter[str] = Counter()  # in how many windows each term has been
        self._kinds: set[bytes] = set()
        self._settled = False  # a last resort has claimed a whole window, and only a signature can overrule it

    def feed(self, data: bytes) -> None:
        self.size += len(data)
        unended = len(self._unended)
        lines, end, self._unended = (self._unended + self._decoder.decode(data)).rpartition("\n")
        self._unended = self._unended[: limits.CONSOLE_LINE]
        if end or unended < PROBE_BYTES:  # the rest of a longer line is searched once, when it ends
            self._search(clean(lines + end), clean(self._unended[:PROBE_BYTES]))
        self.searching &= self.size < limits.CONSOLE_SEARCH
        self._kinds = self._kinds if self.searching else set()

    def _search(self, text: str, last: str) -> None:
        fresh = f"{self._searched or chr(10)}{text}" if not self._settled or self._has_news(text) else "\n"
        if claimed := self._by_signature(fresh + last):
            self.found, self.searching = claimed, False
            return
        self._searched = (self._searched + text)[-_OVERLAP:]
        self._by_last_resort(text, last)
        if not self.found:
            self.told_results += len(_TOLD_RESULT.findall(text.lower()))

    def _has_news(self, text: str) -> bool:
        """Whether a line differs from all that were searched in more than its numbers. Of a long log, few do."""
        kinds = set(text.encode().translate(None, b"0123456789.").split(b"\n")) - self._kinds
        if len(self._kinds) < _KINDS:
            self._kinds |= kinds
        return bool(kinds)

    def _by_signature(self, text: str) -> Claimed | None:
        best: tuple[int, Claimed] | None = None
        for format in self._formats:
            for signature in format.signatures:
                # Only a match that starts earlier can win, so the rest of the text is spared.
                found = signature.search(text, 0, len(text) if best is None else best[0] + _OVERLAP)
                if not found or (best and found.start() >= best[0]):
                    continue
                if claim := format.console(Probe(self._parts, found[0].encode, self._overrides)):
                    best = found.start(), (format, claim)
        return best and best[1]

    def _by_last_resort(self, text: str, last: str) -> None:
        if self._settled:
            return
        self._window += text
        while not self._settled:
            cut = self._window.find("\n", PROBE_BYTES) + 1
            window = self._window[:cut] if cut else self._window + last
            if self.found and not cut and _OVERLAP < self._judged < len(window) < 1.25 * self._judged:
                return  # a few more lines do not change the verdict, and judging them all again is slow
            self._judged = len(window)
            terms = _terms_in(window) if cut or self._windows >= _TRIES else set()
            news = self._windows < _TRIES or any(self._refused[term] < _TRIES for term in terms)
            formats = self._formats if news or self._overrides.lines or self._windows % _SAMPLED == 0 else ()
            self.found = first_claim((f, f.last_resort(window, self._overrides)) for f in formats if f.last_resort)
            if not cut:
                return
            self._windows += 1
            self._refused.update(terms)
            self._settled, self._window = self.found is not None, self._window[cut:]
        self._window = ""

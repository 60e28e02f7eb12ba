"""What to call runs: names without their seed, and labels that say what differs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from rltui.analysis.compare.differences import differences, short_keys, telling
from rltui.analysis.shortening import shared_start
from rltui.analysis.wording import config_text
from rltui.model import Run, printable
from rltui.model.text import regex
from rltui.vocabulary.config_keys import SEED_IN_TEXT, TIMESTAMP, is_seed

# Beyond these a label is harder to read than the run's own name.
MAX_LABEL_KEYS = 3
MAX_LABEL = 48

_EXTENSION = regex(r"\.(?:log|out|txt|csv|jsonl?)$")
_SHORT_SEED = regex(r"(?<![a-z0-9])s[-_=]?\d+(?![a-z0-9]|\.\d)", re.IGNORECASE)
_REPEAT = regex(r"(?<![a-z0-9])(?:s|r|run|rep|repeat|trial)[-_= ]?\d+(?![a-z0-9]|\.\d)", re.IGNORECASE)
# Up to four digits: a longer number is a job's id or a count of steps.
_NUMBERED = regex(r"(?:^|/|_+|(?<!\de)-)\d{1,4}(?=/|$)")
_SETTING = regex(
    r"(?:^|[^a-z])(?:lr|bs|batch|size|dim|hidden|units|layers?|depth|width|steps?|envs?|workers|agents|epochs?|n|k"
    r"|horizon|buffer|level|freq|skip|stack|gamma|lambda|alpha|beta|tau|eps|clip|coef)(?:_0)?$",
    re.IGNORECASE,
)
_LOOSE = regex(r"[-_,. ]*(/)[-_,/ ]*|([-_,])[-_,]+")


def stem(name: str) -> str:
    """The name without its seed or repeat number and its timestamp: `ppo/lr0.1_seed2` gives `ppo/lr0.1`."""
    name = TIMESTAMP.sub("", _EXTENSION.sub("", name))
    bare = SEED_IN_TEXT.sub("", name)
    if bare == name:
        bare = _REPEAT.sub("", name)
    if bare == name:
        name = _tidy(name)
        bare = _NUMBERED.sub(lambda found: found[0] if _SETTING.search(name[: found.start()]) else "", name)
    return _tidy(bare)


def seed_in(run: Run) -> frozenset[str]:
    """The numbers that its name or title calls a seed. `s2` may be a stage, so it gives way to a seed in the config."""
    text = f"{run.name} {run.title or ''}"
    found = SEED_IN_TEXT.findall(text)
    if not found and (short := _SHORT_SEED.findall(text)) and not any(map(is_seed, run.config)):
        found = short
    return frozenset(re.sub(r"\D+(?:0+(?=\d))?", "", seed) for seed in found)


def _tidy(name: str) -> str:
    return _LOOSE.sub(lambda found: found[1] or found[2], name).strip("-_,./ ")


def label(run: Run) -> str:
    """What people call a run: its title, if it has one. A bare number, such as a seed, says too little alone."""
    title = printable(run.title or "")
    return f"{title} {run.name}" if title.isdigit() else title or run.name


def titled(runs: Sequence[Run]) -> dict[str, str]:
    """Each run's `label`, by its name. A title that several runs share is followed by the name."""
    found = {run.name: label(run) for run in runs}
    taken = Counter(found.values())
    return {name: text if text == name or taken[text] == 1 else f"{text} {name}" for name, text in found.items()}


def labels(runs: Sequence[Run]) -> list[str]:
    """A printable label for each run that says how it differs from the rest: `lr=0.001 seed=2`.

    Where the configs do not tell the runs apart in a few words, it is the title or name, less the folders all share.
    """
    found = [one for one in differences(runs) if one.noise in (None, "seed")]
    chosen = telling(found)
    short = short_keys([one.key for one in chosen])
    texts = [
        " ".join(f"{short[one.key]}={config_text(one.values[run.name])}" for one in chosen if run.name in one.values)
        for run in runs
    ]
    if len(chosen) > MAX_LABEL_KEYS or len(set(texts)) < len(runs) or not all(0 < len(t) <= MAX_LABEL for t in texts):
        names = titled(runs)
        folders = [names[run.name].split("/") for run in runs]
        common = len(shared_start([parts[:-1] for parts in folders])) if len(runs) > 1 else 0
        texts = ["/".join(parts[common:]) for parts in folders]
    return [printable(text) for text in texts]

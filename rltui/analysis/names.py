"""What to call runs: short names, names without their seed, and labels that say what differs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from rltui.analysis.differences import SEED_IN_TEXT, TIMESTAMP, differences, short_keys, telling
from rltui.analysis.wording import config_text
from rltui.model import Run, printable

# Beyond these a label is harder to read than the run's own name.
MAX_LABEL_KEYS = 3
MAX_LABEL = 48

# A minus or a point inside a number, as in 3e-4 or 0.99, separates nothing.
_PARTS = re.compile(r"(?<=[/_, ])(?![/_, ])|(?<=-)(?<!\de-)(?![-/_, ])")
_EXTENSION = re.compile(r"\.(?:log|out|txt|csv|jsonl?)$")
_REPEAT = re.compile(r"(?<![a-z0-9])(?:s|r|run|rep|repeat|trial)[-_=]?\d+(?![a-z0-9]|\.\d)", re.IGNORECASE)
# Up to four digits: a longer number is a job's id or a count of steps.
_NUMBERED = re.compile(r"(?:^|/|_+|(?<!\de)-)\d{1,4}(?=/|$)")
_SETTING = re.compile(
    r"(?:^|[^a-z])(?:lr|bs|batch|size|dim|hidden|units|layers?|depth|width|steps?|envs?|workers|agents|epochs?|n|k"
    r"|horizon|buffer|level|freq|skip|stack|gamma|lambda|alpha|beta|tau|eps|clip|coef)(?:_0)?$",
    re.IGNORECASE,
)
_LOOSE = re.compile(r"[-_,. ]*(/)[-_,/ ]*|([-_,])[-_,]+")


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


def _tidy(name: str) -> str:
    return _LOOSE.sub(lambda found: found[1] or found[2], name).strip("-_,./ ")


def elide(text: str, width: int, *, ascii: bool = False) -> str:
    """At most `width` characters, cut in the middle."""
    if len(text) <= width:
        return text
    head = max(width - 1, 0) // 2
    return (text[:head] + ("~" if ascii else "…") + text[len(text) - (width - 1 - head) :])[: max(width, 0)]


def shorten(names: Sequence[str], width: int, *, ascii: bool = False) -> list[str]:
    """Printable names of at most `width` characters. Long ones first lose the parts that the most names share."""
    names = [printable(name) for name in names]
    if all(len(name) <= width for name in names):
        return names
    split = [_PARTS.split(name) for name in names]
    shared = Counter(part for parts in split for part in set(parts))
    short = [_without_shared(parts, shared, width, ascii) for parts in split]
    taken = Counter(short)
    plain = [elide(name, width, ascii=ascii) if taken[new] > 1 else new for name, new in zip(names, short, strict=True)]
    return plain if len(set(plain)) > len(taken) else short


def _without_shared(parts: list[str], shared: Counter[str], width: int, ascii: bool) -> str:
    mark = "~" if ascii else "…"
    kept, text = list(parts), "".join(parts)
    rarest = min(shared[part] for part in parts)
    for index in sorted(range(len(parts)), key=lambda index: -shared[parts[index]]):
        if len(text) <= width or shared[parts[index]] == rarest:
            break
        kept[index] = mark
        text = re.sub(f"{mark}+", mark, "".join(kept))
    return elide(text, width, ascii=ascii)


def labels(runs: Sequence[Run]) -> list[str]:
    """A printable label for each run that says how it differs from the rest: `lr=0.001 seed=2`.

    Where the configs do not tell the runs apart in a few words, it is the name without the folders that all share.
    """
    found = [one for one in differences(runs) if one.noise in (None, "seed")]
    chosen = telling(found)
    short = short_keys([one.key for one in chosen])
    texts = [
        " ".join(f"{short[one.key]}={config_text(one.values[run.name])}" for one in chosen if run.name in one.values)
        for run in runs
    ]
    if len(chosen) > MAX_LABEL_KEYS or len(set(texts)) < len(runs) or not all(0 < len(t) <= MAX_LABEL for t in texts):
        folders = [run.name.split("/") for run in runs]
        columns = zip(*(parts[:-1] for parts in folders), strict=False)
        common = next((i for i, column in enumerate([*columns, ()]) if len(set(column)) != 1), 0) * (len(runs) > 1)
        texts = ["/".join(parts[common:]) for parts in folders]
    return [printable(text) for text in texts]

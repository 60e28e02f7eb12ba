"""What a patch does to each file of code or config, where the files themselves were not kept."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from rltui.model.text import regex
from rltui.vocabulary.fingerprint import fingerprint

_HEADER = regex(r'diff --git .* "?b/(.+\.(?:py|ya?ml|gin))"?\r?\n')
_HUNK = regex(r"(?m)^@@ -(\d{1,9}).*\n")
_DOCSTRING = regex(r'(?m)^[-+ ] *r?"""\S(?:.*\n){0,80}?.*"""\r?$')
_COMMENT = regex(r"""("[^"]*"|'[^']*')|#.*""")
_TRAINS = regex(
    r"(?<![a-z])(?:reward|env|environment|task|mdp|wrapper|agent|algo|algorithm|policy|model|network|train|trainer"
    r"|cfg|conf|config)s?(?![a-z])"
)
_ASIDE = regex(r"(?<![a-z])(?:test|doc|play|plot|eval|evaluate|enjoy|notebook|analysis)s?(?![a-z])")
_LONGEST = 1 << 15  # characters of a hunk that is read line by line; a longer one counts as it is
_NOTHING = fingerprint("")


def is_for_training(path: str) -> bool:
    """By its name alone, since a patch does not tell what the run imported."""
    return bool(_TRAINS.search(path.lower()) and not _ASIDE.search(path.lower()))


def edits_in(patch: str) -> Iterator[tuple[str, str]]:
    """Each file's path and a fingerprint of its edits, unless they are only to comments, seeds and the like."""
    for section in re.split(r"(?m)^(?=diff --git )", patch):
        if header := _HEADER.match(section):
            _, *parts = _HUNK.split(section)
            hunks = zip(parts[::2], parts[1::2], strict=True)
            if changes := [change for start, hunk in hunks for change in _changes(int(start), hunk)]:
                yield header[1], hashlib.sha256(ascii(changes).encode()).hexdigest()[:16]


def _changes(start: int, hunk: str) -> Iterator[object]:
    """With their places in the committed file, since the same weight may be changed for two terms."""
    if len(hunk) > _LONGEST:
        yield hunk
        return
    hunk = _DOCSTRING.sub(lambda found: "\n".join(line[:1] for line in found[0].split("\n")), hunk)
    for changed, group in groupby(hunk.split("\n"), lambda line: line.startswith(("-", "+", "\\"))):
        lines = list(group)
        old = [line for line in lines if not line.startswith(("+", "\\"))]
        if changed:
            gone = {at: effect for at, line in enumerate(old, start) if (effect := _effect(line))}
            come = [effect for line in lines if line.startswith("+") and (effect := _effect(line))]
            if list(gone.values()) != come:
                kept = set(come).intersection(gone.values()) if set(come) != set(gone.values()) else set()
                places = [at for at, effect in gone.items() if effect not in kept]
                yield places or start, [effect for effect in come if effect not in kept]
        start += len(old)


@lru_cache(maxsize=4096)  # the patches of one project have most lines in common
def _effect(line: str) -> str:
    """Empty for a line that does nothing."""
    text = line[1:].lstrip()
    bare = _COMMENT.sub(lambda found: found[1] or "", text).rstrip().removesuffix(",")
    if not bare:
        return ""
    effect = fingerprint(bare)
    if effect == _NOTHING:  # a value alone does nothing as a statement, but here it may be one of a list
        effect = fingerprint(f"[{bare}]")
    return f"{len(line) - len(text)} {effect}"

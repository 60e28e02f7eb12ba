"""The code that a run was started with."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class CodeFile:
    """A masked text. It is loaded only on request, so `digest` stands for it in comparisons."""

    digest: str
    read: Callable[[], str] = field(compare=False, repr=False)  # may raise OSError
    unsure: bool = False  # it changed after the process started, so the run may have had another text
    fingerprint: str = ""  # by `vocabulary.fingerprint`; empty for a patch
    edits: tuple[tuple[str, str], ...] = ()  # of a saved patch, by `vocabulary.edits`: paths, each with a fingerprint


@dataclass(frozen=True)
class Code:
    source: str  # "process", or what kept it, such as "wandb"
    commit: str | None = None
    edited: bool | None = None  # whether it differed from that commit
    files: Mapping[str, CodeFile] = field(default_factory=dict)  # the script first, then its own modules, by path
    patch: CodeFile | None = None  # the edits, as a unified diff against the commit
    packages: Mapping[str, str] = field(default_factory=dict)  # versions by name
    left_out: tuple[str, ...] = ()  # a line for each thing that was not kept, with the reason
    folder: str | None = None  # where the command was run, relative to the root of the paths above

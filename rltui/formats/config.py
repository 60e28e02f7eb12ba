"""What any framework or script may leave beside its logs: config files, and output with no metric in it.

Neither makes a run of its own.
"""

from __future__ import annotations

from typing import Any

from rltui.formats import dialects, hydra
from rltui.formats.base import Claim, Format, Probe, Rank, Role
from rltui.formats.grammars.console import ConsoleReader
from rltui.formats.grammars.documents import companion, load_json, load_yaml
from rltui.model.config import flatten
from rltui.model.text import regex

_REFERENCE = regex(r"\$\{(\.*)(\w[\w.]*)\}")
# Any other name, such as eval.log, may be that of another program, whose failure is not the training's.
_OUTPUT_STEM = r"(?:train|output|std(?:out|err)).*|out|err|console|nohup|run|log"
_JOB_OUTPUT = regex(rf".*\.(?:out|err|stdout|stderr|[oe]\d+)|(?:{_OUTPUT_STEM})\.(?:log|txt)")
_HOPS = 8  # references followed from one value, which ends a circle of them
_STEMS = {"config", "configuration", "cfg", "params", "hparams", "hyperparameters", "args", "variant", "experiment"}
_STEMS |= {"experiment_config", "training_args"}
_MODEL_KEYS = {"architectures", "transformers_version", "model_type"}  # Hugging Face's config.json describes the model


def _training_json(data: bytes) -> Any:
    tree = load_json(data)
    return None if isinstance(tree, dict) and not _MODEL_KEYS.isdisjoint(tree) else tree


def _hydra_yaml(data: bytes) -> Any:
    """A value that only refers to another, like `${task.name}` or `${..lr}`, takes that one's. No resolver is run."""
    tree = load_yaml(data)
    if not isinstance(tree, dict) or b"${" not in data:
        return tree
    flat = flatten(tree)

    def resolved(key: str, hops: int) -> Any:
        value = flat[key]
        if hops and isinstance(value, str) and (reference := _REFERENCE.fullmatch(value)):
            base = key.split("/")[: -len(reference[1])] if reference[1] else []
            target = "/".join([*base, *reference[2].split(".")])
            return resolved(target, hops - 1) if target in flat else value
        return value

    return {key: resolved(key, _HOPS) for key in flat}


def _claim(probe: Probe) -> Claim | None:
    stem, _, suffix = probe.name.lower().rpartition(".")
    if probe.name == "args.txt" and probe.text.startswith("{"):
        return companion(load_json)
    if suffix not in ("json", "yaml", "yml"):
        return None
    if sweep := hydra.claim(probe):
        return sweep
    load = _training_json if suffix == "json" else _hydra_yaml
    if probe.folder == ".hydra":
        return companion(load, up=1) if stem == "config" else None
    if stem in dialects.CONFIG_SECTIONS.get(probe.folder, ()):
        return companion(load, stem, up=1)
    return companion(load) if stem in _STEMS else None


def job_output(name: str) -> Claim | None:
    """The claim on console text that no format wants. It can still hold the traceback of the run beside it."""
    return Claim(ConsoleReader, role=Role.COMPANION, rank=Rank.CONSOLE) if _JOB_OUTPUT.fullmatch(name) else None


FORMAT = Format("config", _claim, dialects.last_save, generic=True, own_paths=r"/\.hydra/$")

"""Hydra's sweeps: the `multirun.yaml` that it writes above the jobs' folders at the start, and which job failed."""

from __future__ import annotations

import math

from rltui.formats.base import Claim, Probe, Role
from rltui.formats.grammars.documents import DocumentReader, load_yaml, member
from rltui.formats.text.arguments import settings_of, swept_values
from rltui.formats.text.endings import FAILED_JOB
from rltui.model import Config, Membership, Recording, Value
from rltui.model.config import flatten
from rltui.model.text import regex

INDEX = "multirun.yaml"
_KEY = "hydra:"
_QUOTED = regex(r"""(['"])(.*?)\1(?=, |\])""")
_TRIALS = ("n_trials", "optim/budget", "ax_config/max_trials")  # of the sweepers for Optuna, Nevergrad and Ax


def claim(probe: Probe) -> Claim | None:
    if probe.name != INDEX:
        return None
    return Claim(DocumentReader, (_read, "/".join(probe.folders)), Role.INDEX, whole=True)


def _read(data: bytes, out: Recording, folder: str) -> None:
    out.part("").sweep = multirun(data, folder)


def multirun(data: bytes, folder: str) -> Membership | None:
    tree = load_yaml(data)
    if not (isinstance(tree, dict) and isinstance(hydra := tree.get("hydra"), dict)):
        return None
    sweeper = member(hydra, "sweeper", dict)
    if str(sweeper.get("_target_")).endswith(".BasicSweeper"):
        total = _combinations(member(sweeper, "params", dict), member(hydra, "overrides", dict).get("task"))
    else:
        total = next(filter(None, (_count(flatten(sweeper).get(key)) for key in _TRIALS)), None)
    at_once = 1 if "BasicLauncher" in str(hydra.get("launcher")) else None
    name = "/".join(folder.split("/")[-2:])
    return Membership(_KEY + folder.strip("/"), name, "Hydra's multirun.yaml", total, at_once=at_once)


def fails_at_the_end(sweep: Membership | None) -> bool:
    """Whether one process runs all its jobs, and raises the first error only after the last of them."""
    return sweep is not None and sweep.key.startswith(_KEY) and sweep.at_once == 1 and sweep.total != 1


def failed_job(traceback: str) -> Config:
    """The overrides of the job that it is said to be of, under their keys in a config. Empty if none is named."""
    listed = traceback.partition("\n")[0].partition(FAILED_JOB)[2]
    settings = settings_of(["", *(word for _, word in _QUOTED.findall(listed))])
    return {spelled.lstrip("+").replace(".", "/"): value for spelled, value in settings.values()}


def _count(value: Value) -> int | None:
    return value if type(value) is int and value > 0 else None


def _combinations(params: dict[object, object], overrides: object) -> int | None:
    """The command line's values for a name replace those in the config."""
    if not isinstance(overrides, list):
        return None
    texts = {str(name): value for name, value in params.items()}
    texts.update(override.partition("=")[::2] for override in overrides if isinstance(override, str))
    return math.prod(swept_values(text) for text in texts.values() if isinstance(text, str)) or None

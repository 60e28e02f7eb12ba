"""Curves saved with `np.save`. A header is believed only as far as there are bytes, and nothing is unpickled."""

from __future__ import annotations

import io
import math
from typing import Any, NamedTuple

import numpy as np

from rltui.formats.base import Claim, Format, Probe, Role
from rltui.formats.grammars.documents import DocumentReader
from rltui.formats.grammars.rows import Axes
from rltui.formats.schema.inference import Sample, Shape, infer, is_named_after_run, is_saved_curve
from rltui.formats.schema.steps import SPLIT_WORDS
from rltui.formats.schema.writer import add_numbered
from rltui.model import Floats, Recording
from rltui.model.text import regex
from rltui.vocabulary import STATISTICS, words

# Words that say which curve it is. Any others, as in `ppo_rewards_2.npy`, say which run.
_QUALIFIERS = "episode episodes episodic ep total all history list per actor critic policy value q ma moving running"
_OF_A_CURVE = frozenset((*SPLIT_WORDS, *STATISTICS, *_QUALIFIERS.split()))
_OF_SEEDS = regex(r"\b(?:seeds|runs|trials|(?:per|by|multi) (?:seed|run|trial))\b")
_MOST_CURVES, _SHORTEST = 32, 10  # in one array; more are a grid of states, or a reward for each step of each episode


class Header(NamedTuple):
    shape: tuple[int, ...]
    fortran: bool
    dtype: np.dtype[Any]
    size: int  # its own, in bytes


def read_header(data: bytes) -> Header:
    """Raises ValueError unless the array holds plain numbers."""
    file = io.BytesIO(data)
    try:
        version = np.lib.format.read_magic(file)
        read = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
        shape, fortran, dtype = read(file)
    except Exception:  # numpy raises half a dozen kinds for a damaged header
        raise ValueError("it has no whole header") from None
    if dtype.kind not in "biuf":
        raise ValueError("it holds objects")
    return Header(shape, fortran, dtype, file.tell())


def read_array(data: bytes) -> Floats:
    shape, fortran, dtype, start = read_header(data)
    if len(data) - start != math.prod(shape) * dtype.itemsize:
        raise ValueError("it is not as long as its header says")
    with np.errstate(all="ignore"):
        return np.frombuffer(data, dtype, offset=start).reshape(shape, order="F" if fortran else "C").astype(float)


def curve_and_run(name: str) -> tuple[str, str]:
    """`ppo_rewards_2` is the curve `rewards` of the run `ppo 2`, so that it has one name in all such runs."""
    run = [word for word in words(name) if word not in _OF_A_CURVE and not is_saved_curve(word)]
    curve = "_".join(word for word in words(name) if word not in run)
    return (curve, " ".join(run)) if run and is_saved_curve(curve) else (name, "")


def _holds_curves(shape: tuple[int, ...]) -> bool:
    """One curve, or a few that are much longer than they are many."""
    sizes = sorted(size for size in shape if size != 1)
    several = len(sizes) == 2 and 0 < sizes[0] <= _MOST_CURVES and sizes[1] >= max(_SHORTEST, 2 * sizes[0])
    return several or (len(sizes) == 1 and sizes[0] > 0)


def _read(data: bytes, out: Recording, name: str, file_name: str, axes: Axes) -> None:
    array = read_array(data).squeeze()
    if array.ndim < 2:
        return add_numbered(out, axes, {name: (array.reshape(-1), None)})
    if not _holds_curves(array.shape):
        raise ValueError(f"an array of the shape {array.shape} holds no curves")
    rows, said = array if len(array) < array.shape[1] else array.T, " ".join(words(file_name))
    if _OF_SEEDS.search(said):
        for index, row in enumerate(rows):
            add_numbered(out.part(f"run{index}"), axes, {name: (row.copy(), None)})
        out.points += rows.size
        return None
    if "agent" not in said:
        out.warn(f"nothing says what its {len(rows)} curves are, so they are read as one run's, beside their mean")
    with np.errstate(all="ignore"):
        curves = {"mean": rows.mean(axis=0)} | {str(index): row.copy() for index, row in enumerate(rows)}
    return add_numbered(out, axes, {f"{name}/{key}": (curve, None) for key, curve in curves.items()})


def _by_name(probe: Probe) -> Claim | None:
    if (name := probe.name.removesuffix(".npy")) == probe.name:
        return None
    axes, _, is_log = infer(Sample(Shape.ARRAY, lengths={name: 0}), probe.overrides)  # the file is not yet read
    if not is_log.value:
        return None
    curve, run = ("value", name) if is_named_after_run(name) else curve_and_run(name)
    return Claim(DocumentReader, (_read, curve, name, axes), Role.SOLO, whole=True, tentative=True, kin=f"npy {run}")


def _claim(probe: Probe) -> Claim | None:
    if not (claim := _by_name(probe)):
        return None
    try:
        shape = read_header(probe.head).shape
    except ValueError as error:
        probe.declined = f"an array, but {error}"
        return None
    if not _holds_curves(shape):
        probe.declined = f"an array of the shape {shape}, which holds no curves"
        return None
    return claim


FORMAT = Format("npy", _claim, marker=_by_name, generic=True)

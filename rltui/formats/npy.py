"""Curves saved with `np.save`. A header is believed only as far as there are bytes, and nothing is unpickled."""

from __future__ import annotations

import io
import math
from typing import Any, NamedTuple

import numpy as np

from rltui.formats.base import Claim, Format, Probe, Role
from rltui.formats.grammars.documents import DocumentReader
from rltui.formats.grammars.homemade import SPLIT_WORDS
from rltui.formats.grammars.rows import RECORDS
from rltui.model import Floats, Recording
from rltui.vocabulary import STATISTICS, Kind, kind_of, words

# Words that say which curve it is. Any others, as in `ppo_rewards_2.npy`, say which run.
_QUALIFIERS = "episode episodes episodic ep total all history list per actor critic policy value q ma moving running"
_OF_A_CURVE = frozenset((*SPLIT_WORDS, *STATISTICS, *_QUALIFIERS.split()))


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


def _names_a_curve(name: str) -> bool:
    return kind_of(name) in (Kind.REWARD, Kind.LOSS) and not {"weights", "matrix", "mask"} & set(words(name))


def curve_and_run(name: str) -> tuple[str, str]:
    """`ppo_rewards_2` is the curve `rewards` of the run `ppo 2`, so that it has one name in all such runs."""
    run = [word for word in words(name) if word not in _OF_A_CURVE and not _names_a_curve(word)]
    curve = "_".join(word for word in words(name) if word not in run)
    return (curve, " ".join(run)) if run and _names_a_curve(curve) else (name, "")


def _read(data: bytes, out: Recording, name: str) -> None:
    value = read_array(data).reshape(-1)
    step, time = np.arange(1.0, len(value) + 1), np.full(len(value), np.nan)
    out.add(name, step, time, value, RECORDS)
    out.add_marks(step, time, RECORDS)


def _by_name(probe: Probe) -> Claim | None:
    name = probe.name.removesuffix(".npy")
    if name == probe.name or not _names_a_curve(name):
        return None
    curve, run = curve_and_run(name)
    return Claim(DocumentReader, (_read, curve), Role.SOLO, whole=True, tentative=True, kin=f"npy {run}")


def _claim(probe: Probe) -> Claim | None:
    if not (claim := _by_name(probe)):
        return None
    try:
        shape = read_header(probe.head).shape
    except ValueError as error:
        probe.declined = f"an array, but {error}"
        return None
    if sum(size > 1 for size in shape) != 1:
        probe.declined = f"an array of the shape {shape}, which is no single curve"
        return None
    return claim


FORMAT = Format("npy", _claim, marker=_by_name, generic=True)

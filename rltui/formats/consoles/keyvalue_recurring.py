"""What recurs with the step in a home-made console, and so tells a metric from a setting or a passing remark."""

from __future__ import annotations

from collections import Counter
from enum import Enum, auto

from rltui.formats.consoles.keyvalue_bulk import kinds_of

Point = tuple[float, float, float]  # step, time and value

# A plain word on a line of its own is prose, such as a model's answer, until its line has come this often.
_STRAY_SHARE, _STRAY_TIMES = 0.01, 50  # of the steps, or in all
_MOST_WAITING = 1000  # points of one name, and shapes of line; what has not recurred by then is forgotten


class Proof(Enum):
    """What it takes for a name to be a metric."""

    NONE = auto()  # the user has named it, or it is a measure of learning
    AGAIN = auto()  # a second point in the same launch
    STEPS = auto()  # points at two steps of one launch, which a banner's setting never has
    SHAPE = auto()  # the whole line must recur, with only its numbers changed


class Waiting:
    """The points of the names that are not yet known to be metrics."""

    def __init__(self) -> None:
        self._points: dict[str, list[Point]] = {}
        self._shapes: Counter[tuple[str, bytes]] = Counter()

    def __contains__(self, name: str) -> bool:
        return name in self._points

    def add(self, name: str, point: Point, proof: Proof, line: str, steps: int) -> list[Point]:
        """All the name's points once it has its proof, and none until then. `steps` have been seen so far."""
        points = self._points.setdefault(name, [])
        points.append(point)
        del points[:-_MOST_WAITING]
        if proof is Proof.SHAPE:
            if len(self._shapes) >= _MOST_WAITING:
                self._shapes = Counter(dict(self._shapes.most_common(_MOST_WAITING // 2)))
            shape = name, kinds_of(line + "\n")[0]
            self._shapes[shape] += 1
            proven = len(points) > 1 and self._shapes[shape] >= max(min(_STRAY_SHARE * steps, _STRAY_TIMES), 2)
        elif proof is Proof.STEPS:
            proven = points[0][0] != point[0]
        else:
            proven = proof is Proof.NONE or len(points) > 1
        return self._points.pop(name) if proven else []

    def fall(self, before: float, step: float) -> None:
        """The step has gone back. The last lines were a new launch's banner, and older points would land in it."""
        for points in self._points.values():
            while points and (step < before / 2 or points[-1][0] == before):
                points.pop()

"""Reading bytes as sources would, for the tests of the two binary formats."""

from itertools import pairwise
from pathlib import PurePosixPath

from hypothesis import strategies as st

from rltui.formats.base import PROBE_BYTES, Probe
from rltui.model import Recording

CUTS = st.lists(st.floats(0, 1), max_size=12)
# (where, how many bytes go, what comes in their place)
INJURIES = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 80), st.binary(max_size=40) | st.integers(1, 300).map(bytes)), max_size=3
)


def claim_of(format, path, data):
    return format.claim(Probe(PurePosixPath(path).parts, lambda: data[:PROBE_BYTES]))


def read(format, path, data, cuts=(), start=None):
    """`cuts` are fractions of the data. The claim is made on `start`, if that is given."""
    claim = claim_of(format, path, data if start is None else start)
    recording = Recording()
    reader = claim.reader(recording, *claim.args)
    for low, high in pairwise([0, *sorted(int(cut * len(data)) for cut in cuts), len(data)]):
        reader.feed(data[low:high])
        result = reader.provisional() or recording
    return result


def injured(data, injuries):
    for place, lost, added in injuries:
        at = int(place * len(data))
        data = data[:at] + added + data[at + lost :]
    return data


def points(recording, name):
    series = recording.columns[name].series()
    return list(zip(series.step.tolist(), series.value.tolist(), strict=True))


def content(recording):
    """All that a recording holds, in a form that compares NaN as equal."""

    def arrays(columns):
        found = {name: column.series() for name, column in columns.items()}
        return {name: (s.unit, repr([a.tolist() for a in (s.step, s.time, s.value)])) for name, s in found.items()}

    facts = (recording.config, recording.budget, recording.end, list(recording.log), recording.warnings)
    return list(arrays(recording.columns).items()), arrays(recording.tracks), repr(facts)

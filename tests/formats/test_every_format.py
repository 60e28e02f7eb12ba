"""What holds for every format: the right values, one owner a file, and no matter how the bytes arrive or are saved."""

import gzip
import json
import tempfile
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rltui
from rltui.formats.base import Probe, Role
from rltui.formats.media import loose
from rltui.formats.registry import BUILT_IN
from rltui.resources import shipped
from tests.formats.specimens import SPECIMENS
from tests.helpers import Watching, append, essence, one_run, points, write

SAMPLES = shipped("sample_logs")
FILES = {name: (specimen.file, specimen.text.encode()) for name, specimen in SPECIMENS.items()} | {
    str(path.relative_to(SAMPLES)): (path.name, path.read_bytes())
    for path in sorted(SAMPLES.rglob("*"))
    if path.is_file()
    and path.suffix not in (".md", ".yaml")
    and path.name not in ("params.json", "config.json")
    and not loose.by_name(path.name)
    and not path.is_relative_to(SAMPLES / "sacred")  # a store's files are read together
}
# test_stores.py and test_databases.py hold the same for these.
OF_SEVERAL_FILES = {"mlflow", "trackio", "swanlab", "sacred", "notebook", "npy", "json"}
each_specimen = pytest.mark.parametrize("specimen", SPECIMENS.values(), ids=SPECIMENS)
CONSOLES = {
    name: s for name, s in SPECIMENS.items() if s.file.endswith((".log", ".out", "log.txt")) and name != "keras"
}


def same(got, wanted):
    return json.dumps([[float(x) for x in point] for point in got]) == json.dumps(
        [[float(x) for x in p] for p in wanted]
    )


@each_specimen
def test_says_what_was_logged(specimen, tmp_path):
    run = one_run(tmp_path, {specimen.file: specimen.text})
    assert (run.formats, run.primary, run.warnings) == ((specimen.format,), specimen.headline, ())
    for name, wanted in {specimen.headline: specimen.points, **specimen.also}.items():
        assert same(points(run, name), wanted), (name, points(run, name))
    assert not set(specimen.absent) & set(run.metrics)
    assert {key: repr(run.config.get(key, "missing")) for key in specimen.config} == {
        key: repr(value) for key, value in specimen.config.items()
    }
    assert (run.end and run.end.outcome) == specimen.end
    if specimen.progress:
        assert (run.track.reached, run.total, run.track.unit) == specimen.progress


def test_every_format_has_a_file_here():
    found = {specimen.format for specimen in SPECIMENS.values()}
    found |= {name for run in rltui.load(SAMPLES) for name in run.formats}
    assert found - OF_SEVERAL_FILES == {format.name for format in BUILT_IN} - {"config", *OF_SEVERAL_FILES}


@pytest.mark.parametrize("name", FILES)
def test_exactly_one_format_claims_a_file(name):
    file, data = FILES[name]
    probe = Probe(("runs", *file.split("/")), lambda: data[: 1 << 16])
    by_start = [format for format in BUILT_IN if format.claim(probe)]
    by_signature = [f for f in BUILT_IN if any(signature.search("\n" + probe.text) for signature in f.signatures)]
    last_resort = [
        format for format in BUILT_IN if format.last_resort and format.last_resort(probe.text, probe.overrides)
    ]
    particular = {format.name for format in by_start + by_signature if not format.generic}
    owners = particular or {format.name for format in by_start or last_resort}
    assert len(owners) == 1


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=6)
@given(shares=st.lists(st.floats(0, 1), min_size=1, max_size=8), pause=st.sampled_from([2, 100]))
def test_any_split_into_appends_gives_the_same_run(name, shares, pause):
    file, data = FILES[name]
    cuts = [0, *sorted(int(share * len(data)) for share in shares), len(data)]
    with tempfile.TemporaryDirectory() as temporary:
        folder = write(Path(temporary), {file: b""})
        watching = Watching(folder)
        for start, end in pairwise(cuts):
            append(folder / file, data[start:end])
            watching.after(2)
            if b"Traceback" not in data and b"CANCELLED" not in data:  # later growth rightly outranks a failure
                watching.after(pause)
        assert list(map(essence, watching.settled())) == list(map(essence, rltui.load(folder)))


@each_specimen
def test_a_byte_at_a_time_never_shows_a_wrong_value(specimen, tmp_path):
    whole = one_run(tmp_path / "whole", {specimen.file: specimen.text})
    data = specimen.text.encode()
    probe = Probe(("runs", *specimen.file.split("/")), lambda: data)
    format = next(format for format in BUILT_IN if format.name == specimen.format)
    claim = format.claim(probe) or (format.last_resort and format.last_resort(probe.text, probe.overrides))
    found = claim or next(s.search("\n" + probe.text) for s in format.signatures if s.search("\n" + probe.text))
    claim = claim or format.console(Probe(("runs", "x.log"), found[0].encode))
    assert claim.role in (Role.MEMBER, Role.SOLO)
    recording = rltui.model.Recording()
    reader = claim.reader(recording, *claim.args)
    for index in range(len(data)):
        reader.feed(data[index : index + 1])
        recording.flush()
        for part in (recording, *recording.parts.values()):
            for name, column in part.columns.items():
                assert column.series().value.tobytes() == whole.metrics[name].value[: column.size].tobytes()


SAVED = {
    "crlf": lambda text: text.replace("\r\n", "\n").replace("\n", "\r\n").encode(),
    "cr cr lf": lambda text: text.replace("\r\n", "\n").replace("\n", "\r\r\n").encode(),
    "cr": lambda text: text.replace("\r\n", "\n").replace("\n", "\r").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "no last line end": lambda text: text.removesuffix("\n").encode(),
    "empty rows at the ends": lambda text: f"\n\n{text}\n\n".encode(),
}


@each_specimen
@pytest.mark.parametrize("saved", SAVED)
def test_however_it_is_saved(specimen, saved, tmp_path):
    clean = one_run(tmp_path / "a", {specimen.file: specimen.text})
    assert essence(one_run(tmp_path / "b", {specimen.file: SAVED[saved](specimen.text)})) == essence(clean)


@each_specimen
def test_gzipped(specimen, tmp_path):
    clean = one_run(tmp_path / "a", {specimen.file: specimen.text})
    packed = one_run(tmp_path / "b", {specimen.file + ".gz": gzip.compress(specimen.text.encode())})
    assert essence(packed) == essence(clean)


DRESSED = {
    "colours": lambda line: f"\x1b[32m{line}\x1b[0m",
    "a web page": lambda line: line.replace(" ", "\xa0").replace("\xa0-\xa0", " \u2013 "),
    "trailing spaces": lambda line: line.replace("\r", "  \r") + "  ",
    "torchrun": lambda line: f"[rank0]: {line}",
    "ray client": lambda line: f"(run pid=None) {line}",
    "ray": lambda line: f"\x1b[2m\x1b[36m(train pid=12, ip=10.0.0.1)\x1b[0m {line}",
}


@pytest.mark.parametrize("specimen", [s for name, s in CONSOLES.items() if name != "verl"], ids=lambda s: s.format)
@pytest.mark.parametrize("dress", DRESSED)
def test_colours_and_prefixes(specimen, dress, tmp_path):
    clean = one_run(tmp_path / "a", {specimen.file: specimen.text})
    text = "".join(DRESSED[dress](line) + "\n" for line in specimen.text.split("\n")[:-1])
    assert essence(one_run(tmp_path / "b", {specimen.file: text})) == essence(clean)


@pytest.mark.parametrize("specimen", CONSOLES.values(), ids=CONSOLES)
def test_found_far_into_a_log(specimen, tmp_path):
    chatter = "Loading the assets of the simulator, please wait\n" * 4000
    run = one_run(tmp_path, {specimen.file: chatter + specimen.text})
    assert run.formats == (specimen.format,)
    assert same(points(run, specimen.headline), specimen.points)

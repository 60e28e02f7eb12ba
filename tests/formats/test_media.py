"""Media in each writer's layout, as Python fetches them; and items that are damaged or past a limit."""

import gzip
import io
import json
import math
import struct

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

import rltui
from benchmarks.encoding import block_log, field, history_record, run_record, simple
from rltui.analysis.media import Samples
from rltui.formats.media.contents import picture
from rltui.formats.media.loose import json_table, lines_table, parquet_table
from rltui.formats.media.pixels import Film
from rltui.formats.trackers import tensorboard
from rltui.model import MediaError, MediaTable, limits
from tests import media_logs as logs
from tests.formats import binary
from tests.helpers import one_run, write
from tests.media_logs import BLUE, EVENTS, GREEN, RED, T0, VERL, dump, events

WANDB = "offline-run-20250615_150640-abc/"
LONG = "a long answer " * 30_000  # so large that loading passes over it
NOISE = logs.noise_png(320)


def wandb_run(folder, *rows, files=()):
    records = [run_record("abc", T0, {}), *(history_record(step, row) for step, row in enumerate(rows))]
    beside = {f"{WANDB}files/{name}": data for name, data in dict(files).items()}
    return one_run(folder, {f"{WANDB}run-abc.wandb": block_log(records), **beside})


def kinds(run):
    return {name: (stream.kind, stream.steps.tolist()) for name, stream in run.media.items()}


def parquet_file(**columns):
    parquet.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def fault(item):
    with pytest.raises(MediaError) as raised:
        item.load()
    return str(raised.value)


EVERY_KIND = events(
    (1, logs.text("notes", "short"), simple("reward", 1)),
    (2, logs.text("notes", LONG)),
    (3, logs.text("tf2/notes", LONG, suffix="")),
    (4, logs.image("view", logs.png())),
    (5, logs.image("view", NOISE)),
    (6, logs.tf2_images("tf2/view", NOISE, logs.png())),
    (7, logs.image("rollout", logs.gif(RED, BLUE))),
    (8, logs.tf2_images("tf2/rollout", logs.gif(RED, BLUE))),
    (9, logs.histogram("weights", [0, 1, 2], [0, 3, 4])),
    (10, logs.tensor("tf2/weights", "histograms", 2, [2, 3], field(4, logs.doubles([0, 1, 3, 1, 2, 4])))),
    (11, logs.text("notes", "no plugin named", plugin="")),
    (12, logs.tensor("keras", "graph_keras_model", 7, [], field(8, LONG))),
    (13, logs.tensor("sound", "audio", 7, [1, 2], field(8, b"RIFF" + bytes(300_000)))),
)


@pytest.mark.parametrize("packed", [False, True])
def test_every_kind_in_an_event_file_reads_back(tmp_path, packed):
    run = one_run(tmp_path, {EVENTS + ".gz": gzip.compress(EVERY_KIND, 0)} if packed else {EVENTS: EVERY_KIND})
    assert kinds(run) == {
        "rollout": ("video", [7]),
        "tf2/rollout": ("video", [8]),
        "tf2/view": ("image", [6]),
        "view": ("image", [4, 5]),
        "notes": ("text", [1, 2, 11]),
        "tf2/notes": ("text", [3]),
        "tf2/weights": ("histogram", [10]),
        "weights": ("histogram", [9]),
    }
    assert [item.load() for item in run.media["notes"]] == ["short", LONG, "no plugin named"]
    assert [one.data for one in run.media["tf2/view"].at(6).load()] == [NOISE, logs.png()]
    assert run.media["view"][-1].load()[0].data == NOISE
    for name in ("weights", "tf2/weights"):
        found = run.media[name][0].load()
        assert (found.edges.tolist(), found.counts.tolist()) == ([0, 1, 2], [3, 4])
    assert (list(run.metrics), run.warnings) == (["reward"], ())


@settings(max_examples=15)
@given(binary.CUTS)
def test_any_split_gives_the_same_places(cuts):
    def places(cuts):
        recording = binary.read(tensorboard.FORMAT, EVENTS, EVERY_KIND, cuts)
        return [(key, index.steps, index.offsets) for key, index in recording.media.items()]

    assert places(cuts) == places(())


def test_the_open_ends_of_a_tensorflow_histogram_become_its_least_and_most(tmp_path):
    run = one_run(tmp_path, {EVENTS: events((1, logs.histogram("h", [1, 2, 1.79e308], [5, 6, 7], 0.5, 2.5)))})
    assert run.media["h"][0].load().edges.tolist() == [0.5, 1, 2, 2.5]


def test_a_text_that_is_the_config_is_not_listed_again(tmp_path):
    table = logs.text("hyperparameters", "|param|value|\n|-|-|\n|seed|1|")
    run = one_run(tmp_path, {EVENTS: events((0, table), (0, logs.text("config/why", "a hunch")))})
    assert (run.config, list(run.media)) == ({"seed": 1}, ["config/why"])


def test_items_of_one_step_and_of_a_second_file_are_all_kept_in_order(tmp_path):
    first = events(*((step, logs.text("t", word)) for step, word in [(5, "a"), (5, "b"), (9, "c")]))
    stream = one_run(tmp_path, {EVENTS: first, EVENTS.replace("00.", "99."): events((7, logs.text("t", "d")))}).media[
        "t"
    ]
    assert [item.load() for item in stream] == ["a", "b", "d", "c"]
    assert [stream.at(step).load() for step in (0, 6, 7.5, 1e9)] == ["b", "b", "d", "c"]


def test_one_tag_of_two_kinds_gives_two_streams(tmp_path):
    run = one_run(tmp_path, {EVENTS: events((1, logs.image("x", logs.png())), (2, logs.text("x", "words")))})
    assert sorted(stream.kind for stream in run.media.values()) == ["image", "text"]


def test_a_damaged_record_costs_only_itself(tmp_path):
    data = bytearray(events((1, logs.image("view", NOISE)), (2, logs.image("view", NOISE)), *logs.rewards(3)))
    data[100_000] ^= 1
    run = one_run(tmp_path, {EVENTS: bytes(data)})
    assert "checksum" in fault(run.media["view"][0])
    assert (run.media["view"][1].load()[0].data, len(run.metrics["reward"])) == (NOISE, 1)
    (tmp_path / EVENTS).write_bytes(b"")
    assert "changed" in fault(run.media["view"][1])
    (tmp_path / EVENTS).unlink()
    assert "not there" in fault(run.media["view"][1])


@pytest.mark.parametrize("bins", [{"min": 10**400, "size": 1}, {"min": 0, "size": 10**400}], ids=["min", "size"])
def test_packed_bins_beyond_any_float_are_damage(tmp_path, bins):
    run = wandb_run(tmp_path, {"h": {"_type": "histogram", "values": [3, 4], "packedBins": bins}})
    assert "damaged: its bins" in fault(run.media["h"][0])


def test_every_kind_in_a_wandb_run_reads_back(tmp_path):
    table = {"columns": ["prompt", "reward"], "data": [["p", 0.5]]}
    row = {
        "global_step": 500,
        "view": {"_type": "image-file", "path": "media/images/a.png", "caption": "first", "size": 9},
        "many/_type": "images/separated",
        "many/filenames": ["media\\images\\a.png", "media/images/b.png"],
        "many/captions": ["x", "y"],
        "many/count": 2,
        "nested": {"h": {"_type": "histogram", "values": [3, 4], "bins": [0, 1, 2]}},
        "packed": {"_type": "histogram", "values": [3, 4], "packedBins": {"min": 0, "size": 1, "count": 2}},
        "page": {"_type": "html-file", "path": "media/x.html"},
        "padding": "x" * 70_000,  # so that the row spans blocks
    }
    later = {
        "completions": {"_type": "table-file", "path": "media/t.json"},
        "v": {"_type": "video-file", "path": "v.gif"},
    }
    files = {"media/images/a.png": logs.png(), "media/images/b.png": logs.png(BLUE), "media/t.json": json.dumps(table)}
    run = wandb_run(tmp_path, row, later, files=files)
    names = {"completions": "table", "v": "video", "many": "image", "view": "image"}
    assert kinds(run) == {
        name: (kind, [500]) for name, kind in (names | {"nested/h": "histogram", "packed": "histogram"}).items()
    }
    assert [(one.data, one.caption) for one in run.media["many"][0].load()] == [
        (logs.png(), "x"),
        (logs.png(BLUE), "y"),
    ]
    assert run.media["view"][0].load()[0].caption == "first"
    assert run.media["completions"][0].load().to_frame().to_dict("records") == [{"prompt": "p", "reward": 0.5}]
    assert [run.media[name][0].load().edges.tolist() for name in ("nested/h", "packed")] == [[0, 1, 2]] * 2
    assert (list(run.metrics), fault(run.media["v"][0])) == (["global_step"], "its file is not there")


@pytest.mark.parametrize(
    "path",
    [
        "../../secret.png",
        "{}/secret.png",
        "media/../../../secret.png",
        "link.png",
        "up/secret.png",
        "..\\..\\secret.png",
        "a\0.png",
    ],
)
def test_a_path_in_a_log_never_leads_out_of_the_run(tmp_path, path):
    write(tmp_path, {"secret.png": logs.png(), WANDB + "files/keep": ""})
    (tmp_path / WANDB / "files/link.png").symlink_to(tmp_path / "secret.png")
    (tmp_path / WANDB / "files/up").symlink_to(tmp_path)
    run = wandb_run(tmp_path, {"view": {"_type": "image-file", "path": path.format(tmp_path)}})
    assert "outside the run" in fault(run.media["view"][0])


def test_a_playlist_named_as_a_video_is_not_opened(tmp_path):
    run = one_run(tmp_path, {"progress.csv": logs.PROGRESS, "v-step-1.mp4": "ffconcat version 1.0\nfile other.mp4\n"})
    assert "no image or video of a known format" in fault(run.media["v-step"][0])


@pytest.mark.parametrize(
    ("columns", "score"),
    [
        ({"accuracy_reward": [1.0], "advantage": [0.5]}, "accuracy_reward"),
        ({"accuracy_reward": [1.0], "format_reward": [0.0], "advantage": [0.5]}, "advantage"),
        ({"reward": [1.0], "kl": [0.1]}, "reward"),
    ],
)
def test_trls_completions_and_their_score(tmp_path, columns, score):
    turns = [[{"role": "user", "content": "2+2?"}]]
    data = parquet_file(step=[10], prompt=turns, completion=["4"], **columns)
    run = one_run(tmp_path, {EVENTS: events(*logs.rewards(10)), "completions/completions_00010.parquet": data})
    samples = Samples(run.media["completions"].at(10).load())
    assert (samples.text(0, samples.prompt), samples.text(0, samples.response)) == ("user:\n2+2?", "4")
    assert samples.columns[samples.score] == score


def test_verls_wide_table_becomes_the_samples_of_its_newest_row():
    columns = ("step", "input_1", "output_1", "score_1", "input_2", "output_2", "score_2")
    samples = Samples(MediaTable(columns, [[1, "a", "old", 0, "b", "old", 0], [2, "a", "x", 1, "b", "y", 0]]))
    assert (samples.rows, samples.score) == ([["a", "x", 1], ["b", "y", 0]], 2)


@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda text: text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace("\n", "\r"),
        "\ufeff{}".format,
        str.strip,
    ],
)
def test_a_dump_reads_alike_however_it_was_saved(tmp_path, saved):
    run = one_run(
        tmp_path, {"train.log": VERL, "r/1.jsonl": saved(dump(1, ("q", "one\u2028line", 1), ("q", "b", math.nan)))}
    )
    table = run.media["r"][0].load()
    assert (table.rows[0], math.isnan(table.rows[1][3]), table.warnings) == (
        ["q", "one\u2028line", "4", 1, 1],
        True,
        (),
    )


def test_a_dump_is_known_whatever_the_order_of_its_keys(tmp_path):
    record = json.dumps({"gts": "4", "input": "q", "output": "a", "score": 1})
    assert len(one_run(tmp_path, {"train.log": VERL, "r/1.jsonl": record}).media["r"][0].load().rows) == 1


def test_a_damaged_line_of_a_dump_is_named_and_the_rest_shown():
    table = lines_table((dump(1, ("q", "a", 1)) + '{"input": \n' + "[" * 5000 + "\n" + dump(1, ("q", "b", 0))).encode())
    assert (len(table.rows), table.warnings) == (2, ("line 2 is damaged; skipped", "line 3 is damaged; skipped"))


def test_a_video_gives_any_frame_in_any_order():
    film = Film(picture(logs.mp4(30)))
    order = [0, 1, 29, 28, 7, 8, 9, 17, 16, 15, 0]
    assert [round(np.mean(film.frame(index)) / 8) for index in order] == order
    assert (len(film), film.seconds, film.index_at(1.25)) == (30, pytest.approx(3), 12)
    film = Film(picture(logs.gif(RED, GREEN, BLUE)))
    assert [film.frame(index).getpixel((0, 0)) for index in (2, 1, 0)] == [BLUE, GREEN, RED]


@pytest.mark.parametrize(
    ("limit", "value", "decode", "words"),
    [
        ("MEDIA_PIXELS", 63, lambda: Film(picture(logs.png())), "limit of 63 pixels"),
        ("MEDIA_PIXELS", 1000, lambda: Film(picture(logs.mp4(2))), "limit of 1,000 pixels"),
        ("MEDIA_FRAMES", 2, lambda: Film(picture(logs.gif(RED, GREEN, BLUE))), "limit of 2 frames"),
        ("MEDIA_CELLS", 9, lambda: lines_table(dump(1, ("q", "a", 1), ("q", "b", 1)).encode()), "limit of 9 cells"),
        ("MEDIA_CELLS", 9, lambda: parquet_table(parquet_file(a=[1] * 10)), "limit of 9 cells"),
        ("MEDIA_BYTES", 1 << 20, lambda: parquet_table(parquet_file(a=["x" * 10_000] * 500)), "limit of 1 MiB"),
    ],
)
def test_what_is_past_a_limit_is_refused_by_name(monkeypatch, limit, value, decode, words):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(MediaError, match=words):
        decode()


def test_a_small_file_that_claims_a_huge_picture_is_refused():
    data = logs.gif(RED, BLUE)
    with pytest.raises(MediaError, match="pixels"):
        Film(picture(data[:6] + struct.pack("<HH", 30_000, 30_000) + data[10:]))


def test_an_item_past_the_limit_of_bytes_is_listed_and_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MEDIA_BYTES", 1000)
    (run,) = rltui.load(write(tmp_path, {EVENTS: events((1, logs.text("t", LONG))), "v-step-1.mp4": logs.mp4()}))
    assert ["larger than the limit" in fault(stream[0]) for stream in run.media.values()] == [True, True]


def every_frame(data):
    film = Film(picture(data))
    return [film.frame(index) for index in range(len(film))]


@pytest.mark.parametrize(
    ("data", "decode"),
    [
        (logs.png(), every_frame),
        (logs.gif(RED, BLUE), every_frame),
        (logs.mp4(10), every_frame),
        (parquet_file(prompt=["a", "b"], score=[1.0, 2.0]), parquet_table),
        (dump(1, ("q", "a", 1)).encode(), lines_table),
        (b'{"columns": ["a", "b"], "data": [[1, 2], ["x", null]]}', json_table),
    ],
    ids=["png", "gif", "mp4", "parquet", "jsonl", "json"],
)
@settings(max_examples=40)
@given(changes=st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), min_size=1, max_size=4))
def test_damage_gives_content_or_a_media_error(data, decode, changes):
    data = bytearray(data)
    for place, byte in changes:
        data[int(place * len(data))] = byte
    try:
        outcome = decode(bytes(data))
    except MediaError as error:
        outcome = str(error)
    assert outcome


def test_a_video_whose_tags_are_not_utf8_plays():
    data = logs.mp4(3, title="caf?")
    assert b"caf?" in data
    assert Film(picture(data.replace(b"caf?", b"caf\xe9"))).frame(2).size == (32, 32)

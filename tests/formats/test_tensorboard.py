import json
import math
import struct
import tracemalloc
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tensorboardX import SummaryWriter

from benchmarks.encoding import double, event, field, record_header, simple, tfrecord, version_event, whole
from rltui.formats.binary import events
from rltui.formats.binary import tfrecord as framing
from rltui.formats.trackers import tensorboard
from rltui.model import Recording, limits
from tests.formats import binary
from tests.formats.binary import CUTS, INJURIES, content, injured, points
from tests.helpers import one_run

FORMAT = tensorboard.FORMAT
NAME = "events.out.tfevents.1700000000.box"
T0 = 1_700_000_000.0
START = tfrecord(version_event(T0))


def read(data, cuts=(), path=f"/runs/a/{NAME}", start=None):
    return binary.read(FORMAT, path, data, cuts, start)


def file_of(*messages):
    return START + b"".join(map(tfrecord, messages))


def scalars(*tags, steps=range(3)):
    return file_of(*(event(T0 + step, step, simple(tag, step / 2)) for step in steps for tag in tags))


def tensor(tag, dtype, payload, plugin="scalars"):
    return (
        field(1, tag) + field(8, whole(1, dtype), payload) + (field(9, field(1, field(1, plugin))) if plugin else b"")
    )


def text(tag, words):
    return event(T0, 0, tensor(tag, 7, field(8, words), "text"))


def image(size):
    return field(1, "video") + field(4, field(4, bytes([7]) * size))


SHAPES = [
    simple,
    lambda tag, v: tensor(tag, 1, field(2) + field(4, struct.pack("<f", v))),
    lambda tag, v: tensor(tag, 2, field(6, struct.pack("<d", v))),
    lambda tag, v: tensor(tag, 1, field(5, struct.pack("<f", v)), plugin=""),
    lambda tag, v: tensor(tag, 1, field(5, struct.pack("<f", v)), plugin="custom"),
    lambda tag, v: field(1, tag) + field(5, double(1, v)),
]
TAGS = st.text(max_size=12) | st.sampled_from(["a", "b", "update/a", "x" * 130 + "1", "x" * 130 + "2"])


@st.composite
def event_lists(draw):
    """Enough events of a few kinds that the bulk path takes them, in any order."""
    kinds = draw(st.lists(st.lists(st.tuples(st.sampled_from(SHAPES), TAGS), min_size=1, max_size=3), min_size=1))
    random = draw(st.randoms(use_true_random=True))
    steps = [0, 1, 127, 128, 2**21, 2**40, 2**63 - 1, -1]
    values = [0.0, 1.5, -3e30, math.nan, math.inf]
    return [
        event(
            random.choice([T0 + index, 0.0]),
            random.choice([index, random.choice(steps)] if index % 50 == 49 else [index * 9]),
            *(shape(tag, random.choice([*values, random.random()])) for shape, tag in random.choice(kinds)),
        )
        for index in range(draw(st.integers(30, 200)))
    ]


@given(event_lists(), INJURIES)
def test_the_bulk_path_equals_the_plain_one(messages, injuries):
    messages[7] = injured(messages[7], injuries)
    data = injured(file_of(*messages), injuries[1:])
    with mock.patch.object(events, "FEW_RECORDS", math.inf), mock.patch.object(framing, "FEW_RECORDS", math.inf):
        plain = read(data, start=START)
    assert content(read(data, start=START)) == content(plain)
    assert content(read(data, [tenth / 10 for tenth in range(1, 10)], start=START)) == content(plain)


def test_ordinary_events_all_take_the_bulk_path():
    data = scalars("a", "b", "charts/episodic_return", "y" * 150, steps=range(0, 90_000, 300))
    with (
        mock.patch.object(events, "values", wraps=events.values) as decoded,
        mock.patch.object(framing, "_intact", wraps=framing._intact) as checked,
    ):
        assert read(data, start=START).points == 1200
    assert decoded.call_count < 10
    assert checked.call_count == 0


@given(event_lists(), INJURIES, CUTS)
def test_any_split_gives_the_same_recording(messages, injuries, cuts):
    data = injured(file_of(*messages), injuries)
    assert content(read(data, cuts, start=START)) == content(read(data, start=START))


@given(INJURIES, CUTS)
def test_damage_costs_only_the_damaged_records_and_invents_nothing(injuries, cuts):
    records = [tfrecord(event(T0, step, simple("loss", step / 2))) for step in range(200)]
    data = injured(b"".join(records), injuries)
    recording = read(data, cuts, start=START)
    assert points(recording, "loss") == [(step, step / 2) for step, record in enumerate(records) if record in data]


@pytest.mark.parametrize("byte", [0, 5, 9, 14, 30, -1])
def test_a_flipped_bit_is_reported_with_its_place(byte):
    before, victim = scalars("loss", steps=range(50)), bytearray(tfrecord(event(T0, 50, simple("loss", 1))))
    victim[byte] ^= 4
    recording = read(before + victim + scalars("loss", steps=range(51, 100)))
    assert recording.warnings == [f"byte {len(before)}: {len(victim)} damaged bytes skipped"]
    assert recording.points == 99


@pytest.mark.parametrize("lost", [0, 3, 20, 30])
def test_an_unfinished_record_or_a_tail_of_zeros_just_waits(lost):
    data = scalars("loss")[: -lost or None]
    for tail in (b"", bytes(4096)):
        recording = read(data + tail)
        assert (recording.points, recording.warnings) == (2 if lost else 3, [])


def test_garbage_at_the_end_is_reported():
    data = scalars("loss")
    assert read(data + b"no record at all").warnings == [f"byte {len(data)}: damaged from here to the end of the file"]


@pytest.mark.parametrize("length", [limits.RECORD + 1, 2**63])
@pytest.mark.parametrize("more", [1, 200])
def test_a_record_past_the_limit_is_refused_and_the_rest_read(length, more):
    recording = read(START + record_header(length) + scalars("loss", steps=range(more)))
    assert recording.warnings == [f"byte {len(START)}: a record is larger than the limit of 32 MiB; skipped"]
    assert recording.points == more


def test_a_large_picture_is_passed_over_without_being_held():
    data = file_of(event(T0, 1, image(40 << 20)), event(T0, 2, simple("loss", 3)))
    recording = Recording()
    claim = binary.claim_of(FORMAT, NAME, data)
    reader = claim.reader(recording, *claim.args)
    tracemalloc.start()
    for at in range(0, len(data), 1 << 18):
        reader.feed(data[at : at + (1 << 18)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (points(recording, "loss"), recording.warnings) == ([(2, 3)], [])
    assert peak < 4 << 20


def test_a_scalar_that_shares_its_event_with_a_picture_is_kept():
    assert points(read(file_of(event(T0, 1, image(1 << 20), simple("loss", 3))), [0.001, 0.5]), "loss") == [(1, 3)]


@pytest.mark.parametrize(
    ("dtype", "payload", "expected"),
    [
        (1, field(4, struct.pack("<f", 0.5)), 0.5),
        (2, double(6, 0.1), 0.1),
        (3, field(4, struct.pack("<i", -4)), -4),
        (9, whole(10, -7), -7),
        (10, field(11, b"\x01"), 1),
        (19, field(4, struct.pack("<e", 1.5)), 1.5),
        (14, whole(13, 0x3FC0), 1.5),
    ],
)
def test_tensors_of_one_number_are_scalars(dtype, payload, expected):
    assert points(read(file_of(event(T0, 1, tensor("a", dtype, payload)))), "a") == [(1, expected)]


def test_tensors_of_other_plugins_are_no_metrics_though_only_the_first_says_so():
    one = field(5, struct.pack("<f", 1))
    pair = field(2, field(2, whole(1, 2))) + field(4, bytes(8))
    values = [tensor("curve", 1, one, "pr_curves"), tensor("curve", 1, one, ""), tensor("pair", 1, pair)]
    assert not read(file_of(*(event(T0, 1, value) for value in values))).columns


@pytest.mark.parametrize(
    ("tag", "words", "config", "total"),
    [
        (
            "hyperparameters/text_summary",
            "|param|value|\n|-|-|\n|total_timesteps|500|\n|cuda|True|\n|entity|None|\n|note||",
            {"total_timesteps": 500, "cuda": True, "entity": None, "note": ""},
            500,
        ),
        ("args/text_summary", "Namespace(epoch=5, step_per_epoch=100)", {"epoch": 5, "step_per_epoch": 100}, 500),
        (
            "Hyperparameters/text_summary",
            "\ttrainer_type:\tppo\n\thyperparameters:\t\n\t  beta:\t0.005\n\tmax_steps:\t500",
            {"trainer_type": "ppo", "hyperparameters/beta": 0.005, "max_steps": 500},
            500,
        ),
        ("config/text_summary", "{'max_steps': 200}", {"max_steps": 200}, None),
        ("answer/text_summary", "{'max_steps': 200}", {}, None),
    ],
)
def test_config_and_budget_come_from_text(tmp_path, tag, words, config, total):
    run = one_run(tmp_path, {NAME: file_of(text(tag, words), event(T0, 1, simple("a", 1)))})
    assert (run.config, run.total) == (config, total)


@pytest.mark.parametrize(
    ("config", "budget"),
    [
        ({"num_steps_per_env": 24, "max_iterations": 300}, (300, "iterations")),
        ({"num_steps_per_env": 24, "max_iterations": 300, "resume": True}, (None, "iterations")),
        ({"config/horizon_length": 16, "config/max_epochs": 50, "config/max_frames": -1}, (50, "epochs")),
        ({"config/horizon_length": 16, "config/max_epochs": "${resolve_default:500}"}, (None, "frames")),
    ],
)
def test_a_budget_names_its_unit(tmp_path, config, budget):
    run = one_run(tmp_path, {NAME: scalars("info/epochs"), "config.json": json.dumps(config)})
    assert (run.total, run.total_unit) == budget


def test_tags_on_other_axes_have_no_say_in_progress(tmp_path):
    steps = {"Perf/total_fps": 4, "Train/mean_reward/time": 900, "late": 2}
    run = one_run(tmp_path, {NAME: file_of(*(event(T0, step, simple(tag, 1)) for tag, step in steps.items()))})
    assert (run.track.unit, run.track.done.tolist()) == ("iterations", [5])
    assert run.metrics["Train/mean_reward/time"].unit == "seconds"


@pytest.mark.parametrize(("limits", "progress"), [((9, -1), (3, 9, "epochs")), ((9, 8192), (4096, 8192, "frames"))])
def test_rl_games_ends_at_its_frames_or_its_epochs_whichever_come_first(tmp_path, limits, progress):
    values = [simple("performance/step_fps", 1), simple("info/epochs", 3)]
    data = file_of(event(T0, 4096, *values), event(T0, 3, simple("rewards/iter", 1)))
    run = one_run(tmp_path, {NAME: data, "config.yaml": "max_epochs: {}\nmax_frames: {}\n".format(*limits)})
    assert (run.track.reached, run.total, run.total_unit) == progress


@pytest.mark.parametrize(("dtype", "layout"), [(4, "<B"), (5, "<h"), (6, "<b"), (17, "<H"), (22, "<I"), (23, "<Q")])
def test_small_and_unsigned_integers_are_scalars(dtype, layout):
    assert points(read(file_of(event(T0, 1, tensor("a", dtype, field(4, struct.pack(layout, 99)))))), "a") == [(1, 99)]


@pytest.mark.parametrize(
    ("place", "tags", "up", "names"),
    [
        (f"a/{NAME}", ["loss"], 0, ["loss"]),
        (f"a/summaries/{NAME}", ["loss"], 1, ["loss"]),
        (f"a/validation/{NAME}.1.0.v2", ["epoch_loss"], 1, ["validation/epoch_loss"]),
        (f"train/{NAME}", ["loss"], 0, ["loss"]),
        (f"a/loss_all_test/{NAME}", ["loss/all"], 1, ["loss/all/test"]),
        (f"a/tb/loss/test/{NAME}", ["loss"], 3, ["loss/test"]),
        (f"a/agent0/loss/agent0/loss/{NAME}", ["agent0/loss"], 4, ["agent0/loss"]),
        (f"reward_shaping/{NAME}", ["reward", "loss"], 0, ["reward", "loss"]),
    ],
)
def test_the_run_folder_and_names_follow_from_the_place(place, tags, up, names):
    data, path = scalars(*tags), f"/runs/{place}"
    assert binary.claim_of(FORMAT, path, data).up == up
    assert list(read(data, path=path).columns) == names


@pytest.mark.parametrize(
    ("data", "claimed"),
    [(b"", True), (START[:5], True), (START, True), (b"x" + START + START, True), (b"../../runs/" * 3, False)],
)
def test_claims_go_by_content(data, claimed):
    assert bool(binary.claim_of(FORMAT, NAME, data)) == claimed


def test_what_tensorboardx_writes_reads_back_also_while_it_is_written(tmp_path):
    writer = SummaryWriter(str(tmp_path))
    [path] = tmp_path.iterdir()
    recording, offset, logged = Recording(), 0, []
    claim = binary.claim_of(FORMAT, path, b"")
    reader = claim.reader(recording, *claim.args)
    for step, value in enumerate([*np.linspace(-5, 5, 2000, dtype=np.float32).tolist(), math.inf]):
        writer.add_scalar("charts/episodic_return", value, step * 100, walltime=T0 + step)
        logged.append((step * 100, value))
        if step % 250 == 249:
            writer.add_histogram("weights", np.arange(100), step)
            writer.flush()
            new = path.read_bytes()[offset:]
            offset += len(new)
            reader.feed(new)
            so_far = points(recording, "charts/episodic_return") if recording.columns else []
            assert so_far == logged[: len(so_far)]
    writer.close()
    reader.feed(path.read_bytes()[offset:])
    assert list(recording.columns) == ["charts/episodic_return"]
    assert points(recording, "charts/episodic_return") == logged
    assert recording.columns["charts/episodic_return"].series().time[-1] == T0 + 2000
    assert recording.warnings == []


def test_tensorboardx_sub_folders_belong_to_their_run(tmp_path):
    with SummaryWriter(str(tmp_path)) as writer:
        writer.add_scalars("loss", {"train": 1, "test": 2}, 5)
        writer.add_hparams({"lr": 0.5, "layers": 3, "env": "Pong", "cuda": False}, {"hp_metric": -1})
    found, config = {}, {}
    for path in tmp_path.rglob("*tfevents*"):
        assert path.parents[binary.claim_of(FORMAT, path, path.read_bytes()).up] == tmp_path
        recording = read(path.read_bytes(), path=path)
        found |= {name: points(recording, name) for name in recording.columns}
        config |= recording.config
    assert found == {"loss/train": [(5, 1)], "loss/test": [(5, 2)]}
    assert config == {"lr": 0.5, "layers": 3, "env": "Pong", "cuda": False}


def test_an_event_of_countless_fields_is_refused_before_it_fills_the_memory():
    recording = read(file_of(whole(2, 1) * 600_000, event(T0, 2, simple("loss", 3))))
    assert recording.points == 1
    assert "limit of 500,000 fields" in recording.warnings[0]

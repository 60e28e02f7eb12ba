"""A record stays with its training whatever happens to the files, and goes to no other."""

import gzip
import hashlib
import json
import os
import random
import shutil
import time
from pathlib import Path

import pytest

import rltui
from rltui import userdata
from rltui.project import read_once
from rltui.runs.snapshot import Options
from tests.cli.test_alert import quick, watch  # noqa: F401
from tests.helpers import Watching, age, append, one_run, write

VERSION_1 = Path(__file__).with_name("version_1")  # written by the release, for LOG and LOG + CRASH
LOG = "".join(f"step={n * 100} reward={n * 1.5}\n" for n in range(1, 31))
CRASH = 'Traceback (most recent call last):\n  File "t.py", line 1, in <module>\nRuntimeError: boom\n'


def table(rows, lr=1.0, warm_up=1):
    """Trainings with one seed differ only after their warm-up."""
    return "step,reward\n" + "".join(f"{100 * n},{n + lr * max(n - warm_up, 0)}\n" for n in range(1, rows + 1))


def noted(folder, files):
    (run,) = read_once([str(write(folder, files))], Options()).runs
    userdata.remember(run, note="mine", hidden=True)


def notes(folder):
    return {run.name: run.note for run in rltui.load(folder)}


@pytest.fixture
def zone(monkeypatch):
    def move_to(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield move_to
    monkeypatch.undo()
    time.tzset()


class Training:
    """A table with dates in it, and all that may befall it."""

    def __init__(self, top, chance, zone):
        self.top, self.chance, self.zone = top, chance, zone
        self.log, self.header, self.rows = top / "all/a/progress.csv", "step,reward,timestamp", []
        self.log.parent.mkdir(parents=True)
        self.grow(chance.randint(1, 4))

    def save(self):
        self.log.write_text("\n".join([self.header, *self.rows, ""]))

    def grow(self, count=12):
        for n in range(len(self.rows) + 1, len(self.rows) + 1 + count):
            padding = "," * (self.header.count(",") - 2)
            self.rows.append(f"{n}00,{self.chance.random():.4f},2026-03-01 {n // 60:02}:{n % 60:02}:00{padding}")
        self.save()

    def add_column(self):
        self.header += f",loss{self.header.count(',')}"
        self.rows = [f"{row}," for row in self.rows]
        self.grow(1)

    def change_zone(self):
        self.zone(self.chance.choice(["UTC", "CET-1", "PST8"]))

    def rename(self):
        self.log = self.log.parent.rename(self.log.parent.with_name(self.new_name())) / self.log.name

    def move_parent(self):
        parent = self.log.parent.parent.rename(self.top / self.new_name())
        self.log = parent / self.log.parent.name / self.log.name

    def trim(self):
        self.rows = self.rows[: max(10, len(self.rows) * 2 // 3)]
        self.grow(3)

    def archive(self):
        old = self.log.parent.parent
        self.log = shutil.copytree(old, self.top / self.new_name()) / self.log.parent.name / self.log.name
        shutil.rmtree(old)

    def sync(self):
        shutil.copy2(self.log, self.top / ".part")
        (self.top / ".part").replace(self.log)

    def pack(self):
        self.log.with_name(f"{self.log.name}.gz").write_bytes(gzip.compress(self.log.read_bytes()))
        self.log.unlink()
        assert list(notes(self.top).values()) == ["mine"]
        self.save()
        self.log.with_name(f"{self.log.name}.gz").unlink()

    def new_name(self):
        return f"{self.chance.getrandbits(32):x}x"


@pytest.mark.parametrize("seed", range(12))
def test_a_note_survives_any_sequence(tmp_path, zone, seed):
    chance = random.Random(seed)
    one = Training(tmp_path / "runs", chance, zone)
    noted(one.top, {})
    one.grow()
    unseen = [one.grow, one.add_column, one.change_zone, one.rename, one.move_parent]
    for _ in range(5):
        for change in chance.choices(unseen, k=chance.randint(0, 4)):
            change()
        assert list(notes(one.top).values()) == ["mine"]
        chance.choice([one.trim, one.archive, one.sync, one.pack])()
        assert list(notes(one.top).values()) == ["mine"]
    shutil.copytree(one.log.parent, one.top / "0 copy")
    assert list(notes(one.top).values()) == [None, "mine"]


@pytest.mark.parametrize("copy_and_truncate", [False, True])
def test_rotation(tmp_path, copy_and_truncate):
    noted(tmp_path, {"a/train.log": LOG})
    (shutil.copy if copy_and_truncate else os.rename)(tmp_path / "a/train.log", tmp_path / "a/train.log.1")
    write(tmp_path, {"a/train.log": "".join(f"step={n}00 reward={n}\n" for n in range(31, 50))})
    (run,) = rltui.load(tmp_path)
    assert (run.note, run.warnings) == ("mine", ())


def state(rows, scale=1.0):
    history = [{"step": 10 * n, "epoch": n / 10, "loss": scale / n} for n in range(1, rows + 1)]
    return json.dumps({"global_step": 10 * rows, "log_history": history}, indent=2)


@pytest.mark.parametrize("rows", [3, 20])
def test_the_trainers_next_checkpoint(tmp_path, rows):
    noted(tmp_path, {"a/checkpoint-1/trainer_state.json": state(rows)})
    write(tmp_path, {"a/checkpoint-2/trainer_state.json": state(2 * rows)})
    shutil.rmtree(tmp_path / "a/checkpoint-1")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    assert notes(tmp_path) == {"a": "mine", "b": None}
    write(tmp_path, {"a/checkpoint-2/trainer_state.json": state(2 * rows, scale=2)})
    assert notes(tmp_path) == {"a": None, "b": None}


def test_a_summary_that_is_written_anew(tmp_path):
    rewards = [n * n / 7 for n in range(40)]
    noted(tmp_path, {"a/results.json": json.dumps({"best": 1, "rewards": rewards[:20]})})
    write(tmp_path, {"a/.part": json.dumps({"best": 2, "rewards": rewards}, indent=1)})
    (tmp_path / "a/.part").replace(tmp_path / "a/results.json")
    assert list(notes(tmp_path).values()) == ["mine"]


BANNER = "".join(f"setting_{n} is on\n" for n in range(200))


@pytest.mark.parametrize(
    ("name", "old", "new", "anew"),
    [
        ("progress.csv", table(5), table(30), True),
        ("progress.csv", table(40), table(40, lr=2), False),
        ("progress.csv", table(99, warm_up=20), table(99, lr=2, warm_up=20), False),
        ("train.log", BANNER + LOG, BANNER + LOG.replace(".5", ".7"), False),
    ],
    ids=["few rows", "same seed", "same warm-up", "same banner"],
)
def test_a_new_training_inherits_nothing_and_says_what_is_left(tmp_path, name, old, new, anew):
    noted(tmp_path, {f"a/{name}": old})
    age(tmp_path / "a")
    if anew:
        shutil.rmtree(tmp_path / "a")
    run = one_run(tmp_path, {f"a/{name}": new})
    assert (run.note, run.hidden) == (None, False)
    assert ["note 'mine'" in warning for warning in run.warnings] == [True]
    userdata.retag(run, add=["second"])
    assert not one_run(tmp_path, {}).warnings


def test_equal_runs_get_nothing_when_the_annotated_one_goes(tmp_path):
    write(tmp_path, {"older/progress.csv": table(30)})
    age(tmp_path)
    noted(tmp_path / "a", {"progress.csv": table(30)})
    shutil.rmtree(tmp_path / "a")
    write(tmp_path, {"newer/progress.csv": table(30)})
    assert notes(tmp_path) == {"newer": None, "older": None}


def test_a_renamed_run_leaves_nothing_to_the_next_in_its_folder(tmp_path):
    noted(tmp_path, {"a/progress.csv": table(30)})
    (tmp_path / "a").rename(tmp_path / "b")
    write(tmp_path, {"a/progress.csv": table(30)})
    found = [(run.note, run.warnings) for run in rltui.load(tmp_path)]
    assert found == [(None, ()), ("mine", ())]


def test_a_rewrite_in_the_middle_shows_once_the_file_is_quiet(tmp_path):
    text = "step,reward\n" + "".join(f"{n},5\n" for n in range(1, 50_000))
    watching = Watching(write(tmp_path, {"a/progress.csv": text}))
    write(tmp_path, {"a/progress.csv": text.replace("\n25000,5", "\n25000,7") + "50000,5\n"})
    (run,) = watching.settled()
    assert run.metrics["reward"].value.max() == 7


def digest(size, *parts):
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:size]


@pytest.fixture
def release(tmp_path, own_home):
    """What the release left after `annotate`, and an `alert --exec true` during which `a` crashed."""
    runs = write(tmp_path.resolve() / "runs", {"a/train.log": LOG + CRASH, "old/train.log": LOG + CRASH})
    age(runs)
    shutil.copytree(VERSION_1 / "record", own_home / "data/rltui/runs" / digest(24, f"{runs}/a/train.log", ""))
    ledger = (VERSION_1 / "ledger.json").read_text().replace("HERE", str(runs.parent))
    for audience in ("a99489b4b291c6922b26", "8894cdad26ef749f3112"):
        name = digest(20, [str(runs)], audience, ["crashed", "finished", "stalled", "stopped", "warning"])
        write(own_home, {f"data/rltui/watches/{name}.json": ledger})
    return runs


def test_a_record_of_the_release_opens_and_then_follows_its_run(release):
    for name in ("a", "b"):
        (release / "a").rename(release / name)
        (run,) = rltui.load(release / name)
        assert (run.note, run.title, run.tags, run.warnings) == ("warm start", "mine", ("good",), ())
        assert [event["message"] for event in run.record.events] == ["RuntimeError: boom"] * 2


def test_a_record_of_the_release_that_does_not_fit_is_named(release):
    run = one_run(release / "a", {"train.log": LOG.replace(".5", ".7")})
    assert run.note is None and "note 'warm start', tag 'good'" in run.warnings[0]


def test_a_ledger_of_the_release_opens(release, capsys):
    write(release, {"new/train.log": LOG.replace(".5", ".7") + CRASH})
    assert [event["run"] for event in watch(capsys, "--exec", "true")[1]] == ["new"]


def test_renamed_runs_do_not_repeat_their_alerts(tmp_path, capsys):
    write(tmp_path, {"runs/old/train.log": LOG + CRASH, "runs/young/train.log": "step=1 reward=1\n" + CRASH})
    watch(capsys)
    write(tmp_path, {"runs/new/train.log": LOG})
    append(tmp_path / "runs/new/train.log", CRASH)
    assert [event["run"] for event in watch(capsys)[1]] == ["new"]
    for run in list((tmp_path / "runs").iterdir()):
        run.rename(f"{run}_lr3")
    assert watch(capsys)[1] == []

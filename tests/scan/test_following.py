"""Files that change under the reader."""

import errno
import os
import shutil
import tempfile
from pathlib import Path
from time import time as clock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from rltui.formats.base import Join
from rltui.model import Column
from rltui.project import read_once
from rltui.resources import shipped
from rltui.runs.assembly.joining import Joiner
from rltui.runs.root import Root
from rltui.runs.root.verdicts import verdicts
from rltui.runs.snapshot import Options
from rltui.runs.trainings import Trainings
from rltui.scan.cache.folder import CacheFolder
from rltui.storage.store import LocalStore
from tests.formats.specimens import SPECIMENS, sb3_table
from tests.helpers import Watching, age, append, essence, points, write

HEADER = "time/total_timesteps,rollout/ep_rew_mean\n"
REWARD = "rollout/ep_rew_mean"


class Disk(LocalStore):
    """Counts what is read, and refuses the paths that a test names (root may read anything)."""

    def __init__(self):
        self.bytes = self.stats = 0
        self.faults = {}

    def stat(self, path):
        self.stats += 1
        return super().stat(path)

    def read(self, path, offset, size):
        if code := self.faults.get(path):
            raise OSError(code, os.strerror(code))
        self.bytes += len(data := super().read(path, offset, size))
        return data


def rows(start, stop):
    return "".join(f"{n},{n}.5\n" for n in range(start, stop))


def overwrite(path, content, at=0):
    with path.open("r+b") as file:
        file.seek(at)
        file.write(content if isinstance(content, bytes) else content.encode())


def test_half_a_line_waits_and_counts_only_once_the_file_is_quiet(tmp_path):
    watching = Watching(write(tmp_path, {"progress.csv": HEADER + "1,1.5\n2,2"}))
    assert points(watching.after(2)[0], REWARD) == [(1, 1.5)]
    assert points(watching.after(20)[0], REWARD) == [(1, 1.5), (2, 2)]
    append(tmp_path / "progress.csv", "5.5\n")
    assert points(watching.after(2)[0], REWARD) == [(1, 1.5), (2, 25.5)]


def test_an_empty_file_that_may_not_be_read_is_no_problem_yet(tmp_path):
    disk = Disk()
    write(tmp_path, {"a/progress.csv": HEADER + rows(0, 2), "a/config.yaml": ""})
    disk.faults[str(tmp_path / "a/config.yaml")] = errno.EACCES
    assert read_once([str(tmp_path)], Options(), store=disk).problems == ()


def test_half_a_table_never_shows(tmp_path):
    watching = Watching(write(tmp_path, {"train.log": sb3_table(1, 1) + sb3_table(2, 2)[:-90]}))
    assert points(watching.settled()[0], REWARD) == [(1, 1)]


def test_a_snapshot_never_changes_and_an_unchanged_run_stays_the_same_object(tmp_path):
    watching = Watching(write(tmp_path, {f"{name}/progress.csv": HEADER + rows(0, 3) for name in "ab"}))
    a, b = watching.after(2)
    append(tmp_path / "a/progress.csv", rows(3, 9))
    grown, same = watching.after(2)
    assert (len(a.metrics[REWARD]), len(grown.metrics[REWARD]), same is b) == (3, 9, True)


def test_an_append_costs_only_the_new_bytes(tmp_path):
    disk = Disk()
    watching = Watching(write(tmp_path, {"progress.csv": HEADER + rows(0, 100_000)}), disk)
    disk.bytes = 0
    append(tmp_path / "progress.csv", rows(100_000, 100_002))
    assert len(watching.after(2)[0].metrics[REWARD]) == 100_002
    assert disk.bytes < 10_000


@pytest.mark.parametrize("size", [5, 40_000])
def test_a_rewrite_in_place_loses_and_doubles_nothing(size, tmp_path):
    """As SB3 does when a key is new: from byte 0, with no truncation, and here caught half way."""
    path = write(tmp_path, {"progress.csv": HEADER + rows(0, size)}) / "progress.csv"
    watching = Watching(tmp_path)
    before = points(watching.after(1)[0], REWARD)
    wider = HEADER.replace("\n", ",train/loss\n") + rows(0, size).replace("\n", ",\n") + f"{size},0,7\n"
    overwrite(path, wider[: len(wider) // 2 + 3])
    (half_way,) = watching.after(2)
    assert (points(half_way, REWARD), half_way.warnings) == (before, ())
    overwrite(path, wider)
    watching.after(0.3)
    (run,) = watching.after(0.3)
    assert (points(run, REWARD), points(run, "train/loss"), run.warnings) == ([*before, (size, 0)], [(size, 7)], ())


def test_a_document_caught_half_written_keeps_its_last_content(tmp_path):
    specimen = SPECIMENS["trainer state"]
    watching = Watching(write(tmp_path, {specimen.file: specimen.text}))
    write(tmp_path, {specimen.file: specimen.text[:30]})
    watching.after(2)
    (run,) = watching.after(2)
    assert (points(run, "reward"), run.warnings) == ([(10, 0.5)], ())
    assert "trainer_state.json: not read" in watching.settled()[0].warnings[0]


@pytest.mark.parametrize("size", [50, 60_000])
def test_nul_bytes_are_read_again_later(size, tmp_path):
    text = (HEADER + rows(0, size)).encode()
    middle = len(text) // 2
    path = write(tmp_path, {"progress.csv": text[:middle] + bytes(40) + text[middle + 40 :]}) / "progress.csv"
    disk = Disk()
    watching = Watching(tmp_path, disk)
    assert "holds NUL bytes" in watching.after(5)[0].warnings[0]
    info = disk.stat(str(path))
    disk.stat = lambda asked: info if asked == str(path) else LocalStore().stat(asked)  # NFS need not show a change
    overwrite(path, text)
    watching.after(2)
    (run,) = watching.after(2)
    assert (len(run.metrics[REWARD]), run.warnings) == (size, ())


def test_running_out_of_descriptors_keeps_the_data_and_mends_itself(tmp_path):
    disk, path = Disk(), write(tmp_path, {"progress.csv": HEADER + rows(0, 2)}) / "progress.csv"
    watching = Watching(tmp_path, disk)
    disk.faults[str(path)] = errno.EMFILE
    append(path, rows(2, 4))
    (run,) = watching.after(2)
    assert (len(run.metrics[REWARD]), run.warnings) == (2, ("progress.csv: Too many open files",))
    disk.faults.clear()
    (run,) = watching.after(2)
    assert (len(run.metrics[REWARD]), run.warnings) == (4, ())


def test_a_root_that_vanishes_and_comes_back(tmp_path):
    files = {"runs/a/progress.csv": HEADER + rows(0, 2)}
    watching = Watching(write(tmp_path, files) / "runs")
    shutil.rmtree(tmp_path / "runs")
    assert (watching.after(2), list(watching.root.problems())) == ([], [f"{tmp_path}/runs: no such file or folder"])
    write(tmp_path, files)
    assert ([run.name for run in watching.after(2)], list(watching.root.problems())) == (["a"], [])


def test_a_specific_format_takes_over_from_the_last_resort(tmp_path):
    watching = Watching(write(tmp_path, {"out.log": "step=1 loss=2\nstep=2 loss=1\n"}))
    assert watching.runs[0].formats == ("keyvalue",)
    append(tmp_path / "out.log", sb3_table(5, 5))
    assert (watching.after(2)[0].formats, "loss" in watching.runs[0].metrics) == (("sb3",), False)


def test_a_log_with_no_clock_is_timed_by_watching(tmp_path):
    watching = Watching(write(tmp_path, {"log.csv": "step,reward\n1,1\n2,2\n"}))
    for step in (10, 20, 30):
        append(tmp_path / "log.csv", f"{step},3\n")
        (run,) = watching.after(5)
    assert (run.track.watched, run.track.done.tolist(), np.diff(run.track.time).tolist()) == (
        True,
        [10, 20, 30],
        [5, 5],
    )


def test_old_runs_are_polled_rarely(tmp_path):
    write(tmp_path, {f"{n}/progress.csv": HEADER + rows(0, 2) for n in range(20)})
    for path in (tmp_path, *tmp_path.rglob("*")):
        os.utime(path, (1e9, 1e9))
    disk = Disk()
    watching = Watching(tmp_path, disk)
    disk.stats = 0
    for _ in range(120):
        watching.after(1)
    assert disk.stats <= 2 * 40 + 60  # each of 40 entries once a minute, and the top every other second


@given(
    st.sampled_from([Join.SEQUENCE, Join.BY_STEP, Join.SUM]),
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=12),
)
def test_joining_bit_by_bit_equals_joining_at_once(join, additions):
    columns, joiner = [Column("steps") for _ in range(3)], Joiner(join)
    for value, (file, step, time) in enumerate(additions):
        columns[file].extend(*(np.array([float(x)]) for x in (step, time, value)))
        parts = [(stream, column.series()) for stream, column in zip("aab", columns, strict=True) if column.size]
        kept, fresh = joiner.joined(parts), Joiner(join).joined(parts)
        assert (kept.step.tolist(), kept.value.tolist()) == (fresh.step.tolist(), fresh.value.tolist())


CONTENTS = {
    "progress.csv": (HEADER + rows(0, 60)).encode(),
    "train.log": "".join(sb3_table(n, n) for n in range(9)).encode(),
    "metrics.jsonl": SPECIMENS["json lines"].text.encode(),
    "config.yaml": b"seed: 1\ntotal_timesteps: 500\n",
    "events.out.tfevents.1.host": next(shipped("sample_logs").glob("sb3/*/events*")).read_bytes(),
}
PLACES = st.tuples(st.sampled_from(["a", "b", "b/deep"]), st.sampled_from(sorted(CONTENTS)))
SHARE = st.floats(0, 1)


class Faults(RuleBasedStateMachine):
    """Whatever happens to the files, the watcher ends up with what a fresh read gives."""

    def __init__(self):
        super().__init__()
        self.folder, self.disk = Path(tempfile.mkdtemp()), Disk()
        self.watching = Watching(self.folder, self.disk)

    def files(self):
        return sorted(path for path in self.folder.rglob("*") if path.is_file())

    def pick(self, share):
        return self.files()[int(share * (len(self.files()) - 1))]

    @rule(place=PLACES, share=SHARE)
    def grow(self, place, share):
        path, content = self.folder.joinpath(*place), CONTENTS[place[1]]
        path.parent.mkdir(parents=True, exist_ok=True)
        size = path.stat().st_size if path.exists() else 0
        append(path, content[size : size + 1 + int(share * len(content))])

    @precondition(lambda self: self.files())
    @rule(
        which=SHARE,
        share=SHARE,
        how=st.sampled_from(["same", "truncate", "replace", "rotate", "delete", "remake", "deny", "allow", "move"]),
    )
    def change(self, which, share, how):
        path = self.pick(which)
        data = path.read_bytes()
        cut = int(share * len(data))
        if how == "same":
            overwrite(path, data[:cut] + data[cut:].replace(b"1", b"7"))
        elif how == "truncate":
            os.truncate(path, cut)
        elif how == "replace":
            path.with_name("new.tmp").write_bytes(data.replace(b"5", b"6") + data[:cut])
            path.with_name("new.tmp").replace(path)
        elif how == "rotate":
            path.replace(path.with_name(path.name.removesuffix(".1") + ".1"))
        elif how in ("delete", "remake"):
            path.unlink()
        elif how in ("deny", "allow"):
            self.disk.faults[str(path)] = errno.EACCES if how == "deny" else 0
            path.chmod(0o644)  # as a real change of mode would, this moves ctime
        elif not (self.folder / "moved").exists():
            path.parent.rename(self.folder / "moved")
        if how == "remake":
            path.write_bytes(data[:cut].replace(b"2", b"3"))

    @rule(seconds=st.sampled_from([0.1, 2, 30]))
    def look(self, seconds):
        self.watching.after(seconds)

    def teardown(self):
        def told(runs):
            return {run.name: essence(run) for run in runs}

        fresh = read_once([str(self.folder)], Options(), store=self.disk)
        watched = told(Trainings().of(self.watching.settled()))
        shutil.rmtree(self.folder)
        assert watched == told(fresh.runs)
        assert sorted(self.watching.root.problems()) == sorted(fresh.problems)


class CachedFaults(Faults):
    """The same with the cache, in which a second program also reads and writes. A fresh read uses none."""

    def __init__(self):
        super().__init__()
        self.kept = Path(tempfile.mkdtemp())
        for name, content in CONTENTS.items():
            write(self.folder, {f"a/{name}": content[: len(content) // 2]})
        self.open_again()

    def options(self):
        return Options(cache=CacheFolder(self.kept, 10**7))

    @rule()
    def open_again(self):
        """Dating back also leaves a rewrite of the same size with nothing but its ctime to show for it."""
        age(self.folder)
        self.read_twice()
        self.watching = Watching(self.folder, self.disk, self.options())

    @rule()
    def read_twice(self):
        def told(options):
            root = Root(str(self.folder), options, once=True, store=self.disk)
            while root.open().busy:
                root.open().work(clock, 60)
                root.refresh()
            runs = (run for planned in root.planned.values() for run in planned.runs)
            facts = {run.name: (essence(run), run.log, run.active_at) for run in runs}
            return facts, set(root.problems()), set(verdicts(root))

        assert told(self.options()) == told(self.options()) == told(Options())

    @rule(which=SHARE, share=SHARE)
    def damage(self, which, share):
        entries = sorted(self.kept.iterdir())
        entry = entries[int(which * (len(entries) - 1))]
        overwrite(entry, b"7", int(share * (entry.stat().st_size - 1)))

    def teardown(self):
        self.read_twice()
        super().teardown()
        shutil.rmtree(self.kept)


TestFaults, TestCachedFaults = Faults.TestCase, CachedFaults.TestCase
TestFaults.settings = settings(max_examples=int(os.environ.get("RLTUI_FAULT_EXAMPLES", "60")), stateful_step_count=25)
TestCachedFaults.settings = settings(TestFaults.settings, max_examples=TestFaults.settings.max_examples // 3)

"""The cache of parsed files: it spares the reading, and never changes an answer."""

import dataclasses
import errno
import os
import stat
import time
from collections import deque
from contextlib import closing

import numpy as np
import pytest

import rltui
from rltui.cli.main import COMMANDS, main
from rltui.formats.base import Claim
from rltui.formats.registry import BUILT_IN
from rltui.model import Column, Recording, Series
from rltui.model.choice import Overrides
from rltui.model.media import MediaIndex
from rltui.project import read_once
from rltui.resources import shipped
from rltui.runs.snapshot import Options
from rltui.scan.cache import edition
from rltui.scan.cache.files import PACKING, ParsedFiles
from rltui.scan.cache.folder import CacheFolder
from rltui.scan.cache.packing import UnpackableError
from rltui.scan.follow import FollowedFile
from rltui.scan.followed import Setup
from rltui.settings import SettingsError, load_settings
from tests import media_logs
from tests.formats import stores
from tests.formats.specimens import SPECIMENS, sb3_table
from tests.helpers import Watching, age, append, essence, points, shown, write
from tests.released import plugin
from tests.scan.test_following import HEADER, REWARD, Disk, overwrite, rows

RUN = {"a/progress.csv": HEADER + rows(0, 50), "a/config.yaml": "seed: 1\n", "a/words.txt": "no training here\n"}


@pytest.fixture
def kept(own_home):
    return own_home / "cache/rltui"


def read(folder, **options):
    """The snapshot, and how many bytes it took."""
    disk = Disk()
    return read_once([str(folder)], load_settings().reading(), store=disk, explain=True, **options), disk.bytes


def laid_bare(value):
    """Every field of every object, with its type."""
    if isinstance(value, Claim):
        value = dataclasses.replace(value, reader=None, args=())
    if isinstance(value, Column):
        return value.unit, laid_bare([value.series().step, value.series().time, value.series().value])
    if isinstance(value, np.ndarray):
        return value.dtype, value.tobytes()
    if isinstance(value, dict):
        return type(value), [(laid_bare(key), laid_bare(inner)) for key, inner in value.items()]
    if isinstance(value, list | tuple | deque):
        return type(value), getattr(value, "maxlen", None), list(map(laid_bare, value))
    if isinstance(value, Recording | MediaIndex) or dataclasses.is_dataclass(value):
        return type(value), {
            name: laid_bare(getattr(value, name)) for name in getattr(value, "__slots__", vars_of(value))
        }
    return type(value), repr(value)


def vars_of(value):
    return getattr(value, "__dict__", ())


def files_of(watching):
    files = watching.root.open().tree.files
    return {
        path: (file.fault, file.why_not, (c := file.content) and (c.format, laid_bare([c.claim, c.recording])))
        for path, file in files.items()
    }


def test_every_kind_of_file_comes_back_field_for_field_without_being_read(tmp_path):
    samples = shipped("sample_logs")
    files = {str(path.relative_to(samples)): path.read_bytes() for path in samples.rglob("*") if path.is_file()}
    files = {name: data for name, data in files.items() if "/rollouts/" not in name}  # only their start is looked at
    files |= {f"specimen{n}/{one.file}": one.text for n, one in enumerate(SPECIMENS.values())}
    files["media/events.out.tfevents.1.host"] = media_logs.events((1, media_logs.text("said", "hello")))
    files["large/config.yaml"] = files["alone/config.yaml"] = "# " + "long " * 20_000 + "\nseed: 7\n"
    files["large/progress.csv"] = HEADER + rows(0, 3)
    age(write(tmp_path, files))
    disk, fresh = Disk(), Watching(tmp_path)
    Watching(tmp_path, options=load_settings().reading())
    again = Watching(tmp_path, disk, load_settings().reading())
    assert (disk.bytes, len(again.runs) > len(SPECIMENS)) == (0, True)
    assert files_of(again) == files_of(fresh)
    assert list(map(essence, again.runs)) == list(map(essence, fresh.runs))


def test_a_new_field_of_a_recording_is_kept_or_else_the_recording_is_not():
    recording = Recording()
    recording.novelty = {(1, "a"): [np.float64(2), 10**30, "\ud800", float("inf")], "dict": ()}
    assert laid_bare(PACKING.unpack(b"".join(PACKING.pack(recording)))) == laid_bare(recording)
    recording.novelty = object()
    with pytest.raises(UnpackableError):
        PACKING.pack(recording)


def test_the_classes_that_are_packed_by_hand_have_no_further_state():
    assert Column.__slots__ == ("_arrays", "_memo", "_series", "size", "unit")
    assert MediaIndex.__slots__ == ("offsets", "steps")
    assert [field.name for field in dataclasses.fields(Series)] == ["step", "time", "value", "unit", "memo"]


def test_a_file_that_is_not_yet_quiet_is_not_kept(tmp_path, kept):
    read(write(tmp_path, RUN))
    assert not kept.exists()


def test_a_rewrite_that_keeps_size_and_mtime_is_noticed(tmp_path):
    read(age(write(tmp_path, RUN)))
    overwrite(tmp_path / "a/progress.csv", HEADER + "0,9")
    assert points(read(age(tmp_path))[0].runs[0], REWARD)[0] == (0, 9.5)


def test_a_kept_file_that_grows_is_followed_and_never_shrinks_on_the_way(tmp_path):
    read(age(write(tmp_path, {"progress.csv": HEADER + rows(0, 50) + "50,5"})))
    disk = Disk()
    watching = Watching(tmp_path, disk, load_settings().reading())
    assert (disk.bytes, points(watching.runs[0], REWARD)[-1]) == (0, (50, 5))
    append(tmp_path / "progress.csv", "0.5\n" + rows(51, 60))
    assert [len(watching.after(seconds)[0].metrics[REWARD]) for seconds in (100, 1)] == [51, 60]
    append(tmp_path / "progress.csv", rows(60, 61))
    assert points(watching.after(2)[0], REWARD) == [(n, n + 0.5) for n in range(61)]


def test_a_kept_file_outlasts_a_passing_fault(tmp_path):
    read(age(write(tmp_path, {"progress.csv": HEADER + rows(0, 5)})))
    watching = Watching(tmp_path, options=load_settings().reading())
    watching.root.open().tree.files[str(tmp_path / "progress.csv")].fail(
        "Input/output error", forget=False, now=time.time()
    )
    (run,) = watching.settled()
    assert (len(run.metrics[REWARD]), run.warnings) == (5, ())


def test_only_the_latest_checkpoint_counts_whichever_were_kept(tmp_path):
    state = SPECIMENS["trainer state"].text
    read(age(write(tmp_path, {"a/checkpoint-10/trainer_state.json": state})))
    assert read(tmp_path)[1] == 0
    later = write(tmp_path, {"a/checkpoint-20/trainer_state.json": state.replace("0.5", "0.25")})
    age(later / "a/checkpoint-20")
    assert [points(read(tmp_path)[0].runs[0], "reward") for _ in range(2)] == [[(10, 0.25)]] * 2
    (tmp_path / "a/checkpoint-20/trainer_state.json").unlink()
    assert points(read(tmp_path)[0].runs[0], "reward") == [(10, 0.5)]


def test_a_database_is_kept_and_then_followed(tmp_path):
    with closing(stores.mlflow_db(tmp_path / "mlflow.db")) as db:
        stores.mlflow_run(db, "a", "first", lr=0.05)
        stores.mlflow_log(db, "a", 10, {"reward": 1})
        first, _ = read(age(tmp_path))
        disk = Disk()
        watching = Watching(tmp_path, disk, load_settings().reading())
        assert (list(map(essence, watching.runs)), disk.bytes) == (list(map(essence, first.runs)), 100)  # its header
        stores.mlflow_log(db, "a", 20, {"reward": 2})
        assert (
            points(watching.after(11)[0], "reward") == points(read(tmp_path)[0].runs[0], "reward") == [(10, 1), (20, 2)]
        )


def test_a_change_of_a_format_in_the_settings_has_files_read_again(tmp_path, own_home):
    age(write(tmp_path, {"a.trace": "x 1 y 2\n"}))
    for letter, value in (("x", 1), ("y", 2)):
        write(own_home, {"settings.toml": f"[formats.own]\nfiles = '*.trace'\npattern = '{letter} (?P<score>.)'\n"})
        (first, cost), (_, second_cost) = read(tmp_path), read(tmp_path)
        assert (first.runs[0].metrics["score"].value.tolist(), cost > 0, second_cost) == ([value], True, 0)


def test_a_change_of_the_code_or_the_time_zone_has_files_read_again(tmp_path, monkeypatch):
    _, cost = read(age(write(tmp_path, RUN)))
    monkeypatch.setattr(edition, "_OWN", "another")
    assert (read(tmp_path)[1], read(tmp_path)[1]) == (cost, 0)
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    assert read(tmp_path)[1] == cost


def test_a_change_of_the_overrides_has_that_file_read_again(tmp_path):
    def is_read(step):
        disk, cache = Disk(), ParsedFiles(load_settings().reading().cache, BUILT_IN, local=True)
        setup = Setup(disk, BUILT_IN, True, cache, lambda path: Overrides(step=step))
        file = FollowedFile(setup, path, disk.stat(path), time.time())
        while file.behind:
            file.advance(time.time(), 10**6)
        return disk.bytes > 0

    path = str(age(write(tmp_path, RUN)) / "a/progress.csv")
    assert list(map(is_read, (None, None, REWARD, REWARD, None))) == [True, False, True, False, True]


def test_a_plugin_is_known_by_its_code_and_a_scripts_own_format_is_not_kept(tmp_path, monkeypatch):
    assert edition.edition([plugin.FORMAT]) == ""
    monkeypatch.setattr(edition, "installed", lambda: ((plugin.FORMAT,), ()))
    monkeypatch.setattr("tests.__path__", [str(tmp_path)])
    editions = set()
    for source in ("a = 1", "a = 22"):
        write(tmp_path, {"inner/reader.py": source})
        edition._code_of.cache_clear()
        editions.add(edition.edition([plugin.FORMAT]))
    assert len(editions - {""}) == 2


@pytest.mark.parametrize("damage", ["cut", "flip", "empty", "pipe", "folder", "swap"])
def test_a_damaged_cache_costs_only_time(damage, tmp_path, kept):
    first, cost = read(age(write(tmp_path, RUN)))
    entries = {path: path.read_bytes() for path in kept.iterdir()}
    for (path, data), other in zip(entries.items(), [*entries.values()][1:] + [*entries.values()][:1], strict=True):
        path.unlink()
        if damage in ("pipe", "folder"):
            (os.mkfifo if damage == "pipe" else os.mkdir)(path)
        else:
            flipped = data[:-1] + bytes([data[-1] ^ 1])
            path.write_bytes({"cut": data[:-8], "flip": flipped, "empty": b"", "swap": other}[damage])
    again, second_cost = read(tmp_path)
    assert (essence(again.runs[0]), again.verdicts, again.problems) == (essence(first.runs[0]), first.verdicts, ())
    assert second_cost == cost


@pytest.mark.parametrize("fault", ["full", "unwritable"])
def test_a_cache_that_cannot_be_written_costs_only_time(fault, tmp_path, kept, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    if fault == "full":
        monkeypatch.setattr(os, "replace", full)
    else:
        kept.parent.write_text("a file in the folder's place")
    snapshot, _ = read(age(write(tmp_path, RUN)))
    assert (len(snapshot.runs[0].metrics[REWARD]), snapshot.problems, snapshot.runs[0].warnings) == (50, (), ())
    assert not list(kept.parent.glob("rltui/*"))


def test_the_cap_holds_and_what_was_used_longest_ago_goes_first(tmp_path):
    def visit(*names):
        folder = CacheFolder(tmp_path, 100_000)
        found = [name for name in names if folder.get(name, "") or folder.put(name, "", [bytes(20_000)])]
        assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 100_000
        for path in tmp_path.iterdir():
            os.utime(path, (0, min(path.stat().st_mtime, time.time()) - 100))
        return "".join(found)

    write(tmp_path, {"not ours": "x"})
    assert [visit(*names) for names in ("ab", "cd", "a", "e", "acde")] == ["", "", "a", "", "acde"]
    assert [visit(*"uvwxyz") for _ in range(2)] == ["", "uvwx"]  # more than fits does not push out its own start
    assert (tmp_path / "not ours").exists()


def test_it_is_the_users_alone(tmp_path, kept):
    kept.mkdir(parents=True, mode=0o755)
    read(age(write(tmp_path, RUN)))
    assert {stat.S_IMODE(path.stat().st_mode) for path in (kept, *kept.iterdir())} == {0o700, 0o600}


SECRET = "hunter2hunter2hunter2"


@pytest.mark.parametrize(
    "line",
    [
        f"python train.py --wandb-key {SECRET}",
        f"Namespace(lr=0.1, api_key='{SECRET}')",
        f'{{"hf_token": "{SECRET}"}}',
        f"export MY_TOKEN={SECRET}",
        f"| password | {SECRET} |",
        f"Authorization: Bearer {SECRET}",
        f"connecting to postgres://me:{SECRET}@db/runs",
        f"logged in with sk-{SECRET}",
    ],
)
def test_no_secret_is_written(line, tmp_path, kept):
    files = {"train.log": f"{sb3_table(1, 1)}{line}\n", "config.yaml": f"api_key: {SECRET}\n"}
    first, _ = read(age(write(tmp_path, files)))
    assert [SECRET.encode() in path.read_bytes() for path in kept.iterdir()] == [False, False]
    assert read(tmp_path)[0].runs[0].log == first.runs[0].log


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)])
def test_every_command_offers_no_cache(command, capsys):
    assert (main([*command, "--help"]), "--no-cache" in capsys.readouterr().out) == (0, True)


def test_no_cache_neither_writes_nor_reads(tmp_path, kept, capsys, monkeypatch):
    plain = shown(capsys, "show", "--json", "--no-cache", age(write(tmp_path, RUN)))
    assert not kept.exists()
    assert [shown(capsys, "show", "--json", tmp_path)[0]["metrics"] for _ in range(2)] == [plain[0]["metrics"]] * 2
    asked = []
    monkeypatch.setattr(CacheFolder, "get", lambda *args: asked.append(args))
    shown(capsys, "show", "--json", "--no-cache", tmp_path)
    assert (asked, kept.exists()) == ([], True)


def test_the_setting(tmp_path, own_home, kept):
    write(own_home, {"settings.toml": "cache_mb = 0"})
    assert (len(rltui.load(age(write(tmp_path, RUN)))), kept.exists(), Options().cache) == (1, False, None)
    write(own_home, {"settings.toml": "cache_mb = -1"})
    with pytest.raises(SettingsError, match="cache_mb"):
        load_settings()

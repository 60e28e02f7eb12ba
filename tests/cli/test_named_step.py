"""What the user names with `annotate` settles the step of any run, and a file's labels and whether it is a log."""

import json
from contextlib import closing

import pytest

import rltui
from benchmarks.encoding import event, simple, tfrecord, version_event
from tests.formats import stores
from tests.formats.specimens import rsl_block, sb3_table
from tests.frameworks.containers import CONTAINERS, DATABASES, T0
from tests.helpers import age, points, write

RECORDS = [(n, {"samples_seen": 400.0 * n, "reward": n / 2}) for n in range(1, 13)]
ALONG = [(400 * n, n / 2) for n in range(1, 13)]


def corrected(call, folder, files, *words):
    write(folder, files)
    age(folder)
    call("annotate", folder, *words)
    (run,) = rltui.load(folder)
    return run


def events(entries):
    """Each entry is a second, a step, a name and a value."""
    records = (event(T0 + second, step, simple(name, value)) for second, step, name, value in entries)
    return {f"events.out.tfevents.{T0}.box": b"".join(map(tfrecord, (version_event(T0), *records)))}


@pytest.mark.parametrize("container", [*CONTAINERS, *DATABASES])
def test_the_named_metric_is_the_step_in_every_container(call, tmp_path, container):
    files = (
        DATABASES[container](RECORDS, {}, tmp_path) if container in DATABASES else CONTAINERS[container](RECORDS, {})
    )
    run = corrected(call, tmp_path, files, "--step", "samples_seen")
    assert points(run, "reward") == ALONG
    assert (run.track.reached, run.interpretation.unit.basis) == (4800, "user")
    assert "samples_seen" not in run.metrics
    call("annotate", tmp_path, "--reset")
    assert points(rltui.load(tmp_path)[0], "reward")[-1] == (12, 6)


@pytest.mark.parametrize(
    ("line", "step"),
    [
        (
            lambda n: f"step:{n} - critic/score/mean:{n / 2} - perf/tokens:{400 * n} - timing_s/step:3.0\n",
            "perf/tokens",
        ),
        (lambda n: sb3_table(n, n / 2, 400 * n) + "\n", "time/time_elapsed"),
        (lambda n: rsl_block(n, n / 2).replace("Mean reward", f"Tokens: {400 * n}\n  Mean reward") + "\n", "Tokens"),
    ],
    ids=["verl", "sb3", "rsl_rl"],
)
def test_and_in_a_frameworks_console(call, tmp_path, line, step):
    run = corrected(call, tmp_path, {"train.log": "".join(map(line, range(1, 13)))}, "--step", step)
    assert points(run, run.primary) == ALONG


def test_a_step_for_one_run_of_a_database_leaves_the_others_alone(call, tmp_path):
    with closing(stores.mlflow_db(tmp_path / "mlflow.db")) as db:
        for name in ("first", "second"):
            stores.mlflow_run(db, name, name)
            for step, values in RECORDS:
                stores.mlflow_log(db, name, step, values)

    def reached():
        return {run.title: run.track.reached for run in rltui.load(tmp_path)}

    call("annotate", tmp_path, "--filter", "second", "--step", "samples_seen")
    assert reached() == {"first": 12, "second": 4800}
    call("annotate", tmp_path, "--filter", "second", "--reset")
    assert reached() == {"first": 12, "second": 12}


def test_a_metric_on_another_scale_takes_the_value_that_the_step_had_at_its_time(call, tmp_path):
    episodes = [(10 * n, n, name, value) for n in range(1, 13) for name, value in (("reward", n), ("frames", 50 * n))]
    updates = [(5 + 30 * n, n + 2, "loss", n) for n in range(4)]
    run = corrected(call, tmp_path, events(sorted(episodes + updates)), "--step", "frames")
    assert points(run, "loss") == [(150, 1), (300, 2), (450, 3)]


def test_the_step_may_be_logged_a_moment_after_its_points(call, tmp_path):
    entries = [(10 * n + 1, n, "frames", 50 * n) for n in range(1, 13)] + [(10 * n, n, "reward", n) for n in (3, 6)]
    run = corrected(call, tmp_path, events(sorted(entries)), "--step", "frames")
    assert points(run, "reward") == [(150, 3), (300, 6)]


@pytest.mark.parametrize(("step", "total"), [("frames", None), ("epoch", 20)])
def test_the_writers_budget_holds_only_while_its_own_steps_are_still_counted(call, tmp_path, step, total):
    history = [{"step": n, "frames": 400 * n, "epoch": n / 4, "loss": 1 / n} for n in range(1, 13)]
    state = json.dumps({"global_step": 12, "max_steps": 20, "log_history": history})
    run = corrected(call, tmp_path, {"trainer_state.json": state}, "--step", step)
    assert run.total == total
    assert run.track.reached == (12 if total else 4800)


HEIGHTS = [n * 7 % 5 for n in range(12)]
NO_LOGS = {
    "jumps.csv": "height,width\n" + "".join(f"{height},3\n" for height in HEIGHTS),
    "jumps.jsonl": "".join(json.dumps({"height": height, "width": 3}) + "\n" for height in HEIGHTS),
    "jumps.json": json.dumps({"height": HEIGHTS}),
}


@pytest.mark.parametrize("name", NO_LOGS)
@pytest.mark.parametrize("words", [("--headline", "height"), ("--kind", "training")])
def test_a_file_that_the_user_gives_a_headline_or_kind_is_a_log(call, tmp_path, name, words):
    write(tmp_path, {name: NO_LOGS[name], "other_" + name: NO_LOGS[name]})
    call("annotate", tmp_path / name, *words)
    (run,) = rltui.load(tmp_path)
    assert points(run, "height") == list(enumerate(HEIGHTS, 1))


def test_the_same_words_for_a_folder_make_no_logs_of_its_other_files(call, tmp_path):
    files = {"a/log.csv": "step,height\n1,2\n2,3\n3,5\n", "jumps.csv": NO_LOGS["jumps.csv"]}
    assert corrected(call, tmp_path, files, "--headline", "height", "--kind", "training").name == "a"


@pytest.mark.parametrize(("match", "count"), [("a/jumps.csv", 1), ("a/*", 0), ("a", 0)])
def test_nor_do_they_in_the_projects_file(tmp_path, match, count):
    table = f'[[runs]]\nmatch = "{match}"\nheadline = "height"\n'
    write(tmp_path, {"rltui.toml": table, "a/jumps.csv": NO_LOGS["jumps.csv"], "b/log.csv": "step,reward\n1,2\n2,3\n"})
    assert len(rltui.load(tmp_path)) == 1 + count


def test_a_column_that_is_named_as_the_headline_is_no_label(call, tmp_path):
    write(tmp_path, {"log.csv": "step,task,loss\n" + "".join(f"{n},{t},{n}\n" for t in (1, 2) for n in range(5, 11))})
    assert len(rltui.load(tmp_path)) == 2
    run = corrected(call, tmp_path, {}, "--headline", "task")
    assert (run.primary, run.metrics["task"].value.tolist()) == ("task", [1] * 6 + [2] * 6)

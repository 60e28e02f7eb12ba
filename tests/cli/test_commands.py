"""ls, show, export and wait, and how the command line ends."""

import csv
import io
import json
import os
import subprocess
import sys
import threading

import pytest

import rltui
from rltui.cli.main import main
from tests.formats.specimens import TRACEBACK, sb3_table
from tests.helpers import append, shown, write

CSV = (
    "time/total_timesteps,time/time_elapsed,rollout/ep_rew_mean,train/loss\n100,10,1.5,\n200,20,2.5,nan\n300,30,inf,4\n"
)
HOSTILE = "\x1b]0;title\x07\x9b2J[bold]"


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"runs/ppo/progress.csv": CSV, "runs/ppo/config.yaml": "seed: 1\nlow: -.inf\n"}))
    return "runs"


def test_show_json_keeps_the_contract(runs, capsys):
    (run,) = shown(capsys, "show", "--json", "--total", "1k", runs)
    assert (run["name"], run["path"], run["formats"], run["status"]) == ("ppo", "runs/ppo", ["sb3"], "running")
    assert (run["primary"], run["config"], run["warnings"]) == ("rollout/ep_rew_mean", {"seed": 1, "low": "-inf"}, [])
    assert run["metrics"]["train/loss"] == {
        "count": 2,
        "first": "nan",
        "last": 4.0,
        "min": 4.0,
        "max": 4.0,
        "first_step": 200,
        "last_step": 300,
    }
    progress = run["progress"]
    assert progress.pop("remaining_low") < 70 < progress.pop("remaining_high")
    assert progress.pop("total_source") == "--total"
    assert progress.pop("remaining_source") is None
    assert progress == pytest.approx(
        {"done": 300, "total": 1000, "unit": "steps", "rate": 10, "elapsed_seconds": 30, "remaining_seconds": 70}
    )


def test_ls_json_is_show_without_metrics_and_config(runs, capsys):
    (full,), (short,) = shown(capsys, "show", "--json", runs), shown(capsys, "ls", "--json", runs)
    assert set(full) - set(short) == {"metrics", "config", "media", "checkpoints"}
    assert (short["progress"]["total"], short["progress"]["remaining_seconds"]) == (None, None)


def test_without_a_terminal_the_interface_is_ls(runs, capsys):
    assert main([runs, "--total", "600", "--ascii"]) == 0
    header, row = capsys.readouterr().out.splitlines()
    assert (header.split()[:3], row.split()[:5]) == (
        ["RUN", "STATUS", "PROGRESS"],
        ["ppo", "running", "50%", "300/600", "steps"],
    )
    assert row.isascii()


def test_show_says_how_to_give_a_total(runs, capsys):
    assert main(["show", runs]) == 0
    assert "give one with --total" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["ls", "nowhere"], 2, "nowhere: no such file or folder"),
        (["sho"], 2, "did you mean `rltui show`?"),
        (["wait", "nowhere"], 2, "nowhere: no such file or folder"),
        (["ls", "ftp://box/runs"], 2, "ftp"),
        (["ls", "empty"], 1, "no run"),
        (["wait", "empty"], 1, "no run"),
        (["show", "empty/notes.txt"], 1, "no run in empty/notes.txt: no sign of training in its text"),
        (["ls", "runs", "--filter", "sac"], 1, "no run matches 'sac', of 1 found"),
        (["--demo", "runs"], 2, "takes no PATH"),
        (["--total", "1M", "ls", "runs"], 2, "the command comes first"),
        (["help"], 2, "did you mean `rltui --help`?"),
        (["plot", "runs", "--highlight", "Z"], 2, "Z is none of the legend's letters"),
        (["export", "runs", "--metric", "nope"], 1, "no metric matches nope"),
        (["export", "runs", "-o", "runs/ppo/progress.csv"], 2, "is a file of a run"),
        (["export", "runs", "-o", "no/such/file.csv"], 2, "No such file or directory"),
    ],
)
def test_a_fault_gets_one_line(words, status, message, runs, tmp_path, capsys):
    write(tmp_path, {"empty/notes.txt": "hello"})
    assert main(words) == status
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), message in err) == ("", 1, True), err


def test_a_wrong_total(capsys):
    assert main(["ls", "--total", "lots"]) == 2
    assert "write it like 50000, 1e6 or 10M" in capsys.readouterr().err


def test_explain(runs, tmp_path, capsys):
    write(tmp_path, {"runs/model.pt": "x"})
    files = shown(capsys, "show", "--explain", "--json", runs)
    assert [list(file.pop("why", ())) for file in files] == [[], ["ppo"], ["ppo"]]
    assert files == [
        {"path": "runs/model.pt", "format": None, "reason": "a checkpoint"},
        {"path": "runs/ppo/config.yaml", "format": "config", "run": "ppo"},
        {"path": "runs/ppo/progress.csv", "format": "sb3", "run": "ppo"},
    ]


def test_export(runs, tmp_path, capsys):
    assert main(["export", runs, "--metric", "train/*"]) == 0
    assert (
        capsys.readouterr().out
        == "run,metric,step,time,value\nppo,train/loss,200,20.0,nan\nppo,train/loss,300,30.0,4.0\n"
    )
    assert main(["export", runs, "--metric", "*REW*", "-o", "out.jsonl"]) == 0
    last = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[-1])
    assert last == {"run": "ppo", "metric": "rollout/ep_rew_mean", "step": 300, "time": 30.0, "value": "inf"}


def test_the_frame_has_the_columns_of_export(runs):
    frame = rltui.load(runs)[0].to_frame()
    assert list(frame.columns) == ["run", "metric", "step", "time", "value"]
    assert frame[frame.metric == "rollout/ep_rew_mean"].iloc[1].tolist() == [
        "ppo",
        "rollout/ep_rew_mean",
        200,
        20.0,
        2.5,
    ]
    with pytest.raises(FileNotFoundError):
        rltui.load("nowhere")


def test_text_from_a_log_stays_text(tmp_path, capsys):
    records = "".join(json.dumps({"step": n, "=cmd()|reward" + HOSTILE: n}) + "\n" for n in (1, 2))
    folder = tmp_path / os.fsdecode(b"@run\xff\x1b[31m")
    write(folder, {"metrics.jsonl": records + "{" + HOSTILE + "\n", "config.json": json.dumps({HOSTILE: HOSTILE})})
    for words in (
        ["ls"],
        ["show"],
        ["show", "--json"],
        ["show", "--explain"],
        ["export", "--format", "jsonl"],
        ["export"],
    ):
        assert main([*words, str(tmp_path)]) == 0
        out, err = capsys.readouterr()
        assert not set("\x1b\x07\x9b") & set(out + err)
    assert [cell[:2] for cell in list(csv.reader(io.StringIO(out)))[1][:2]] == ["'@", "'="]


def test_credentials_are_masked(tmp_path):
    config = {"wandb_api_key": "abc", "hub": {"token": "abc"}, "db": "pg://me:abc@box/x", "eos_token": "</s>"}
    write(tmp_path, {"progress.csv": CSV, "config.json": json.dumps(config | {"note": "use hf_" + "a" * 34})})
    assert list(rltui.load(tmp_path)[0].config.values()) == [
        "*" * 8,
        "*" * 8,
        "pg://me:********@box/x",
        "</s>",
        "use ********",
    ]


@pytest.mark.parametrize(
    ("ending", "words", "status"),
    [
        ("", ["--total", "200"], 0),
        (TRACEBACK + "OSError: full\n", ["--total", "200"], 1),
        (TRACEBACK + "KeyboardInterrupt\n", [], 3),
        ("", ["--timeout", "0"], 124),
    ],
)
def test_wait(ending, words, status, tmp_path):
    write(tmp_path, {"train.log": sb3_table(100, 1) + sb3_table(200, 2) + ending})
    assert main(["wait", str(tmp_path), *words]) == status


def test_wait_blocks_until_the_budget_is_reached(tmp_path, capsys):
    write(tmp_path, {"train.log": sb3_table(100, 1)})
    threading.Timer(0.5, append, (tmp_path / "train.log", sb3_table(200, 2))).start()
    assert main(["wait", str(tmp_path), "--total", "200", "--timeout", "30"]) == 0
    assert "finished" in capsys.readouterr().err


def test_a_closed_pipe_ends_quietly(tmp_path):
    write(tmp_path, {"log.csv": "step,reward\n" + "".join(f"{n},1\n" for n in range(30_000))})
    with subprocess.Popen(
        [sys.executable, "-m", "rltui", "export", tmp_path], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_headless_commands_load_neither_the_interface_nor_pandas(runs):
    script = "import sys; from rltui.cli.main import main; main(['show']); print(*sys.modules, file=sys.stderr)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()
    assert "rltui.cli.show" in loaded
    assert not {"textual", "pandas", "plotext", "watchdog", "fsspec"} & set(loaded)


@pytest.mark.parametrize("width", [40, 60, 80, 120])
def test_ls_fits_the_terminal(width, tmp_path, monkeypatch, capsys):
    write(tmp_path, {f"a_long_experiment/ppo_lr0.001_seed{n}/progress.csv": CSV for n in (1, 2)})
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert main(["ls", "--total", "123456", str(tmp_path)]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= width
    assert "seed2" in lines[2]
    assert ("HEADLINE" in lines[0]) == (width > 80)


@pytest.mark.parametrize("command", ["plot", "export"])
def test_a_metric_glob_ignores_case(command, runs, capsys):
    assert main([command, runs, "--metric", "*/Loss"]) == 0
    assert "train/loss" in capsys.readouterr().out

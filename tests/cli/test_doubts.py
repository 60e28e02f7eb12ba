"""A reading that fails its own checks gets no verdict and no rank, and every answer says so."""

import json

import pytest

from tests.helpers import write

POINTS = range(1, 61)


def table(header, row):
    return header + "\n" + "".join(row(n) + "\n" for n in POINTS)


PLAIN = table("step,reward", lambda n: f"{100 * n},{n + n % 3}")
BONUS = table("step,intr_reward,G", lambda n: f"{100 * n},{2 - n / 40},{n + n % 3}")
FRACTIONAL = table("step,frames_seen,reward", lambda n: f"{n + 0.37},{100 * n},{n + n % 3}")
SKIPPED = table("step,reward", lambda n: f"{100 * n},{n}" + (",7,7" if n > 25 else ""))
DOUBTED = {
    "guess": (table("step,loss_scale,G,lr", lambda n: f"{n},8,{n + n % 3},0.1"), "headline", "--headline", "G"),
    "bonus": (BONUS, "headline", "--headline", "G"),
    "fractional": (FRACTIONAL, "step", "--step", "frames_seen"),
    "still": (table("step,at,reward", lambda n: f"{min(n, 9)},{n},{n + n % 3}"), "step", "--step", "at"),
    "skipped": (SKIPPED, "values", "--step", "step"),
}


def only_run(call, folder):
    (run,) = json.loads(call("ls", "--json", folder).out)
    return run


@pytest.mark.parametrize("case", DOUBTED)
def test_a_doubt_withholds_the_verdict_until_its_flag_settles_it(call, tmp_path, case):
    text, about, flag, name = DOUBTED[case]
    write(tmp_path, {"runs/a/log.csv": text})
    run = only_run(call, tmp_path / "runs")
    assert [doubt["about"] for doubt in run["doubts"]] == [about]
    assert (run["learning"]["state"], run["findings"]) == ("unknown", [])
    listed = call("ls", tmp_path / "runs")
    assert "in doubt" in listed.out
    assert flag in listed.err
    assert flag in call("show", tmp_path / "runs").out

    call("annotate", tmp_path / "runs", flag, name)
    run = only_run(call, tmp_path / "runs")
    assert (run["doubts"], run["learning"]["state"]) == ([], "improving")


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        table("step,reward,intr_reward", lambda n: f"{n},{n % 3},{n}"),
        table("step,regret", lambda n: f"{n},{1 / n}"),
        table("epoch,loss", lambda n: f"{n / 8},{1 / n}"),
        table("step,fps,lr", lambda n: f"{n},{100 + n},0.1"),
    ],
)
def test_an_ordinary_log_is_not_doubted(call, tmp_path, text):
    write(tmp_path, {"runs/a/log.csv": text})
    assert only_run(call, tmp_path / "runs")["doubts"] == []


def test_a_console_line_that_is_mostly_unread_is_doubted(call, tmp_path):
    write(tmp_path, {"a.log": "".join(f"step {n} reward {n} <{n}> <{n % 7}> <{n % 5}> <3>\n" for n in POINTS)})
    assert [doubt["about"] for doubt in only_run(call, tmp_path / "a.log")["doubts"]] == ["values"]


def test_a_doubted_run_has_no_rank_unless_the_metric_is_named(call, tmp_path):
    write(tmp_path, {"runs/a/log.csv": BONUS})

    def ranks(*options):
        return [group["rank"] for group in json.loads(call("compare", "--json", tmp_path / "runs", *options).out)]

    assert ranks() == [None]
    assert ranks("--metric", "G") == [1]


@pytest.mark.parametrize("command", ["ls", "compare", "plot", "diff", "export"])
def test_doubts_and_warnings_reach_every_command_briefly(call, tmp_path, command):
    write(tmp_path, {"runs/plain/log.csv": PLAIN})
    for n in range(30):
        write(tmp_path, {f"runs/{n}/log{n}.csv": SKIPPED.replace("\n100,1\n", f"\n100,{n}\n")})
    said = call(command, tmp_path / "runs").err
    assert "most rows of log0.csv were left out" in said
    assert "row skipped" in said
    assert "25 more in doubt" in said
    assert len(said.splitlines()) < 20


def test_unread_results_get_one_line_and_other_files_none(call, tmp_path):
    write(tmp_path, {"runs/a/log.csv": PLAIN})
    for name in ("reward_model.pkl", "rewards.py", "policy.pt", "vecnormalize.pkl", "rewards.png", "notes.txt"):
        write(tmp_path, {f"runs/{name}": "x"})
    assert call("ls", tmp_path / "runs").err == ""
    for n in range(3):
        write(tmp_path, {f"runs/b/{n}_rewards.pkl": "x"})
    (line,) = call("ls", tmp_path / "runs").err.splitlines()
    assert "3 files look like results and were not read" in line

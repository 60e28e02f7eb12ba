from rltui.cli.main import main
from tests.helpers import one_run, shown, write

VERL = "".join(f'{{"step": {n}, "critic/returns/mean": 0.0{n}, "critic/score/mean": 0.{n}}}\n' for n in (1, 2, 3))


def test_it_says_why_this_headline_step_and_budget(tmp_path, capsys):
    write(tmp_path, {"a/log.jsonl": VERL, "a/config.yaml": "trainer:\n  total_training_steps: 30\n"})
    (why,) = (one["why"] for one in shown(capsys, "show", "--explain", "--json", tmp_path) if "log." in one["path"])
    assert why == {
        "a": {
            "kind": "nothing marks it as a test",
            "headline": "verl reports its result there, and the run logs like it: the metric critic/score/mean",
            "step": "step in log.jsonl; verl counts steps",
            "budget": "config: trainer/total_training_steps",
        }
    }


def test_it_owns_up_to_a_guess_and_to_an_unknown_budget(tmp_path, capsys):
    write(tmp_path, {"log.csv": "episode,coverage,lr\n1,0.1,3\n2,0.2,2\n3,0.4,1\n"})
    assert main(["show", "--explain", str(tmp_path)]) == 0
    headline, step, budget = (" ".join(line.split()) for line in capsys.readouterr().out.splitlines()[-3:])
    assert headline.startswith("headline coverage (higher is better) a guess")
    assert step == "step episodes episode in log.csv, the best-known counter that rises"
    assert budget == "budget unknown no log, config or argument gives one in episodes"


def test_changing_one_metrics_arrays_changes_no_other(tmp_path):
    run = one_run(tmp_path, {"log.csv": "step,time,reward,loss\n1,10,2,3\n2,20,4,5\n3,30,6,7\n"})
    for array in (run.metrics["reward"].step, run.metrics["reward"].time, run.metrics["reward"].value):
        array *= 0
    loss = run.metrics["loss"]
    assert (loss.step.tolist(), loss.time.tolist(), run.track.done.tolist()) == ([1, 2, 3], [10, 20, 30], [1, 2, 3])

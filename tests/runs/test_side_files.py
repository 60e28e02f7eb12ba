"""Files beside a training's main log add to its run, and do not hold it back."""

import json

from rltui.cli.main import main


def write(path, name, steps):
    path.write_text("".join(json.dumps({"step": step, name: 1 / step}) + "\n" for step in steps))


def listed(folder, capsys):
    main(["ls", str(folder), "--json"])
    return json.loads(capsys.readouterr().out)


def test_json_lines_of_training_and_validation_are_one_run(tmp_path, capsys):
    write(tmp_path / "tiny_train.jsonl", "loss", range(1, 41))
    write(tmp_path / "tiny_val.jsonl", "accuracy", range(10, 41, 10))
    write(tmp_path / "wide_train.jsonl", "loss", range(2, 61))
    assert len(listed(tmp_path, capsys)) == 2


def test_a_checkpoint_that_is_ahead_tells_the_progress(tmp_path, capsys):
    rows = [{"step": step, "epoch": step / 100, "loss": 1 / step} for step in range(1, 53)]
    (tmp_path / "checkpoint-52").mkdir()
    state = {"global_step": 52, "log_history": rows, "max_steps": 100}
    (tmp_path / "checkpoint-52/trainer_state.json").write_text(json.dumps(state, indent=2))
    (tmp_path / "history.json").write_text(json.dumps({"history": rows[:50]}, indent=2))
    main(["ls", str(tmp_path)])
    assert "52/100" in capsys.readouterr().out

"""A validation pass that is printed like the training before it must not outrank that training."""

import json

import pytest

import rltui


def lines(total, first, fall):
    return "".join(f"Step [{n}/{total}], Loss: {first - fall * n / total:.4f}\n" for n in range(10, total + 1, 10))


@pytest.mark.parametrize(("first", "fall", "doubts"), [(1.9, 0.001, ["values"]), (6, 4.5, [])])
def test_a_level_loss_after_a_training_in_one_process_is_in_doubt(tmp_path, first, fall, doubts):
    files = tmp_path / "wandb" / "run-20240102_100000-abcd1234" / "files"
    files.mkdir(parents=True)
    (files / "output.log").write_text(lines(900, 6, 4) + lines(300, first, fall))
    (files / "wandb-metadata.json").write_text(json.dumps({"program": "fit.py", "args": [], "host": "box"}))
    (files / "config.yaml").write_text("wandb_version: 1\nwidth:\n  value: 64\n")
    runs = sorted(rltui.load(str(tmp_path)), key=lambda run: run.name)
    assert [[doubt.about for doubt in run.doubts] for run in runs] == [[], doubts]

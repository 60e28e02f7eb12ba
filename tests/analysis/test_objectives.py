"""Losses are ranked together only where they measure the same thing."""

import json

import pytest

from rltui.cli.main import main


@pytest.mark.parametrize(
    ("logs", "flags", "ranks"),
    [
        ({"small": [], "large": ["val_loss"]}, [], [1, 2]),
        ({"sft_small": ["aux_loss"], "sft_large": ["aux_loss"]}, [], [1, 2]),
        ({"coder": ["recon_loss"], "speaker": []}, [], [1, 1]),
        ({"pretrain": [], "sft": []}, [], [1, 1]),
        ({"pretrain": [], "sft": []}, ["--metric", "loss"], [1, 2]),
    ],
)
def test_only_like_losses_share_a_ranking(tmp_path, capsys, logs, flags, ranks):
    for level, (name, terms) in enumerate(logs.items(), 1):
        rows = [{"step": step, **dict.fromkeys(["loss", *terms], level + 1 / step)} for step in range(1, 40)]
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    main(["compare", str(tmp_path), "--json", *flags])
    assert [row["rank"] for row in json.loads(capsys.readouterr().out)] == ranks

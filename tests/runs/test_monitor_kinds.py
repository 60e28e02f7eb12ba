"""A Monitor file counts steps, but lists single episodes, which may be those of a test."""

import pytest

import rltui


@pytest.mark.parametrize(
    ("name", "gain", "kind"),
    [("eval", 0, "evaluation"), ("eval", 10, "training"), ("train", 0, "training")],
)
def test_a_monitor_named_as_a_test_is_an_evaluation_unless_it_learns(tmp_path, name, gain, kind):
    rows = "".join(f"{50 + n % 3 + gain * n},{20 + n % 7},{n + 1}.5\n" for n in range(30))
    (tmp_path / f"{name}.monitor.csv").write_text('#{"t_start": 1700000000.0, "env_id": "Maze-v0"}\nr,l,t\n' + rows)
    (run,) = rltui.load(str(tmp_path))
    assert run.interpretation.kind.value == kind

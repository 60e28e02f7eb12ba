"""`plot --together`."""

import pytest


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "run" / "progress.csv"
    path.parent.mkdir()
    rows = (f"{n * 100},{n},{n * 2},{-n}\n" for n in range(1, 21))
    path.write_text("step,reward,terms/speed,terms/energy\n" + "".join(rows))
    return path.parent


def test_matches_share_a_chart_and_its_readout(call, log):
    out = call("plot", log, "--metric", "terms/*", "--together", "--at", "500", "--smoothing", "0").out
    assert out.count("2 metrics in terms") == 1
    assert [line.split()[1:3] for line in out.splitlines() if "at 500" in line] == [["speed", "10"], ["energy", "-5"]]


def test_it_makes_a_figure(call, log, tmp_path):
    call("plot", log, "--metric", "terms/*", "--together", "-o", tmp_path / "terms.svg")
    assert "energy" in (tmp_path / "terms.svg").read_text()


@pytest.mark.parametrize("more", [(), ("--metric", "terms/*", "--group")])
def test_it_needs_metrics_and_compares_no_runs(call, log, more):
    assert "--together" in call("plot", log, "--together", *more, status=2).err

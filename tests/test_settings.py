"""The settings file, formats that users define in it, and formats from other packages."""

import re
from pathlib import Path

import pytest

import rltui
from rltui.cli.main import main
from rltui.formats import registry
from tests.helpers import one_run, points, write

MANUAL = (Path(__file__).parents[1] / "docs/reference/settings.md").read_text(encoding="utf-8")


def blocks(kind):
    return re.findall(rf"```{kind}\n(.*?)```", MANUAL, re.DOTALL)


def test_the_manuals_format_reads_the_manuals_log(own_home, tmp_path):
    write(own_home, {"settings.toml": "\n".join(blocks("toml"))})
    run = one_run(tmp_path, {"a.trace": blocks("text")[0], "b.txt": blocks("text")[0].replace("gen", "x")})
    assert (run.formats, run.primary, run.end.outcome) == (("evolve",), "fitness", "finished")
    assert (points(run, "fitness"), points(run, "diversity")) == ([(1, 0.25), (2, 0.31)], [(2, 0.8)])
    assert (run.track.reached, run.total, run.track.unit) == (2, 500, "generations")
    assert run.track.time[1] - run.track.time[0] == 40


def test_the_headline_and_its_direction(own_home, tmp_path):
    files = {"log.csv": "step,reward,lap_time,loss\n1,1,9,3\n2,2,8,2\n"}
    assert (one_run(tmp_path, files).primary, one_run(tmp_path, files).lower_is_better) == ("reward", False)
    write(own_home, {"settings.toml": 'headline = "loss"'})
    assert (one_run(tmp_path, files).primary, one_run(tmp_path, files).lower_is_better) == ("loss", True)
    write(own_home, {"settings.toml": 'headline = ["absent", "lap_*"]\n[lower_is_better]\n"*time" = true'})
    assert (one_run(tmp_path, files).primary, one_run(tmp_path, files).lower_is_better) == ("lap_time", True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("theme = ?", "line 1"),
        ("colour = 1", "unknown key 'colour'"),
        ("bell = 1", "bell must be true or false"),
        ("version = 2", "for a newer rltui"),
        ("[keys]\nquit = 1", "keys.quit must be text"),
        ("[formats.x]\npattern = '(?P<a>.)'", "formats.x.files is missing"),
        ("[formats.x]\nfiles = '*'\npattern = '('", "formats.x.pattern is not a regular expression"),
        ("[formats.x]\nfiles = '*'\npattern = '(?P<step>.)'", "formats.x.pattern has no group for a metric"),
        ("[formats.x]\nfiles = '*'\npattern = '(?P<a>.)'\nstep = 'b'", "formats.x.step names the group 'b'"),
        ("[formats.x]\nfiles = 3", "formats.x.files must be text or a list of texts"),
        ("[formats.x]\nglob = '*'", "unknown key formats.x.glob"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_key(text, message, own_home, capsys):
    write(own_home, {"settings.toml": text})
    assert main(["ls"]) == 2
    error = capsys.readouterr().err
    assert (message in error, "settings.toml" in error, error.count("\n")) == (True, True, 1), error


def test_a_package_adds_a_format_through_an_entry_point(tmp_path, monkeypatch, capsys):
    architecture = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text(encoding="utf-8")
    site = {
        "my_format.py": re.search(r"```python\n(.*?)```", architecture, re.DOTALL)[1],
        "mine-1.dist-info/METADATA": "Name: mine\nVersion: 1\n",
        "mine-1.dist-info/entry_points.txt": "[rltui.formats]\nmine = my_format:FORMAT\nbroken = my_format:NOTHING\n",
    }
    monkeypatch.syspath_prepend(write(tmp_path / "site", site))
    registry.installed.cache_clear()
    try:
        runs = write(tmp_path / "runs", {"a.log": "ARENA round 1 elo 1000\nARENA round 2 elo 1012.5\n"})
        assert points(rltui.load(runs)[0], "elo") == [(1, 1000), (2, 1012.5)]
        assert main(["ls", str(runs)]) == 0
        assert "the format plugin broken was not loaded" in capsys.readouterr().err
    finally:
        registry.installed.cache_clear()

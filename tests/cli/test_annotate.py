"""Tags, notes, titles and hiding, through the command line."""

import pytest

import rltui
from rltui.cli.main import main
from tests.helpers import shown, write


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    logs = {f"runs/{name}/log.csv": f"step,reward\n1,{n}\n2,5\n3,{n + 7}\n" for n, name in enumerate("abc")}
    monkeypatch.chdir(write(tmp_path, logs | {"runs/c/config.json": '{"hidden": 256}'}))


def names(capsys, *flags):
    return [run["name"] for run in shown(capsys, "ls", "--json", "runs", *flags)]


def test_annotations_show_from_any_parent_and_leave_the_run_alone(capsys, tmp_path):
    before = sorted(tmp_path.rglob("*"))
    assert main(["annotate", "runs/a", "--tag", "best, old", "--tag", "v2", "--note", "Keep it", "--title", "One"]) == 0
    assert main(["annotate", "runs", "--filter", "tag=old", "--untag", "old"]) == 0
    first = shown(capsys, "show", "--json", ".")[0]
    assert [first[key] for key in ("tags", "note", "title", "hidden")] == [["best", "v2"], "Keep it", "One", False]
    assert sorted(tmp_path.rglob("*")) == before
    for query in ("tag=best", "v2", "note=keep", "title=one"):
        assert names(capsys, "--filter", query) == ["a"]
    groups = shown(capsys, "compare", "--json", "--group-by", "tag", "runs")
    assert {one["group"]: one["runs"] for one in groups} == {"tag=best,v2": ["a"], "no tag": ["b", "c"]}
    assert main(["annotate", "runs/a", "--note", ""]) == 0
    assert rltui.load("runs/a")[0].note is None


def test_hidden_runs_are_counted_and_still_loaded_and_waited_for(capsys):
    assert main(["annotate", "runs/b", "--hide"]) == 0
    assert main(["ls", "runs"]) == 0
    assert "1 run is hidden" in capsys.readouterr().err
    assert (names(capsys), names(capsys, "--hidden")) == (["a", "c"], ["a", "b", "c"])
    assert (names(capsys, "--filter", "hidden=true"), names(capsys, "--filter", "hidden=256")) == (["b"], ["c"])
    assert len(rltui.load("runs")) == 3
    assert main(["wait", "--total", "3", "runs/b"]) == 0
    assert main(["annotate", "runs", "--unhide"]) == 0
    assert names(capsys) == ["a", "b", "c"]


@pytest.mark.parametrize(
    "words",
    [["--hide"], ["runs", "--tag", " "], ["runs", "--tag", "x", "--untag", "x"], ["runs", "--title", "x" * 999]],
)
def test_a_wrong_call_changes_nothing(words):
    assert main(["annotate", *words]) == 2
    assert not any(run.record.values or run.tags for run in rltui.load("runs"))


def test_a_folder_named_annotate_is_opened_by_its_path(capsys, tmp_path):
    write(tmp_path, {"annotate/log.csv": "step,reward\n1,1\n2,2\n"})
    assert main(["./annotate"]) == 0
    assert capsys.readouterr().out.split()[:2] == ["RUN", "STATUS"]

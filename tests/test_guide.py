"""The guide's commands work on the samples, and print what it shows."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

from rltui.cli.main import main

ROOT = Path(__file__).parents[1]
GUIDE = (ROOT / "docs" / "guide.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", GUIDE)


def fits(shown, printed):
    """Whether the output is as shown, but for the width of its columns and what `...` leaves out."""
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(shown, printed, flags)


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A folder with the samples, in which commands may write their files."""
    shutil.copytree(ROOT / "sample_logs", tmp_path / "sample_logs")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("block", blocks("console"), ids=lambda block: block.splitlines()[0])
def test_commands_print_what_is_shown(block, clone, capsys):
    for example in re.split(r"(?m)^\$ rltui ", block)[1:]:
        command, _, shown = example.partition("\n")
        words = shlex.split(command)
        assert main(words) == 0
        printed = "".join(capsys.readouterr())
        if "-o" in words:
            assert Path(words[words.index("-o") + 1]).stat().st_size > 0
        else:
            assert fits(shown, printed), printed


def test_python_gives_what_is_shown(clone):
    example = doctest.DocTestParser().get_doctest("".join(blocks("pycon")), {}, "guide", None, 0)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted > 0
    assert result.failed == 0


# A command for the reader's own runs, up to the next command on its line.
OWN_RUNS = re.findall(r"(?m)\brltui ([a-z]+) ([^&\n]*)", "".join(blocks("sh")))


@pytest.mark.parametrize(("command", "rest"), [one for one in OWN_RUNS if "--" in one[1]])
def test_commands_for_own_runs_have_their_flags(command, rest, capsys):
    assert main([command, "--help"]) == 0
    flags = re.compile(r"--[a-z-]+")
    assert set(flags.findall(rest)) <= set(flags.findall(capsys.readouterr().out))


def test_the_template_reads_the_line_that_is_shown(clone, capsys):
    (line,) = (block for block in blocks("text") if " fr] " in block)
    (command,) = (block for block in blocks("sh") if "maze.log" in block)
    log = "".join(line.replace("4800", str(frames)) for frames in range(400, 5200, 400))
    Path("maze.log").write_text(log, encoding="utf-8")
    assert main(["ls", "maze.log"]) == 1
    assert main(shlex.split(command)[1:]) == 0
    assert main(["export", "maze.log", "--metric", "G", "--last", "1"]) == 0
    assert capsys.readouterr().out.splitlines()[-1] == "maze.log,G,4800,,4.5"

"""Build the wheel, install it away from the checkout, and see that it runs with all that it ships."""

from __future__ import annotations

import json
import os
import pty
import select
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
SCREEN_SECONDS = 120  # only keeps a failure from hanging

SHIPPED = """
import sys
from rltui.present.glossary import explain
from rltui.resources import shipped
from rltui.ui.theme import load_theme, theme_names

assert shipped("themes").resolve().is_relative_to(sys.argv[1]), "rltui came from the checkout"
assert theme_names() == sys.argv[2:], "themes are missing"
for name in theme_names():
    load_theme(name)
assert explain("train/approx_kl"), "the glossary is missing"
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        os.chdir(folder)
        os.environ |= {"XDG_STATE_HOME": name, "RLTUI_SETTINGS": os.devnull, "TERM": "xterm-256color"}
        venv.create("venv", with_pip=True, symlinks=True)
        python, rltui = (str(folder / "venv/bin" / program) for program in ("python", "rltui"))
        pip = [python, "-m", "pip", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "wheel", "--no-deps", str(PROJECT)], check=True)
        subprocess.run([*pip, "install", *folder.glob("rltui-*.whl")], check=True)

        themes = sorted(path.stem for path in PROJECT.glob("themes/*.toml"))
        subprocess.run([python, "-c", SHIPPED, str(folder), *themes], check=True)
        (samples,) = folder.glob("venv/lib/*/site-packages/rltui/data/sample_logs")
        assert _files(samples) == _files(PROJECT / "sample_logs"), "samples are missing"
        assert json.loads(subprocess.check_output([rltui, "ls", "--json", samples])), "no sample was read"
        skill = subprocess.check_output([rltui, "report", "--skill"])
        assert skill == (PROJECT / "docs/SKILL.md").read_bytes(), "the page for coding agents is missing"
        refusal = subprocess.run([rltui, "ls", "s3://bucket/runs"], capture_output=True, text=True)
        assert "pip install" in refusal.stderr, refusal.stderr
        _watch_demo(rltui, folder)
    print(f"The wheel runs on Python {sys.version.split()[0]}, with its themes, glossary, skill and demo.")


def _files(folder: Path) -> set[Path]:
    """Without what pip compiles from the samples' saved code."""
    return {path.relative_to(folder) for path in folder.rglob("*") if "__pycache__" not in path.parts}


def _watch_demo(rltui: str, folder: Path) -> None:
    """Open the demo in a terminal, wait until it shows a run, and quit."""
    ours, theirs = pty.openpty()
    environment = os.environ | {"TMPDIR": str(folder), "COLUMNS": "160", "LINES": "50"}
    demo = subprocess.Popen([rltui, "--demo"], stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
    screen, asked, deadline = b"", False, time.monotonic() + SCREEN_SECONDS
    while demo.poll() is None:
        if select.select([ours], [], [], 0.1)[0]:
            screen += os.read(ours, 65536)
        if not asked and b"ppo_pong" in screen:
            os.write(ours, b"q")
            asked = True
        if time.monotonic() > deadline:
            demo.kill()
    assert asked and demo.returncode == 0, f"the demo failed:\n{screen[-3000:]!r}"
    assert not list(folder.glob("rltui-demo-*")), "the demo left its folder behind"


if __name__ == "__main__":
    main()

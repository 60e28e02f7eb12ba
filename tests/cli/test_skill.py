"""The page for coding agents."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from rltui.resources import shipped

PAGE = (shipped("docs") / "SKILL.md").read_text()


def test_it_is_one_page_with_a_name_and_a_description():
    front = yaml.safe_load(PAGE.split("---\n")[1])
    assert front.keys() == {"name", "description"} and front["name"] == "rltui"
    assert len(front["description"]) <= 1024 and len(PAGE.split()) < 600


def test_its_commands_run_and_the_last_installs_it(tmp_path):
    for number, sample in enumerate(("ppo_lr0.001_seed2", "ppo_lr0.0001_seed1"), 1):
        shutil.copytree(shipped("sample_logs") / "sweep" / sample, tmp_path / f"runs/ppo_{number}")
    lines = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).splitlines()
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for line in [*lines, *re.findall(r"`(rltui [^`]+)`", PAGE)]:
        done = subprocess.run(line, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, (line, done.stderr)
    assert (tmp_path / ".agents/skills/rltui/SKILL.md").read_text() == PAGE

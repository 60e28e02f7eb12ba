"""Install the lowest version that pyproject.toml allows of each dependency, and test with those.

Further arguments go to pytest in place of the usual choice of tests.
"""

from __future__ import annotations

import re
import subprocess
import sys
import venv
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
FOLDER = PROJECT / ".venv-lowest"
# aiobotocore names the boto3 that suits it, which saves pip from trying hundreds.
TOOLS = "pytest pytest-asyncio hypothesis scipy tensorboardX aiobotocore[boto3] moto[s3] flask flask-cors"
# Between them, these go through every dependency.
TESTS = """
    test_samples.py test_settings.py analysis charts userdata alerts
    cli/test_alert.py cli/test_commands.py cli/test_comparing.py cli/test_figures.py cli/test_media.py
    formats/test_fast_paths.py formats/test_media.py formats/test_stores.py formats/test_tensorboard.py
    formats/test_values.py host storage/test_stores.py live/test_many_paths.py
    live/test_watcher.py ui/test_graphics.py ui/test_media.py ui/test_snapshots.py ui/test_terminal.py
    ui/test_typing.py
"""


def main() -> int:
    if sys.version_info[:2] != (3, 10):
        sys.exit("The lowest versions have wheels for the lowest Python: run `make lowest-check PYTHON=python3.10`")
    before_dev = (PROJECT / "pyproject.toml").read_text().partition("\ndependencies = [")[2].partition("\ndev = [")[0]
    lowest = sorted({f"{name}=={version}" for name, version in re.findall(r'"([\w.-]+)>=([\d.]+)', before_dev)})
    print(*lowest, flush=True)
    if not FOLDER.exists():
        venv.create(FOLDER, with_pip=True, symlinks=True)
    python = FOLDER / "bin/python"
    install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--only-binary", ":all:"]
    subprocess.run([*install, "--editable", ".[all]", *lowest, *TOOLS.split()], cwd=PROJECT, check=True)
    tests = sys.argv[1:] or [f"tests/{name}" for name in TESTS.split()]
    return subprocess.run([python, "-m", "pytest", "--quiet", *tests], cwd=PROJECT, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())

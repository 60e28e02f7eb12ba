import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """No test reads the settings of the person who runs it, or leaves state behind."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    (home / "settings.toml").touch()
    monkeypatch.setenv("RLTUI_SETTINGS", str(home / "settings.toml"))
    monkeypatch.delenv("NO_COLOR", raising=False)
    # A test that wants SLURM puts a stand-in here. The machine's own is never asked, by a child process either.
    tools = home / "bin"
    tools.mkdir()
    if shutil.which("squeue"):
        (tools / "squeue").symlink_to(shutil.which("false"))
    monkeypatch.setenv("PATH", f"{tools}{os.pathsep}{os.environ['PATH']}")
    return home

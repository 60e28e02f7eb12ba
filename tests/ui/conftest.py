import time

import pytest


@pytest.fixture(autouse=True)
def plain_surroundings(tmp_path, monkeypatch):
    """Times read the same everywhere, and files that the interface saves land in the test's own folder."""
    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()

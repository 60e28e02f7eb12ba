"""The user's settings file: one typed object, and errors that name the key."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from stat import S_ISREG
from typing import Any

import platformdirs

from rltui.alerts.options import Alerts, alerts_from
from rltui.formats.base import Format
from rltui.runs.snapshot import Options
from rltui.scan.cache.folder import CacheFolder

VERSION = 1
_KINDS: dict[str, tuple[type, str]] = {
    "version": (int, "a whole number"),
    "theme": (str, "text"),
    "ascii": (bool, "true or false"),
    "bell": (bool, "true or false"),
    "slurm": (bool, "true or false"),
    "cache_mb": (int, "a whole number"),
    "headline": (list, "a list of metric names"),
    "lower_is_better": (dict, "a table"),
    "keys": (dict, "a table"),
    "formats": (dict, "a table"),
    "alerts": (dict, "a table"),
}


class SettingsError(ValueError):
    """A settings or theme file that cannot be used. The message names the file and the key."""


@dataclass(frozen=True)
class Settings:
    theme: str = "dark"
    ascii: bool = False
    bell: bool = False
    keys: Mapping[str, str] = field(default_factory=dict)  # action id -> comma-separated keys
    headline: tuple[str, ...] = ()
    lower_is_better: Mapping[str, bool] = field(default_factory=dict)
    formats: tuple[Format, ...] = ()
    slurm: bool = True
    alerts: Alerts = field(default_factory=Alerts)
    cache_mb: int = 500  # the cap on the cache of parsed files; 0 turns it off
    stamp: object = field(default=None, compare=False)  # of the file when it was read; None if they are from no file
    path: Path | None = field(default=None, compare=False)  # where the caller named one

    def reading(self, total: float | None = None) -> Options:
        cache = CacheFolder(platformdirs.user_cache_path("rltui"), self.cache_mb * 10**6) if self.cache_mb else None
        options = Options(total, self.formats, self.headline, self.lower_is_better, slurm=self.slurm, cache=cache)
        return replace(options, newer=partial(self._newer, total))

    def _newer(self, total: float | None) -> Options | None:
        if self.stamp is None or self.stamp == _stamp(self.path or settings_path()):
            return None
        return load_settings(self.path).reading(total)


def settings_path() -> Path:
    return Path(os.environ.get("RLTUI_SETTINGS") or platformdirs.user_config_path("rltui") / "settings.toml")


def read_toml(path: Path) -> dict[str, Any]:
    import tomli

    try:
        return tomli.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise SettingsError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def load_settings(path: Path | None = None) -> Settings:
    """Only the file in the config folder may be missing: one that the user has named is meant to be used."""
    file = path or settings_path()
    stamp = _stamp(file)
    if not (path or os.environ.get("RLTUI_SETTINGS") or os.path.lexists(file)):
        return Settings(stamp=stamp)
    table = read_toml(file)
    try:
        return replace(_checked(table), stamp=stamp, path=path)
    except ValueError as error:
        raise SettingsError(f"{file}: {error}") from None


def _stamp(path: Path) -> object:
    """Differs after an edit. A pipe can be read only once, so it counts as never edited."""
    try:
        found = path.stat()
    except OSError:
        return ()
    return (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns) if S_ISREG(found.st_mode) else ()


def _checked(table: dict[str, Any]) -> Settings:
    from rltui.formats.custom import define

    if isinstance(table.get("headline"), str):
        table["headline"] = [table["headline"]]
    for key, value in table.items():
        if key not in _KINDS:
            raise ValueError(f"unknown key {key!r}; the keys are {', '.join(_KINDS)}")
        if type(value) is not _KINDS[key][0]:
            raise ValueError(f"{key} must be {_KINDS[key][1]}")
    if table.pop("version", VERSION) > VERSION:
        raise ValueError(f"version is above {VERSION}: the file is for a newer rltui")
    if table.get("cache_mb", 0) < 0:
        raise ValueError("cache_mb must be 0 or more")
    table["headline"] = tuple(table.get("headline", ()))
    if not all(isinstance(name, str) for name in table["headline"]):
        raise ValueError(f"headline must be {_KINDS['headline'][1]}")
    for key, kind, wanted in (("keys", str, "text"), ("lower_is_better", bool, "true or false")):
        for name, value in table.get(key, {}).items():
            if not isinstance(value, kind):
                raise ValueError(f"{key}.{name} must be {wanted}")
    table["formats"] = tuple(define(name, entry) for name, entry in table.get("formats", {}).items())
    table["alerts"] = alerts_from(table.get("alerts", {}))
    return Settings(**table)

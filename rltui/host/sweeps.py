"""Which runs share a launcher or a SLURM array, and whether it may still start another."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from rltui.host.followed import Followed
from rltui.host.jobs import Listing, array_of
from rltui.host.launchers import Launcher, launcher_of
from rltui.host.sighting import Sighting, keep, kept, this_host
from rltui.model import Membership, Run

_LINGERING = 120.0  # seconds; a process that outlives its only run for longer may be stuck on its way out


class Sweeps:
    def __init__(self, followed: Mapping[str, Followed]) -> None:
        self._followed = followed
        self._listing: Listing | None = None
        self._launchers: dict[str, Launcher] = {}  # by run key, as are the next two
        self._sighted: dict[str, Sighting | None] = {}
        self._unsaved: set[str] = set()
        self._active: dict[str, bool | None] = {}  # by the launcher's key, for those of this host
        self._watched: dict[str, dict[str, Launcher]] = {}  # the same, while they may be active: each of their runs

    def look(self, changed: Iterable[str], listing: Listing | None, now: float) -> set[str]:
        """Take in the runs that have changed. Returns the keys of those whose sweep has."""
        followed = self._followed
        seen = {key: followed[key].sighting if key in followed else None for key in changed}
        new = [key for key in seen if seen[key] != self._sighted.get(key)]
        # A living run takes its key from the records of those before it.
        for key in sorted(new, key=lambda key: bool(seen[key] and followed[key].trainer)):
            self._sighted[key] = sighting = seen[key]
            self._launchers.pop(key, None)
            if sighting and (launcher := self._launcher(followed[key], sighting)):
                self._launchers[key] = launcher
                if sighting.host == this_host():
                    self._watched.setdefault(launcher.key, {})[key] = launcher
        stale = self.poll(now) if new else set()
        if listing is not self._listing:
            self._listing = listing
            stale |= {key for key, one in followed.items() if one.job_sighting and "_" in one.job_sighting.id}
        return stale

    def _launcher(self, one: Followed, sighting: Sighting) -> Launcher | None:
        if (stored := kept(one.run, Launcher)) and stored.is_of(sighting):
            return stored
        if not (one.trainer and (found := launcher_of(sighting))):
            return None
        self._unsaved.add(one.run.key)
        elder = next((other for other in self._launchers.values() if found.continues(other)), found)
        return replace(found, key=elder.key)

    def poll(self, now: float) -> set[str]:
        """The keys of the runs whose launcher has come to rest, or gone on."""
        changed: set[str] = set()
        for sweep, members in list(self._watched.items()):
            active: bool | None = any(launcher.is_active() for launcher in reversed(members.values()))
            if not active:
                del self._watched[sweep]
            elif self._lingers(members, now):
                active = None
            if active != self._active.get(sweep):
                self._active[sweep] = active
                changed |= {key for key, launcher in self._launchers.items() if launcher.key == sweep}
        return changed

    def _lingers(self, members: Mapping[str, Launcher], now: float) -> bool:
        key, launcher = next(iter(members.items()))
        one = self._followed.get(key)
        alone = len(members) == 1 and not launcher.is_script
        return bool(alone and one and one.trainer and not one.moved_on and now > one.last_write + _LINGERING)

    def with_sweep(self, run: Run, one: Followed) -> Run:
        """What its files say comes first, then its array, then its launcher. Any of them may keep it active."""
        found = [run.sweep, array_of(one, self._listing)]
        if launcher := self._launchers.get(run.key):
            if run.key in self._unsaved and not one.unsaved:  # with its process, since only then has it a record
                keep(run, launcher)
                self._unsaved.discard(run.key)
            active, sure = self._active.get(launcher.key), launcher.is_script
            found.append(Membership(launcher.key, launcher.name, "its launcher's process", active=active, sure=sure))
        if not (known := [membership for membership in found if membership]):
            return run
        active = max((membership.active for membership in known if membership.active is not None), default=None)
        return replace(run, sweep=replace(known[0], active=active))

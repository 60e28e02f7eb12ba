"""Which runs share a launcher or a SLURM array, and whether it may still start another."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from rltui.host.followed import Followed
from rltui.host.jobs import BY_QUEUE, Listing, array_of
from rltui.host.launchers import is_active
from rltui.host.sighting import Launcher, keep, kept, this_host
from rltui.model import Membership, Run

_LINGERING = 120.0  # seconds; a process that outlives its only run for longer may be stuck on its way out


class Sweeps:
    def __init__(self, followed: Mapping[str, Followed]) -> None:
        self._followed = followed
        self._listing: Listing | None = None
        self._launchers: dict[str, Launcher] = {}  # by run key
        self._unsaved: set[str] = set()  # run keys
        self._active: dict[str, bool | None] = {}  # by the launcher's key, for those of this host
        self._watched: dict[str, dict[str, Launcher]] = {}  # the same, while they may be active: each of their runs

    def look(self, changed: Iterable[str], listing: Listing | None, now: float) -> set[str]:
        """Take in the runs that have changed. Returns the keys of those whose sweep has."""
        followed, new = self._followed, False
        # A living run takes its key from the records of those before it.
        for key in sorted(changed, key=lambda key: bool(key in followed and followed[key].trainer)):
            launcher = self._launcher(followed[key]) if key in followed else None
            if launcher is None:
                self._launchers.pop(key, None)
            elif launcher != self._launchers.get(key):
                self._launchers[key], new = launcher, True
                if (seen := followed[key].sighting) and seen.host == this_host():
                    self._watched.setdefault(launcher.key, {})[key] = launcher
        stale = self.poll(now) if new else set()
        if listing is not self._listing:
            self._listing = listing
            stale |= {key for key, one in followed.items() if one.job_sighting and "_" in one.job_sighting.id}
        return stale

    def _launcher(self, one: Followed) -> Launcher | None:
        """The record's word holds, so that all who watch agree."""
        if not (seen := one.sighting):
            return None
        for known in (kept(one.run, Launcher), self._launchers.get(one.run.key)):
            if known and known.is_of(seen):
                return known
        if not (one.trainer and (found := one.trainer.launcher)):
            return None
        self._unsaved.add(one.run.key)
        elder = next((other for other in self._launchers.values() if found.continues(other)), found)
        return replace(found, key=elder.key)

    def poll(self, now: float) -> set[str]:
        """The keys of the runs whose launcher has come to rest, or gone on."""
        changed: set[str] = set()
        for sweep, members in list(self._watched.items()):
            # A training that lives may go on to its next seed, and asking the system is then needless.
            living = any((one := self._followed.get(key)) and one.trainer for key in members)
            active: bool | None = living or any(map(is_active, reversed(members.values())))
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
        alone = len(members) == 1 and not launcher.sure
        return bool(alone and one and one.trainer and not one.moved_on and now > one.last_write + _LINGERING)

    def with_sweep(self, run: Run, one: Followed) -> Run:
        """What its files say comes first, then its array, then its launcher. Any of them may keep it active."""
        found = [run.sweep, array_of(one, self._listing)]
        if launcher := self._launchers.get(run.key):
            if run.key in self._unsaved and not one.unsaved:  # with its process, since only then has it a record
                keep(run, launcher)
                self._unsaved.discard(run.key)
            found.append(self._membership(launcher))
        if not (known := [membership for membership in found if membership]):
            return run
        active = max((membership.active for membership in known if membership.active is not None), default=None)
        alike = [membership for membership in known if membership.key == known[0].key]
        total = max((membership.total for membership in alike if membership.total), default=None)
        started = max((membership.started for membership in alike if membership.started), default=None)
        return replace(run, sweep=replace(known[0], total=total, started=started, active=active))

    def _membership(self, launcher: Launcher) -> Membership:
        active, started = self._active.get(launcher.key), None
        if launcher.source == BY_QUEUE:
            active = active or None  # the end of one task says nothing of those that are pending
            started = len({other.pids[-1] for other in self._launchers.values() if other.key == launcher.key})
        about = launcher.key, launcher.name, launcher.source, launcher.total, started
        return Membership(*about, launcher.at_once, active, sure=launcher.sure)

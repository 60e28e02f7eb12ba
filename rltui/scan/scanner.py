"""The work of keeping one tree read, in slices: walking, polling and reading."""

from __future__ import annotations

import math
import posixpath
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable
from itertools import islice

from rltui.model.limits import MIB
from rltui.scan import schedule
from rltui.scan.tree import Tree
from rltui.storage.guard import HungError
from rltui.storage.store import Entry, UnreachableError

_LIVE_SLICE = MIB // 2  # tens of milliseconds, and of megabytes, in the slowest reader
BULK_SLICE = 2 * MIB  # where nobody waits; larger ones are no quicker, and cost memory
_GONE = (FileNotFoundError, NotADirectoryError, IsADirectoryError)


class Scanner:
    def __init__(self, tree: Tree, once: bool) -> None:
        self.tree = tree
        self.agenda = schedule.Agenda()
        self.changed: set[str] = set()  # files whose content is new, for the caller to clear
        self.hung: dict[str, str] = {}  # path -> message
        self.has_events: Callable[[str], bool] = lambda path: False
        self.one_of_many = False  # given paths; its top is then polled as it would be below their parent
        self._once = once
        self._announced: set[str] = set()  # by other threads
        self._folders: dict[str, bool] = {tree.top: True}  # to look at; True to list it whatever its time says
        self._files: dict[str, bool] = {}  # to read, in turn; True to poll it first
        self._noticed: dict[str, float] = {}  # when each file that waits for a further look began to, oldest first
        self._new: deque[tuple[str, Entry]] = deque()
        self._links: deque[tuple[str, Entry]] = deque()  # added last, so that a file is known by its real path

    @property
    def busy(self) -> bool:
        return bool(self._folders or self._files or self._new or self._links)

    @property
    def has_news(self) -> bool:
        """Checkpoints are kept out of `changed`, since a folder in there has all the files grouped anew."""
        return bool(self.changed or self.tree.checkpoint_folders.changed)

    @property
    def loading(self) -> bool:
        """Whether anything waits for its first reading. Beside live runs on a slow machine, `busy` may never end."""
        files, folders = self.tree.files, self.tree.folders
        return (
            bool(self._new or self._links)
            or any(path in folders and folders[path].info is None for path in self._folders)
            or any(path in files and not files[path].loaded for path in self._files)
        )

    @property
    def unread_since(self) -> float:
        """The monotonic time since which a file that was once read has waited to be read on; infinity if none does."""
        return next(iter(self._noticed.values()), math.inf)

    def share_done(self) -> float:
        left = sum(file.unread for path in self._files if (file := self.tree.files.get(path)))
        done = sum(file.info.size - file.unread for file in self.tree.files.values() if file.content)
        unopened = len(self._new) + len(self._folders) + len(self._links)
        known = len(self.tree.files) + len(self.tree.folders)
        return min(done / (done + left + 1) * known / (known + unopened), 0.99)

    def due_at(self) -> float:
        """When there is next something to do, by the clock."""
        return -math.inf if self.busy or self._announced else self.agenda.next_due()

    def announce(self, paths: Iterable[str]) -> None:
        """Mark these as changed. The one method that any thread may call."""
        self._announced.update(paths)

    def take_due(self, now: float) -> None:
        """Line up what was announced, and the polls that are due."""
        announced = [self._announced.pop() for _ in range(len(self._announced))]
        self.touch(announced)
        self.touch(self.agenda.take(now if announced else now + schedule.TOGETHER), announced=False)

    def touch(self, paths: Iterable[str], announced: bool = True) -> None:
        """Have these looked at. An event on a folder has it listed whatever its time says."""
        for path in paths:
            if path in self.tree.files:
                self._files[path] = True
                if self.tree.files[path].loaded:
                    self._noticed.setdefault(path, time.monotonic())
            elif path in self.tree.folders:
                self._folders[path] = announced or self._folders.get(path, False)

    def reconsider(self, now: float) -> None:
        """Read again the files whose overrides have changed. All count as changed, since a run has overrides too."""
        self.touch([path for path, file in self.tree.files.items() if file.reconsider(now)])
        self.changed.update(self.tree.files)

    def work(self, clock: Callable[[], float], seconds: float, first: Collection[str] = ()) -> None:
        """Work for about this long. An UnreachableError leaves the work where it was."""
        # On a saturated machine one step can take the whole slice, so the file that has waited longest is sure of one.
        for path in dict.fromkeys([*(path for path in first if path in self._files), *islice(self._files, 1)]):
            self._attempt(path, self._read, clock())
        start = time.monotonic()
        while self.busy and (spent := time.monotonic() - start) < seconds:
            # Where no screen waits for a first chart, all files are found first, so that helpers get their full share.
            walking = self._once or spent < seconds / 2 or not self._files
            if self._new and ((walking and len(self._files) < 1000) or not self._files):
                self._add(self._new, clock())
            elif self._folders and walking and not self._new:
                self._attempt(next(iter(self._folders)), self._look, clock())
            elif self._files:
                self._attempt(next(iter(self._files)), self._read, clock())
            else:
                self._add(self._links, clock())

    def _add(self, queue: deque[tuple[str, Entry]], now: float) -> None:
        path, entry = queue[0]
        try:
            if self.tree.add(path, entry, now):
                (self._files if path in self.tree.files else self._folders)[path] = False
        except HungError as error:
            self.hung[path] = str(error)
            self._list_again(path, now)
        except UnreachableError:
            raise
        except _GONE:
            pass
        except OSError as error:
            if folder := self.tree.folders.get(posixpath.dirname(path)):
                folder.fault = f"{entry.name}: {error.strerror or error}"
        else:
            self.hung.pop(path, None)
        queue.popleft()

    def _list_again(self, path: str, now: float) -> None:
        if (parent := posixpath.dirname(path)) in self.tree.folders:
            self.tree.list_again(parent)
            self.agenda.put(parent, now + schedule.ACTIVE)

    def _attempt(self, path: str, action: Callable[[str, float], bool], now: float) -> None:
        """An item leaves its queue only once it is dealt with, so that another thread can take over from a hung one."""
        tree, again = self.tree, False
        was_hung = path in self.hung
        try:
            again = (path in tree.files or path in tree.folders) and action(path, now)
            self.hung.pop(path, None)
        except HungError as error:
            self.hung[path] = str(error)
        except UnreachableError:
            raise
        except _GONE:
            was_there = path in tree.files and tree.files[path].loaded
            was_there |= path in tree.folders and tree.folders[path].info is not None
            tree.drop(path)
            self.changed.add(path)
            if path == tree.top:
                tree.folders[path].fault = "no such file or folder"
            elif was_there:
                self.touch([posixpath.dirname(path)])
            else:  # its folder may list it again, and asking at once would then never end
                self.agenda.put(posixpath.dirname(path), now + schedule.ACTIVE)
        except OSError as error:
            self._fault(path, error, now)
        if was_hung != (path in self.hung):
            self.changed.add(path)
        self._folders.pop(path, None)
        self._files.pop(path, None)
        if again:
            self._files[path] = False
        else:
            self._noticed.pop(path, None)
        if not self._once:
            self._plan(path, now)

    def _fault(self, path: str, error: OSError, now: float) -> None:
        """What cannot be read for want of permission goes, as in a fresh read. Other faults pass, so the data stays."""
        reason, denied = error.strerror or str(error), isinstance(error, PermissionError)
        self.changed.add(path)
        if file := self.tree.files.get(path):
            return file.fail(reason, forget=denied, now=now)
        folder = self.tree.folders[path]
        for name in list(folder.names) if denied else ():
            self.tree.drop(posixpath.join(path, name))
        if denied:
            self.tree.drop_listing(path)
        folder.fault = reason
        return None

    def _look(self, path: str, now: float) -> bool:
        folder, known = self.tree.folders[path], len(self.tree.files)
        fault = folder.fault
        for found in self.tree.look(path, now, self._folders[path]):
            (self._links if found[1].link else self._new).append(found)
        if fault or known != len(self.tree.files) or self.tree.media_folders.changed:
            self.changed.add(path)
        return False

    def _read(self, path: str, now: float) -> bool:
        file = self.tree.files[path]
        version, first = file.version, not file.loaded
        if first and not file.content and self.tree.in_data_set(path):
            self.tree.drop(path)
            return False
        if self._files[path]:
            info = self.tree.store.stat(path)
            if info.kind != "file":
                raise IsADirectoryError(path)
            self.tree.identify(file, info)
            file.poll(now, info)
        file.advance(now, BULK_SLICE if self._once else _LIVE_SLICE)
        if file.version != version:
            self.changed.add(path)
        if first and file.loaded:
            self.tree.note_first_look(file)
        return file.behind

    def _plan(self, path: str, now: float) -> None:
        tree = self.tree
        if file := tree.files.get(path):
            content = file.content
            is_log = not file.info.size or bool(content and content.recording.points and not content.recording.end)
            holds_runs = bool(content and content.claim.holds_runs)
            interval = schedule.file_interval(now - file.changed_at, file.gap, is_log, holds_runs)
            covered, fault = path not in tree.linked and not file.has_holes(now), file.fault
            self.agenda.put(path, file.next_look(now))
        elif folder := tree.folders.get(path):
            is_top = path == tree.top and not self.one_of_many
            interval = schedule.folder_interval(now - folder.changed_at, is_top, folder.has_folders, tree.store.local)
            covered, fault = not folder.linked and not is_top, folder.fault
        else:
            return
        if fault or path in self.hung:
            interval = schedule.ACTIVE
        elif covered and self.has_events(path):
            interval = schedule.with_events(interval)
        self.agenda.put(path, now + max(interval, schedule.after_copy(file.fetched if file else 0)))

"""Starting the interface, and its last words once the screen is gone."""

from __future__ import annotations

import gc
import os
import sys
from functools import partial
from typing import TYPE_CHECKING

from rltui.live import Watcher
from rltui.model import printable
from rltui.settings import Settings
from rltui.ui.actions import Keymap
from rltui.ui.data.feed import Feed
from rltui.ui.data.frame_cache import FRAME_SECONDS
from rltui.ui.data.state import StateFile, ViewState
from rltui.ui.terminal.signals import guarded
from rltui.ui.theme import load_theme, terminal_colours

if TYPE_CHECKING:
    from rltui.ui.shell.session import Session

# How long a busy thread may keep Python's interpreter lock from another. Showing a key press needs the lock about a
# dozen times, so the usual 5 ms would add 60 ms while a file is being read.
SWITCH_SECONDS = 0.001


def run_app(
    paths: list[str],
    settings: Settings,
    *,
    total: float | None = None,
    theme: str | None = None,
    ascii: bool = False,
    query: str = "",
    remember: bool = True,
    task: str | None = None,
    baselines: dict[str, tuple[float, float]] | None = None,
    hidden: bool = False,
) -> int:
    """Run until the user quits, and return the exit status. A bad theme or key map raises SettingsError first."""
    colours, keymap = load_theme(theme or settings.theme), Keymap(settings.keys)
    state_file = StateFile(paths) if remember else None
    state = state_file.load() if state_file else ViewState()
    state.filter = query or state.filter
    from rltui.ui.shell.session import Session
    from rltui.ui.terminal.window import Window

    gc.freeze()  # imports make many objects and no garbage
    gc.set_threshold(50_000)  # lower than for the other commands, since widgets and their messages do hold cycles
    sys.setswitchinterval(SWITCH_SECONDS)
    feed = Feed(partial(Watcher, paths, settings.reading(total), on_tick=lambda: session.watch.step()))
    session: Session = Session(
        paths,
        feed,
        state,
        keymap,
        colours,
        ascii=ascii or settings.ascii,
        bell=settings.bell,
        colour=not os.environ.get("NO_COLOR"),
        depth=terminal_colours(),
        alerts=settings.alerts,
    )
    session.run_list.shows_hidden = hidden
    session.run_list.task_key, session.run_list.baselines = task, baselines
    window = Window(session, state_file, FRAME_SECONDS)
    with feed.faults.watching_threads():
        feed.source.start()
        try:
            with guarded(lambda status: window.from_thread(partial(window.exit, return_code=status))):
                window.run()
                window.graphics.leave()
        finally:
            feed.source.stop()
        session.watch.stop()
    failed = _last_words(session)
    return window.return_code or int(failed)


def _last_words(session: Session) -> bool:
    """Finish the files being written, and print what the screen can no longer tell. True if anything failed."""
    saver, tracebacks = session.saver, session.feed.faults.tracebacks
    if saver.busy:
        print("Finishing the file; Ctrl-C gives it up.", file=sys.stderr)
    saver.finish()
    for text in [*(text for text, _ in saver.results), *session.watch.complaints, *tracebacks.values()]:
        print(*map(printable, text.splitlines()), sep="\n", file=sys.stderr)
    return bool(tracebacks) or not all(written for _, written in saver.results)

"""Sending events to a command or an address. Each message has a thread, so none holds up another, or the watch."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import takewhile

from rltui.alerts.dispatch import Audience, Batch
from rltui.alerts.events import Event, digest
from rltui.alerts.ledger import SEEN, Ledger
from rltui.alerts.options import ALERT_EVENTS, Alerts
from rltui.alerts.outbox import Letter, Line, Outbox
from rltui.model import Run, printable
from rltui.model.secrets import masked_text
from rltui.threads import spawn

APART = 3  # more events of one kind in a batch go as one message
LISTED = 10  # lines of such a message
PAUSES = (2.0, 5.0, 15.0, 60.0, 300.0)  # seconds before each further try
COMMAND_SECONDS = 60.0
LONGEST = 1700  # characters of a message. Discord takes 2,000 with the title, also behind a command or a plain webhook
LONGEST_NAME = 200  # characters of a run's name in a title
_TITLE_MARKUP = 16  # characters; Telegram's <b></b> and a line break are among the longest
# The command goes on if rltui ends first, so this shell and not rltui takes the message out of the outbox.
_WRAPPER = 'sh -c "$0" && { command -p rm -f "$1"; exit 0; }'


class DeliveryError(Exception):
    """The message says why, and holds no secret."""


def as_json(run: Run, event: Event) -> Line:
    """The contract's five keys."""
    name, path = (masked_text(text) for text in (run.name, run.path))
    return {"event": event.event, "run": name, "path": path, "message": event.message, "time": event.noticed}


def fields_of(letter: Letter, longest: int = LONGEST) -> dict[str, str]:
    """The event, the run, the path and a message of at most `longest` characters."""
    told = letter.lines
    names, paths = (list(dict.fromkeys(one[key] for one in told)) for key in ("run", "path"))
    lines = [one["message"] for one in told]
    if len(names) > 1:
        # The first run of each cause, and how many share it.
        causes, first = Counter(lines), {one["message"]: one["run"] for one in reversed(told)}
        lines = [
            f"{first[text]} and {n - 1} more: {text}" if n > 1 else f"{first[text]}: {text}"
            for text, n in causes.most_common()
        ]
    return {
        "event": told[0]["event"],
        "run": printable(*names) if len(names) == 1 else f"{len(names)} runs",
        "path": paths[0] if len(paths) == 1 else _shared_folder(paths),
        "message": _fitted([printable(line) for line in lines], longest),
    }


def _fitted(lines: list[str], longest: int) -> str:
    """As many whole lines as fit, and the number of the rest. Only a first line that is too long by itself is cut."""
    for count in range(min(len(lines), LISTED), 0, -1):
        rest = f"\nand {len(lines) - count} more" if count < len(lines) else ""
        if len(text := "\n".join(lines[:count]) + rest) <= longest:
            return text
    return lines[0][: max(longest - len(rest) - 3, 0)] + "..." + rest


def _shared_folder(paths: list[str]) -> str:
    levels = zip(*(path.split("/") for path in paths), strict=False)
    return "/".join(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)) or "."


def _bundles(batch: Batch) -> list[list[Line]]:
    """The events of each message."""
    kinds: dict[str, list[Line]] = {}
    for run, event in batch:
        kinds.setdefault(event.event, []).append(as_json(run, event))
    parts = ([alike] if len(alike) > APART else [[one] for one in alike] for alike in kinds.values())
    return [part for some in parts for part in some]


def run_command(command: str, echo: bool, letter: Letter) -> None:
    """Nothing from a log is put into the command: it finds the event in its environment, and as JSON on its input."""
    variables = {f"RLTUI_{name.upper()}": text for name, text in fields_of(letter).items()}
    # Files, since a pipe would stay open for as long as anything that the command leaves running.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as said:
        given.write("".join(json.dumps(line) + "\n" for line in letter.lines).encode())
        given.seek(0)
        child = subprocess.Popen(
            ["sh", "-c", _WRAPPER, command, letter.path or ""],
            stdin=given,
            stdout=said,
            stderr=said,
            env=os.environ | variables,
            start_new_session=True,
            pass_fds=() if letter.lock is None else (letter.lock,),  # nobody sends it again while the command runs
        )
        try:
            status = child.wait(COMMAND_SECONDS)
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
            raise DeliveryError(f"it took more than {COMMAND_SECONDS:g} s") from None
        if echo:  # to standard error, since standard output has the JSON
            said.seek(0)
            with suppress(OSError):  # a terminal that has closed is no fault of the command
                print(said.read().decode(errors="replace"), end="", file=sys.stderr, flush=True)
        if status:
            said.seek(max(0, said.seek(0, os.SEEK_END) - 1000))
            last = said.read().decode(errors="replace").strip().splitlines()[-1:]
            raise DeliveryError(": ".join([f"exit status {status}", *(masked_text(line)[-200:] for line in last)]))


def notifier(url: str) -> Callable[[Letter], None]:
    """ValueError if Apprise is missing, or cannot use the URL."""
    try:
        import apprise
    except ImportError:
        raise ValueError("notifications need Apprise: run `pip install '.[notify]'` in rltui's checkout") from None
    if apprise.Apprise.instantiate(url) is None:
        raise ValueError(f"Apprise cannot use the {_scheme(url)} address; its wiki has the form for each service")
    levels = {"finished": apprise.NotifyType.SUCCESS, "crashed": apprise.NotifyType.FAILURE}

    def send(letter: Letter) -> None:
        service = apprise.Apprise()
        service.add(url)
        (plugin,) = service
        fields = fields_of(letter)
        title = _inert(f"{fields['run'][-min(LONGEST_NAME, plugin.body_maxlen // 3) :]}: {fields['event']}")
        # Many services count the title as a part of the message, and set it off with a few signs.
        room = min(LONGEST, plugin.body_maxlen - len(title) - _TITLE_MARKUP)
        body = _inert(fields_of(letter, room)["message"])
        plugin.overflow_mode = apprise.OverflowMode.TRUNCATE  # for what escaping adds, and for the title's own limit
        level = levels.get(fields["event"], apprise.NotifyType.WARNING)
        if not service.notify(body, title, level, body_format=apprise.NotifyFormat.TEXT):
            raise DeliveryError("the service refused it or could not be reached")

    return send


def _inert(text: str) -> str:
    """A zero-width space keeps a chat service from reading a mention or a link into a log's words."""
    for sign in ("@everyone", "@here", "@channel", "<!", "<@", "<#", "<h", "]("):
        text = text.replace(sign, f"{sign[0]}\u200b{sign[1:]}")
    return text


def _scheme(url: str) -> str:
    return f"{url.partition('://')[0][:20]}://" if "://" in url else "given"


def _why(error: Exception) -> str:
    """The text of any other error may hold the address."""
    return masked_text(str(error)) if isinstance(error, DeliveryError | OSError) else type(error).__name__


class Courier(Audience):
    """Delivers to one place: a command or an address."""

    def __init__(self, name: str, send: Callable[[Letter], None], ledger: Ledger) -> None:
        super().__init__(ledger, ledger.wanted, self._keep)
        self._name, self._send, self._complain = name, send, ledger.complain
        self._outbox = Outbox(ledger.audience, ledger.complain)
        self._kept: list[Letter] = []  # in the outbox, and not yet tried
        self._closing = threading.Event()
        self._under_way: list[threading.Thread] = []

    def _keep(self, batch: Batch) -> None:
        self._kept += filter(None, map(self._outbox.add, _bundles(batch)))

    def flush(self, now: float) -> None:
        """A letter goes only once the ledger has its events, or a kill during the first try would repeat it."""
        super().flush(now)
        letters, self._kept = self._kept, []
        self._start(letters)

    def take_abandoned(self) -> None:
        self._start(self._outbox.abandoned())

    def _start(self, letters: Iterable[Letter]) -> None:
        self._under_way = [thread for thread in self._under_way if thread.is_alive()]
        self._under_way += [spawn(self._deliver, "to send an alert", one, report=self._complain) for one in letters]

    def _deliver(self, letter: Letter) -> None:
        with closing(letter):
            for pause in (*PAUSES, None):
                try:
                    self._send(letter)
                except Exception as error:  # Apprise's services may raise anything
                    fields, last = fields_of(letter), pause is None or self._closing.is_set()
                    then = "it is left for the next start" if last else f"trying again in {pause:g} s"
                    what = f"{self._name} failed for {fields['run']} ({fields['event']})"
                    self._complain(f"{what}: {_why(error)}; {then}")
                    if last or self._closing.wait(pause):
                        return
                else:
                    letter.remove()
                    return

    def wait(self, deadline: float, retrying: bool) -> None:
        """For the deliveries under way, until a monotonic time. Without `retrying`, those that failed are left."""
        if not retrying:
            self._closing.set()
        for thread in self._under_way:
            thread.join(max(0, deadline - time.monotonic()))

    def give_up(self) -> None:
        unanswered, self._under_way = any(thread.is_alive() for thread in self._under_way), []
        if unanswered:
            self._complain(f"{self._name} has not answered; what it was sent is left for the next start")


class Post:
    """The couriers for some settings. ValueError for an address that is no good."""

    def __init__(
        self, alerts: Alerts, paths: Sequence[str], complain: Callable[[str], None], echo: bool = False
    ) -> None:
        def courier(place: str, name: str, send: Callable[[Letter], None]) -> Courier:
            return Courier(name, send, Ledger(paths, digest(place), complain, alerts.on))

        commands = [courier(one, "the command", partial(run_command, one, echo)) for one in dict.fromkeys(alerts.exec)]
        self._to_addresses = [courier(url, _scheme(url), notifier(url)) for url in dict.fromkeys(alerts.notify)]
        self.audiences = [*commands, *self._to_addresses]
        # Last, so that nothing counts as seen before it is in every outbox.
        self.seen = Audience(Ledger(paths, SEEN, complain, ALERT_EVENTS), ALERT_EVENTS)

    def take_abandoned(self) -> None:
        """Send what an earlier rltui, or one that has just died, left undelivered. Call it at every tick."""
        for courier in self.audiences:
            courier.take_abandoned()

    def close(self, retry_seconds: float = 0.0, last_seconds: float = 3.0) -> None:
        """Go on trying for a while, and then wait only for the tries that have begun."""
        for seconds, retrying in ((retry_seconds, True), (last_seconds, False)):
            deadline = time.monotonic() + seconds
            for courier in self.audiences:
                courier.wait(deadline, retrying)
        for courier in self._to_addresses:  # a request ends with rltui, where a command goes on by itself
            courier.give_up()

"""A machine that is reached by SFTP through the user's own `ssh` program, as a store.

Only that program honours all of the user's config: aliases, Match, ProxyJump, certificates, Kerberos, and the shared
connections with which people get past a cluster's second factor. paramiko speaks SFTP over its standard streams.
"""

from __future__ import annotations

import os
import posixpath
import signal
import socket
import stat
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any, Literal

from fsspec import AbstractFileSystem
from paramiko import Message, SFTPAttributes, SFTPClient, SFTPError, SSHException

from rltui.storage.store import Entry, Info, LoginError, UnreachableError

ANSWER_SECONDS = 30  # the longest wait for any byte; covers a slow login, or a hung mount on a live machine
CONNECT_SECONDS = 10  # unless the user's config has a ConnectTimeout
EXIT_SECONDS = 2  # for ssh to say why, once its output has closed

# These come before the user's config, and so win.
_OPTIONS = (
    "BatchMode=yes",  # where ssh would ask, as about an unknown host key, it refuses
    "ServerAliveInterval=5",
    "ServerAliveCountMax=2",
    "ControlMaster=no",  # use a shared connection, but never become one that outlives us
    "LogLevel=ERROR",
    # What sftp itself turns off:
    "ClearAllForwardings=yes",
    "ForwardAgent=no",
    "ForwardX11=no",
    "PermitLocalCommand=no",
    "RequestTTY=no",
)

# What ssh says when it refuses, the first match winning, and what to do about it.
_REFUSALS = {
    "Permission denied": "the login was refused; add your key with `ssh-add` until `{ssh}` asks for nothing",
    "Too many authentication failures": "too many keys were tried; set IdentityFile and IdentitiesOnly for this host",
}

# What paramiko raises when the stream ends, stalls or makes no sense. After one, the session is of no use.
BROKEN = (EOFError, SSHException, SFTPError, ConnectionError, TimeoutError)

REQUEST_BYTES = 255 * 1024  # the most that OpenSSH serves in one round trip; older servers just send less

_KINDS: dict[str, Literal["file", "folder", "other"]] = {"file": "file", "directory": "folder", "other": "other"}


class Session:
    def __init__(self, destination: Sequence[str]) -> None:
        """`destination` is ssh's arguments for it, with the host last."""
        self._command, self._config = " ".join(["ssh", *destination]), _config_of(destination)
        chosen = self._config.get("connecttimeout", "")
        connect_seconds = int(chosen) if chosen.isdigit() else CONNECT_SECONDS
        options = [*_OPTIONS, f"ConnectTimeout={connect_seconds}"]
        if "remotecommand" in self._config:  # OpenSSH before 7.6 refuses this option
            options.append("RemoteCommand=none")
        self._messages = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the session; a pipe could fill
        ours, theirs = socket.socketpair()
        self._patience = ANSWER_SECONDS + (connect_seconds if chosen.isdigit() else 0)
        ours.settimeout(self._patience)
        try:
            self._process = subprocess.Popen(
                ["ssh", *(f"-o{option}" for option in options), "-s", *destination, "sftp"],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=self._messages,
                # A jump host's ssh does not get our options. With no terminal and no dialog it cannot ask either.
                start_new_session=True,
                env=os.environ | {"SSH_ASKPASS_REQUIRE": "never"},
            )
        except OSError as error:
            ours.close()
            self._messages.close()
            raise OSError(f"cannot start ssh ({error.strerror}); ssh:// needs the OpenSSH client") from error
        finally:
            theirs.close()
        self._close = weakref.finalize(self, _end, self._process, ours, self._messages)
        try:
            self.sftp = _Client(_Channel(ours))  # type: ignore[arg-type]
        except BROKEN as error:
            raise self.failure(error) from error
        self._patience = ANSWER_SECONDS
        ours.settimeout(self._patience)

    def failure(self, error: Exception) -> OSError:
        """End the session, and tell why it broke."""
        if isinstance(error, TimeoutError | SFTPError):  # ssh is still there
            said = ""
        else:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(EXIT_SECONDS)
            self._messages.seek(0)
            said = self._messages.read().decode(errors="replace").strip()
        self._close()
        if isinstance(error, TimeoutError):
            return UnreachableError(f"no answer for {self._patience} seconds")
        if isinstance(error, SFTPError):
            return OSError(
                f"the answer is not SFTP; a shell start-up file that prints does this: try `{self._command} true`"
            )
        if "Host key verification failed" in said:
            return LoginError(self._about_the_host_key(said))
        for words, remedy in _REFUSALS.items():
            if words in said:
                return LoginError(remedy.format(ssh=self._command))
        return UnreachableError(said.splitlines()[-1] if said else "the connection was lost")

    def _about_the_host_key(self, said: str) -> str:
        if "IDENTIFICATION HAS CHANGED" in said:
            return f"the host key has changed; run `{self._command}` to see how"
        if self._config.get("userknownhostsfile", "").partition(" ")[0] in ("/dev/null", "none"):
            return (
                "unknown host key, and your SSH config keeps none for this host; give it a real "
                "UserKnownHostsFile and accept the key once, or set `StrictHostKeyChecking accept-new`"
            )
        return f"unknown host key; run `{self._command}` once to check and accept it"


def _config_of(destination: Sequence[str]) -> dict[str, str]:
    """The user's options for this host, by their names in lower case. If ssh fails here, the session will say why."""
    try:
        said = subprocess.run(
            ["ssh", "-G", *destination],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=ANSWER_SECONDS,
            start_new_session=True,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return {}
    lines = (line.partition(" ") for line in said.decode(errors="replace").splitlines())
    return {name: value for name, _, value in lines}


def _end(process: subprocess.Popen[bytes], stream: socket.socket, messages: IO[bytes]) -> None:
    stream.close()
    messages.close()
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)  # with any jump host's ssh
        process.wait()


class _Channel:
    """As much of a channel as paramiko's client uses. On a bare socket, it would ignore the time-out."""

    def __init__(self, stream: socket.socket) -> None:
        self._stream = stream
        self.send = stream.send

    def recv(self, size: int) -> bytes:
        try:
            return self._stream.recv(size)
        except TimeoutError:
            self._stream.shutdown(socket.SHUT_RDWR)  # or closing the open file would wait as long again
            raise

    def get_name(self) -> str:
        return "ssh"


class _Client(SFTPClient):
    """Takes file names as `os` does. paramiko would lose a whole listing to one name that is not UTF-8."""

    def _request(self, *request: Any) -> tuple[int, Message]:
        kind, answer = super()._request(*request)  # type: ignore[misc]
        answer.get_text = lambda: os.fsdecode(answer.get_binary())
        return kind, answer


class SshFileSystem(AbstractFileSystem):  # type: ignore[misc]
    """Read-only, and connected on demand.

    fsspec's own SFTP file system ignores the user's SSH config, cuts a path at `?` or `#`, and takes a named pipe for
    a file.
    """

    cachable = False

    def __init__(self, destination: Sequence[str]) -> None:
        super().__init__()
        self._destination = destination
        self._session: Session | None = None
        self._turn = threading.Lock()  # a thread that was given up as hung may still be waiting for its answer

    def ls(self, path: str, detail: bool = True, **kwargs: Any) -> list[Any]:
        with self._sftp() as sftp:
            real = sftp.normalize(_on_server(path))
            listing = sftp.listdir_attr(_on_server(real))  # type: ignore[arg-type]
        items = [
            _item(posixpath.join(path, found.filename), posixpath.join(real, found.filename), found)
            for found in listing
        ]
        return items if detail else [item["name"] for item in items]

    def info(self, path: str, **kwargs: Any) -> dict[str, Any]:
        with self._sftp() as sftp:
            found = sftp.stat(_on_server(path))
            return _item(path, sftp.normalize(_on_server(path)), found)

    def cat_file(self, path: str, start: int = 0, end: int | None = None, **kwargs: Any) -> bytes:
        with self._sftp() as sftp, sftp.open(_on_server(path), "rb") as file:
            file.MAX_REQUEST_SIZE = REQUEST_BYTES
            file.seek(start)
            return file.read(None if end is None else end - start)

    @contextmanager
    def _sftp(self) -> Iterator[SFTPClient]:
        with self._turn:
            session = self._session = self._session or Session(self._destination)
            try:
                yield session.sftp
            except BROKEN as error:
                self._session = None
                raise session.failure(error) from error


class SshStore:
    local = False
    # SFTP's times are whole seconds, so a folder can change unseen. A listing brings every file's info anyway.
    folder_times = False

    def __init__(self, destination: Sequence[str]) -> None:
        self._machine = " ".join(destination)
        self._files = SshFileSystem(destination)

    def list(self, path: str) -> list[Entry]:
        return [self._entry(item) for item in self._files.ls(path)]

    def stat(self, path: str) -> Info:
        return self._info(self._files.info(path))

    def read(self, path: str, offset: int, size: int) -> bytes:
        return self._files.cat_file(path, offset, offset + size)

    def _entry(self, item: dict[str, Any]) -> Entry:
        name = posixpath.basename(item["name"])
        try:
            info = self.stat(item["name"]) if item["islink"] else self._info(item)
        except UnreachableError:
            raise
        except OSError:  # a link that leads nowhere
            return Entry(name, "other", link=True)
        return Entry(name, info.kind, item["islink"], info)

    def _info(self, item: dict[str, Any]) -> Info:
        # SFTP has no inode or ctime. The mode shows that a file was made readable again.
        identity = self._machine, item["real"]
        return Info(_KINDS[item["type"]], item["size"], item["mtime"], identity, item["mode"], exact=False)


def _on_server(path: str) -> bytes:
    """A session starts in the home folder, so that `/~/runs` is `./runs`."""
    return os.fsencode("." + path[2:] if f"{path}/".startswith("/~/") else path)


def _item(name: str, real: str, found: SFTPAttributes) -> dict[str, Any]:
    mode = found.st_mode or 0
    return {
        "name": name,
        "real": real,
        "type": "file" if stat.S_ISREG(mode) else "directory" if stat.S_ISDIR(mode) else "other",
        "islink": stat.S_ISLNK(mode),
        "size": found.st_size or 0,
        "mtime": float(found.st_mtime or 0),
        "mode": mode,
    }

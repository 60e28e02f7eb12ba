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

_KINDS: dict[int, Literal["file", "folder", "other"]] = {stat.S_IFREG: "file", stat.S_IFDIR: "folder"}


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


class SshStore:
    """Connected on demand."""

    local = False
    # SFTP's times are whole seconds, so a folder can change unseen. A listing brings every file's info anyway.
    folder_times = False

    def __init__(self, destination: Sequence[str]) -> None:
        self._destination = destination
        self._session: Session | None = None
        self._turn = threading.Lock()  # a thread that was given up as hung may still be waiting for its answer

    def list(self, path: str) -> list[Entry]:
        with self._sftp() as sftp:
            real = sftp.normalize(_on_server(path))
            listing = sftp.listdir_attr(_on_server(real))  # type: ignore[arg-type]
        return [self._entry(real, found) for found in listing]

    def stat(self, path: str) -> Info:
        with self._sftp() as sftp:
            found = sftp.stat(_on_server(path))
            return self._info(sftp.normalize(_on_server(path)), found)

    def read(self, path: str, offset: int, size: int) -> bytes:
        with self._sftp() as sftp, sftp.open(_on_server(path), "rb") as file:
            file.MAX_REQUEST_SIZE = REQUEST_BYTES
            file.seek(offset)
            return file.read(size)

    @contextmanager
    def _sftp(self) -> Iterator[SFTPClient]:
        with self._turn:
            session = self._session = self._session or Session(self._destination)
            try:
                yield session.sftp
            except BROKEN as error:
                self._session = None
                raise session.failure(error) from error

    def _entry(self, folder: str, found: SFTPAttributes) -> Entry:
        path, link = posixpath.join(folder, found.filename), stat.S_ISLNK(found.st_mode or 0)
        try:
            info = self.stat(path) if link else self._info(path, found)
        except UnreachableError:
            raise
        except OSError:  # a link that leads nowhere
            return Entry(found.filename, "other", link=True)
        return Entry(found.filename, info.kind, link, info)

    def _info(self, real_path: str, found: SFTPAttributes) -> Info:
        # SFTP has no inode or ctime. The mode shows that a file was made readable again.
        mode, identity = found.st_mode or 0, (" ".join(self._destination), real_path)
        kind = _KINDS.get(stat.S_IFMT(mode), "other")
        return Info(kind, found.st_size or 0, float(found.st_mtime or 0), identity, mode, exact=False)


def _on_server(path: str) -> bytes:
    """A session starts in the home folder, so that `/~/runs` is `./runs`."""
    return os.fsencode("." + path[2:] if f"{path}/".startswith("/~/") else path)

"""Real servers on loopback, and a relay in front of them that stands for the network."""

import os
import select
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress

from tests.helpers import until

LOOPBACK = "127.0.0.1"
SSHD = shutil.which("sshd", path=f"{os.environ.get('PATH', '')}:/usr/sbin")


class Relay:
    """Passes connections on to a port and counts the bytes that come back. `state` is up, cut or frozen."""

    def __init__(self, target):
        self.state = "up"
        self.received = 0
        self.connections = 0
        self._target = target
        self._listener = socket.create_server((LOOPBACK, 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self.state = "closed"

    def _accept(self):
        with self._listener:
            while self.state != "closed":
                if select.select([self._listener], [], [], 0.05)[0]:
                    self.connections += 1
                    threading.Thread(target=self._carry, args=(self._listener.accept()[0],), daemon=True).start()

    def _carry(self, client):
        with client, suppress(OSError), socket.create_connection((LOOPBACK, self._target)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while self.state in ("up", "frozen"):
                for end in select.select([client, server], [], [], 0.05)[0]:
                    if not (data := end.recv(65536)):
                        return
                    if self.state == "up":
                        self.received += len(data) if end is server else 0
                        (client if end is server else server).sendall(data)


def make_key(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", path], check=True)
    return path.with_suffix(".pub").read_text()


@contextmanager
def openssh(folder):
    """Yield the port of a server that accepts `folder/user_key` and whose sessions start in `folder/home`."""
    make_key(folder / "host_key")
    make_key(folder / "user_key")
    (folder / "home").mkdir()
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # as root it insists on this empty folder, which its service would make
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "sshd_config").write_text(f"""
        ListenAddress {LOOPBACK}:{port}
        HostKey {folder}/host_key
        AuthorizedKeysFile {folder}/user_key.pub
        AuthenticationMethods publickey
        PermitOpen {LOOPBACK}:*
        PermitUserRC no
        PidFile none
        StrictModes no
        Subsystem sftp internal-sftp -R -d {folder}/home
    """)
    log = folder / "sshd.log"
    log.touch()
    with subprocess.Popen([SSHD, "-D", "-E", log, "-f", folder / "sshd_config"]) as server:
        try:
            until(lambda: "Server listening" in log.read_text() or server.poll() is not None)
            assert server.poll() is None, log.read_text()
            yield port
        finally:
            server.terminate()

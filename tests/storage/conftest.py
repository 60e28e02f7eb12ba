import os
import shlex
import shutil
import uuid
from types import SimpleNamespace

import boto3
import pytest
from moto.server import ThreadedMotoServer

from tests.storage.servers import LOOPBACK, SSHD, Relay, openssh


@pytest.fixture(autouse=True)
def no_real_credentials(own_home, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("AWS_", "SSH_", "FSSPEC_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(own_home))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture(scope="session")
def sshd(tmp_path_factory):
    if not SSHD:
        pytest.skip("OpenSSH's server (sshd) is not installed")
    folder = tmp_path_factory.mktemp("sshd")
    with openssh(folder) as port:
        yield SimpleNamespace(folder=folder, port=port)


@pytest.fixture
def box(sshd, own_home, tmp_path, monkeypatch):
    """A machine that the user's SSH config calls `box`, with an empty folder of runs."""
    relay = Relay(sshd.port)
    config, known_hosts = own_home / "ssh_config", own_home / "known_hosts"
    known_hosts.write_text("test-server " + (sshd.folder / "host_key.pub").read_text())
    key = shutil.copy(sshd.folder / "user_key", own_home)
    config.write_text(f"""
        Host box
            Port {relay.port}
        Host behind
            Port {sshd.port}
            ProxyJump box
        Host *
            HostName {LOOPBACK}
            HostKeyAlias test-server
            IdentityFile {key}
            UserKnownHostsFile {known_hosts}
            GlobalKnownHostsFile /dev/null
    """)
    # ssh finds its config through the password file and not through HOME, so it has to be told.
    program = own_home / "bin/ssh"
    program.parent.mkdir(exist_ok=True)
    program.write_text(f'#!/bin/sh\nexec {shlex.join([shutil.which("ssh"), "-F", str(config)])} "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    runs = tmp_path / "box_runs"
    runs.mkdir()

    def put(name, data):
        (runs / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "upload").write_bytes(data)
        (tmp_path / "upload").replace(runs / name)  # whole or not at all, as on S3

    yield SimpleNamespace(
        url=f"ssh://box{runs}", put=put, relay=relay, runs=runs, config=config, known_hosts=known_hosts, key=key
    )
    relay.close()


@pytest.fixture(scope="session")
def moto_port():
    server = ThreadedMotoServer(LOOPBACK, 0, verbose=False)
    server.start()
    yield server.get_host_and_port()[1]
    server.stop()


@pytest.fixture
def bucket(moto_port, monkeypatch):
    relay = Relay(moto_port)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{LOOPBACK}:{relay.port}")
    name = f"bucket-{uuid.uuid4().hex[:8]}"
    client = boto3.Session().client("s3", endpoint_url=f"http://{LOOPBACK}:{moto_port}")
    client.create_bucket(Bucket=name)

    def put(key, data):
        client.put_object(Bucket=name, Key=f"runs/{key}", Body=data)

    yield SimpleNamespace(url=f"s3://{name}/runs", put=put, relay=relay, name=name)
    relay.close()


@pytest.fixture(params=["box", "bucket"])
def remote(request):
    return request.getfixturevalue(request.param)

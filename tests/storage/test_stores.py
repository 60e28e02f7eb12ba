"""What both remote stores promise, then what is particular to each."""

import getpass
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from botocore.exceptions import ClientError
from s3fs.errors import translate_boto_error

from rltui.storage import s3, ssh
from rltui.storage.remote import open_remote
from rltui.storage.store import UnreachableError
from tests.helpers import until
from tests.storage.servers import make_key


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("s3://bucket", "/"),
        ("s3://bucket/runs/", "/runs"),
        ("ssh://box//data/a b#1?%20", "/data/a b#1?%20"),
        ("ssh://me@box:2222/~/runs", "/~/runs"),
        ("SSH://[::1]:22/runs", "/runs"),
    ],
)
def test_an_address_gives_its_literal_path(url, path):
    assert open_remote(url)[1] == path


@pytest.mark.parametrize(
    "url",
    [
        "gs://bucket/runs",
        "s3:///runs",
        "s3://key:hunter2@bucket/runs",
        "ssh:///runs",
        "ssh://box:runs",
        "ssh://box:70000/runs",
        "ssh://me:hunter2@box/runs",
        "ssh://-V/runs",
        "ssh://a b/runs",
    ],
)
def test_a_wrong_address_is_told_the_right_form(url):
    with pytest.raises(ValueError, match=r"://(bucket|host)/") as refusal:
        open_remote(url)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(("scheme", "package"), [("s3", "s3fs"), ("ssh", "paramiko")])
def test_a_missing_extra_names_its_install_command(scheme, package, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ValueError, match=rf"pip install '\.\[{scheme}\]'.*pip install {package}"):
        open_remote(f"{scheme}://place/runs")


def test_nothing_connects_before_the_first_question(remote):
    open_remote(remote.url)
    assert remote.relay.connections == 0


def test_a_listing_agrees_with_stat_and_is_never_stale(remote):
    store, root = open_remote(remote.url)
    remote.put("a b#1?.csv", b"step\n")
    remote.put("seed=1/log.txt", b"")
    entries = {entry.name: entry for entry in store.list(root)}
    assert {name: entry.kind for name, entry in entries.items()} == {"a b#1?.csv": "file", "seed=1": "folder"}
    assert all(entry.info == store.stat(f"{root}/{name}") for name, entry in entries.items())
    before = entries["a b#1?.csv"].info

    remote.put("a b#1?.csv", b"step\n1\n")
    remote.put("new", b"")
    after = store.stat(f"{root}/a b#1?.csv")
    assert (before.size, after.size, after.identity) == (5, 7, before.identity)
    assert len(store.list(root)) == 3


def test_only_the_asked_bytes_are_fetched(remote):
    data = os.urandom(2_000_000)
    remote.put("events", data)
    store, root = open_remote(remote.url)
    assert store.read(f"{root}/events", 5, 700_000) == data[5:700_005]
    before = remote.relay.received
    assert store.read(f"{root}/events", 1_000_000, 100) == data[1_000_000:1_000_100]
    assert store.read(f"{root}/events", 1_999_990, 100) == data[-10:]
    assert store.read(f"{root}/events", 2_000_000, 100) == b""
    assert store.read(f"{root}/events", 7, 0) == b""
    assert remote.relay.received - before < 5000


def test_a_missing_path_is_not_found(remote):
    store, root = open_remote(remote.url + "/missing")
    for question in (store.list, store.stat, lambda path: store.read(path, 0, 1)):
        with pytest.raises(FileNotFoundError):
            question(root)


def test_a_lost_connection_is_unreachable_until_it_is_back(remote):
    remote.put("log", b"text")
    store, root = open_remote(remote.url)
    assert store.stat(root).kind == "folder"
    remote.relay.state = "cut"
    for question in (store.list, store.stat, lambda path: store.read(f"{path}/log", 0, 4)):
        with pytest.raises(UnreachableError):
            question(root)
    remote.relay.state = "up"
    assert store.read(f"{root}/log", 0, 4) == b"text"


def test_a_silent_connection_times_out(remote, monkeypatch):
    monkeypatch.setattr("rltui.storage.ssh.ANSWER_SECONDS", 3)
    monkeypatch.setattr("rltui.storage.s3.SILENCE_SECONDS", 3)
    remote.put("log", b"text")
    store, root = open_remote(remote.url)
    store.stat(root)
    remote.relay.state = "frozen"
    with pytest.raises(UnreachableError):
        store.read(f"{root}/log", 0, 4)
    remote.relay.state = "up"
    assert store.read(f"{root}/log", 0, 4) == b"text"


def test_s3_shows_a_rewrite_at_the_same_size(bucket):
    store, root = open_remote(bucket.url)
    bucket.put("log", b"one")
    before = store.stat(f"{root}/log")
    bucket.put("log", b"two")
    assert store.stat(f"{root}/log").version != before.version


def test_s3_lists_a_whole_bucket_and_hides_folder_markers(bucket):
    bucket.put("", b"")
    store, root = open_remote(f"s3://{bucket.name}")
    assert store.stat(root).kind == "folder"
    assert [entry.name for entry in store.list(root)] == ["runs"]
    assert store.list("/runs") == []
    with pytest.raises(FileNotFoundError):
        open_remote("s3://no-such-bucket")[0].stat("/")


def test_s3_without_credentials_says_so_and_takes_them_when_they_come(bucket, own_home, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    bucket.put("log", b"")
    store, root = open_remote(bucket.url)
    with pytest.raises(PermissionError, match=r"credentials.*AWS_PROFILE"):
        store.list(root)
    (own_home / ".aws").mkdir()
    (own_home / ".aws/credentials").write_text("[default]\naws_access_key_id = test\naws_secret_access_key = test\n")
    assert len(store.list(root)) == 1


def test_s3_refusing_the_credentials_is_no_lost_connection(bucket, monkeypatch):
    monkeypatch.setattr("moto.settings.INITIAL_NO_AUTH_ACTION_COUNT", 0)
    store, root = open_remote(bucket.url)
    with pytest.raises(PermissionError, match="AWS_PROFILE"):
        store.list(root)


@pytest.mark.parametrize(("status", "code"), [(500, "InternalError"), (503, "SlowDown")])
def test_s3_is_asked_again_when_it_turns_a_request_away(bucket, monkeypatch, status, code):
    bucket.put("log", b"text")
    refusals, call = [], s3.S3FileSystem._call_s3

    async def busy(files, method, *arguments, **options):
        if refusals and refusals.pop():
            answer = {"Error": {"Code": code, "Message": code}, "ResponseMetadata": {"HTTPStatusCode": status}}
            raise translate_boto_error(ClientError(answer, method))
        return await call(files, method, *arguments, **options)

    monkeypatch.setattr(s3.S3FileSystem, "_call_s3", busy)
    monkeypatch.setattr(s3, "PAUSES", (0, 0))
    store, root = open_remote(bucket.url)
    refusals[:] = [True] * 2
    assert (store.read(f"{root}/log", 0, 4), refusals) == (b"text", [])
    refusals[:] = [True] * 2
    assert (store.stat(f"{root}/log").size, refusals) == (4, [])
    refusals[:] = [True] * 3
    with pytest.raises(UnreachableError):
        store.read(f"{root}/log", 0, 4)


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("", ["-oConnectTimeout=10"]),  # with no option that OpenSSH 7.4 lacks
        ("ConnectTimeout 60", ["-oConnectTimeout=60"]),
        ("RemoteCommand tmux", ["-oConnectTimeout=10", "-oRemoteCommand=none"]),
    ],
)
def test_ssh_gets_only_the_options_that_the_users_config_calls_for(box, config, expected, monkeypatch):
    box.config.write_text(f"{config}\n{box.config.read_text()}")
    commands, start = [], subprocess.Popen
    monkeypatch.setattr(ssh.subprocess, "Popen", lambda words, **how: commands.append(words) or start(words, **how))
    store, root = open_remote(box.url)
    assert store.list(root) == []
    assert [word for word in commands[-1] if word.startswith(("-oConnectTimeout", "-oRemoteCommand"))] == expected


@pytest.mark.parametrize("config", ["", "StrictHostKeyChecking ask", "StrictHostKeyChecking yes"])
def test_ssh_refuses_an_unknown_host_key_where_sftp_would_ask_or_refuse(box, config):
    box.known_hosts.write_text("")
    box.config.write_text(f"{config}\n{box.config.read_text()}")
    store, root = open_remote(box.url)
    with pytest.raises(PermissionError, match="unknown host key; run `ssh box` once"):
        store.list(root)
    assert box.known_hosts.read_text() == ""


@pytest.mark.parametrize("checking", ["no", "accept-new"])
@pytest.mark.parametrize("known_hosts", ["", "UserKnownHostsFile /dev/null"])
def test_ssh_takes_an_unknown_host_key_where_the_config_does(box, checking, known_hosts):
    box.known_hosts.write_text("")
    box.config.write_text(f"StrictHostKeyChecking {checking}\n{known_hosts}\n{box.config.read_text()}")
    store, root = open_remote(box.url)
    assert store.list(root) == []


def test_ssh_does_not_advise_accepting_a_key_that_would_not_be_kept(box):
    box.config.write_text("UserKnownHostsFile /dev/null\n" + box.config.read_text())
    store, root = open_remote(box.url)
    with pytest.raises(PermissionError, match=r"keeps none for this host.*accept-new"):
        store.list(root)


def test_ssh_does_not_blame_a_lost_connection_on_a_changed_key_that_was_let_through(box, tmp_path):
    box.known_hosts.write_text("test-server " + make_key(tmp_path / "other"))
    box.config.write_text("StrictHostKeyChecking no\n" + box.config.read_text())
    store, root = open_remote(box.url)
    assert store.list(root) == []
    box.relay.state = "cut"
    with pytest.raises(UnreachableError) as loss:
        store.list(root)
    assert not isinstance(loss.value, PermissionError)


@pytest.mark.parametrize("config", ["", "StrictHostKeyChecking accept-new"])
def test_ssh_refuses_a_changed_host_key(box, config, tmp_path):
    box.config.write_text(f"{config}\n{box.config.read_text()}")
    box.known_hosts.write_text("test-server " + make_key(tmp_path / "other"))
    store, root = open_remote(box.url)
    with pytest.raises(PermissionError, match="host key has changed"):
        store.list(root)


def test_ssh_is_refused_without_a_key_and_takes_one_from_the_agent(box, sshd, tmp_path_factory, monkeypatch):
    Path(box.key).unlink()
    store, root = open_remote(box.url)
    with pytest.raises(PermissionError, match="ssh-add"):
        store.list(root)
    address = tmp_path_factory.mktemp("a") / "s"  # a socket's path must be short
    monkeypatch.setenv("SSH_AUTH_SOCK", str(address))
    with subprocess.Popen(["ssh-agent", "-D", "-a", address], stdout=subprocess.DEVNULL) as agent:
        try:
            until(address.exists)
            subprocess.run(["ssh-add", "-q", sshd.folder / "user_key"], check=True)
            assert store.list(root) == []
        finally:
            agent.terminate()


def test_ssh_goes_through_a_jump_host(box):
    box.put("log", b"text")
    store, root = open_remote(f"ssh://behind{box.runs}")
    assert store.read(f"{root}/log", 0, 9) == b"text"
    assert box.relay.connections == 1


def test_ssh_takes_a_user_a_port_and_the_home_folder(box, sshd):
    (sshd.folder / "home/note").write_bytes(b"at home")
    store, path = open_remote(f"ssh://{getpass.getuser()}@127.0.0.1:{box.relay.port}/~/note")
    assert store.read(path, 0, 99) == b"at home"
    assert [entry.info for entry in store.list("/~")] == [store.stat(path)]


def test_ssh_tells_links_pipes_and_odd_names_apart(box):
    box.put("run/log", b"text")
    (box.runs / "latest").symlink_to("run")
    (box.runs / "dangling").symlink_to("nowhere")
    (box.runs / "loop").symlink_to("loop")
    os.mkfifo(box.runs / "pipe")
    store, root = open_remote(box.url)
    assert {entry.name: (entry.kind, entry.link) for entry in store.list(root)} == {
        "run": ("folder", False),
        "latest": ("folder", True),
        "dangling": ("other", True),
        "loop": ("other", True),
        "pipe": ("other", False),
    }
    assert store.list(f"{root}/latest")[0].info.identity == store.stat(f"{root}/run/log").identity


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS allows only UTF-8 names")
def test_ssh_reads_a_file_whose_name_is_not_utf8(box):
    box.put(os.fsdecode(b"caf\xe9"), b"text")
    store, root = open_remote(box.url)
    (entry,) = store.list(root)
    assert store.read(f"{root}/{entry.name}", 0, 9) == b"text"


def test_ssh_leaves_no_process_behind(box):
    before = set(psutil.Process().children())
    store, root = open_remote(box.url)
    store.stat(root)
    (client,) = set(psutil.Process().children()) - before
    del store
    assert not client.is_running()


def test_ssh_shares_a_connection_that_the_user_has_opened(box, tmp_path_factory):
    control = tmp_path_factory.mktemp("c") / "s"
    box.config.write_text(f"ControlMaster auto\nControlPath {control}\n" + box.config.read_text())
    with subprocess.Popen(["ssh", "-N", "box"], stdin=subprocess.DEVNULL) as login:
        try:
            until(control.exists)
            Path(box.key).unlink()  # as if the login had needed a second factor
            store, root = open_remote(box.url)
            assert store.list(root) == []
        finally:
            login.terminate()

"""Runs on other machines: from a URL to the store that reads it."""

from __future__ import annotations

import posixpath
import re
from importlib.util import find_spec

from rltui.model.text import regex
from rltui.storage.store import Store

_PACKAGES = {"s3": "s3fs", "ssh": "paramiko"}  # by scheme, which is also the extra's name
_BUCKET = regex(r"[\w.-]+", re.ASCII)
# No name starts with a dash or holds a shell character: ssh may hand them to a ProxyCommand.
_LOGIN = regex(
    r"(?:(?P<user>\w[\w.@-]*)@)?(?:(?P<host>\w[\w.-]*)|\[(?P<ipv6>[\da-fA-F:.]+)\])(?::(?P<port>\d{1,5}))?", re.ASCII
)


def open_remote(url: str, hosts: dict[str, Store] | None = None) -> tuple[Store, str]:
    """The store for a URL, and the absolute path in it. Nothing is connected until the store is first asked.

    The path is taken literally, as scp and the AWS command line do: `%`, `?` and `#` are ordinary characters.
    `hosts` keeps the stores from call to call, so that the URLs of one host share a connection.
    """
    scheme, _, rest = url.partition("://")
    scheme = scheme.lower()
    place, _, path = rest.partition("/")
    if scheme not in _PACKAGES:
        raise ValueError(f"cannot read {scheme}:// addresses; give a local path, s3://bucket/path or ssh://host/path")
    if not find_spec(_PACKAGES[scheme]):
        raise ValueError(
            f"{scheme}:// needs the extra rltui[{scheme}]; run `pip install '.[{scheme}]'` in rltui's checkout, "
            f"or `pip install {_PACKAGES[scheme]}`"
        )
    hosts, host = {} if hosts is None else hosts, f"{scheme}://{place}"
    if host not in hosts:
        hosts[host] = _s3(place) if scheme == "s3" else _ssh(place)
    return hosts[host], posixpath.normpath("/" + path.lstrip("/"))


def _s3(bucket: str) -> Store:
    if not _BUCKET.fullmatch(bucket):
        raise ValueError("an S3 address is s3://bucket/path; credentials come from the usual AWS settings")
    from rltui.storage.s3 import S3Store

    return S3Store(bucket)


def _ssh(place: str) -> Store:
    login = _LOGIN.fullmatch(place)
    if not login or not 0 < int(login["port"] or 22) < 65536:
        raise ValueError("an SSH address is ssh://[user@]host[:port]/path, or ssh://host/~/path, with no password")
    from rltui.storage.ssh import SshStore

    destination = [login["host"] or login["ipv6"]]
    for option, part in (("-l", "user"), ("-p", "port")):
        if login[part]:
            destination[:0] = [option, login[part]]
    return SshStore(destination)
